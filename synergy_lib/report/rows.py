"""The rows of a result table that a figure, a table and a verdict share, so that they cannot disagree."""

from collections.abc import Sequence

import pandas as pd

from .. import metrics
from ..errors import SynergyError, some
from ..intervals import ROUNDING

CONFIG = list(metrics.CONFIG)
LABELS = [
    "metric",
    "versus_metric",
    "model",
    "versus_model",
    *CONFIG[1:],
    "rating",
    "contrast",
    "group",
    "versus",
    "phrase",
]


def groups_of(summary: pd.DataFrame) -> list[str]:
    return [column.removeprefix("finite_") for column in summary if column.startswith("finite_")]


def varying(frame: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """The frame without the config columns that change none of these metrics."""
    used = {column for key in keys for column in metrics.METRICS[key].varies_with}
    return frame.drop(columns=[c for c in CONFIG if c in frame and c not in used])


def rows_for(frame: pd.DataFrame, key: str, *others: str) -> pd.DataFrame:
    """One metric's rows, without those that merely repeat its value (and the `others`') in another config."""
    rows = varying(frame[frame.metric == key], key, *others)
    return rows.drop_duplicates([c for c in LABELS if c in rows], ignore_index=True)


def estimates(rows: pd.DataFrame, value: str = "delta", stem: str = "ci") -> pd.DataFrame:
    """The rows with an estimate as `value`, `low` and `high`: by default the gap, or a lone group's mean.

    `side` says where the interval lies: 1 above 0, -1 below it, 0 across it, and NaN if there is none.
    """
    if value == "delta" and len(groups := groups_of(rows)) == 1:
        value, stem = f"mean_{groups[0]}", groups[0]
    low, high = rows[f"{stem}_low"], rows[f"{stem}_high"]
    side = ((low > ROUNDING).astype(int) - (high < -ROUNDING)).where(low.notna())
    return rows.assign(value=rows[value], low=low, high=high, side=side).reset_index(drop=True)


def gaps(summary: pd.DataFrame, key: str | Sequence[str], extra: Sequence[str] = ()) -> pd.DataFrame:
    """The table of one metric or several: each gap or a lone group's interval first, and then the means."""
    rows = rows_for(summary, key) if isinstance(key, str) else summary[summary.metric.isin(key)]
    groups, columns = groups_of(summary), ["metric", *CONFIG]
    lost = any((rows[f"finite_{g}"] < rows[f"n_{g}"]).any() for g in groups)
    counts = [f"{kind}_{group}" for group in groups for kind in ("finite", "n") if lost]
    means = [f"mean_{group}" for group in groups]
    if len(groups) == 1:
        return rows.filter([*columns, *means, f"{groups[0]}_low", f"{groups[0]}_high", *counts])
    if groups[2:]:  # Each row has the means of its own two groups.
        columns, means = [*columns, "group", "versus"], ["first_mean", "second_mean"]
        for name, side in zip(means, ["group", "versus"], strict=True):
            rows = rows.assign(**{name: [row[f"mean_{row[side]}"] for row in rows.to_dict("records")]})
    return rows.filter(
        [*columns, "delta", "ci_low", "ci_high", "level", "significant", *means, *extra, *counts]
    )


def of_phrase(frame: pd.DataFrame, phrase: str) -> pd.DataFrame:
    """One phrase's rows, in the first group that has it."""
    found = frame.expression[frame.phrase.str.casefold() == phrase.casefold()]
    if found.empty:
        raise SynergyError(
            f"This study has no phrase {phrase!r}. It has {some(list(frame.phrase.unique()))}."
        )
    return frame[frame.expression == found.iloc[0]]
