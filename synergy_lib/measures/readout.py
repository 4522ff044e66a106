"""A readout: weights that turn a model's hidden states into people's judgements, and the facts of its fit."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save
lazy from scipy.special import expit

from ..errors import SynergyError
from ..storage.files import atomic, digest
from ..storage.output import check_new
from ..storage.places import in_study
from ..storage.settings import Settings
from .features import Features

SHIPPED = Path(__file__).with_name("readouts")  # a folder for each model
FORMAT = 1  # raise it if the features change, since stored weights are for these


class Score(Settings):
    """Agreement on rows that the fit had not seen, with its 95% interval."""

    name: str
    value: float
    low: float
    high: float
    n: int

    def __str__(self) -> str:
        return f"{self.name}: {self.value:z.2f} [{self.low:z.2f}, {self.high:z.2f}], n = {self.n:,}"


class Facts(Settings):
    format: int = FORMAT
    name: str  # of the column that it gives
    unit: Literal["phrase", "word"]
    model: str
    revision: str
    probe: list[float]  # some of the model's states for a fixed text
    layers: list[int]
    language: str
    kinds: dict[str, int]  # the types of the phrases that it learnt from
    data_sha256: str
    credit: str = ""
    scale: tuple[float, float] | None = None  # of ratings. Labels have none, and give a probability.
    scores: list[Score]  # its own first, and then those to set beside it
    error: float  # the mean absolute error of ratings, or the share of labels called wrongly
    seen: list[str]  # the `mark` of each phrase

    def knows(self, language: str) -> bool:
        return language in self.language.split("+")


def mark(key: str) -> str:
    """Tells whether a phrase was seen, without holding its text."""
    return digest(key)[:10]


@dataclass(frozen=True, repr=False)
class Readout:
    facts: Facts
    weights: dict[str, np.ndarray]
    unseen: Any = None  # after a fit: what it gave for the rows that it had not seen, which is not saved

    def with_facts(self, **facts: Any) -> Readout:
        return replace(self, facts=self.facts.model_copy(update=facts))

    @property
    def accuracy(self) -> float:
        """Cross-validated: Spearman's ρ for ratings, and the AUC for labels."""
        return self.facts.scores[0].value

    @property
    def beats_chance(self) -> bool:
        return self.facts.scores[0].low > (0 if self.facts.scale else 0.5)

    def __repr__(self) -> str:
        facts = self.facts
        lines = [f"A readout of {facts.name} for {facts.model}. On phrases that it had not seen:"]
        lines += [f"  {score}" for score in facts.scores]
        if facts.scale:
            low, high = facts.scale
            lines.append(f"Its typical error is {facts.error:.2g}, on a scale of {low:.3g} to {high:.3g}.")
        else:
            lines.append(f"It calls {1 - facts.error:.0%} right.")
        if not self.beats_chance:
            lines.append("That is no better than chance. Do not use its estimates.")
        return "\n".join(lines)

    @cached_property
    def digest(self) -> str:
        return digest(self.facts.model_dump(), sha256(save(self.weights)).hexdigest())

    @cached_property
    def _seen(self) -> set[str]:
        return set(self.facts.seen)

    def has_seen(self, key: str) -> bool:
        return mark(key) in self._seen

    def apply(self, given: Features) -> np.ndarray:
        """The estimate for each phrase."""
        states = given.states.reshape(len(given.states), -1).astype(float)
        values = (
            states @ self.weights["states"] + given.numbers @ self.weights["numbers"] + self.weights["bias"]
        )
        return values.clip(*self.facts.scale) if self.facts.scale else expit(values)

    def suits(self, model: str, revision: str, probe: Callable[[list[int]], list[float]]) -> bool:
        """Whether a model is the one that it was fitted to. A new revision may have changed no weight."""
        if revision == self.facts.revision:
            return True
        if Path(model).name.casefold() != Path(self.facts.model).name.casefold():
            return False
        return np.allclose(probe(self.facts.layers), self.facts.probe, rtol=1e-3, atol=1e-3)

    def refusal(self, model: str, revision: str) -> SynergyError:
        return SynergyError(
            f"The readout {self.facts.name!r} is for {self.facts.model} at {self.facts.revision[:8]}, and "
            f"not for {model} at {revision[:8]}. Name that model, or fit another with `synergy learn`."
        )

    def save(self, path: str | Path) -> None:
        """As a safetensors file: numbers and JSON, with no code in it. No file is overwritten."""
        check_new(Path(path), suffixes=())
        with atomic(Path(path)) as scratch:
            scratch.write_bytes(save(self.weights, {"synergy": self.facts.model_dump_json()}))

    @classmethod
    def load(cls, given: str | Path | Self, unit: str) -> Readout:
        if isinstance(given, str | Path):
            try:
                with safe_open(in_study(given), "np") as file:
                    facts, weights = json.loads(file.metadata()["synergy"]), file.get_tensors()
            except (OSError, SafetensorError, KeyError, TypeError, ValueError) as error:
                raise SynergyError(f"{given} is no readout from `synergy learn` ({error}).") from None
            if facts.get("format") != FORMAT:
                raise SynergyError(f"{given} was written by a newer synergy_lib. Upgrade to read it.")
            given = cls(Facts.checked(facts, given), weights)
        if given.facts.unit != unit:
            command = "find" if unit == "phrase" else "rate"
            raise SynergyError(f"The readout {given.facts.name!r} is one for `synergy {command}`.")
        return given


def shipped(model: str, unit: str) -> list[Readout]:
    """Those that come with the library for a model of this name."""
    folders = (
        path for path in SHIPPED.glob(f"{unit}s/*") if path.name.casefold() == Path(model).name.casefold()
    )
    return [Readout.load(path, unit) for folder in folders for path in sorted(folder.glob("*.safetensors"))]
