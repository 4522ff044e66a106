"""A study's groups of phrases, as tables of expressions, contexts and fillers."""

import gc
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any

import pandas as pd

from ..errors import LeftOutWarning, SynergyError
from ..languages import pack
from ..phrases.phrase import Phrase
from ..phrases.slots import GAP
from ..storage.tables import Column, Source, name_of
from . import filling
from .lists import with_parts
from .reading import CONDITIONS, POOLS, Member, Problem, is_list, read_group, read_rows

Named = Mapping[Any, Column] | None  # What the user calls phrase, condition or sentence.
ROWS_SHOWN = 20


@dataclass(frozen=True, repr=False)
class Dataset:
    """One or more groups of phrases."""

    names: dict[str, str]  # What messages call each group's table.
    others: dict[str, pd.DataFrame]  # Each table's other columns, by row.
    phrases: list[Member]
    own: list[filling.Context]

    def __repr__(self) -> str:
        return f"<Dataset of {len(self.phrases)} phrases in {len(self.own)} contexts>"

    @property
    def problems(self) -> list[Problem]:
        return [problem for phrase in self.phrases for problem in phrase.problems]

    def by_phrase(self) -> list[list[filling.Context]]:
        """The contexts of each phrase that has any."""
        return [list(contexts) for _, contexts in groupby(self.own, lambda context: context.phrase.id)]

    @cached_property
    def readings(self) -> list[Phrase | str]:
        """Each phrase as it is measured alone, or why it cannot be."""
        return [_reading(phrase, self.others[phrase.group]) for phrase in self.phrases]

    @cached_property
    def expressions(self) -> pd.DataFrame:
        """`scored` is the phrase as the measures of the phrase alone see it."""
        rows = []
        for phrase, reading in zip(self.phrases, self.readings, strict=True):
            parts, scored = parts_of(phrase), phrase.name
            if isinstance(reading, Phrase):
                parts, scored = parts if phrase.entries else (reading.first, reading.second), reading.scored
            rows.append((phrase.id, phrase.group, phrase.name, phrase.expression.type, *parts, scored))
        columns = ["expression", "group", "phrase", "type", "first", "second", "scored"]
        return pd.DataFrame(rows, columns=columns)

    @cached_property
    def contexts(self) -> pd.DataFrame:
        """`around` is the text before, between and after the slot's `pieces`."""
        uses = [context.use for context in self.own]
        around, pieces = [use.around for use in uses], [use.pieces for use in uses]
        return filling.context_table(self.own).assign(around=around, pieces=pieces)

    @cached_property
    def fillers(self) -> pd.DataFrame:
        rows = [(p.id, row, role, use.filler) for p in self.phrases for row, role, use in filling.fillers(p)]
        return pd.DataFrame(rows, columns=["expression", "row", "role", "filler"])

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Every row that was placed, with the slot and form that were found."""
        rows = []
        for phrase in self.phrases:
            for row, role, use in phrase.entries:
                left, right = use.around[0], use.around[-1]
                slot = use.sentence.removeprefix(left).removesuffix(right)
                found = left, slot, right, use.marked, use.form, use.filler, use.medial
                rows.append(
                    (phrase.group, row, phrase.name, phrase.expression.type, CONDITIONS[role], *found)
                )
        about = ["group", "row", "phrase", "type", "condition"]
        slot_columns = ["left", "slot", "right", "marked", "form", "filler", "medial"]
        return _by_row(pd.DataFrame(rows, columns=about + slot_columns))

    def _problems(self, fatal: bool) -> pd.DataFrame:
        table = pd.DataFrame([p for p in self.problems if p.fatal == fatal], columns=list(Problem._fields))
        return _by_row(table.drop(columns="fatal"))

    @cached_property
    def left_out(self) -> pd.DataFrame:
        """The rows that could not be used, and the fillers that do not fit some context."""
        return self._problems(fatal=False)

    @cached_property
    def errors(self) -> pd.DataFrame:
        return self._problems(fatal=True)

    @cached_property
    def user_columns(self) -> pd.DataFrame:
        """The table's other columns, for each context or each row of a bare list."""
        keys: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for phrase in self.phrases:
            keys[phrase.group] += [(phrase.id, each.row) for each in phrase.having("target") or phrase.rows]
        tables = [self.others[group].loc[[row for _, row in rows]] for group, rows in keys.items()]
        index = pd.MultiIndex.from_tuples(sum(keys.values(), []), names=["expression", "row"])
        return pd.concat(tables).fillna("").set_axis(index)

    def listed(self, problems: pd.DataFrame) -> str:
        """Some rows of `errors` or `left_out`, a line each."""
        lines = [f"{self.names[p.group]}, row {p.row}: {p.cause}" for p in problems[:ROWS_SHOWN].itertuples()]
        if len(problems) > ROWS_SHOWN:
            lines.append(f"and {len(problems) - ROWS_SHOWN} more: `synergy check` lists them all")
        return "\n".join(lines)


