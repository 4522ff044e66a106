"""Results of earlier formats, read as those of today. The folder itself is never changed."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..confound import confound
from ..contrasts import contrasts
from ..storage.files import read_json
from ..sweep import collect
from ..sweep.params import Config, Params


def manifest(stored: dict[str, Any]) -> dict[str, Any]:
    if stored["format_version"] == 1:
        stored |= {
            "params": stored["params"] | {"topics": None},
            "has_sentences": True,
            "warnings": [],
            "date": None,
        }
    params = Params(**stored["params"])
    return stored | {"params": params.model_dump(), "covariates": params.covariates, "readouts": {}}


def expressions(folder: Path) -> pd.DataFrame:
    """Format 1 had no types, and called the parts of any phrase its verb and its noun."""
    phrases = pd.read_parquet(folder / "tables/phrases.parquet").drop_duplicates(["group", "phrase"])
    table = phrases[["group", "phrase"]].assign(type="verb-object", first=phrases.verb, second="")
    return table.reset_index(drop=True).reset_index(names="expression")


def scores(stored: pd.DataFrame, folder: Path) -> pd.DataFrame:
    known = expressions(folder)[["group", "phrase", "expression", "type"]]
    scored = stored.merge(known, "left").rename(
        columns={"logp_slot": "logp_through_slot", "rho": "parse_weight"}
    )
    return scored.assign(
        role=scored.condition.map({"idiom": "target", "head": "first", "noun": "second"}),
        context=scored.groupby(["set", "expression", "row"], sort=False).ngroup(),
        spans=scored[["slot_start", "slot_end"]].to_numpy()[:, None].tolist(),
    )


def table(results: Any, name: str) -> pd.DataFrame:
    """A table of format 1 with today's columns and intervals. The old intervals stay as `percentile_`."""
    path = results.folder / f"tables/{name}.parquet"
    stored = pd.read_parquet(path) if path.exists() else pd.DataFrame()
    if name == "phrases":
        return stored.merge(results.expressions[["group", "phrase", "expression", "type"]], "left")
    phrases, configs = results.phrases, results.configs
    if name == "summary":
        old = stored.filter(regex="^(model|mode|reduction|metric)$|_(low|high)$")
        old = old.rename(columns=lambda c: f"percentile_{c.removeprefix('ci_')}" if "_" in c else c)
        return collect.stacked(configs, lambda c: contrasts(collect.rows_of(phrases, c))).merge(old)
    if name == "confound":
        fitted = [Config(*config) for config in stored[list(Config._fields)].to_numpy()]
        return collect.stacked(fitted, lambda config: confound(collect.rows_of(phrases, config)))
    if name == "ratings":
        return collect.correlations(phrases, configs, results.rated)
    if name == "trials":
        return collect.trial_table(configs, results.scores)
    return collect.comparisons(phrases, configs) if name == "comparisons" else stored


def rated(folder: Path) -> pd.DataFrame:
    ratings = read_json(folder / "inputs/datasets.json")["ratings"]
    return pd.DataFrame({"rating": ratings} if ratings else {}).rename_axis("phrase")
