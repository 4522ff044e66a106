"""The types of English expression. Each fits a filler to a context, and proposes alternatives."""

from collections.abc import Sequence

from ....phrases.phrase import Phrase
from .. import lexicon, reading
from .as_typed import AsTyped
from .base import EnglishExpression
from .compound import Compound
from .particle_verb import ParticleVerb
from .verb_object import VerbObject

TYPES: dict[str, type[EnglishExpression]] = {
    kind.type: kind for kind in (VerbObject, Compound, ParticleVerb, AsTyped)
}


def of(phrase: Phrase, name: str) -> EnglishExpression:
    return TYPES[phrase.type](lexicon.fixed(phrase.words), name, phrase.words)


def expression(name: str, type: str | None = None, sentences: Sequence[str] = ()) -> EnglishExpression:
    return of(reading.read(name, type or "", sentences), name)
