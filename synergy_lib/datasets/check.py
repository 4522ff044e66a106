"""`synergy check`: what was read from a dataset, and everything that is wrong with it."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from ..errors import SynergyError
from . import slots
from .dataset import COLUMNS, POOLS, Dataset, parts, shared_units, survey
from .filling import fill
from .tables import check_new, read_table, write_table


def _warnings(dataset: Dataset) -> Iterator[tuple[int, str]]:
    """(row, cause) of what is probably a slip, though the row is used."""
    words = {row.phrase: (row.verb, row.noun) for row in parts(dataset).itertuples()}
    for phrase, rows in dataset.rows.groupby("phrase", sort=False):
        targets, alternatives = rows[rows.condition == "idiom"], rows[rows.condition != "idiom"]
        if len(targets) and not targets.medial.any():
            yield targets.row.iloc[0], f"{phrase!r} has no medial context, so the mode 'medial' cannot run"
        first: dict[tuple[str, ...], int] = {}
        units = {} if rows.english.all() else shared_units(rows)
        for row in alternatives.itertuples():
            key = (row.condition, row.filler.casefold(), "" if row.english else row.form)
            if first.setdefault(key, row.row) != row.row:
                yield row.row, f"a duplicate of the filler in row {first[key]}: {row.filler!r} counts once"
            own, other = words[phrase] if row.condition == "head" else reversed(words[phrase])
            if units and len(targets) and not units[row.row]:
                yield row.row, f"{row.slot!r} shares no word with the target"
            elif units and other in units[row.row] and own not in units[row.row]:
                yield row.row, f"shares the wrong word: other {row.condition} rows keep {own!r}"


def _overview(dataset: Dataset) -> str:
    """A line per phrase. Pool sizes are those of its stimuli, as a range if they vary by context."""
    contexts = dataset.rows[dataset.rows.condition == "idiom"]
    if contexts.empty:
        return f"{dataset.name}: no usable context"
    filled = fill(dataset, contexts)
    sizes = pd.crosstab([filled.phrase, filled.row], filled.condition).reindex(columns=POOLS, fill_value=0)
    lines = ["contexts  medial  final   head   noun  fillers    phrase"]
    for phrase, rows in contexts.groupby("phrase", sort=False):
        head, noun = ("-".join(map(str, sorted({min(n), max(n)}))) for _, n in sizes.loc[phrase].items())
        n, medial, kind = len(rows), rows.medial.sum(), "inflected" if rows.english.all() else "as typed"
        lines.append(f"{n:8}{medial:8}{n - medial:7}{head:>7}{noun:>7}  {kind:9}  {phrase}")
    total = f"{dataset.name}: {len(lines) - 1} phrases, {len(contexts):,} contexts, {len(filled):,} stimuli"
    return "\n".join([total, *lines])


def _write_back(source: Path, dataset: Dataset, problems: list[tuple[int, str]], out: Path) -> None:
    """Every row of the user's table, with the slot and form that were found and any problem beside it."""
    table = read_table(source, COLUMNS, optional=["form"]).set_index("row")
    rows = dataset.rows.set_index("row")
    table.loc[rows.index, "sentence"] = list(map(slots.mark, rows.left, rows.slot, rows.right))
    table.loc[rows.index[rows.english.astype(bool)], "form"] = rows.form
    notes = pd.Series([cause for _, cause in problems], [row for row, _ in problems], dtype=str)
    write_table(table.assign(problem=notes.groupby(level=0).agg("; ".join)).fillna(""), out)


def check(paths: Sequence[str | Path], write: str | Path | None = None) -> tuple[str, bool]:
    """The report on some datasets, and whether it found no problem. `write` saves a marked copy of one."""
    if write:
        check_new(Path(write))
        if len(paths) != 1:
            raise SynergyError("Only one file at a time can be written back.")
    reports: list[str] = []
    ok = True
    seen: dict[str, str] = {}
    for path in dict.fromkeys(map(Path, paths)):
        try:
            dataset, errors = survey(path)
        except SynergyError as error:
            reports, ok = [*reports, str(error)], False
            continue
        problems = [(e.row, f"error: {e.cause}") for e in errors.itertuples()]
        problems += [(e.row, f"left out: {e.cause}") for e in dataset.left_out.itertuples()]
        problems += [(row, f"warning: {cause}") for row, cause in _warnings(dataset)]
        # By wording, so that ('spill', 'bean') in one file is found as "Spill the beans" in another.
        for row in dataset.rows[dataset.rows.condition == "idiom"].drop_duplicates("phrase").itertuples():
            for name in {row.phrase.casefold(), row.filler.casefold()}:
                if seen.setdefault(name, dataset.name) != dataset.name:
                    problems.append(
                        (row.row, f"warning: {row.phrase!r} is in both groups, here and in {seen[name]}")
                    )
        problems = sorted(set(problems))
        verdict = "Errors stop a run; the rest do not." if problems else "No problems."
        reports.append(
            "\n".join([_overview(dataset), *(f"row {n}: {cause}" for n, cause in problems), verdict])
        )
        ok &= not problems
        if write:
            _write_back(path, dataset, problems, Path(write))
            reports.append(f"Wrote {write}")
    return "\n\n".join(reports), ok
