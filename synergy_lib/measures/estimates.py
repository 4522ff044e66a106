"""Estimates of people's judgements, from readouts of the model's middle layers."""

from collections.abc import Iterator
from typing import Any

from ..languages import pack
from ..phrases.phrase import Phrase
from .features import features
from .readout import shipped
from .record import Measure, metric

ANCHOR = "07_readouts#term-estimates"


class Estimates(Measure):
    order = 0
    # fmt: off
    metrics = [
        metric("p_idiom", "Probability of an idiom", "0 to 1", 1,
               "The probability that it is an idiom rather than a plain phrase.", ANCHOR),
        metric("familiarity", "Estimated familiarity", "1 to 5", 0,
               "How often people would say that they meet it.", ANCHOR),
        metric("literal_plausibility", "Estimated literal plausibility", "1 to 5", 0,
               "How plausible people would find its literal sense.", ANCHOR),
        metric("decomposability", "Estimated decomposability", "0 to 1", -1,
               "The share of people who would say that its words add up to its meaning.", ANCHOR),
        metric("predictability", "Estimated predictability", "0 to 1", 0,
               "The share of people who would guess its last word from the rest.", ANCHOR),
        metric("compositionality", "Estimated compositionality", "0 to 5", -1,
               "For a compound: how literal people would find it, from 0 (idiomatic) to 5.", ANCHOR),
    ]
    # fmt: on
    notes = {"seen": "boolean"}
    method = (
        "People’s judgements were estimated by ridge regressions on the model’s middle layers, which had "
        "been fitted to the norms of @bulkes2017going and @garcia2021assessing and to the idioms of "
        "@haagsma2020magpie. The plain phrases for the probability of an idiom came from the compounds of "
        "@farahmand2015multiword, from novels and from a language model. Phrases that the "
        "regressions had been fitted on were left out of any comparison with ratings."
    )

    @property
    def columns(self) -> dict[str, str]:
        return dict.fromkeys([*(each.key for each in self.metrics), *self._names], "float") | self.notes

    @property
    def _names(self) -> list[str]:
        return [readout.facts.name for readout in self.setup.readouts]

    def lacks(self, phrase: Phrase) -> str:
        return "" if self.setup.readouts else "this model has no readout, so fit one with `synergy learn`"

    def settings(self) -> Any:
        return [readout.digest for readout in self.setup.readouts]

    def compute(self, phrases: list[Phrase]) -> Iterator[dict[str, Any]]:
        readouts = self.setup.readouts
        values: dict[str, Any] = {}
        for layers in {tuple(readout.facts.layers) for readout in readouts}:
            vectors = features(self.scorer, phrases, layers, keep=False)
            values |= {r.facts.name: r.apply(vectors) for r in readouts if tuple(r.facts.layers) == layers}
        # The user's own compositionality may be that of any phrase.
        ours = shipped(self.scorer.model, "phrase")
        of_compounds = {r.digest for r in ours if r.facts.name == "compositionality"}
        for i, phrase in enumerate(phrases):
            language = pack(phrase.language)
            suited = [r for r in readouts if r.digest not in of_compounds or language.is_compound(phrase)]
            row: dict[str, Any] = {r.facts.name: values[r.facts.name][i] for r in suited}
            yield row | {"seen": any(r.has_seen(language.key(phrase.scored)) for r in suited)}
