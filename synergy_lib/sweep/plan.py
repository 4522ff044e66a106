"""Which notebooks a sweep runs, what each must save, and what each depends on."""

from pathlib import Path
from typing import NamedTuple

from ..errors import SynergyError
from ..metrics import ALONE
from ..storage.files import digest, file_digest
from .params import Config, Params, data_card, locate
from .stamps import library_digest

INPUTS = [
    f"inputs/{name}.parquet" for name in ("expressions", "readings", "stimuli", "user_columns", "rated")
]
INPUTS += ["inputs/datasets.json"]
NOTEBOOKS = {  # and what each saves, in its config's folder
    "01_scoring": [],
    "02_profiles": ["contexts.parquet"],
    "03_entropies": ["phrases.parquet", "reliability.parquet"],
    "04_confound": ["confound.parquet"],
    "05_figures": ["summary.parquet"],
    "06_topics": ["topics.parquet", "topics.json", "readouts.json"],
    "07_readouts": ["layers.parquet"],
}


class Step(NamedTuple):
    """One run of a notebook. `key` is the hash of all that it depends on, the steps that it `needs` too."""

    config: Config
    notebook: str
    key: str
    outputs: list[str]
    needs: list[str]

    @property
    def name(self) -> str:
        return f"{self.config.name}/{self.notebook}"

    @property
    def uses_model(self) -> bool:
        return self.notebook in ("01_scoring", "06_topics", "07_readouts")


def input_keys(params: Params, root: Path, path: Path, scheduler: str | None) -> tuple[str, dict[str, str]]:
    """The hash of the inputs, and that of each model. Every file and model is checked to be there."""
    files = [locate(root, name) for name in params.files]
    problems, models = [f"{path}: there is no file {file}." for file in files if not file.is_file()], {}
    for model in params.models:
        try:
            models[model.name] = digest(model.id, params.scorer(model, root, scheduler).fingerprint)
        except SynergyError as error:
            problems.append(f"{path}: {error}")
    if problems:
        raise SynergyError("\n".join(problems))
    settings = params.model_dump(exclude={"models", "reductions", "device", "number_name"})
    settings["has phrase models"] = bool(params.phrase_models)
    contents = [file_digest(file) for file in [*files, data_card(params, root)] if file]
    return digest(library_digest(), settings, list(params.datasets), contents), models


def plan(params: Params, has_sentences: bool, keys: dict[str, str], sources: dict[str, str]) -> list[Step]:
    """The steps, each after those that it needs. `keys` has a hash for each model with the inputs."""
    steps: list[Step] = []

    def add(config: Config, notebook: str, needs: list[Step], *more: str) -> list[Step]:
        outputs = [f"{config.name}/{file}" for file in [f"{notebook}.ipynb", *NOTEBOOKS[notebook]]] + [*more]
        key = digest(keys[config.model], sources[notebook], outputs, [step.key for step in needs])
        steps.append(Step(config, notebook, key, outputs, [step.name for step in needs]))
        return steps[-1:]

    configs, alone = params.configs(has_sentences), {}
    for model in params.phrase_models:
        alone[model] = add(Config(model, "", ""), "06_topics", [])
        alone[model] += add(Config(model, "", ""), "07_readouts", alone[model])
    scoring: dict[str, list[Step]] = {}  # a model's first config scores the sentences of all
    for config in configs:
        model, needs = config.model, alone.get(config.model, [])
        if config.mode:
            if model in scoring:
                last = add(config, "01_scoring", scoring[model])
            else:
                last = scoring[model] = add(
                    config, "01_scoring", [], f"scores/{model}.parquet", f"scores/{model}.json"
                )
            last = add(config, "02_profiles", last)
            last = add(config, "03_entropies", last)
            if alone and set(params.covariates).intersection(ALONE):
                needs = alone[params.estimator(model)]
            needs = add(config, "04_confound", last + needs)
        add(config, "05_figures", needs)
    return steps
