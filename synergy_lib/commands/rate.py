"""`synergy rate`: a list or table of phrases in, and every measure of the phrase alone out."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..datasets.lists import Listed, not_in, read_list, read_rows
from ..errors import LeftOutWarning, SynergyError
from ..languages import DEFAULT, other_than, pack
from ..measures import MEASURES
from ..measures.estimates import Estimates
from ..measures.frames import Frames, Given, read_frames
from ..measures.readout import Facts, Readout
from ..measures.record import Setup, measured
from ..measures.setup import Model, Readouts, loaded, readouts_for, scorer_for
from ..phrases.phrase import Phrase
from ..storage import output
from ..storage.tables import Column, Table
from .options import Out


def readings(
    table: Table, language: str | None, frames: Frames | None = None, needs_parts: bool = True
) -> tuple[list[Phrase | str], str]:
    """Each row's phrase or its problem, and their language. Frames that name no language suit any."""
    code = frames.language if frames else language or DEFAULT
    other = other_than(pack(code), table.column("phrase").unique())
    if other and language:  # Loans such as "fait accompli" look foreign, and the user knows best.
        warnings.warn(f"{table.name} is read as {language!r}, but does not look it.", stacklevel=3)
    elif other and code:
        return [not_in(code, other)] * len(table.text), code
    chosen = pack(code or other)
    return read_rows(table, chosen, needs_parts), chosen.code


def count_problems(table: Table, problems: pd.Series, outcome: str) -> None:
    """Warn of the rows that have a problem, cause by cause."""
    if len(problems):
        causes = problems.groupby(problems, sort=False)
        lines = [f"  {len(rows):,} (the first is row {rows.index[0]}): {cause}" for cause, rows in causes]
        heading = f"{table.name}: {len(problems):,} of {len(table.text):,} rows {outcome}."
        warnings.warn("\n".join([heading, *lines[:10]]), LeftOutWarning, stacklevel=4)


def with_problems(table: Table, added: pd.DataFrame, model: str) -> pd.DataFrame:
    """The user's table with the columns that were `added`, and a warning that counts their problems."""
    problems = added.problem.set_axis(table.text.index)
    count_problems(table, problems[problems != ""], "have no value. See `problem`")
    return output.beside(table.given, added, model)


def measuring(
    table: Table,
    model: Model,
    language: str | None,
    frames: Frames | None,
    own: Sequence[Readout] = (),
    scheduler: str | None = None,
) -> tuple[list[Phrase | str], str, Setup]:
    """A list's `readings`, and what to measure them with."""
    read, code = readings(table, language, frames)
    scorer = scorer_for(model or next((each.facts.model for each in own), None), code, scheduler)
    return read, code, Setup(scorer, frames, readouts_for(scorer, code, own))


def _accuracy(facts: Facts) -> str:
    error = f"typical error {facts.error:.2g}" if facts.scale else f"{1 - facts.error:.0%} called right"
    return f"{error}; {facts.scores[0]}"


def rate(
    phrases: Listed,
    model: Model = None,
    language: str | None = None,
    readouts: Readouts = None,
    *,
    frames: Given = None,
    reference: Given = None,
    phrase: Column | None = None,
    first: Column | None = None,
    second: Column | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """A row per phrase, in order: `p_idiom`, estimates of people's ratings, `opacity` and the other measures.

    `phrases` is a list, a file or a table, whose columns `phrase`, `first` and `second` may be named by
    header or number. `readouts` are your own, from `learn`. `frames` and `reference` replace the language's.
    `.attrs["errors"]` has each estimate's typical error, or the share of labels that it calls wrongly.
    """
    table = read_list(phrases, {"phrase": phrase, "first": first, "second": second})
    own, asked = loaded(readouts), read_frames(frames, reference, language)
    read, code, setup = measuring(table, model, language, asked, own, scheduler)
    used = setup.scorer.model
    if not setup.readouts:
        advice = "so there are no estimates. `synergy learn` fits one to ratings of your own."
        warnings.warn(f"{used} has no readout for the language {code!r}, {advice}", stacklevel=2)
    rated = with_problems(table, measured(read, setup, MEASURES), used)
    facts = [readout.facts for readout in setup.readouts]
    rated.attrs |= {
        "model": used,
        "errors": {each.name: each.error for each in facts},
        "accuracy": {each.name: _accuracy(each) for each in facts},
        "untested": [each.name for each in facts if not each.knows(code)],
    }
    return rated


def topics(
    phrases: Listed,
    model: Model = None,
    frames: Given = None,
    reference: Given = None,
    language: str | None = None,
    *,
    phrase: Column | None = None,
) -> pd.DataFrame:
    """As `rate`, but only the measures that need no human data: `opacity`, `s_topic` and the others."""
    table, asked = read_list(phrases, {"phrase": phrase}), read_frames(frames, reference, language)
    read, code = readings(table, language, asked)
    if not asked:
        read = [f"the language {code!r} has no frames, so give `frames` and `reference`"] * len(read)
    scorer = scorer_for(model)
    values = measured(read, Setup(scorer, asked), [each for each in MEASURES if each is not Estimates])
    return with_problems(table, values, scorer.model)


def command(
    phrases: Path,
    /,
    *,
    out: Out,
    model: str | None = None,
    language: str | None = None,
    readout: Sequence[Path] = (),
    phrase: str | None = None,
    first: str | None = None,
    second: str | None = None,
    frames: Path | None = None,
    reference: Path | None = None,
    scheduler: str | None = None,
) -> str:
    """
    Args:
        phrases: One to a line, or a table.
        out: A new .csv, .tsv, .xlsx or .parquet file.
        model: A Hugging Face id or a folder. The default is SmolLM2-360M, or SmolLM3-3B outside English.
        language: An ISO 639-1 code. The default is en.
        readout: Files from `synergy learn`.
        phrase: The column of phrases, by header or number.
        first: A column with each phrase's first part, as a closed compound needs.
        second: The same for its second.
        frames: The frames for opacity, in place of the language's own.
        reference: Their reference words.
        scheduler: The address of a Dask cluster to score on.
    """
    output.check_new(out)
    options: dict[str, Any] = {"phrase": phrase, "first": first, "second": second, "scheduler": scheduler}
    table = rate(phrases, model, language, readout, frames=frames, reference=reference, **options)
    names, used = table.attrs["names"], table.attrs["model"]
    if (table[names["problem"]] != "").all():
        raise SynergyError(f"No row has a value, so {out} was not written.")
    lines = [f"Wrote {len(table):,} rows to {out}, under {used}.", *output.write_table(table, out)]
    lines += [f"  {name}: {accuracy}" for name, accuracy in table.attrs["accuracy"].items()]
    if untested := table.attrs["untested"]:
        lines.append(f"Learnt in another language, so these figures may not hold: {', '.join(untested)}.")
    if seen := table[names["seen"]].sum():
        lines.append(
            f"Readouts were fitted on {seen:,} of these phrases, whose estimates flatter. See `seen`."
        )
    return "\n".join(lines)
