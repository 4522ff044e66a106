"""One config of a study, as its notebooks see it."""

import os
import re
import sys
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from pathlib import Path

import pandas as pd

from ..contrasts import headline_of
from ..controls import controls
from ..entropies import phrase_table
from ..errors import SynergyError
from ..measures import MEASURES
from ..measures.record import Setup, measured
from ..measures.setup import readouts_for
from ..phrases.phrase import Phrase
from ..profiles import check_config, in_mode, profiles
from ..scoring import Scorer
from ..storage.files import read_json, write_json, write_parquet
from .analysis import score_stimuli
from .collect import join_phrases, with_covariates
from .inputs import Inputs, phrases_of, read_inputs
from .params import Config, Model, Params, find_params, named, read_params

PARAMETERS = ("params", "model", "mode", "reduction", "sweep")
SCHEDULER = "SYNERGY_SCHEDULER"  # set in every kernel of a sweep, and empty where there is no cluster


class Study:
    """Gives each notebook the output of the stages before it.

    In a sweep, `sweep` is the folder through which the stages pass their tables. Anywhere else, a notebook
    recomputes what it needs, which the score cache makes quick, and saves nothing. With no `model` it takes
    the first that scores sentences or, if `alone`, the first that measures the phrase alone.
    """

    def __init__(
        self,
        params: str | Path = "params/default.yml",
        model: str | None = None,
        mode: str = "medial",
        reduction: str = "geo",
        sweep: str | None = None,
        alone: bool = False,
    ) -> None:
        _refuse_unknown_parameters()
        check_config(mode, reduction)
        self.root, path = find_params(params)
        self.folder = self.root / sweep if sweep and SCHEDULER in os.environ else None
        if self.folder:  # as they stood when the sweep began
            self.params = Params(**read_json(self.folder / "inputs/params.json"))
        else:
            self.params = read_params(path).model_copy(update={"modes": [mode]})
        named_so = [each for each in self.params.models if str(model) == each.name]
        named_so += [each for each in self.params.models if str(model) == each.id]
        unwanted = "sentences" if alone else "phrases"
        by_default = sorted(self.params.models, key=lambda each: each.measures == unwanted)[0]
        self.model = by_default if model is None else (named_so or [Model(**named(str(model)))])[0]
        self._of_model = partial(Study, params, mode=mode, reduction=reduction, sweep=sweep)
        self.groups = list(self.params.datasets)
        self._tables: dict[str, pd.DataFrame] = {}
        described = read_json(self.folder / "inputs/datasets.json") if self.folder else self._inputs.described
        # A model that only measures the phrase alone may still be asked for sentences outside a sweep.
        self.has_sentences: bool = described["has_sentences"] and not (
            self.folder and self.model.measures == "phrases"
        )
        self.language: str = described["language"]
        self.covariates: list[str] = described["covariates"]
        self.config = Config(self.model.name, *((mode, reduction) if self.has_sentences else ("", "")))

    @property
    def headline(self) -> str:
        return headline_of(self.phrases())

    @cached_property
    def scorer(self) -> Scorer:
        return self.params.scorer(self.model, self.root, os.environ.get(SCHEDULER) or None)

    @cached_property
    def _inputs(self) -> Inputs:
        return read_inputs(self.params, self.root)

    def _table(self, path: str, compute: Callable[[], pd.DataFrame]) -> pd.DataFrame:
        if path not in self._tables:
            saved = self.folder and self.folder / f"{path}.parquet"
            self._tables[path] = pd.read_parquet(saved) if saved and saved.exists() else compute()
        return self._tables[path]

    @property
    def expressions(self) -> pd.DataFrame:
        """A row per phrase of each group, with its type and its two parts."""
        return self._table("inputs/expressions", lambda: self._inputs.expressions)

    def stimuli(self) -> pd.DataFrame:
        """The sentences of every group and of the controls."""
        if not self.has_sentences:
            raise SynergyError(
                "This study is a bare list of phrases. See 06_topics, which needs no sentences."
            )
        return self._table("inputs/stimuli", lambda: self._inputs.stimuli)

    def scores(self, controls: bool = False) -> pd.DataFrame:
        """The scored sentences of this mode: the phrases' own, or those of the controls as well."""
        if self.folder:
            scored = self._table(f"scores/{self.model.name}", self._score_all)
        else:
            wanted = self.stimuli() if controls else self.stimuli().query("set == 'own'")
            scored = self._table(f"scores {controls}", lambda: score_stimuli(wanted, self.scorer))
        return in_mode(scored if controls else scored[scored.set == "own"], self.config.mode)

    def _score_all(self) -> pd.DataFrame:
        scored = score_stimuli(self.stimuli(), self.scorer)
        self._save_model(f"scores/{self.model.name}", scored)
        return scored

    def _save_model(self, path: str, table: pd.DataFrame) -> None:
        assert self.folder
        write_json(self.folder / f"{path}.json", self.scorer.describe() | {"id": self.model.id})
        write_parquet(self.folder / f"{path}.parquet", table)

    def contexts(self) -> pd.DataFrame:
        """A row per context: the output of `02_profiles`."""
        name, reduction = self.config.name, self.config.reduction
        return self._table(f"{name}/contexts", lambda: profiles(self.scores(), reduction))

    @property
    def readings(self) -> list[Phrase | str]:
        """Each phrase as it is measured alone, or why it cannot be."""
        return phrases_of(self._table("inputs/readings", lambda: self._inputs.readings))

    @property
    def rated(self) -> pd.DataFrame:
        """People's ratings: a column for each kind, indexed by phrase."""
        return self._table("inputs/rated", lambda: self._inputs.rated)

    @cached_property
    def setup(self) -> Setup:
        return Setup(self.scorer, self.params.frames(self.root), readouts_for(self.scorer, self.language))

    def topics(self) -> pd.DataFrame:
        """A row per phrase with the measures of the phrase alone: the output of `06_topics`."""

        def measure() -> pd.DataFrame:
            values = measured(self.readings, self.setup, MEASURES)
            return self.expressions[["group", "phrase", "expression"]].join(values)

        return self._table(f"{self.model.name}__topics/topics", measure)

    def with_covariates(self, phrases: pd.DataFrame) -> pd.DataFrame:
        """Adds those covariates that are measures of the phrase alone, perhaps another model's."""
        return with_covariates(
            phrases, self.covariates, lambda: self._of_model(self.params.estimator(self.model.name)).topics()
        )

    def controls(self) -> pd.DataFrame:
        """A row per phrase with its controls: an output of `04_confound`."""
        name, reduction, seed = self.config.name, self.config.reduction, self.params.seed
        return self._table(f"{name}/controls", lambda: controls(self.scores(controls=True), reduction, seed))

    def phrases(self) -> pd.DataFrame:
        """A row per phrase with every measure that the params ask for: of sentences, controls and topics."""
        tables = []
        if self.has_sentences:
            contexts, path = self.contexts(), f"{self.config.name}/phrases"
            tables.append(self._table(path, lambda: phrase_table(contexts, self.params.epsilon)))
            if self.params.controls:
                tables.append(self.controls())
        if self.params.topics and not (self.has_sentences and self.model.measures == "sentences"):
            tables.append(self.topics())
        return join_phrases(self.expressions, *tables)

    def pick(self, wanted: str, known: Iterable[str]) -> str:
        """What a reader asks for. Play must not break a sweep, which falls back on the first."""
        choices = {choice.casefold(): choice for choice in dict.fromkeys(known)}
        if str(wanted).casefold() not in choices and not self.folder:
            raise SynergyError(f"There is no {wanted!r} here. Choose from: {', '.join(choices.values())}.")
        return choices.get(str(wanted).casefold()) or next(iter(choices.values()))

    def save(self, **tables: pd.DataFrame) -> None:
        """In a sweep, hand tables on to the later stages and the results."""
        if not self.folder:
            return
        for name, table in tables.items():
            if name == "topics":
                used = [each.facts.model_dump(exclude={"seen", "probe"}) for each in self.setup.readouts]
                write_json(self.folder / f"{self.model.name}__topics/readouts.json", used)
                self._save_model(f"{self.model.name}__topics/topics", table)
            elif name == "layers":
                write_parquet(self.folder / f"{self.model.name}__topics/layers.parquet", table)
            else:
                write_parquet(self.folder / self.config.name / f"{name}.parquet", table)


def _refuse_unknown_parameters() -> None:
    """papermill only warns about a misspelt parameter, and would go on to run the default config."""
    main = vars(sys.modules["__main__"])
    injected = [cell for cell in main.get("In", []) if cell.startswith("# Parameters\n")]
    for name in re.findall(r"^(\w+) = ", "\n".join(injected), re.MULTILINE):
        others = (cell for cell in main["In"] if cell not in injected)
        if name not in PARAMETERS and not any(re.search(rf"^{name} = ", c, re.MULTILINE) for c in others):
            raise SynergyError(f"Unknown notebook parameter {name!r}. Use {', '.join(PARAMETERS[:-1])}.")
