"""Context or collocation? More sentences to score, and more sums over the scores."""

import zlib

import numpy as np
import pandas as pd

from .datasets.dataset import Dataset, parts
from .datasets.filling import fill
from .entropies import entropies
from .profiles import CONTEXT, PHRASE, Combine, log_mean, pools, profiles

MOST_FOREIGN = 10
SUBSAMPLES = 20
SKIPPED = {  # (control, a column that it gives): why a dataset may not allow it
    ("foreign", "s_foreign"): "No other phrase that shares neither word has a sentence that fits.",
    (
        "alternative",
        "s_over_alternatives",
    ): "No alternative has both its own sentence and another in its pool.",
}


def foreign_stimuli(dataset: Dataset, groups: dict[str, Dataset], seed: int) -> pd.DataFrame:
    """Each phrase and its pools in sentences of unrelated phrases: as many as its own, in the same mix."""
    hosts = pd.concat([_targets(each) for each in groups.values()])
    # Sorted, and seeded per phrase, so that the draw does not depend on which group is which.
    hosts = hosts.drop_duplicates(["phrase", "left", "right"]).sort_values(
        ["phrase", "row"], ignore_index=True
    )
    verbs, nouns = hosts.verb.to_numpy(), hosts.noun.to_numpy()
    by_verb, by_noun = hosts.verb.value_counts(), hosts.noun.value_counts()
    positions = {medial: np.flatnonzero(hosts.medial == medial) for medial in (True, False)}
    own = _targets(dataset).groupby(["phrase", "verb", "noun"], sort=False).medial.agg(["sum", "size"])
    guests, chosen = [], []
    for (phrase, verb, noun), n_medial, n in own.itertuples():
        rng = np.random.default_rng([seed, zlib.crc32(phrase.encode())])
        total = min(n, MOST_FOREIGN)
        medials = max(round(total * n_medial / n), min(n_medial, 1))
        for medial, wanted in [(True, medials), (False, total - medials)]:
            enough = min(len(positions[medial]), wanted + by_verb.get(verb, 0) + by_noun.get(noun, 0))
            drawn = rng.choice(positions[medial], enough, replace=False)
            drawn = drawn[(verbs[drawn] != verb) & (nouns[drawn] != noun)][:wanted]
            chosen += list(drawn)
            guests += [phrase] * len(drawn)
    contexts = hosts.iloc[chosen].drop(columns=["verb", "noun"])
    filled = fill(dataset, contexts.assign(phrase=guests, row=range(len(guests))))
    return filled[filled.groupby("row").condition.transform("nunique") == 3]


def _targets(dataset: Dataset) -> pd.DataFrame:
    return dataset.rows[dataset.rows.condition == "idiom"].merge(parts(dataset), on="phrase")


def alternative_stimuli(dataset: Dataset) -> pd.DataFrame:
    """Each alternative that has a sentence of its own, as the target there, with the rest of its pool."""
    rows = dataset.rows
    contexts = rows[(rows.condition != "idiom") & (rows.left + rows.right).map(_has_word)]
    filled = fill(dataset, contexts.assign(pool=contexts.condition, host=contexts.filler))
    filled = filled[filled.condition == filled.pool]
    filled = filled.assign(condition=filled.condition.mask(filled.filler == filled.host, "idiom"))
    return filled[filled.groupby("row").condition.transform("nunique") == 2].drop(columns=["pool", "host"])


def _has_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def slot_split(scored: pd.DataFrame) -> pd.DataFrame:
    """A row per context: the `joint` s, split into what arises up to the slot's end and what arises after.

    The left context's probability is the same for every filler, so it cancels from `s_slot`.
    """
    whole = profiles(scored, "joint")
    start = profiles(scored.assign(logp=scored.logp_slot), "joint")
    start_of_best = start.log_q.where(whole.log_q >= whole.log_r, start.log_r)
    return whole.assign(
        s_slot=start.log_p - start_of_best,
        s_continuation=(whole.log_p - start.log_p) - (whole.log_m - start_of_best),
    )


