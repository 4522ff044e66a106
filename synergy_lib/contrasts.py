"""Each group's mean in each metric, and the gap between each two groups."""

from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from .intervals import gap, mean_interval, paired_gap
from .metrics import ALONE, METRICS

GAP = "delta ci_low ci_high p significant level hedges_g n_pairs paired_delta paired_low paired_high"


def in_order(groups: Iterable[str]) -> list[str]:
    """Distinct names as they come, except that the report's two are always idiom, then nonidiom."""
    names = list(dict.fromkeys(groups))
    return ["idiom", "nonidiom"] if names == ["nonidiom", "idiom"] else names


def group_names(phrases: pd.DataFrame) -> list[str]:
    return in_order(phrases.group.unique())


def pairs_of(phrases: pd.DataFrame) -> list[tuple[str, str]]:
    """The contrasts: every two groups, in the order of the study."""
    return list(combinations(group_names(phrases), 2))


def finite_metrics(phrases: pd.DataFrame) -> pd.DataFrame:
    """The columns that are metrics, with infinite values as missing. A model may lack a whole measure."""
    keys = [key for key in METRICS if key in phrases and (key not in ALONE or phrases[key].notna().any())]
    return phrases[keys].astype(float).replace([np.inf, -np.inf], np.nan)


def headline_of(phrases: pd.DataFrame) -> str:
    """The report's ratio or, without sentences, the best measure that there are values of."""
    keys = ["ratio_u_idiom", "opacity", "p_idiom", "phrase_surprisal"]
    return next(key for key in keys if key in phrases and phrases[key].notna().any())


def contrasts(phrases: pd.DataFrame) -> pd.DataFrame:
    """A row per metric and contrast of one config, over the phrases with a finite value.

    The `paired_` columns compare phrases that share their first part (`verb`). A study of one group has
    no contrast, and so a row per metric with the mean alone.
    """
    values = finite_metrics(phrases)
    groups = {name: values[phrases.group == name] for name in group_names(phrases)}
    means: dict[str, Any] = {}
    for name, members in groups.items():
        means |= {
            f"mean_{name}": members.mean(),
            f"finite_{name}": members.count(),
            f"n_{name}": len(members),
        }
        means[f"{name}_low"], means[f"{name}_high"] = mean_interval(members)
    pairs = pairs_of(phrases)
    by_verb = {name: values.groupby(phrases.verb.where(phrases.group == name)).mean() for name in groups}
    tables = [
        gap(groups[one], groups[other], len(pairs))
        .join(paired_gap(by_verb[one] - by_verb[other], len(pairs)))
        .assign(group=one, versus=other)
        for one, other in pairs
    ]
    alone = pd.DataFrame(np.nan, values.columns, GAP.split())
    tables = tables or [alone.assign(significant=False, group=next(iter(groups)), versus=None)]
    table = pd.concat(tables).join(pd.DataFrame(means), how="left")
    return table[["group", "versus", *means, *GAP.split()]].rename_axis("metric").reset_index()


def compare_models(phrases: pd.DataFrame) -> pd.DataFrame:
    """For each two models under one mode and reduction: the contrasts of each phrase's difference.

    So `delta` is the gap under `model` less that under `versus_model`, with an interval paired by phrase.
    """
    by_model = {model: rows.set_index("expression") for model, rows in phrases.groupby("model", sort=False)}
    tables = []
    for one, other in combinations(by_model, 2):
        differences = (finite_metrics(by_model[one]) - finite_metrics(by_model[other])).dropna(
            axis=1, how="all"
        )
        table = contrasts(by_model[one][["group", "verb"]].join(differences))
        tables.append(table.assign(model=one, versus_model=other))
    return pd.concat(tables, ignore_index=True)
