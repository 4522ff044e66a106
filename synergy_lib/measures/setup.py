"""From what a user names to the model, frames and readouts that the measures get."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ..errors import SynergyError
from ..languages import DEFAULT, pack
from ..scoring import Scorer
from .features import states
from .readout import Readout, shipped

type Model = str | Path | Scorer | None
type Readouts = str | Path | Readout | Sequence[str | Path | Readout] | None
ENGLISH_MODEL, MULTILINGUAL_MODEL = "HuggingFaceTB/SmolLM2-360M", "HuggingFaceTB/SmolLM3-3B"


def scorer_for(model: Model, language: str | None = None, scheduler: str | None = None) -> Scorer:
    if isinstance(model, Scorer):
        return model
    default = ENGLISH_MODEL if pack(language).code == DEFAULT else MULTILINGUAL_MODEL
    return Scorer(model or default, scheduler=scheduler)


def probe(scorer: Scorer, layers: list[int]) -> list[float]:
    if layers[-1] > scorer.depth:
        return [float("nan")]
    return states(scorer, ["hot potato"], layers)[0, -1, :16].tolist()


def loaded(given: Readouts) -> list[Readout]:
    listed = [given] if isinstance(given, str | Path | Readout) else given or []
    named: dict[str, Readout] = {}
    for readout in (Readout.load(each, "phrase") for each in listed):
        if named.setdefault(name := readout.facts.name, readout).digest != readout.digest:
            raise SynergyError(f"Two readouts give the column {name!r}. Learn one again with another --name.")
    return list(named.values())


def readouts_for(scorer: Scorer, language: str, own: Sequence[Readout] = ()) -> list[Readout]:
    """The model's shipped readouts, and the user's `own`, which replace any of the same name."""

    def suits(readout: Readout) -> bool:
        return readout.suits(scorer.model, scorer.variant, partial(probe, scorer))

    for readout in own:
        if not suits(readout):
            raise readout.refusal(scorer.model, scorer.revision)
    knows_language = language == DEFAULT or Path(scorer.model).name == Path(MULTILINGUAL_MODEL).name
    ours = filter(suits, shipped(scorer.model, "phrase") if knows_language else [])
    return list({readout.facts.name: readout for readout in [*ours, *own]}.values())
