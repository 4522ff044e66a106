"""From a table's rows to phrases: each with its type, its contexts and its alternatives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..errors import SynergyError
from ..storage.places import in_study
from . import english, parsing, tables
from .slots import NeedsParse, Spans, Unfit, Unplaced, Use, cut, unmark
from .tables import Source, name_of
from .types import TYPES, Expression, expression
from .types.as_typed import AsTyped
from .types.compound import Compound, HeadFirst

COLUMNS = {
    "phrase": ("idiom", "expression", "compound"),
    "condition": (),
    "sentence": (),
    "form": (),
    "type": (),
}
ROLES = {
    **dict.fromkeys(["target", "idiom"], "target"),
    **dict.fromkeys(["first", "head", "headmatch", "verbmatch"], "first"),
    **dict.fromkeys(["second", "noun", "nounmatch", "nonheadmatch"], "second"),
}
CONDITIONS = {"target": "idiom", "first": "head", "second": "noun"}
POOLS = ("first", "second")
MAX_SENTENCE = 2_000  # characters
MAX_STIMULI = 2_000_000


class Marked(NamedTuple):
    """A row's cells, with its role, and with its sentence and any brackets taken apart."""

    cells: Any
    role: str
    sentence: str
    spans: Spans


class Entry(NamedTuple):
    """A row that was placed."""

    row: int
    role: str
    use: Use


class Problem(NamedTuple):
    group: str
    row: int
    phrase: str
    sentence: str
    cause: str
    fatal: bool


@dataclass
class Phrase:
    """A phrase in a group, with its rows as the table has them and as they were placed."""

    id: int
    group: str
    name: str
    rows: list[Any] = field(default_factory=list)
    expression: Expression = AsTyped(("",))
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def having(self, role: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.role == role]

    def reject(self, row: int, sentence: str, cause: object, fatal: bool = False) -> None:
        self.problems.append(Problem(self.group, row, self.name, sentence, str(cause), fatal))


@cache
def _key(label: str) -> str:
    return re.sub(r"[-–_ ]", "", label.casefold())


def _read_list(source: Source) -> tuple[pd.DataFrame, dict[str, str]]:
    """Any table with a column of phrases, or else a text file with a phrase to a line."""
    try:
        return tables.read_all(source, COLUMNS, list(COLUMNS)[1:])
    except tables.MissingColumn:
        if isinstance(source, pd.DataFrame) or Path(source).suffix.lower() in tables.SUFFIXES:
            raise
        lines = tables.lines(in_study(source), tables.MAX_ROWS + 1)
        if not lines or any("\t" in line for line in lines.values()):
            raise
    table, headers = tables.read_all(pd.DataFrame({"phrase": lines}), {"phrase": ()})
    return table.rename(index=dict(enumerate(lines, start=2))), headers


