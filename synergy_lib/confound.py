"""Is the gap in H_u/H(p) more than a gap in H(p)? The ANCOVA and the exact decomposition."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
lazy from scipy.special import stdtr, stdtrit

from .contrasts import group_names, pairs_of
from .intervals import ALPHA, FEWEST, ROUNDING, gap

_FIT = "beta_raw beta se p beta_low beta_high beta_p se_clustered p_clustered shrink gamma gamma_p corr"
_MEANS = {"s": "h_s_log_idiom", "h": "entropy_idiom", "ratio": "ratio_u_idiom"}


def decomposition(s_first: float, s_other: float, h_first: float, h_other: float) -> dict[str, float]:
    """ΔR, the gap between two groups' ratios of mean H_s^log to mean H(p), and synergy's share of it.

    The share holds H(p) at the first group's mean, as the report does; the reverse holds it at the other's.
    """
    delta = s_first / h_first - s_other / h_other
    share = (s_first - s_other) / delta if abs(delta) > ROUNDING else np.nan
    return {"delta_r": delta, "synergy_share": share / h_first, "synergy_share_reverse": share / h_other}


def _least_squares(y: np.ndarray, design: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The coefficients, their ordinary standard errors and the residual degrees of freedom."""
    inverse = np.linalg.pinv(design)
    df = max(len(y) - np.linalg.matrix_rank(design), 1)
    variance = np.sum((y - design @ (inverse @ y)) ** 2) / df
    return inverse @ y, np.sqrt(variance * np.sum(inverse**2, axis=1)), df


def _cautious_errors(y: np.ndarray, design: np.ndarray, phrase: np.ndarray) -> tuple[np.ndarray, int]:
    """Standard errors that count each phrase once, and their degrees of freedom.

    Each is the larger of two. The jackknife's, leaving out a phrase at a time, holds when the spreads
    differ. The ordinary one of a fit to each phrase's means holds when skewed groups differ in size.
    """
    rows = pd.Series(phrase).groupby(phrase).indices.values()
    squares = np.array([design[own].T @ design[own] for own in rows])
    products = np.array([design[own].T @ y[own] for own in rows])
    without = np.linalg.pinv(squares.sum(0) - squares) @ (products.sum(0) - products)[:, :, None]
    jackknife = np.sqrt((len(rows) - 1) * without[:, :, 0].var(axis=0))
    means = pd.DataFrame(np.column_stack([y, design])).groupby(phrase).mean().to_numpy()
    _, ordinary, df = _least_squares(means[:, 0], means[:, 1:])
    return np.maximum(jackknife, ordinary), df


def ancova(
    phrases: pd.DataFrame, covariates: Sequence[str] = (), n_contrasts: int = 1, group: str = ""
) -> dict[str, float]:
    """Least squares for H_s^log = α + β·group + γ·H(p) + covariates, with an α for each model.

    `group` is by default the first. `se` and `p` are the report's ordinary ones. β's interval, `beta_p` and
    `gamma_p` use cautious errors, and the first two Bonferroni's correction. With fewer than five phrases
    in a group, nothing is tested.
    """
    result = dict.fromkeys(_FIT.split(), np.nan)
    first = phrases.group == (group or group_names(phrases)[0])
    synergy, entropy = phrases.h_s_log_idiom.to_numpy(), phrases.entropy_idiom.to_numpy()
    intercepts = pd.get_dummies(phrases.get("model", np.zeros(len(phrases))))
    design = np.column_stack([first, entropy, phrases[list(covariates)], intercepts]).astype(float)
    if synergy.std() and entropy.std():
        result["corr"] = np.corrcoef(synergy, entropy)[0, 1]
    if np.linalg.matrix_rank(design) < design.shape[1] or not synergy.std():
        return result
    (beta, gamma, *_), (se, *_), df = _least_squares(synergy, design)
    raw = _least_squares(synergy, np.column_stack([first, intercepts]).astype(float))[0][0]
    shrink = 1 - beta / raw if abs(raw) > ROUNDING else np.nan
    result |= {"beta_raw": raw, "beta": beta, "gamma": gamma, "shrink": shrink}
    if phrases.groupby("group").phrase.nunique().min() < FEWEST:
        return result
    errors, phrase_df = _cautious_errors(
        synergy, design, phrases.groupby(["group", "phrase"]).ngroup().values
    )
    p_beta, p_gamma = 2 * stdtr(phrase_df, -abs(np.array([beta, gamma]) / errors[:2]))
    margin = errors[0] * stdtrit(phrase_df, 1 - ALPHA / n_contrasts / 2)
    result |= {"se": se, "p": 2 * stdtr(df, -abs(beta) / se), "gamma_p": p_gamma}
    result |= {"beta_low": beta - margin, "beta_high": beta + margin, "beta_p": min(1, p_beta * n_contrasts)}
    if intercepts.shape[1] > 1:
        result |= {"se_clustered": errors[0], "p_clustered": p_beta}
    return result


def confound(phrases: pd.DataFrame, covariates: Sequence[str] = ()) -> pd.DataFrame:
    """A row per contrast with both analyses, for the phrases of one config or of several models together.

    `covariates` are further columns to hold equal. One group has no contrast, and gives its means alone.
    """
    names, pairs = group_names(phrases), pairs_of(phrases)
    by_group = phrases.groupby("group")
    means = {f"{short}_{g}": by_group[key].mean()[g] for short, key in _MEANS.items() for g in names}
    rows = []
    alone: list[tuple] = [(names[0], None)]
    for first, other in pairs or alone:
        both = phrases[phrases.group.isin([first, other])].dropna(subset=["h_s_log_idiom", *covariates])
        s, h = ([means.get(f"{short}_{g}", np.nan) for g in (first, other)] for short in "sh")
        fit = (
            ancova(both, covariates, len(pairs), first) if len(both) else dict.fromkeys(_FIT.split(), np.nan)
        )
        level = 1 - ALPHA / max(len(pairs), 1)
        contrast = {"group": first, "versus": other, "n": len(both), "level": level}
        each = phrases.groupby(["group", "phrase"], as_index=False).ratio_u_idiom.mean()  # over any models
        a, b = (each.loc[each.group == name, ["ratio_u_idiom"]] for name in (first, other))
        contrast["ratio_differs"] = gap(a, b, max(len(pairs), 1)).significant.item()
        rows.append(contrast | means | decomposition(*s, *h) | fit)
    return pd.DataFrame(rows)
