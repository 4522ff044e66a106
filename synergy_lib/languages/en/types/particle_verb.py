"""An English verb and its particle, with or without an object between them: "looked the word up"."""

import re
from collections.abc import Iterator, Sequence

from ....phrases.slots import NeedsParse, Spans, Unfit, Unplaced, Use
from .. import lexicon, parsing
from ..lexicon import PARTICLES
from ..parsing import Parse
from .verb_object import NO_USE, VerbObject, is_passive

INTRANSITIVE = lexicon.LISTS["intransitive"]
NO_OBJECT = "|".join(lexicon.LINKS | lexicon.LISTS["opens_no_object"])
NO_OBJECT_FOLLOWS = re.compile(rf"[^ ]|$| ([^\w'\"‘“$£]|({NO_OBJECT}|\w+ly)\b)")


class ParticleVerb(VerbObject):
    type = "particle-verb"
    PARTS = ("verb", "particle")

    def spellings(self, part: str) -> set[str]:
        return {self.second} if part == "second" else super().spellings(part)

    def _target(self, sentence: str, parse: Parse | None) -> Spans:
        spans = super()._target(sentence, parse)
        right = sentence[spans[-1][1] :]
        if self.words[-1] == "out" and right.startswith(" of "):
            raise Unfit(NO_USE)
        # "gave it up this year" has a particle, but "gave him a job in my office" has none.
        if len(spans) > 1 and self.words[-1] in PARTICLES and not NO_OBJECT_FOLLOWS.match(right):
            if parse is None:
                raise NeedsParse
            if parse[parsing.within(parse, spans)[-1]].dep == "prep":
                raise Unfit(NO_USE)
        return spans

    def _other(self, sentence: str, role: str, parse: Parse | None) -> Spans:
        if re.fullmatch(r"(to )?\w+ \w+", sentence):
            return ((0, len(sentence)),)
        if parse is None:
            raise NeedsParse
        for particle in (token for token in parse if token.text.lower() in PARTICLES):
            verb = parse[particle.head]
            if verb.start < particle.start and not self._mismatch([verb.text, particle.text], role):
                if verb.end + 1 == particle.start:
                    return ((verb.start, particle.end),)
                if particle.dep in ("prt", "advmod"):
                    return (verb.start, verb.end), (particle.start, particle.end)
        raise Unplaced("no slot: put brackets around the verb and its particle")

    def realise(self, source: Use, context: Use) -> tuple[str, ...]:
        if len(context.pieces) > 1 and source.filler.split(" ")[1] not in PARTICLES:
            raise Unfit("its preposition cannot follow the object")
        verb = source.filler.split(" ")[0]
        if verb in INTRANSITIVE and self.has_object(context) and self.first not in INTRANSITIVE:
            raise Unfit("its verb takes no object")
        return super().realise(source, context)

    def has_object(self, use: Use) -> bool:
        is_split = len(use.pieces) > 1 and not re.fullmatch(r" (\w+ly|right|straight) ", use.around[1])
        return is_split or is_passive(use) or not NO_OBJECT_FOLLOWS.match(use.around[-1])

    def kind(self, context: Use) -> tuple[object, ...]:
        return is_passive(context), len(context.pieces), context.filler.count(" "), self.has_object(context)

    @classmethod
    def scan(cls, words: Sequence[str]) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        for i, word in enumerate(words[1:]):
            if word in PARTICLES:
                yield from ((i, i + 2, (verb, word)) for verb in lexicon.verb_lemmas(words[i]))

    def _citation_of(self, word: str, part: str) -> str:
        if part == "second":
            return word if word in PARTICLES else ""
        return next((verb for verb in lexicon.verb_lemmas(word)[-1:] if verb != "be"), "")
