"""How well each metric ranks phrases as people do."""

from pathlib import Path

import numpy as np
import pandas as pd

from .bootstrap import FEWEST
from .datasets.tables import read_table
from .errors import SynergyError
from .metrics import METRICS


def _plain(phrases: pd.Series) -> pd.Series:
    return phrases.str.casefold().str.replace("’", "'").str.split().str.join(" ")


def read_ratings(path: Path, phrases: pd.Series) -> tuple[pd.Series, list[str]]:
    """The mean rating of each of `phrases` that has one, and the rated phrases that are not among them."""
    table = read_table(path, {"phrase": ("phrase", "idiom"), "rating": ("rating", "score")})
    table = table[table.rating != ""]
    values = pd.to_numeric(table.rating.str.replace(",", "."), errors="coerce")
    if bad := [
        f"{path}, row {r.row}: {r.rating!r} is not a number."
        for r in table[~np.isfinite(values)].itertuples()
    ]:
        raise SynergyError("\n".join(bad))
    phrases = phrases.drop_duplicates()
    ratings = _plain(phrases).map(values.groupby(_plain(table.phrase)).mean()).set_axis(phrases).dropna()
    if len(ratings) < FEWEST:
        raise SynergyError(
            f"{path} rates {len(ratings)} of the study's phrases, and a correlation needs {FEWEST}. "
            f"Write them as the datasets do, such as {phrases.iloc[0]!r}."
        )
    return ratings, sorted(set(table.phrase[~_plain(table.phrase).isin(_plain(phrases))]))


def correlate(phrases: pd.DataFrame, ratings: pd.Series) -> pd.DataFrame:
    """A row per metric of one config: Spearman's ρ with the ratings, over the phrases where it is finite.

    The 95% interval is Fisher's, with Bonett and Wright's variance (1 + ρ²/2)/(n − 3).
    """
    keys = [key for key in METRICS if key in phrases]
    values = phrases.drop_duplicates("phrase").set_index("phrase")[keys].reindex(ratings.index)
    values = values.replace([np.inf, -np.inf], np.nan)
    rho = values.assign(rating=ratings).corr("spearman", min_periods=FEWEST).rating[keys]
    n = values.count()
    with np.errstate(divide="ignore", invalid="ignore"):
        z, margin = np.arctanh(rho.clip(-1, 1)), 1.959964 * np.sqrt((1 + rho**2 / 2) / (n - 3))
    z = z.where(rho.abs() < 1 - 1e-12)  # a perfect correlation has no Fisher interval
    table = pd.DataFrame({"n": n, "rho": rho, "ci_low": np.tanh(z - margin), "ci_high": np.tanh(z + margin)})
    return table.rename_axis("metric").reset_index()
