"""Alternatives for a mined phrase: those attested in the corpus, then a masked language model's."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from ..corpus.reading import Sentence
from ..datasets.filling import fit
from ..datasets.reading import CONDITIONS, POOLS
from ..languages.en import lexicon, parsing
from ..languages.en.types import TYPES, EnglishExpression
from ..phrases.slots import Unplaced, Use, cut
from .census import TOKEN, Attested, Census, shapes
from .contexts import NO_FIT, Row, Sample, fits, parses
from .proposals import proposed

# The label and tag of the word that depends on the other.
DEPENDENTS = {
    "verb-object": ("dobj NN", "dobj NNS"),
    "compound": ("compound NN", "amod JJ"),
    "particle-verb": ("prt RP", "prt IN", "advmod RB"),
}
TRIED = 3  # Contexts in which each proposed alternative is parsed.
NOT_BEFORE = re.compile(r"(-|[,!?][”’\"'] )$")  # After a quotation, "cried the banker" has no object.


def _is_plain(type: str, use: Use, parse: parsing.Parse) -> bool:
    """Whether an unbroken slot is complete in itself, so that it can stand in another sentence.

    Not "put the beans down", "give the dog a bone" or "take the rest of it".
    """
    slot, (left, right) = parsing.within(parse, use.spans), use.around
    head, dependent = (slot[-1], slot[0]) if type == "compound" else (slot[0], slot[-1])
    if (
        parse[dependent].head != head
        or f"{parse[dependent].dep} {parse[dependent].tag}" not in DEPENDENTS[type]
    ):
        return False
    if not use.pieces[0][1:].islower() or NOT_BEFORE.search(left) or right.startswith(("-", "'", "’")):
        return False
    if type == "compound":
        return parse[head].tag in ("NN", "NNS") and parse[head].dep != "compound"
    others = {token.dep for i, token in enumerate(parse) if token.head == head and i not in slot}
    if type == "verb-object" and ("dobj" in others or re.match(r" (of|to|that|and|or)\b", right)):
        return False
    return not others & {"prt", "auxpass", "dative", "oprd", "acomp", "xcomp"}


class Example(NamedTuple):
    """A use of an attested phrase, and how the parser read it."""

    use: Use
    source: str
    build: tuple[str, ...]


def _plain_example(phrase: EnglishExpression, sentence: Sentence, start: int, end: int) -> Example | None:
    (parse,) = parses([sentence])
    with suppress(Unplaced):
        use = phrase.place(sentence.text, spans=((start, end),), parse=parse)
        if _is_plain(phrase.type, use, parse) and not phrase.doubt(use, parse):
            return Example(use, sentence.source, parsing.build(parse, use))
    return None


def _is_built_like(sample: Sample, filler: Use) -> bool:
    """Whether a filler has the target's word classes, in most of its shortest sentences.

    Spelling does not show a word's class: "fall ill" is built like "fall short", but "fall sleep" is not.
    """
    tried = sample.shortest(TRIED)
    uses = [cut(*fit(sample.expression, filler, context))._replace(verb=context.verb) for context in tried]
    builds = list(map(parsing.build, parsing.parse(use.sentence for use in uses), uses, strict=True))
    return 2 * builds.count(sample.build) > len(builds)


@dataclass
class Pools:
    """The source of alternatives. No two words of theirs are among `idiomatic`."""

    census: Census
    idiomatic: set[tuple[str, str]]
    size: int
    masked_model: str | None
    examples: dict[Attested, Example | None] = field(default_factory=dict)

    def is_free(self, phrase: EnglishExpression) -> bool:
        return (lexicon.singular(phrase.first), lexicon.singular(phrase.second)) not in self.idiomatic

    def example(self, key: Attested) -> Example | None:
        """The shortest use of an attested phrase, if most of its examples are plain."""
        if key not in self.examples:
            phrase, examples, plain = TYPES[key[0]](key[1]), self.census.examples[key], []
            for n, (sentence, i, j) in enumerate(sorted(examples, key=lambda each: len(each[0].text)), 1):
                tokens = list(TOKEN.finditer(sentence.text))
                if example := _plain_example(phrase, sentence, tokens[i].start(), tokens[j - 1].end()):
                    plain.append(example)
                if 2 * max(len(plain), n - len(plain)) > len(examples):
                    break
            self.examples[key] = plain[0] if 2 * len(plain) > len(examples) else None
        return self.examples[key]

    def _attested(self, sample: Sample, role: str) -> Iterator[tuple[EnglishExpression, Use, str]]:
        phrase = sample.expression
        has_object = phrase.has_object(sample.contexts[0])
        shape = shapes(phrase).get(role)
        for key in self.census.by_shape.get(shape, []) if shape else []:
            other = phrase.swap(role, key[1][-1 if role == "first" else 0])
            # A single "verb noun" is often a headline, or a noun phrase ("trembling hands").
            is_doubtful = key[0] == "verb-object" and len(key[1]) == 2 and self.census.counts[key] == 1
            if not other or is_doubtful or not self.is_free(other):
                continue
            example = self.example(key)
            if example and example.build == sample.build and phrase.has_object(example.use) == has_object:
                yield other, example.use, example.source

    def _proposed(self, sample: Sample, role: str) -> Iterator[tuple[EnglishExpression, Use, str]]:
        if not self.masked_model:
            return
        for other in proposed(sample.expression, role, sample.shortest(TRIED), self.masked_model):
            if self.is_free(other):
                form = other.CARRIERS[0][1] if other.CARRIERS else ""
                yield other, Use(("", ""), (other.citation,), form=form), f"proposed by {self.masked_model}"

    def _pool(self, sample: Sample, role: str) -> tuple[list[Row], Counter[int]]:
        """Alternatives that keep the part `role` and fit every context, and how many each context refused."""
        phrase, contexts = sample.expression, sample.contexts
        targets = {use.filler for use in contexts}
        pool, refused = dict[EnglishExpression, Row](), Counter[int]()
        for other, found, source in chain(self._attested(sample, role), self._proposed(sample, role)):
            try:
                use = phrase.place(found.sentence, role, found.spans, found.form)
            except Unplaced:
                continue
            misfits = [i for i, context in enumerate(contexts) if not fits(phrase, use, context)]
            refused.update(misfits)
            is_new = use.filler not in targets and other not in pool
            if is_new and not misfits and (use.has_sentence or _is_built_like(sample, use)):
                pool[other] = use, source
            if len(pool) == self.size:
                break
        return list(pool.values()), refused

    def complete(self, sample: Sample) -> bool:
        """Give a sample its contexts and pools, or else its flaw. Return whether it can be used."""
        sample.draw()
        for role in POOLS:
            while not (sample.flaw or sample.rows.get(role)):
                sample.rows[role], refused = self._pool(sample, role)
                if refused and not sample.rows[role]:  # One odd sentence should not cost the whole phrase.
                    del sample.rows["target"][refused.most_common(1)[0][0]]
                    sample.skipped[NO_FIT] += 1
                    sample.draw()
                elif not sample.rows[role]:
                    sample.flaw = f"no alternative for the {CONDITIONS[role]} pool"
        return not sample.flaw