def _reading(phrase: Member, others: pd.DataFrame) -> Phrase | str:
    """A name such as ('spill', 'bean') gives way to the usual wording, and pools may show the parts."""
    found, reading = phrase.expression, phrase.reading
    if not reading:
        return phrase.problems[0].cause
    if not phrase.entries:  # A list may have columns for the parts.
        cells = {name.casefold(): cell for name, cell in others.loc[phrase.rows[0].row].items()}
        return with_parts(reading, cells.get("first", ""), cells.get("second", ""))
    wordings = [entry.use.filler for entry in filling.fillers(phrase) if entry.role == "target"]
    if found.type == "verb-object" and wordings and found.citation not in wordings:
        reading = pack(reading.language).read(wordings[0], found.type)
    return with_parts(reading, *(parts_of(phrase) if wordings and not found.INFLECTS else ("", "")))


def _by_row(table: pd.DataFrame) -> pd.DataFrame:
    order = table.assign(group=table.group.factorize()[0]).sort_values(["group", "row"], kind="stable").index
    return table.loc[order].reset_index(drop=True)


@contextmanager
def _without_collection() -> Iterator[None]:
    """A large table makes millions of tuples and no cycles. Looking for some takes a quarter of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def survey(sources: Mapping[str, Source], language: str | None = None, columns: Named = None) -> Dataset:
    """All that can be read from each group's table. Its `errors` bar its use."""
    others, phrases, own = {}, list[Member](), []
    for group, source in sources.items():
        table, others[group] = read_rows(source, columns)
        found = read_group(group, name_of(source), table, len(phrases), pack(language))
        phrases += found
        if not is_list(table):
            own += [context for phrase in found for context in filling.own_contexts(phrase)]
    return Dataset({group: name_of(source) for group, source in sources.items()}, others, phrases, own)


def read_groups(sources: Mapping[str, Source], language: str | None = None, columns: Named = None) -> Dataset:
    """Read a path or a DataFrame for each group. A row that cannot be used is left out, or is an error."""
    dataset = survey(sources, language, columns)
    if any(problem.fatal for problem in dataset.problems):
        # What was left out of a phrase is often why it failed.
        related = dataset.left_out.merge(dataset.errors[["group", "phrase"]].drop_duplicates())
        related["cause"] = [f"left out: {cause}" for cause in related.cause]
        raise SynergyError(dataset.listed(pd.concat([dataset.errors, related])))
    bare = [dataset.names[phrase.group] for phrase in dataset.phrases if not phrase.entries]
    if bare and dataset.own:
        raise SynergyError(
            f"{bare[0]} is a bare list of phrases. Give sentences for every group, or for none."
        )
    return dataset


def read_dataset(source: Source, language: str | None = None, columns: Named = None) -> Dataset:
    """Read one group from a path or a DataFrame."""
    return read_groups({"idiom": source}, language, columns)


@_without_collection()
def stimuli(source: Source, language: str | None = None, columns: Named = None) -> pd.DataFrame:
    """Every sentence to be scored for a dataset: each filler in each context. Warns of what is left out."""
    dataset = read_dataset(source, language, columns)
    if not dataset.own:
        raise SynergyError(
            f"{name_of(source)} has no columns 'condition' and 'sentence', so it has no stimuli."
        )
    if dataset.problems:
        warnings.warn(f"Left out:\n{dataset.listed(dataset.left_out)}", LeftOutWarning, stacklevel=3)
    return filling.table({"own": dataset.own})


def shared_units(phrase: Member) -> dict[int, set[str]]:
    """By row, what each alternative shares with a target: words, or one end if there are no spaces."""
    targets = {entry.use.filler.replace(GAP, " ").lower() for entry in phrase.having("target")}

    def shared(slot: str, target: str) -> set[str]:
        if re.search("[ -]", target):
            return set(re.split("[ -]", slot)) & set(re.split("[ -]", target))
        starts = [slot[:n] for n in range(len(slot) + 1) if target.startswith(slot[:n])]
        ends = [slot[n:] for n in range(len(slot)) if target.endswith(slot[n:])]
        return {max(starts + ends, key=len)}

    return {
        row: {unit for target in targets for unit in shared(use.filler.lower(), target) if unit}
        for row, role, use in phrase.entries
        if role in POOLS
    }


def parts_of(phrase: Member) -> tuple[str, str]:
    """The word that each pool keeps. For a phrase that is used as typed, the pools themselves show it."""
    found = phrase.expression
    units = shared_units(phrase) if not found.INFLECTS else {}
    lean = Counter[str]()  # How many more rows of the first pool than of the second have each unit.
    for row, role, _ in phrase.entries:
        for unit in units.get(row, ()):
            lean[unit] += 1 if role == "first" else -1
    if len(set(lean.values())) > 1:
        longest_first = sorted(lean, key=lambda unit: (-len(unit), unit))
        first, second = max(longest_first, key=lean.__getitem__), min(longest_first, key=lean.__getitem__)
        as_cited = {word.lower(): word for word in found.words}
        return as_cited.get(first, first), as_cited.get(second, second)
    if phrase.reading and not found.INFLECTS:
        return phrase.reading.first, phrase.reading.second
    return found.first, found.second
