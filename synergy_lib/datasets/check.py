"""`synergy check`: what was read from a dataset, and everything that is wrong with it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle
from pathlib import Path

import pandas as pd

from ..errors import SynergyError
from ..languages import pack
from ..storage.output import check_new, write_table
from . import filling
from .control_sets import size_with_controls
from .dataset import Dataset, Named, parts_of, shared_units, survey
from .lists import unmeasured
from .reading import CONDITIONS, MAX_STIMULI, POOLS, Member, read_rows

NO_MEDIAL = "has no medial context, so it has no value in the mode 'medial'"  # Worth saying, but no fault.


def _slips(phrase: Member) -> Iterator[tuple[int, str]]:
    """(row, cause) of what is probably a slip, though the row is used."""
    targets, first = phrase.having("target"), dict[tuple[str, ...], int]()
    if targets and not any(entry.use.medial for entry in targets):
        yield targets[0].row, f"{phrase.name!r} {NO_MEDIAL}"
    units = shared_units(phrase) if targets and not phrase.expression.INFLECTS else {}
    kept = dict(zip(POOLS, map(str.lower, parts_of(phrase)), strict=True))
    for row, role, use in (entry for entry in phrase.entries if entry.role in POOLS):
        key = (role, use.filler.casefold(), use.label)
        if first.setdefault(key, row) != row:
            yield row, f"a duplicate of the filler in row {first[key]}: {use.filler!r} counts once"
        is_lower = phrase.name.islower() and use.filler.split()[0].lower() not in phrase.name.split()
        if units and is_lower and use.filler[0].isupper() and not use.has_sentence:
            advice = "write it in lower case if it has none"
            yield row, f"{use.filler!r} keeps its capital inside a sentence; {advice}"
        if units and not units[row]:
            yield row, f"{use.filler!r} shares no word with the target"
        elif units and kept[role] not in units[row] and units[row] & set(kept.values()):
            yield row, f"shares the wrong word: other {CONDITIONS[role]} rows keep {kept[role]!r}"


def slips(*datasets: Dataset) -> pd.DataFrame:
    """group, row and cause of what is probably a slip, though it is used. `Dataset.listed` prints it."""
    found, seen = [], dict[str, tuple[str, str]]()
    for dataset in datasets:
        for phrase in dataset.phrases:
            found += [(phrase.group, row, cause) for row, cause in _slips(phrase)]
            # By wording too, so that ('spill', 'bean') in one file is found as "Spill the beans" in another.
            wordings = [phrase.expression.citation, *(e.use.filler for e in phrase.having("target")[:1])]
            here = phrase.group, dataset.names[phrase.group]
            for _, name in {seen.setdefault(text.casefold(), here) for text in wordings if text} - {here}:
                cause = f"{phrase.name!r} is in both groups, here and in {name}"
                found.append((phrase.group, phrase.rows[0].row, cause))
    return pd.DataFrame(found, columns=["group", "row", "cause"])


def _phrase_lines(contexts: list[filling.Context]) -> Iterator[str]:
    """A phrase's counts, and a stimulus from each pool. A pool's size is a range if it varies by context."""
    phrase, n, medial = contexts[0].phrase, len(contexts), sum(context.use.medial for context in contexts)
    line = f"{n:8}{medial:8}{n - medial:7}"
    for pool in POOLS:
        sizes = [len(context.pool(pool)) for context in contexts]
        line += (str(sizes[0]) if min(sizes) == max(sizes) else f"{min(sizes)}-{max(sizes)}").rjust(7)
    yield f"{line}  {phrase.expression.type:13}  {phrase.name}"
    # The contexts in most pieces, where a filler is likeliest to sit badly.
    hardest = sorted(contexts, key=lambda context: -len(context.use.pieces))
    for pool, context in zip(POOLS, cycle(hardest)):
        yield " " * 10 + context.pool(pool)[0].marked


def _overview(dataset: Dataset, name: str, language: str) -> list[str]:
    if not any(row.sentence or row.condition for phrase in dataset.phrases for row in phrase.rows):
        read = [x for x in dataset.readings if not isinstance(x, str) and x.language == language]
        heading = f"{name}: a list of {len(read):,} phrases, which get the measures of the phrase alone"
        return [heading, *(f"{each.type:13}  {each.scored}  ({each.first} + {each.second})" for each in read)]
    phrases = dataset.by_phrase()
    total = sum(len(context.stimuli) for context in dataset.own)
    return [
        f"{name}: {len(phrases):,} phrases, {len(dataset.own):,} contexts, {total:,} stimuli",
        "contexts  medial  final  first second  type           phrase",
        *(line for contexts in phrases for line in _phrase_lines(contexts)),
    ]


def _all_stimuli(datasets: Iterable[Dataset]) -> pd.DataFrame:
    rows = [
        (phrase.group, row, phrase.name, phrase.expression.type, each.role, each.filler, each.marked)
        for dataset in datasets
        for phrase, row, _, stimuli in dataset.own
        for each in stimuli
    ]
    return pd.DataFrame(rows, columns=["file", "row", "phrase", "type", "role", "filler", "sentence"])


def _marked_copy(
    source: Path, columns: Named, dataset: Dataset, problems: list[tuple[int, str]]
) -> pd.DataFrame:
    """Every row of the user's table, with the slot, form and type that were found, and any problem."""
    table, others = read_rows(source, columns)
    table = table.set_index("row")
    rows = dataset.rows.set_index("row")
    table.loc[rows.index, "sentence"] = rows.marked
    inflected = rows[rows.type != "as-typed"]
    table.loc[inflected.index, ["form", "type"]] = inflected[["form", "type"]]
    notes = pd.Series([cause for _, cause in problems], [row for row, _ in problems], dtype=str)
    table = table.drop(columns=others.columns, errors="ignore").join(others)
    return table.assign(problem=notes.groupby(level=0).agg("; ".join)).fillna("")


