"""From the configs of a sweep to its tables and manifest."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import pandas as pd

from ..confound import confound
from ..contrasts import compare_models
from ..controls import trials
from ..errors import SynergyError
from ..metrics import ALONE
from ..profiles import in_mode
from ..ratings import correlate
from ..storage.files import read_json, write_json, write_parquet, write_text
from ..storage.output import csv_text
from .params import Config, Params
from .stamps import packages

FORMAT_VERSION = 3
TABLES = (
    "phrases",
    "summary",
    "confound",
    "reliability",
    "ratings",
    "trials",
    "topics",
    "comparisons",
    "layers",
)
COLLECTED = ["manifest.json", *(f"{n}.csv" for n in TABLES), *(f"tables/{n}.parquet" for n in TABLES)]
SKIPPED = {  # control: a column that it gives, and why a dataset may not allow it
    "foreign": ("s_foreign", "No other phrase that shares neither word has a sentence that fits."),
    "alternative": (
        "s_over_alternatives",
        "No alternative has both its own sentence and another in its pool.",
    ),
}


def join_phrases(expressions: pd.DataFrame, *tables: pd.DataFrame) -> pd.DataFrame:
    """A row per expression, with the columns of each of `tables` that no earlier one has."""
    phrases = expressions.rename(columns={"first": "verb"})
    for table in tables:
        new = table.set_index("expression").drop(columns=[*phrases, "first"], errors="ignore")
        phrases = phrases.join(new, on="expression")
    return joined([phrases], "group", "phrase")


def with_covariates(
    phrases: pd.DataFrame, covariates: list[str], measured: Callable[[], pd.DataFrame]
) -> pd.DataFrame:
    """One model's `phrases` with those covariates that are measures of the phrase alone."""
    if not (names := [name for name in covariates if name in ALONE]):
        return phrases
    values = measured().set_index("expression").reindex(columns=names)
    if empty := [name for name in names if values[name].isna().all()]:
        raise SynergyError(f"The covariate {empty[0]!r} has no values, as the model has no readout for it.")
    return phrases.drop(columns=names, errors="ignore").join(values, on="expression")


def stacked(configs: Iterable[Config], table: Callable[[Config], pd.DataFrame]) -> pd.DataFrame:
    """Each config's table, one under another, with the config in front."""
    return joined([table(config).assign(**config._asdict()) for config in configs], *Config._fields)


def joined(tables: list[pd.DataFrame], *front: str) -> pd.DataFrame:
    if not tables:
        return pd.DataFrame()
    table = pd.concat(tables, ignore_index=True)
    return table[[*front, *table.columns.drop(list(front))]]


def rows_of(table: pd.DataFrame, config: Config) -> pd.DataFrame:
    """One config's rows. Those of the model "pooled" are every model's."""
    model = (table.model == config.model) | (config.model == "pooled")
    return table[model & (table["mode"] == config.mode) & (table.reduction == config.reduction)]


def pooled_configs(configs: list[Config]) -> list[Config]:
    """Each mode and reduction that several models share."""
    settings = [config._replace(model="pooled") for config in configs]
    return [setting for setting in dict.fromkeys(settings) if settings.count(setting) > 1]


def comparisons(phrases: pd.DataFrame, configs: list[Config]) -> pd.DataFrame:
    """Each two models in each setting that they share. Models that score no sentences meet all the others."""
    tables = [
        compare_models(rows_of(phrases, setting)).assign(mode=setting.mode, reduction=setting.reduction)
        for setting in pooled_configs([config for config in configs if config.mode])
    ]
    if not all(config.mode for config in configs):
        alone = phrases.drop_duplicates(["model", "expression"]).filter(
            ["model", "group", "verb", "expression", *ALONE]
        )
        alone = alone.groupby("model", sort=False).filter(
            lambda rows: rows.filter(ALONE).notna().any(axis=None)
        )
        if alone.model.nunique() > 1:
            tables.append(compare_models(alone).assign(mode="", reduction=""))
    return joined(tables, "model", "versus_model", "mode", "reduction")


def correlations(phrases: pd.DataFrame, configs: list[Config], rated: pd.DataFrame) -> pd.DataFrame:
    return stacked(configs if len(rated) else [], lambda config: correlate(rows_of(phrases, config), rated))


def trial_table(configs: list[Config], scores: Callable[[str], pd.DataFrame]) -> pd.DataFrame:
    """A row per config and context. `scores` gives a model's scored sentences."""

    @lru_cache(maxsize=1)  # a model's configs stand together
    def own(model: str) -> pd.DataFrame:
        return scores(model).query("set == 'own'")

    return stacked(configs, lambda c: trials(in_mode(own(c.model), c.mode), c.reduction))


