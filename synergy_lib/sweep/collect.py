"""From the configs of a sweep to its tables and manifest."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from ..confound import confound
from ..contrasts import compare_models
from ..controls import trials
from ..metrics import TOPICS
from ..profiles import in_mode
from ..ratings import correlate
from ..storage.files import csv_text, read_json, write_json, write_parquet, write_text
from .params import Config, Params
from .stamps import packages

FORMAT_VERSION = 2
TABLES = ("phrases", "summary", "confound", "reliability", "ratings", "trials", "topics", "comparisons")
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
    phrases = expressions.rename(columns={"first": "verb"}).drop(columns=["suits_frames", "citation"])
    for table in tables:
        new = table.set_index("expression").drop(columns=[*phrases, "first"], errors="ignore")
        phrases = phrases.join(new, on="expression")
    return joined([phrases], "group", "phrase")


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
    tables = [
        compare_models(rows_of(phrases, setting)).assign(mode=setting.mode, reduction=setting.reduction)
        for setting in pooled_configs(configs)
    ]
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

    phrases = stacked(configs, measures)
    written = _write_records(folder, phrases)
    phrases = phrases.filter(regex=r"^(?!(log_)?[pqr]_ctx$)")
    scored = [config for config in configs if config.mode]
    fits = stacked(scored, lambda c: read(f"{c.name}/confound"))
    pooled = stacked(pooled_configs(scored), lambda c: confound(rows_of(phrases, c), params.covariates))
    models = dict.fromkeys(config.model for config in configs)
    topics = [read(f"{model}__topics/topics").assign(model=model) for model in models if params.topics]
    contexts = trial_table(scored, lambda model: read(f"scores/{model}"))
    tables = {
        "phrases": phrases,
        "summary": stacked(configs, lambda c: read(f"{c.name}/summary")),
        "confound": pd.concat([fits, pooled]),
        "reliability": stacked(scored, lambda c: read(f"{c.name}/reliability")),
        "ratings": correlations(phrases, configs, read("inputs/rated")),
        "trials": _with_user_columns(contexts, read("inputs/user_columns")) if scored else contexts,
        "topics": joined(topics, "model", "group", "phrase", *TOPICS),
        "comparisons": comparisons(phrases, configs),
    }
    for name, table in tables.items():
        write_parquet(folder / f"tables/{name}.parquet", table)
        written.append(f"tables/{name}.parquet")
        if len(table):
            write_text(folder / f"{name}.csv", csv_text(table))
            written.append(f"{name}.csv")
    skipped = {name: why for name, (key, why) in SKIPPED.items() if scored and key not in phrases}
    described = "scores/{}.json" if scored else "{}__topics/topics.json"
    manifest = {
        "format_version": FORMAT_VERSION,
        "date": date.today().isoformat(),
        "params": params.model_dump(),
        "models": {model: read_json(folder / described.format(model)) for model in models},
        "packages": packages(),
        "configs": [config._asdict() for config in configs],
        "skipped": skipped if params.controls else {"controls": "The params say `controls: false`."},
    }
    write_json(folder / "manifest.json", manifest | facts | read_json(folder / "inputs/datasets.json"))
    return [*written, "manifest.json"]
