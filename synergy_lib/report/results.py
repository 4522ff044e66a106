"""A finished sweep, read back from its folder."""

from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ..contrasts import headline_of
from ..errors import SynergyError
from ..storage.files import read_json
from ..sweep.collect import FORMAT_VERSION, rows_of
from ..sweep.params import Config
from ..sweep.places import results_folder
from . import migrate
lazy from .catalogue import named


def _stored(name: str) -> Any:
    """A table of the results, read when it is first asked for."""

    def read(results: Results) -> pd.DataFrame:
        if results.manifest["format_version"] == 1:
            return migrate.table(results, name)
        path = results.folder / f"tables/{name}.parquet"
        return pd.DataFrame() if name == "layers" and not path.exists() else pd.read_parquet(path)

    return cached_property(read)


class Results:
    """The tables of a results folder, of a sweep by its name or, by default, of the study's last sweep.

    `configs` lists those that finished, in the order of the params, but any without sentences last.
    A table that the sweep lacks is empty.
    """

    phrases = _stored("phrases")
    summary = _stored("summary")
    confound = _stored("confound")
    reliability = _stored("reliability")
    ratings = _stored("ratings")
    trials = _stored("trials")
    topics = _stored("topics")
    comparisons = _stored("comparisons")
    layers = _stored("layers")

    def __init__(self, folder: str | Path | None = None) -> None:
        self.folder = results_folder(folder)
        self.manifest = read_json(self.folder / "manifest.json")
        if self.manifest["format_version"] > FORMAT_VERSION:
            raise SynergyError(f"{self.folder} was written by a newer synergy_lib. Upgrade to read it.")
        self._old = self.manifest["format_version"] == 1
        if self.manifest["format_version"] < FORMAT_VERSION:
            self.manifest = migrate.manifest(self.manifest)
        params = self.manifest["params"]
        self.configs = sorted((Config(**each) for each in self.manifest["configs"]), key=lambda c: not c.mode)
        self.groups, self.models = list(params["datasets"]), list(self.manifest["models"])
        self.sentence_models = list(dict.fromkeys(config.model for config in self.configs if config.mode))
        self.has_sentences = bool(self.sentence_models)
        self.numbers = {
            model["name"]: model["number"] for model in params["models"] if model["number"] is not None
        }
        self.number_name: str = params["number_name"]

    @cached_property
    def headline(self) -> str:
        return headline_of(self.phrases)

    def config_with(self, key: str) -> Config | None:
        """The first config that has values of a metric."""
        if key not in self.phrases:
            return None
        return next((each for each in self.configs if rows_of(self.phrases, each)[key].count()), None)

    @cached_property
    def by_phrase(self) -> pd.DataFrame:
        """A row per phrase, with each column from its `config_with`. It is `seen` if any readout saw it."""
        first, *others = (rows_of(self.phrases, config).set_index("expression") for config in self.configs)
        table = first.dropna(axis=1, how="all")
        for other in others:
            table = table.join(other.drop(columns=list(table)).dropna(axis=1, how="all"))
        if "seen" in table:
            table["seen"] = self.phrases.groupby("expression").seen.any()
        return table.reset_index()

    @cached_property
    def expressions(self) -> pd.DataFrame:
        """A row per phrase of each group, with its type and its two parts."""
        if self._old:
            return migrate.expressions(self.folder)
        return pd.read_parquet(self.folder / "inputs/expressions.parquet")

    @cached_property
    def rated(self) -> pd.DataFrame:
        """People's ratings: a column for each kind, indexed by phrase."""
        if self._old:
            return migrate.rated(self.folder)
        return pd.read_parquet(self.folder / "inputs/rated.parquet")

    def scores(self, model: str) -> pd.DataFrame:
        """Every sentence that a model scored, token by token. `set` is own, foreign or alternative."""
        if model not in self.sentence_models:
            raise SynergyError(f"{self.folder} has no sentences scored by {model!r}.")
        scored = pd.read_parquet(self.folder / "scores" / f"{model}.parquet")
        return migrate.scores(scored, self.folder) if self._old else scored

    def notebook(self, name: str) -> Path | None:
        """The first config's executed notebook, such as "02_profiles", if the sweep ran it."""
        configs = [*self.configs, *(Config(model, "", "") for model in self.models)]
        paths = [self.folder / config.name / f"{name}.ipynb" for config in configs]
        return next((path for path in paths if path.is_file()), None)

    def pinned_params(self) -> dict[str, Any]:
        """The params, with each hub model at the commit that ran. A local folder has no commit."""
        params, models = self.manifest["params"], []
        for model in params["models"]:
            revision = self.manifest["models"].get(model["name"], {}).get("revision", "")
            models.append(model | {"revision": revision} if len(revision) == 40 else model)
        return params | {"models": models, "topics": params["topics"] or False}

    def figure(self, name: str, metric: str | None = None, **options: Any) -> Any:
        """One of the site's figures, as a plotly Figure."""
        return named(self, name, metric, **options)
