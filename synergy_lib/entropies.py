"""Per-phrase estimators: means of the profiles over a phrase's contexts, in nats."""

import numpy as np
import pandas as pd
lazy from scipy.special import stdtrit

EPSILON = 0.01
RELIABLE = 0.8


def entropies(contexts: pd.DataFrame, epsilon: float = EPSILON) -> pd.DataFrame:
    """A row per phrase, with each of the report's metrics and counts under its JSON key."""
    terms = contexts[["expression"]].assign(
        entropy_idiom=-contexts.log_p,
        h_u_idiom=-contexts.log_u,
        h_s_idiom=-contexts.log_excess,
        h_s_log_idiom=contexts.s.clip(lower=0),
        h_s_log_signed_idiom=contexts.s,
        h_s_reg_idiom=-np.maximum(contexts.log_excess, np.log(epsilon) + contexts.log_p),
        syn_frac_idiom=contexts.s > 0,
        head_pool=contexts.n_head,
        noun_pool=contexts.n_noun,
    )
    table = terms.groupby("expression", sort=False).mean()
    for kind in ("u", "s", "s_log", "s_reg"):
        table[f"ratio_{kind}_idiom"] = table[f"h_{kind}_idiom"] / table.entropy_idiom
    floor = 2 * table.entropy_idiom + 2 * np.log(2)
    table["bound_ok"] = table.h_u_idiom + table.h_s_idiom >= floor * (1 - 1e-12)
    counts = contexts.groupby("expression", sort=False)[["log_p", "log_q", "log_r"]].count()
    table[["n_idiom_ctx", "n_head_ctx", "n_non_ctx"]] = counts
    names = contexts.drop_duplicates("expression")[["group", "phrase", "expression"]]
    return names.merge(table, on="expression")


def intervals(contexts: pd.DataFrame) -> pd.DataFrame:
    """95% t intervals over each phrase's contexts, for H_s^log and (by the delta method) for H_u/H(p).

    Five contexts are too few to bootstrap. A phrase with one context gets NaN.
    """
    terms = contexts[["expression"]].assign(gain=contexts.s.clip(lower=0), base=-contexts.log_p)
    means = terms.groupby("expression").transform("mean")
    terms["residual"] = (terms.gain - means.gain / means.base * terms.base) / means.base
    phrases = terms.groupby("expression", sort=False)
    mean, margin = phrases.mean(), phrases.sem().mul(stdtrit(phrases.size() - 1, 0.975), axis=0)
    ratio = 1 + mean.gain / mean.base
    return pd.DataFrame(
        {
            "ratio_u_low": (ratio - margin.residual).clip(lower=1),
            "ratio_u_high": ratio + margin.residual,
            "h_s_log_low": (mean.gain - margin.gain).clip(lower=0),
            "h_s_log_high": mean.gain + margin.gain,
        }
    ).reset_index()


def vectors(contexts: pd.DataFrame) -> pd.DataFrame:
    """p, q and r over each phrase's contexts as lists, and their logs, which cannot underflow."""
    logs = {f"log_{name}_ctx": contexts[f"log_{name}"] for name in "pqr"}
    plain = {key.removeprefix("log_"): np.exp(values) for key, values in logs.items()}
    return (
        contexts[["expression"]]
        .assign(**plain, **logs)
        .groupby("expression", sort=False)
        .agg(list)
        .reset_index()
    )


def phrase_table(contexts: pd.DataFrame, epsilon: float = EPSILON) -> pd.DataFrame:
    """A row per phrase: the report's keys, its per-context vectors included, intervals and baselines."""
    table = entropies(contexts, epsilon).merge(intervals(contexts), on="expression")
    baselines = contexts.groupby("expression")[["surprisal", "n_tokens"]].mean()
    return table.merge(vectors(contexts), on="expression").join(baselines, on="expression")


def reliability(contexts: pd.DataFrame) -> pd.DataFrame:
    """Per group: the share of the variance in H_s^log that lies between phrases rather than in sampling.

    This is a one-way intraclass correlation. `contexts_needed` is the Spearman–Brown number of contexts
    that would bring it to 0.8, and ∞ if the phrases differ no more than sampling explains.
    """
    gains = contexts.s.clip(lower=0).groupby([contexts.group, contexts.expression], sort=False)
    rows = []
    for group, phrases in gains.agg(["mean", "var", "size"]).groupby("group", sort=False):
        within = phrases["var"].mean()
        noise = within * (1 / phrases["size"]).mean()
        between = np.maximum(phrases["mean"].var() - noise, 0)
        with np.errstate(divide="ignore", invalid="ignore"):
            needed = np.maximum(np.ceil(RELIABLE / (1 - RELIABLE) * within / between), 1)
            rows.append((group, phrases["size"].mean(), between / (between + noise), needed))
    return pd.DataFrame(rows, columns=["group", "contexts", "reliability", "contexts_needed"])
