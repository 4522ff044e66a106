"""Intervals for means, gaps and rank correlations. Each column of a frame is one study."""

from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from scipy.special import ndtri, stdtr, stdtrit

FEWEST = 5  # phrases in a group, below which an interval would rest on too little
ALPHA = 0.05
ROUNDING = 1e-12
SKEW_FACTOR = 2  # a small sample shows about half of a long tail's skewness, or less


class Estimate(NamedTuple):
    value: float = np.nan
    low: float = np.nan
    high: float = np.nan


def _t_test(estimate: pd.Series, se: pd.Series, df: pd.Series, skew: pd.Series, alpha: float) -> pd.DataFrame:
    """A t interval and its p-value, stretched on the side of a long tail. `skew` is the estimate's skewness.

    The stretch is the first Cornish–Fisher term, skew × (2t² + 1) / 6 standard errors (Johnson 1978). It
    grows in step with the skew, so that no one value can throw it far.
    """
    edge, t = stdtrit(df, 1 - alpha / 2), estimate / se
    bend = SKEW_FACTOR * skew.fillna(0) / 3

    def reach(towards: int) -> pd.Series:
        return (edge + (towards * bend).clip(lower=0) * (edge**2 + 1 / 2)) * se

    # The edge at which the interval would just touch 0.
    a = (-np.sign(t) * bend).clip(lower=0)
    rest = (t.abs() - a / 2).clip(0, 1e9)
    touching = 2 * rest / (1 + np.sqrt(1 + 4 * a * rest))
    return pd.DataFrame(
        {"low": estimate - reach(-1), "high": estimate + reach(1), "p": 2 * stdtr(df, -touching)}
    )


def _enough(values: pd.DataFrame) -> pd.Series:
    return values.count().where(values.count() >= FEWEST)


def mean_interval(values: pd.DataFrame, n_contrasts: int = 1) -> tuple[pd.Series, pd.Series]:
    """The 95% interval of each column's mean."""
    n = _enough(values)
    test = _t_test(values.mean(), values.sem(), n - 1, values.skew() / np.sqrt(n), ALPHA / n_contrasts)
    return test.low, test.high


def gap(a: pd.DataFrame, b: pd.DataFrame, n_contrasts: int = 1) -> pd.DataFrame:
    """A row per column: mean a − mean b, under the more cautious of Welch's and Student's t tests.

    Welch's holds when the spreads differ, and Student's when skewed groups differ in size. Bonferroni's
    correction for `n_contrasts` applies to the interval and to p.
    """
    n_a, n_b, alpha = _enough(a), _enough(b), ALPHA / n_contrasts
    delta, error_a, error_b = a.mean() - b.mean(), a.var() / n_a, b.var() / n_b
    df = n_a + n_b - 2
    spread = np.sqrt(((n_a - 1) * a.var() + (n_b - 1) * b.var()) / df)
    student = _t_test(delta, spread * np.sqrt(1 / n_a + 1 / n_b), df, 0 * delta, alpha)
    se = np.sqrt(error_a + error_b)
    skew = (a.skew() * error_a**1.5 / np.sqrt(n_a) - b.skew() * error_b**1.5 / np.sqrt(n_b)) / se**3
    welch = _t_test(delta, se, se**4 / (error_a**2 / (n_a - 1) + error_b**2 / (n_b - 1)), skew, alpha)
    low, high = np.fmin(student.low, welch.low), np.fmax(student.high, welch.high)
    p = (np.fmax(student.p, welch.p) * n_contrasts).clip(upper=1)
    return pd.DataFrame(
        {
            "delta": delta,
            "ci_low": low,
            "ci_high": high,
            "p": p.where(np.fmax(-low, high) > ROUNDING),
            "significant": (low > ROUNDING) | (high < -ROUNDING),
            "level": 1 - alpha,
            "hedges_g": delta / spread.where(spread > ROUNDING) * (1 - 3 / (4 * df - 1)),
        }
    )


def paired_gap(pairs: pd.DataFrame, n_contrasts: int = 1) -> pd.DataFrame:
    """A row per column: the mean of the gaps within pairs, with its interval."""
    low, high = mean_interval(pairs, n_contrasts)
    return pd.DataFrame(
        {"n_pairs": pairs.count(), "paired_delta": pairs.mean(), "paired_low": low, "paired_high": high}
    )


def fisher(rho: float, n: float) -> Estimate:
    """Fisher's interval, with Bonett and Wright's variance (1 + ρ²/2)/(n − 3).

    It has no width at ρ = ±1, so a perfect ranking gets that of one with half a swap of neighbours.
    """
    if n <= 3 or np.isnan(rho):
        return Estimate(rho)
    most = 1 - 6 / (n**3 - n)
    centre = np.clip(rho, -most, most)
    margin = ndtri(1 - ALPHA / 2) * np.sqrt((1 + centre**2 / 2) / (n - 3))
    low, high = np.tanh(np.arctanh(centre) + np.array([-margin, margin]))
    return Estimate(rho, min(low, rho), max(high, rho))


def auc(values: np.ndarray, labels: np.ndarray, n: float) -> Estimate:
    """How often a true row outranks a false one, with Newcombe's score interval for `n` independent rows.

    That holds the values which the data do not reject, so a perfect ranking has one too.
    """
    true, false = labels.sum(), (~labels).sum()
    value = (pd.Series(values).rank()[labels].sum() - true * (true + 1) / 2) / (true * false)
    true, false = true * n / len(labels), false * n / len(labels)
    a = np.linspace(0, 1, 10_001)
    variance = a * (1 - a) * (1 + (n / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a))) / (true * false)
    kept = a[(value - a) ** 2 <= ndtri(1 - ALPHA / 2) ** 2 * variance]
    return Estimate(value, kept.min(initial=value), kept.max(initial=value))
