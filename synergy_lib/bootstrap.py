"""The report's 95% percentile bootstrap interval for the gap between two groups of phrases."""

import numpy as np
import pandas as pd

from .contrasts import contrasts, finite_metrics, pairs_of
from .intervals import FEWEST

RESAMPLES = 20_000


def resampled_means(table: pd.DataFrame, resamples: int, seed: tuple[int, int]) -> np.ndarray:
    """[resamples, columns]: bootstrap means of each column's values, NaN if it has fewer than `FEWEST`.

    Columns with the same missing rows share their draws, which turns the work into a matrix product.
    """
    values = table.to_numpy(float)
    means = np.full((resamples, table.shape[1]), np.nan)
    present = ~np.isnan(values.T)
    for rows in {column.tobytes(): column for column in present if column.sum() >= FEWEST}.values():
        columns, n = (present == rows).all(axis=1), rows.sum()
        sample, rng = values[rows][:, columns], np.random.default_rng(seed)
        step = max(1, 2**16 // n)
        for start in range(0, resamples, step):
            size = min(step, resamples - start)
            draws = rng.integers(n, size=(size, n)) + n * np.arange(size)[:, None]
            counts = np.bincount(draws.ravel(), minlength=size * n).reshape(size, n)
            means[start : start + size, columns] = counts.astype(float) @ sample / n
    return means


def summarize(phrases: pd.DataFrame, resamples: int = RESAMPLES, seed: int = 0) -> pd.DataFrame:
    """The `contrasts` of one config, with the report's interval as `percentile_low` and `percentile_high`.

    That interval resamples the groups independently. It runs short on small groups, so nothing rests on it.
    """
    table = contrasts(phrases).assign(percentile_low=np.nan, percentile_high=np.nan)
    values = finite_metrics(phrases)
    for pair in pairs_of(phrases):
        one, other = (
            resampled_means(values[phrases.group == g], resamples, (seed, n)) for n, g in enumerate(pair)
        )
        ends = np.percentile(one - other, [2.5, 97.5], axis=0).T
        table.loc[
            (table.group == pair[0]) & (table.versus == pair[1]), ["percentile_low", "percentile_high"]
        ] = ends
    return table
