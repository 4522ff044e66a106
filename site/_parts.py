"""Pieces that several pages use."""

from collections import defaultdict
from collections.abc import Iterable

import pandas as pd

import synergy_lib as sl
from synergy_lib.report.display import say, text
from synergy_lib.report.figures import colours
from synergy_lib.report.verdicts import listed

SHIPPED = "the software’s example data (model-written, and reviewed by no person)"
PUBLIC = "the public stimuli of Socolof, O’Donnell and Wagner"
# A dataset is known by its SHA-256, whatever its file is called.
REPORT_IDIOMS = {
    "4b36a8f03898c3a5b404032a8453ef97a386618a08049bc09e27dcddfed74dd3": SHIPPED,
    "804331e3658a45b9e3f45689a1896edaea90690977b14157a3cc1bd1816bb4a6": PUBLIC,
    "27bb52d57dff09025afcd0833b4c983045ab4ef27496cca0ae3e8ebf13a8e6a8": PUBLIC,
}
ORIGINS = REPORT_IDIOMS | {"e7768459480aab1facc80b953a170f17382e4b238aa979e11f2d3c9a8d37c83d": SHIPPED}


def needs(present: object, what: str) -> None:
    """End a page that has nothing to show. The site then leaves it out."""
    if not present:
        say(f"This page needs {what}.")
        raise SystemExit


def select(frame: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows that have the given values."""
    return frame[(frame[list(values)] == pd.Series(values)).all(axis=1)]


def measured(results: sl.Results, keys: Iterable[str]) -> list[str]:
    """Those of some metrics that the sweep has values for."""
    return [key for key in keys if key in results.phrases and results.phrases[key].notna().any()]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def group_key(results: sl.Results, group: str) -> str:
    """A group's name, in the colour that it has in figures."""
    return f'<span class="group" style="--colour:{colours(results.groups)[group]}">{text(group)}</span>'


def gap_is(results: sl.Results) -> str:
    """A sentence that says which way round the gaps are taken."""
    first, *others = (group_key(results, group) for group in results.groups)
    if not others:
        return f"The study has one group, {first}, so it gives means and no gaps."
    if not others[1:]:
        return f"A *gap* is the mean of {first} less that of {others[0]}."
    if results.summary.group.nunique() == 1:  # as sweeps of format 2 have it
        return f"A *gap* is the mean of {first} less that of another group."
    return f"Every two of {listed([first, *others])} have a *gap*: the mean of the earlier less the later’s."


def seen(results: sl.Results) -> str:
    """A sentence on the phrases that the readouts were fitted on, if there are any."""
    known = results.topics.groupby("expression").seen.any()
    flatter = (
        f"The readouts were fitted on {known.sum():,} of these {len(known):,} phrases, which flatters them."
    )
    return flatter if known.any() else ""


def failures(results: sl.Results) -> None:
    """Warn of the configs that did not finish."""
    by_cause = defaultdict(list)
    for failure in results.manifest["failures"]:
        by_cause[failure["cause"][:400]].append(text(failure["config"]))
    if by_cause:
        causes = "\n".join(f"- {', '.join(configs)}: {text(cause)}" for cause, configs in by_cause.items())
        warning = "**Part of this sweep failed.** These are missing from every figure, table and conclusion:"
        say(f'<div class="failures">\n\n{warning}\n\n{causes}\n\n</div>')


def origin(results: sl.Results, group: str) -> str:
    """Where a group's phrases come from, as Markdown."""
    dataset = results.manifest["datasets"][group]
    return ORIGINS.get(dataset["sha256"], f"the file {text(dataset['path'])}")


def gpt2_in(results: sl.Results) -> str | None:
    """The name under which a sweep ran gpt2, if it did."""
    ids = {name: results.manifest["models"][name]["id"] for name in results.sentence_models}
    return next((name for name in ids if ids[name] in ("gpt2", "openai-community/gpt2")), None)


def replications(results: sl.Results) -> dict[str, sl.Results]:
    """The sweeps here that ran gpt2 on the report's idioms, by their sentences' origin.

    A study of other phrases has none.
    """

    def source(sweep: sl.Results) -> str | None:
        return REPORT_IDIOMS.get(sweep.manifest["datasets"][sweep.groups[0]]["sha256"])

    if not source(results):
        return {}
    sweeps = []
    for path in sorted(results.folder.parent.glob("[!.]*/manifest.json")):
        try:
            sweeps.append(sl.Results(path.parent))
        except sl.SynergyError:  # someone else's folder, or a later version's
            continue
    return {source(sweep): sweep for sweep in [*sweeps, results] if source(sweep) and gpt2_in(sweep)}
