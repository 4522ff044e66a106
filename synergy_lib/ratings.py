"""How well each metric ranks phrases as people do: Spearman's ρ, with 95% intervals."""

from itertools import combinations

import numpy as np
import pandas as pd

from .contrasts import finite_metrics
from .intervals import FEWEST, ROUNDING, Estimate, fisher
from .metrics import ESTIMATES


def _correlations(*columns: pd.Series) -> tuple[np.ndarray, int]:
    """The matrix of rank correlations over the phrases that have every value, and their number."""
    complete = pd.DataFrame(np.column_stack(columns)).dropna()
    return complete.corr("spearman", min_periods=FEWEST).to_numpy().clip(-1, 1), len(complete)


def _partial(rating: pd.Series, values: pd.Series, held: pd.Series) -> Estimate:
    r, n = _correlations(rating, values, held)
    unexplained = (1 - r[0, 2] ** 2) * (1 - r[1, 2] ** 2)
    if not unexplained > ROUNDING:
        return Estimate()
    return fisher((r[0, 1] - r[0, 2] * r[1, 2]) / np.sqrt(unexplained), n - 1)


def _difference(rating: pd.Series, one: pd.Series, other: pd.Series) -> Estimate:
    """|ρ| of one measure less |ρ| of the other, with Zou's (2007) interval for overlapping correlations."""
    r, n = _correlations(rating, one, other)
    if np.isnan(r).any():
        return Estimate()
    a, b = fisher(abs(r[0, 1]), n), fisher(abs(r[0, 2]), n)
    between = r[1, 2] * np.copysign(1, r[0, 1] * r[0, 2])
    if between > 1 - ROUNDING:  # the same ranking
        return Estimate(0, 0, 0)
    shared = (between - a.value * b.value / 2) * (1 - a.value**2 - b.value**2 - between**2) + between**3
    tie = np.clip(shared / max((1 - a.value**2) * (1 - b.value**2), ROUNDING), -1, 1)

    def margin(x: float, y: float) -> float:
        return np.sqrt(x**2 + y**2 - 2 * tie * x * y)

    gap = a.value - b.value
    return Estimate(
        gap, gap - margin(a.value - a.low, b.high - b.value), gap + margin(a.high - a.value, b.value - b.low)
    )


def by_phrase(phrases: pd.DataFrame, rated: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The metrics of one config and the ratings, with one row for a phrase however many groups have it.

    An estimate for a phrase that its readout was fitted on is no evidence of agreement, and is left out.
    """
    values = finite_metrics(phrases)
    if "seen" in phrases:
        values.loc[phrases.seen.fillna(False).astype(bool), values.columns.intersection(ESTIMATES)] = np.nan
    scored = phrases.get("scored", phrases.phrase).fillna("")
    names = scored.where(scored != "", phrases.phrase).str.casefold().to_numpy()
    values, rated = (
        table.groupby(names, sort=False).mean() for table in (values, rated.reindex(phrases.phrase))
    )
    return values, rated


def _shared(rating: pd.Series, one: pd.Series, other: pd.Series) -> tuple[int, float, float]:
    r, n = _correlations(rating, one, other)
    return n, r[0, 1], r[0, 2]


def difference(phrases: pd.DataFrame, ratings: pd.Series, one: str, other: str) -> Estimate:
    """How much more strongly metric `one` goes with `ratings` (by phrase) than `other`, in one config."""
    values, rated = by_phrase(phrases, ratings.to_frame())
    return _difference(rated.iloc[:, 0], values[one], values[other])


def differences(phrases: pd.DataFrame, ratings: pd.Series, keys: list[str]) -> pd.DataFrame:
    """The same for each two of some metrics, beside both correlations on the phrases that they share."""
    values, rated = by_phrase(phrases, ratings.to_frame())
    rows = []
    for one, other in combinations(keys, 2):
        columns = rated.iloc[:, 0], values[one], values[other]
        rows.append((one, other, *_shared(*columns), *_difference(*columns)))
    names = "metric versus_metric n rho versus_rho difference difference_low difference_high"
    return pd.DataFrame(rows, columns=names.split())


def disagreements(phrases: pd.DataFrame, ratings: pd.Series, key: str, most: int = 8) -> pd.DataFrame:
    """The phrases whose ranks by people and by a metric differ most. The metric's run as the ratings' do."""
    values, rated = by_phrase(phrases, ratings.to_frame())
    both = pd.DataFrame({"rated": rated.iloc[:, 0], key: values[key]}).dropna()
    ours = both[key].rank(method="min", ascending=not both.rated.corr(both[key], "spearman") < 0).astype(int)
    theirs = both.rated.rank(method="min").astype(int)
    table = both.assign(rank_by_people=theirs, rank_by_model=ours).rename_axis("phrase")
    return table.loc[(ours - theirs).abs().nlargest(most).index].reset_index()


def correlate(phrases: pd.DataFrame, rated: pd.DataFrame) -> pd.DataFrame:
    """A row per metric of one config and column of `rated`, whose index holds the phrases.

    `rho_partial` holds surprisal equal, and `advantage` is the `difference` from surprisal. That is the
    surprisal in the phrase's sentences or, if there are none, out of context.
    """
    values, rated = by_phrase(phrases.dropna(axis=1, how="all"), rated)
    surprisal = values.get("surprisal", values.get("phrase_surprisal", pd.Series(np.nan, values.index)))
    rows = []
    for name, rating in rated.items():
        for key, measure in values.items():
            r, n = _correlations(rating, measure)
            three = rating, measure, surprisal
            rows.append(
                (name, key, n, *fisher(r[0, 1], n), *_partial(*three), *_shared(*three), *_difference(*three))
            )
    columns = "rating metric n rho ci_low ci_high rho_partial partial_low partial_high"
    columns += " n_shared rho_shared rho_surprisal advantage advantage_low advantage_high"
    return pd.DataFrame(rows, columns=columns.split())