def check(
    paths: Sequence[str | Path],
    write: str | Path | None = None,
    stimuli: str | Path | None = None,
    language: str | None = None,
    columns: Named = None,
) -> tuple[str, bool]:
    """The report on some datasets, and whether it found no problem.

    `write` saves a marked copy of one dataset, and `stimuli` saves every stimulus of them all.
    """
    written = [Path(out) for out in (write, stimuli) if out]
    for out in written:
        check_new(out)
    if write and len(paths) != 1:
        raise SynergyError("Only one file at a time can be written back.")
    reports, datasets, code = [], {}, pack(language).code
    for name in dict.fromkeys(map(str, paths)):
        try:
            datasets[name] = survey({name: name}, language, columns)
        except SynergyError as error:
            reports.append(str(error))
    ok, warnings = not reports, slips(*datasets.values())
    for name, dataset in datasets.items():
        problems = [(p.row, f"{'error' if p.fatal else 'left out'}: {p.cause}") for p in dataset.problems]
        problems += [(w.row, f"warning: {w.cause}") for w in warnings[warnings.group == name].itertuples()]
        for phrase, reading in zip(dataset.phrases, dataset.readings, strict=True):
            if not (phrase.entries or phrase.problems) and (cause := unmeasured(reading, code)):
                problems.append((phrase.rows[0].row, f"left out: {cause}"))
        lines = [f"row {row}: {cause}" for row, cause in sorted(set(problems))]
        if (size := sum(map(size_with_controls, dataset.phrases))) > MAX_STIMULI:
            lines.append(
                f"warning: with its controls it would make {size:,} stimuli; the limit is {MAX_STIMULI:,}"
            )
        is_clean = all(line.endswith(NO_MEDIAL) for line in lines)
        verdict = "No problems." if is_clean else "Errors stop a run; the rest do not."
        reports.append("\n".join([*_overview(dataset, name, code), *lines, verdict]))
        ok &= is_clean
        if write:
            copy = _marked_copy(Path(name), columns, dataset, sorted(set(problems)))
            reports += write_table(copy, Path(write))
    if stimuli:
        reports += write_table(_all_stimuli(datasets.values()), Path(stimuli))
    return "\n\n".join([*reports, *(f"Wrote {out}" for out in written)]), ok
