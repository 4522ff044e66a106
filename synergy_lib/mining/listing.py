"""The phrases on a list, and what each may be until the corpus shows its type."""

from ..datasets.lists import type_named
from ..languages.en import lexicon
from ..languages.en.kinds import MAX_WORDS
from ..languages.en.types import EnglishExpression, expression
from ..phrases.slots import Unplaced
from ..storage.tables import Table
from .contexts import Sample


def _readings(name: str, type: str | None) -> list[EnglishExpression]:
    """What a phrase may be, the likeliest first. Only sentences can tell "mark time" from "think tank"."""
    guess = expression(name, type)
    if len(guess.words) < 2:
        raise Unplaced("not a phrase of two words or more")
    if type or guess.type == "particle-verb" or len(guess.words) > MAX_WORDS:
        return [guess]
    first, others = guess.words[0].lower(), []
    if len(guess.words) == 2 and first not in lexicon.FUNCTION_WORDS | lexicon.LISTS["no_modifier"]:
        others.append("compound")
    if lexicon.verb_lemmas(first):
        others.append("verb-object")
    return list(dict.fromkeys([guess, *(expression(name, other) for other in others)]))


def readings_of(table: Table, type: str | None) -> tuple[dict[str, list[EnglishExpression]], dict[str, str]]:
    """The readings of each phrase on the list, and the cause for each that cannot be mined."""
    listed, refused, first = {}, {}, dict[EnglishExpression, str]()
    names = table.column("phrase")
    for name, declared in (
        table.column("type").map(type_named)[names != ""].groupby(names, sort=False).max().items()
    ):
        try:
            readings = _readings(name, declared or type)
            if first.setdefault(readings[0], name) != name:
                raise Unplaced("the same as an earlier phrase")
            listed[name] = readings
        except Unplaced as cause:
            refused[name] = str(cause)
    return listed, refused


def settled(name: str, samples: list[Sample]) -> Sample:
    """The sample of the reading that the sentences bear out. Another, if the parser refuses them all."""
    sentences = sorted({sentence.text for sample in samples for sentence in sample.held.values()})
    shown = expression(name, None, sentences) if len(samples) > 1 else None
    likeliest = max(samples, key=lambda sample: (sample.expression == shown, bool(sample.held)))
    for sample in dict.fromkeys([likeliest, *samples]):
        sample.draw()
        if sample.rows["target"]:
            return sample
    return likeliest
