"""From a table's rows to phrases: each with its type, its contexts and its alternatives."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import pandas as pd

from ..errors import SynergyError
from ..languages import Language, other_than, pack
from ..phrases.expression import Expression
from ..phrases.phrase import Phrase
from ..phrases.slots import NeedsParse, Spans, Unfit, Unplaced, Use, cut, unmark
from ..storage import tables
from ..storage.files import plain_quotes
from ..storage.tables import Column, Source, name_of
from .lists import BY_NUMBER, PHRASE, type_named

COLUMNS = {"phrase": PHRASE} | {key: (key,) for key in ("condition", "sentence", "form", "type")}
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
class Member:
    """A phrase in a group, with its rows as the table has them and as they were placed."""

    id: int
    group: str
    name: str
    rows: list[Any] = field(default_factory=list)
    reading: Phrase | None = None
    expression: Expression = Expression(("",))
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def having(self, role: str) -> list[Entry]:
        return [entry for entry in self.entries if entry.role == role]

    def reject(self, row: int, sentence: str, cause: object, fatal: bool = False) -> None:
        self.problems.append(Problem(self.group, row, self.name, sentence, str(cause), fatal))


@cache
def _key(label: str) -> str:
    return re.sub(r"[-–_ ]", "", label.casefold())


def _table(source: Source, columns: tables.Columns) -> tables.Table:
    """A dataset, or else any list of phrases."""
    try:
        return tables.read_table(source, columns, ["form", "type"])
    except tables.MissingColumn as error:
        try:
            table = tables.read_list(source, columns, list(columns)[1:])
        except tables.MissingColumn:
            raise tables.MissingColumn(f"{error} {BY_NUMBER}") from None
        roles = {ROLES.get(_key(label)) for label in table.column("condition")}
        if "sentence" in table.headers or set(POOLS) <= roles:
            raise  # It is no list, but a dataset with a misspelt header.
        table.headers.pop("condition", None)
        return table


def read_rows(source: Source, named: Mapping[str, Column] | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A dataset's own columns, and by row the user's others. A bare list has no sentence or condition."""
    table = _table(source, COLUMNS | {key: (name,) for key, name in (named or {}).items()})
    types = {label: type_named(label) for label in table.column("type").unique()}
    if not any(types.values()):  # The column is the user's own.
        table.headers.pop("type", None)
    rows = pd.DataFrame({key: table.column(key) for key in COLUMNS})
    rows["type"] = rows.type.map(lambda label: types.get(label) or label)
    rows = rows[(rows != "").any(axis=1)].reset_index(names="row")
    if rows.empty:
        raise SynergyError(f"{name_of(source)} has no rows under its header.")
    return rows, table.text.drop(columns=list(table.headers.values()))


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


def _marked(phrase: Member) -> Iterator[Marked]:
    for row in phrase.rows:
        role = ""
        try:
            role = _role(row)
            yield Marked(row, role, *unmark(row.sentence))
        except Unplaced as cause:
            phrase.reject(row.row, row.sentence, cause, fatal=role not in POOLS)


def _read(phrase: Member, marked: list[Marked], language: Language) -> Phrase:
    """The phrase, of the type that its rows declare or show. A foreign one is used as typed."""
    declared = sorted({row.type for row in phrase.rows} - {""})
    if len(declared) > 1:
        raise Unplaced(f"the phrase is given two types, {declared[0]} and {declared[1]}")
    if len(phrase.name) > MAX_SENTENCE:
        raise Unplaced(f"the phrase has {len(phrase.name):,} characters; the limit is {MAX_SENTENCE:,}")
    sentences = [row.sentence for row in marked if row.role == "target"]
    forms = [row.form for row in phrase.rows if row.form]
    is_open = sentences and declared in ([], ["as-typed"])
    if is_open and (other := other_than(language, [phrase.name, *sentences])):
        language = pack(other) if language.FOLDER else language
    return language.read(phrase.name, "".join(declared), sentences, forms)


def _typed(phrase: Member, marked: list[Marked], language: Language) -> None:
    """Give the phrase its reading and its expression, which its alternatives may correct."""
    reading = _read(phrase, marked, language)
    firsts = [row for row in marked if row.role == "first" and row.spans]
    phrase.reading, phrase.expression = pack(reading.language).studied(
        reading,
        phrase.name,
        firsts=[" ".join(cut(row.sentence, row.spans).pieces) for row in firsts],
        are_heads=bool(firsts) and _key(firsts[0].cells.condition) == "head",
        is_declared=any(row.type for row in phrase.rows),
    )


def _without_asides(phrase: Member, row: Marked) -> Marked:
    """A target's row in which brackets that hold none of the phrase's words, as "[laughs]", are text."""
    if row.role != "target" or not row.spans or not phrase.reading:
        return row
    sentence, spans = pack(phrase.reading.language).marked(phrase.reading, row.cells.sentence)
    if not spans and not phrase.expression.find(sentence):  # A phrase's name may be a mere label.
        return row
    return row._replace(sentence=sentence, spans=spans)


def _place(phrase: Member, marked: list[Marked], parses: Mapping[str, Any]) -> list[Marked]:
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


def _drop_repeats(phrase: Member) -> None:
    targets = {plain_quotes(entry.use.filler).casefold() for entry in phrase.having("target")}
    kept: dict[tuple[object, ...], Entry] = {}
    for entry in sorted(phrase.entries):
        row, role, use = entry
        if role != "target" and plain_quotes(use.filler).casefold() in targets:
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


def read_group(group: str, name: str, table: pd.DataFrame, first_id: int, language: Language) -> list[Member]:
    """The phrases of the table called `name`, with whatever is wrong with their rows."""
    named: dict[str, Member] = {}
    for row in table.astype(object).itertuples():
        key = plain_quotes(row.phrase).casefold()
        if key not in named:
            named[key] = Member(first_id + len(named), group, row.phrase)
        named[key].rows.append(row)
    phrases = list(named.values())
    contexts = [sum(ROLES.get(_key(row.condition)) == "target" for row in p.rows) for p in phrases]
    check_size(name, sum(n * (1 + len(p.rows) - n) for n, p in zip(contexts, phrases, strict=True)))

    waiting, has_sentences = [], not is_list(table)
    if not has_sentences:
        language = pack(other_than(language, named) or language.code)
    for phrase in phrases:
        marked = list(_marked(phrase)) if has_sentences else []
        try:
            _typed(phrase, marked, language)
            marked = [_without_asides(phrase, row) for row in marked]
            waiting.append((phrase, _place(phrase, marked, {})))
        except Unplaced as cause:
            phrase.reject(phrase.rows[0].row, phrase.rows[0].sentence, cause, fatal=has_sentences)
    parses = language.parses([row.sentence for _, marked in waiting for row in marked])
    for phrase, marked in waiting:
        _place(phrase, marked, parses)
        _drop_repeats(phrase)
    return phrases