def against_alternatives(contexts: pd.DataFrame, scored: pd.DataFrame, reduction: str) -> pd.DataFrame:
    """Per phrase and pool: the phrase's lead over the pool, its members' leads, and its rank among them."""
    hosts, columns, beyond = pools(scored, reduction), {}, []
    for pool, profile in [("head", "log_q"), ("noun", "log_r")]:
        lead = _mean(contexts, contexts.log_p - contexts[profile])
        leads = hosts.assign(s=hosts.log_p - hosts[profile]).dropna(subset="s")
        members = leads.groupby([*PHRASE, "filler"]).s.mean().droplevel("filler")
        ahead = members > lead.reindex(members.index).to_numpy()
        columns[f"s_{pool}_pool"] = lead
        columns[f"s_{pool}_alternatives"] = members.groupby(PHRASE).mean()
        columns[f"rank_{pool}"] = 1 + ahead.groupby(PHRASE).sum()
        beyond.append(lead - columns[f"s_{pool}_alternatives"])
    return pd.DataFrame(columns | {"s_over_alternatives": pd.concat(beyond, axis=1).mean(axis=1)})


def sensitivity(scored: pd.DataFrame, reduction: str, seed: int) -> pd.DataFrame:
    """Per phrase: H_u/H(p) under other reasonable choices, from the same scores."""
    scored = scored.drop(columns=["sentence", "token_logp", "token_start", "token_end"], errors="ignore")

    def ratio(stimuli: pd.DataFrame, combine: Combine = log_mean) -> pd.Series:
        return entropies(profiles(stimuli, reduction, combine)).set_index(PHRASE).ratio_u_idiom

    pool = scored.groupby([*CONTEXT, "condition"]).ngroup()
    sizes = pool.groupby(pool).transform("size")[scored.condition != "idiom"]
    filler, rng = scored.groupby(["phrase", "condition", "filler"]).ngroup(), np.random.default_rng(seed)
    subsamples = []
    for _ in range(SUBSAMPLES if sizes.min() < sizes.max() else 1):
        lots = pd.Series(rng.random(filler.max() + 1)[filler], index=scored.index)
        subsamples.append(ratio(scored[lots.groupby(pool).rank(method="first") <= sizes.min()]))
    variants = {
        "mean_log": ratio(scored, lambda logs, by: logs.groupby(by).mean()),
        "max": ratio(scored, lambda logs, by: logs.groupby(by).max()),
        "equal_pools": sum(subsamples) / len(subsamples),
    }
    if reduction == "geo":
        of_target = scored.n_scored.where(scored.condition == "idiom")
        tokens = of_target.groupby([scored[key] for key in CONTEXT]).transform("max")
        variants["equal_tokens"] = ratio(scored.assign(n_scored=tokens))
    if "rho" in scored:
        variants["parse"] = ratio(scored.assign(logp=scored.logp + np.log(scored.rho)))
    return pd.DataFrame(variants).add_prefix("ratio_u_")


def controls(scored: pd.DataFrame, reduction: str, seed: int = 0) -> pd.DataFrame:
    """A row per phrase with every control for which `scored` has a `set` of sentences."""
    own, foreign, alternative = (scored[scored.set == name] for name in ("own", "foreign", "alternative"))
    contexts, split = profiles(own, reduction), slot_split(own)
    table = split.groupby(PHRASE, sort=False)[["s_slot", "s_continuation"]].mean()
    if len(foreign):
        elsewhere = profiles(foreign, reduction)
        table["s_foreign"] = _mean(elsewhere, elsewhere.s)
        table["s_specific"] = _mean(contexts, contexts.s) - table.s_foreign
    if len(alternative):
        table = table.join(against_alternatives(contexts, alternative, reduction))
    return table.join(sensitivity(own, reduction, seed)).reset_index()


def _mean(contexts: pd.DataFrame, values: pd.Series) -> pd.Series:
    return values.groupby([contexts[key] for key in PHRASE]).mean()
