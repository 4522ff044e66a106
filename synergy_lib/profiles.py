"""From sentence scores to the profiles p, q and r over contexts. Everything is a natural log."""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np
import pandas as pd

from .errors import SynergyError

Mode = Literal["medial", "full"]
Reduction = Literal["geo", "joint"]
type Combine = Callable[[pd.Series, list[pd.Series]], pd.Series]

ROLES = ["target", "first", "second"]  # the phrase itself, and the alternatives that keep each part of it
PANEL = 5  # the most members of a pool that each alternative is set against, which keeps the work linear
DESCRIPTION = "group phrase expression type context row sentence left slot right medial surprisal n_tokens"


def check_config(mode: str = "full", reduction: str = "geo") -> None:
    """Refuse a mode or reduction that does not exist."""
    for name, value, known in [("mode", mode, get_args(Mode)), ("reduction", reduction, get_args(Reduction))]:
        if value not in known:
            raise SynergyError(f"Unknown {name} {value!r}: use {' or '.join(known)}.")


def in_mode(frame: pd.DataFrame, mode: str) -> pd.DataFrame:
    """The rows that a mode uses: all for `full`, those with a word after the slot for `medial`."""
    check_config(mode=mode)
    return frame[frame.medial] if mode == "medial" else frame


def log_score(scored: pd.DataFrame, reduction: str) -> pd.Series:
    """log g: a sentence's log-probability, in all (`joint`) or per scored token (`geo`)."""
    check_config(reduction=reduction)
    return scored.logp / scored.n_scored if reduction == "geo" else scored.logp


def log_mean(logs: pd.Series, by: list[pd.Series]) -> pd.Series:
    """log mean exp within each group, without underflow."""
    groups = logs.groupby(by)
    return groups.max() + np.log(np.exp(logs - groups.transform("max")).groupby(by).mean())


def pools(scored: pd.DataFrame, reduction: str, combine: Combine = log_mean) -> pd.DataFrame:
    """A row per context: the log scores of the target (`log_p`) and of each pool, NaN if it is empty."""
    by = [scored.context, scored.role]
    scores = log_score(scored, reduction)
    logs = combine(scores, by).unstack().reindex(columns=ROLES)
    sizes = scores.groupby(by).size().unstack(fill_value=0).reindex(columns=ROLES, fill_value=0)
    targets = scored[scored.role == "target"].filter([*DESCRIPTION.split(), "filler"])
    return (
        targets.set_axis(targets.context)
        .assign(log_p=logs["target"], log_q=logs["first"], log_r=logs["second"])
        .assign(n_head=sizes["first"], n_noun=sizes["second"])
        .reset_index(drop=True)
    )


def phi(s: np.ndarray) -> np.ndarray:
    """φ(s) = −log(1 − e^−s) for s > 0, and ∞ otherwise. Each branch is the accurate one in its range."""
    s = np.maximum(s, 0)
    with np.errstate(divide="ignore"):
        return -np.where(s < np.log(2), np.log(-np.expm1(-s)), np.log1p(-np.exp(-s)))


def profiles(scored: pd.DataFrame, reduction: str, combine: Combine = log_mean) -> pd.DataFrame:
    """A row per context: the logs of p, q, r, m = max(q, r), U = min(p, m) and S = p − U, and s = log p/m."""
    contexts = pools(scored, reduction, combine).drop(columns="filler")
    log_m = np.maximum(contexts.log_q, contexts.log_r)
    if log_m.isna().any():
        first = contexts[log_m.isna()].iloc[0]
        raise SynergyError(
            f"Row {first.row}: a pool of {first.phrase!r} has nothing that fits this sentence."
        )
    s = contexts.log_p - log_m
    return contexts.assign(
        log_m=log_m,
        log_u=np.minimum(contexts.log_p, log_m),
        log_excess=contexts.log_p - phi(s.to_numpy()),
        s=s,
    )
