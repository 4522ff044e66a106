"""The gap between the groups in each metric, with 95% percentile bootstrap intervals over phrases."""

import numpy as np
import pandas as pd

from .metrics import METRICS

GROUPS = ("idiom", "nonidiom")
RESAMPLES = 20_000
FEWEST = 5  # phrases in a group, below which an interval would rest on too little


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


def hedges_g(a: pd.DataFrame, b: pd.DataFrame) -> pd.Series:
    """The gap of each column in pooled standard deviations, corrected for small samples."""
    df = a.count() + b.count() - 2
    spread = np.sqrt(((a.count() - 1) * a.var() + (b.count() - 1) * b.var()) / df)
    return (a.mean() - b.mean()) / spread.where(spread > 0) * (1 - 3 / (4 * df - 1))


def summarize(phrases: pd.DataFrame, resamples: int = RESAMPLES, seed: int = 0) -> pd.DataFrame:
    """A row per metric of one config: group means over finite values, and the gap idiom − nonidiom.

    The groups are resampled independently. The `paired_` columns resample the verbs that occur in both
    groups instead, each with its own gap.
    """
    values = phrases[[key for key in METRICS if key in phrases]].replace([np.inf, -np.inf], np.nan)
    idiom, literal = (values[phrases.group == group] for group in GROUPS)
    pairs = idiom.groupby(phrases.verb).mean() - literal.groupby(phrases.verb).mean()
    draws = {
        name: resampled_means(table, resamples, (seed, stream))
        for stream, (name, table) in enumerate([("idiom", idiom), ("nonidiom", literal), ("paired", pairs)])
    }
    draws["ci"] = draws["idiom"] - draws["nonidiom"]
    table = pd.DataFrame(index=values.columns.rename("metric"))
    for group, members in zip(GROUPS, (idiom, literal), strict=True):
        table[f"mean_{group}"] = members.mean()
        table[f"finite_{group}"] = members.count()
        table[f"n_{group}"] = len(members)
    table["delta"] = table.mean_idiom - table.mean_nonidiom
    for name in ("ci", *GROUPS, "paired"):
        table[f"{name}_low"], table[f"{name}_high"] = np.percentile(draws[name], [2.5, 97.5], axis=0)
    # Where every phrase has the same value, rounding alone could leave the interval beside 0.
    table["significant"] = (table.ci_low > 1e-12) | (table.ci_high < -1e-12)
    table["hedges_g"] = hedges_g(idiom, literal).where(table.ci_low.notna())
    return table.assign(n_pairs=pairs.count(), paired_delta=pairs.mean()).reset_index()