def _split(table: pd.DataFrame, headers: dict[str, str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    names = {_key(name): name for name in TYPES}
    if "type" in headers and not any(_key(label) in names for label in table[headers["type"]].unique()):
        del headers["type"]  # It names none of our types, so it is the user's own.
    rows = tables.named(table, headers, COLUMNS)
    types = rows.type.map({label: names.get(_key(label), label) for label in rows.type.unique()})
    return rows.assign(type=types), table.drop(columns=list(headers.values()))


def read_rows(source: Source) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A dataset's own columns, and by row the user's others. A bare list has no sentence or condition."""
    try:
        table, headers = tables.read_all(source, COLUMNS, ["form", "type"])
    except tables.MissingColumn as error:
        try:
            table, headers = _read_list(source)
        except tables.MissingColumn:
            raise error from None
        conditions = table[headers.pop("condition")] if "condition" in headers else []
        if "sentence" in headers or {"first", "second"} <= {ROLES.get(_key(label)) for label in conditions}:
            raise  # It is no list, but a dataset with a misspelt header.
    rows, others = _split(table, headers)
    if rows.empty:
        raise SynergyError(f"{name_of(source)} has no rows under its header.")
    return rows, others


def read_phrases(source: Source) -> dict[str, str]:
    """The distinct phrases of a list or of any table, each with its type if one is declared."""
    rows, _ = _split(*_read_list(source))
    return dict(rows[rows.phrase != ""].groupby("phrase", sort=False).type.max())


def _role(row: Any) -> str:
    """The role of a row whose cells are all there."""
    for column in ("phrase", "sentence"):
        if not (text := getattr(row, column)):
            raise Unplaced(f"the {column} is missing")
        if len(text) > MAX_SENTENCE:
            raise Unplaced(f"the {column} has {len(text):,} characters; the limit is {MAX_SENTENCE:,}")
    if role := ROLES.get(_key(row.condition)):
        return role
    raise Unplaced(
        f"the condition {row.condition[:40]!r} is none of target, first and second (or idiom, head, noun)"
    )


def _marked(phrase: Phrase) -> Iterator[Marked]:
    for row in phrase.rows:
        role = ""
        try:
            role = _role(row)
            yield Marked(row, role, *unmark(row.sentence))
        except Unplaced as cause:
            phrase.reject(row.row, row.sentence, cause, fatal=role not in POOLS)


def _typed(phrase: Phrase, marked: list[Marked]) -> Expression:
    """The phrase's expression, of the type that its rows declare or show."""
    declared = sorted({row.type for row in phrase.rows} - {""})
    if len(declared) > 1:
        raise Unplaced(f"the phrase is given two types, {declared[0]} and {declared[1]}")
    if len(phrase.name) > MAX_SENTENCE:
        raise Unplaced(f"the phrase has {len(phrase.name):,} characters; the limit is {MAX_SENTENCE:,}")
    sentences = [row.sentence for row in marked if row.role == "target"]
    forms = [row.form for row in phrase.rows if row.form]
    found = expression(phrase.name, declared[0] if declared else None, sentences, forms)
    if not isinstance(found, Compound):
        return found
    firsts = [row for row in marked if row.role == "first" and row.spans]
    slots = [" ".join(cut(row.sentence, row.spans).pieces) for row in firsts]
    # To many linguists, a compound's `head` rows are those that keep its head.
    if slots and _key(firsts[0].cells.condition) == "head" and all(found.keeps(s, "second") for s in slots):
        return HeadFirst(found.words, found.phrase)
    # "[milked goats]" shows that "milk cows" is no compound.
    verbs = {slot.split()[0].lower() for slot in slots} - found.spellings("first")
    if not declared and any(found.first in english.verb_lemmas(verb) for verb in verbs):
        return expression(phrase.name, "verb-object")
    return found


def _place(phrase: Phrase, marked: list[Marked], parses: dict[str, parsing.Parse]) -> list[Marked]:
    """Add the rows that can be placed to the phrase, and return those that wait for a parse."""
    waiting = []
    for row in marked:
        try:
            use = phrase.expression.place(
                row.sentence, row.role, row.spans, row.cells.form, parses.get(row.sentence)
            )
            phrase.entries.append(Entry(row.cells.row, row.role, use))
        except NeedsParse:
            waiting.append(row)
        except Unplaced as cause:
            fatal = row.role == "target" and not isinstance(cause, Unfit)
            phrase.reject(row.cells.row, row.cells.sentence, cause, fatal)
    return waiting


def _drop_repeats(phrase: Phrase) -> None:
    targets = {entry.use.filler.casefold() for entry in phrase.having("target")}
    kept: dict[tuple[object, ...], Entry] = {}
    for entry in sorted(phrase.entries):
        row, role, use = entry
        if role != "target" and use.filler.casefold() in targets:
            phrase.reject(row, use.marked, "the alternative equals the target")
        elif (first := kept.setdefault((role, use.around, use.pieces, use.form), entry)).row != row:
            phrase.reject(row, use.marked, f"a duplicate of row {first.row}")
    phrase.entries = list(kept.values())


def check_size(name: str, size: int, advice: str = "") -> None:
    if size > MAX_STIMULI:
        raise SynergyError(
            f"{name} would make {size:,} stimuli (contexts × fillers); the limit is {MAX_STIMULI:,}. "
            f"Use fewer contexts or alternatives, or split the table.{advice}"
        )


def is_list(table: pd.DataFrame) -> bool:
    return not (table.sentence.any() or table.condition.any())


def read_group(group: str, name: str, table: pd.DataFrame, first_id: int) -> list[Phrase]:
    """The phrases of the table called `name`, with whatever is wrong with their rows."""
    named: dict[str, Phrase] = {}
    for row in table.astype(object).itertuples():
        key = row.phrase.casefold().replace("’", "'")
        if key not in named:
            named[key] = Phrase(first_id + len(named), group, row.phrase)
        named[key].rows.append(row)
    phrases = list(named.values())
    contexts = [sum(ROLES.get(_key(row.condition)) == "target" for row in p.rows) for p in phrases]
    check_size(name, sum(n * (1 + len(p.rows) - n) for n, p in zip(contexts, phrases, strict=True)))

    waiting, has_sentences = [], not is_list(table)
    for phrase in phrases:
        marked = list(_marked(phrase)) if has_sentences else []
        try:
            phrase.expression = _typed(phrase, marked)
            waiting.append((phrase, _place(phrase, marked, {})))
        except Unplaced as cause:
            phrase.reject(phrase.rows[0].row, phrase.rows[0].sentence, cause, fatal=True)
    parses = parsing.parse_cached([row.sentence for _, marked in waiting for row in marked])
    for phrase, marked in waiting:
        _place(phrase, marked, parses)
        _drop_repeats(phrase)
    return phrases
