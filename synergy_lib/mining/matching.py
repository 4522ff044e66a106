"""Pair phrases with controls of their type that are close in frequency, association and length."""

from collections.abc import Callable
from itertools import islice

import numpy as np
import pandas as pd
import scipy

from ..intervals import gap

MEASURES = ["log_frequency", "pmi", "n_letters"]
BALANCED = 0.25
SPARES = 3  # Candidates whose contexts are drawn, for each control that is needed.


def _distances(phrases: pd.DataFrame, candidates: pd.DataFrame, scale: pd.Series) -> np.ndarray:
    """Squared distances in units of `scale`, and infinite between types."""
    a, b = (table[MEASURES].astype(float) / scale for table in (phrases, candidates))
    distances = scipy.spatial.distance.cdist(a, b, "sqeuclidean")
    return np.where(np.equal.outer(phrases.type.to_numpy(), candidates.type.to_numpy()), distances, np.inf)


def _scale(phrases: pd.DataFrame) -> pd.Series:
    return phrases[MEASURES].std().replace(0, 1).fillna(1)


def shortlist(phrases: pd.DataFrame, candidates: pd.DataFrame, usable: Callable[[int], object]) -> list[int]:
    """The index of the usable candidates nearest to each phrase. Testing one is slow, so few are tested."""
    chosen: dict[int, None] = {}
    for i in range(len(phrases)):
        [row] = _distances(phrases[i : i + 1], candidates, _scale(phrases))
        distances = pd.Series(row, candidates.index)
        nearest = distances[distances < np.inf].sort_values(kind="stable").index
        chosen |= dict.fromkeys(islice((j for j in nearest if j not in chosen and usable(j)), SPARES))
    return list(chosen)


def balance(phrases: pd.DataFrame, controls: pd.DataFrame) -> pd.DataFrame:
    """For each measure: both means, and the standardised difference (Hedges' g)."""
    a, b = phrases[MEASURES].astype(float), controls[MEASURES].astype(float)
    return pd.DataFrame(
        {"phrases": a.mean(), "controls": b.mean(), "standardised difference": gap(a, b).hedges_g}
    )


def report(phrases: pd.DataFrame, controls: pd.DataFrame) -> str:
    table = balance(phrases, controls)
    lines = [table.to_string(float_format="{:.3f}".format, na_rep="n/a")]
    if (table.iloc[:, -1].abs() >= BALANCED).any():
        lines.append(
            f"The groups differ. --max-difference {BALANCED} keeps only phrases that can be matched."
        )
    return "\n".join(lines)


def match(phrases: pd.DataFrame, candidates: pd.DataFrame, limit: float | None) -> dict[int, int]:
    """From the index of phrases to that of their controls, with the least sum of squared distances.

    With a `limit`, the phrase of the worst pair is left out until each standardised difference is below it.
    """
    distances = np.nan_to_num(_distances(phrases, candidates, _scale(phrases)), posinf=1e9)
    left = np.arange(len(phrases))
    while True:
        rows, columns = scipy.optimize.linear_sum_assignment(distances[left])
        is_pair = distances[left[rows], columns] < 1e9
        rows, columns = left[rows[is_pair]], columns[is_pair]
        differences = balance(phrases.iloc[rows], candidates.iloc[columns]).iloc[:, -1]
        if limit is None or not (differences.abs() >= limit).any():
            return dict(zip(phrases.index[rows], candidates.index[columns], strict=True))
        left = np.delete(rows, distances[rows, columns].argmax())