def _with_user_columns(table: pd.DataFrame, user_columns: pd.DataFrame) -> pd.DataFrame:
    """The dataset's other columns, with `user_` before any name that is one of ours."""
    clashes = {name: f"user_{name}" for name in user_columns if name in table}
    return table.join(user_columns.rename(columns=clashes), on=["expression", "row"])


def _write_records(folder: Path, phrases: pd.DataFrame) -> list[str]:
    """Each config's phrases as the report has them: a JSON file for each group."""
    written = []
    for (*config, group), rows in phrases.groupby([*Config._fields, "group"]):
        safe = re.sub(r"^\.|[^\w .+-]", lambda char: f"%{ord(char[0]):02X}", group)
        written.append(f"{Config(*config).name}/{safe}.json")
        rows = rows.drop(columns=[*Config._fields, "group"]).astype(object)
        write_json(folder / written[-1], rows.where(rows.notna(), None).map(_listed).to_dict("records"))
    return written


def _listed(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def collect(folder: Path, params: Params, configs: list[Config], facts: dict[str, Any]) -> list[str]:
    """Join the tables of the finished `configs`, add what spans them, and write the manifest.

    Returns the names of the files written.
    """

    def read(path: str) -> pd.DataFrame:
        return pd.read_parquet(folder / f"{path}.parquet")

    def measures(config: Config) -> pd.DataFrame:
        paths = [f"{config.name}/phrases", f"{config.name}/controls", f"{config.model}__topics/topics"]
        saved = [read(path) for path in paths if (folder / f"{path}.parquet").exists()]
        return join_phrases(read("inputs/expressions"), *saved)

    def pooled_fit(setting: Config) -> pd.DataFrame:
        models = rows_of(phrases, setting).groupby("model", sort=False)
        each = [with_covariates(rows, covariates, partial(estimates, model)) for model, rows in models]
        return confound(pd.concat(each), covariates)

    def estimates(model: str) -> pd.DataFrame:
        return read(f"{params.estimator(model)}__topics/topics")

    inputs = read_json(folder / "inputs/datasets.json")
    covariates, phrases = inputs["covariates"], stacked(configs, measures)
    written = _write_records(folder, phrases)
    phrases = phrases.filter(regex=r"^(?!(log_)?[pqr]_ctx$)")
    scored = [config for config in configs if config.mode]
    fits = stacked(scored, lambda c: read(f"{c.name}/confound"))
    pooled = stacked(pooled_configs(scored), pooled_fit)
    models = {config.model: config for config in configs}
    alone = {model: f"{model}__topics" for model in models if model in params.phrase_models}
    topics, layers = (
        [read(f"{at}/{name}").assign(model=m) for m, at in alone.items()] for name in ("topics", "layers")
    )
    contexts = trial_table(scored, lambda model: read(f"scores/{model}"))
    tables = {
        "phrases": phrases,
        "summary": stacked(configs, lambda c: read(f"{c.name}/summary")),
        "confound": pd.concat([fits, pooled]),
        "reliability": stacked(scored, lambda c: read(f"{c.name}/reliability")),
        "ratings": correlations(phrases, configs, read("inputs/rated")),
        "trials": _with_user_columns(contexts, read("inputs/user_columns")) if scored else contexts,
        "topics": joined(topics, "model", "group", "phrase"),
        "layers": joined(layers, "model"),
        "comparisons": comparisons(phrases, configs),
    }
    for name, table in tables.items():
        write_parquet(folder / f"tables/{name}.parquet", table)
        written.append(f"tables/{name}.parquet")
        if len(table):
            write_text(folder / f"{name}.csv", csv_text(table))
            written.append(f"{name}.csv")
    skipped = {name: why for name, (key, why) in SKIPPED.items() if scored and key not in phrases}
    described = {m: f"scores/{m}.json" if c.mode else f"{c.name}/topics.json" for m, c in models.items()}
    manifest = {
        "format_version": FORMAT_VERSION,
        "date": date.today().isoformat(),
        "params": params.model_dump(),
        "models": {model: read_json(folder / path) for model, path in described.items()},
        "packages": packages(),
        "configs": [config._asdict() for config in configs],
        "readouts": {m: read_json(folder / at / "readouts.json") for m, at in alone.items()},
        "skipped": skipped if params.controls else {"controls": "The params say `controls: false`."},
    }
    write_json(folder / "manifest.json", manifest | facts | inputs)
    return [*written, "manifest.json"]
