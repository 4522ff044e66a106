"""Draw each phrase's contexts: by spelling while the corpus is read, and by a parse only afterwards."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise

from ..corpus import conllu
from ..corpus.reading import Sentence
from ..datasets.reading import MAX_SENTENCE
from ..languages.en import lexicon, parsing
from ..languages.en.types import EnglishExpression, expression
from ..phrases.slots import WORD, Spans, Unplaced, Use, cut
from ..storage.files import digest

SPARES = 5  # Sentences held for each context, as the parser will reject some.
NEAR = 2  # The most words between the pieces of a use that counts towards a frequency.
PROBES = ("ball", "balls", "money")  # A context must admit one of these nouns, if the phrase does.
# What follows in "beg the question whether" or "take the liberty of asking" does not fit another noun.
SELECTED = re.compile(r" (of|as to|whether|how|why|what|or (two|so)|that (the|he|she|it|they|we|I|you))\b")
DISFLUENT = re.compile(r"\b([Ee]rm?|[Uu][hm])\b|\b(?!had|that|very|her)([a-z]+) \2\b(?![-'’])")
BREAKS_OFF = re.compile(r"\b(the|an?|and|or|but)\W*$")
NO_FIT = "no other word would fit the sentence"
Row = tuple[Use, str]  # A use and its source.


def fits(phrase: EnglishExpression, filler: Use, context: Use) -> bool:
    try:
        return bool(phrase.realise(filler, context))
    except Unplaced:
        return False


def parses(sentences: list[Sentence]) -> list[parsing.Parse]:
    """Each sentence's parse: the corpus's own, or else spaCy's."""
    own = [conllu.tokens_of(sentence.tree, sentence.text) for sentence in sentences]
    made = parsing.parse(sentence.text for sentence, parse in zip(sentences, own, strict=True) if not parse)
    return [parse or next(made) for parse in own]


@cache
def gist(phrase: str) -> tuple[str, ...]:
    """What makes two phrases the same: "pull the strings" is no alternative to "pull strings"."""
    try:
        words = expression(phrase).citation.lower().split()
    except Unplaced:  # A corpus's label may be anything.
        return ()
    return tuple(lexicon.singular(word) for word in words if word not in lexicon.SPECIFIERS)


def in_labelled_idiom(word: str, sentence: Sentence) -> bool:
    """Whether the word belongs to a phrase that the corpus labels as other than literal here."""
    return sentence.usage not in ("", "literal") and bool(sentence.phrase) and word in gist(sentence.phrase)


@dataclass(eq=False)
class Sample:
    """The uses of one phrase with the lowest lots, and the count of those skipped for each cause."""

    expression: EnglishExpression
    sense: str
    size: int
    max_words: int
    seed: int
    fewest: int = 1
    judge: Callable[[list[tuple[str, Spans]]], list[float]] | None = None  # Where the corpus has no labels.
    frequency: int = 0
    labelled: bool = False
    held: dict[tuple[bool, str], Sentence] = field(default_factory=dict)
    rows: dict[str, list[Row]] = field(default_factory=dict)  # By role.
    builds: Counter[tuple[str, ...]] = field(default_factory=Counter)  # How the parser read the contexts.
    flaw: str = ""  # Why the phrase is left out.
    skipped: Counter[str] = field(default_factory=Counter)

    def add(self, sentence: Sentence, spans: Spans) -> None:
        """Count a sentence that is spelt like the phrase, and hold it if its lot is low."""
        text = sentence.text
        is_about = not sentence.phrase or gist(sentence.phrase) == gist(self.expression.phrase)
        if not is_about and in_labelled_idiom(self.expression.second, sentence):
            self.skipped["part of another labelled phrase"] += 1
            return
        self.frequency += sum(text.count(" ", a[1], b[0]) - 1 for a, b in pairwise(spans)) <= NEAR
        usage = sentence.usage if is_about else ""
        self.labelled |= bool(usage) and self.sense != "any"
        lot = (not usage, digest(self.seed, WORD.findall(text.lower())))
        if usage and self.sense not in (usage, "any"):
            self.skipped[f"labelled {usage} (see --sense)"] += 1
        elif text.count(" ") >= self.max_words or len(text) > MAX_SENTENCE // 2:
            self.skipped["too long"] += 1
        elif DISFLUENT.search(text) or BREAKS_OFF.search(text):
            self.skipped["disfluent speech"] += 1
        elif lot in self.held:
            self.skipped["duplicate"] += 1
        else:
            self.held[lot] = sentence
        if len(self.held) > SPARES * self.size:
            del self.held[max(self.held)]

    @property
    def contexts(self) -> list[Use]:
        return [use for use, _ in self.rows["target"]]

    def shortest(self, n: int) -> list[Use]:
        return sorted(self.contexts, key=lambda use: len(use.sentence))[:n]

    @property
    def build(self) -> tuple[str, ...]:
        return self.builds.most_common(1)[0][0]

    @cached_property
    def _takes_object(self) -> bool:
        """Whether the phrase mostly has an object. No one pool suits both "gave up" and "gave up hope"."""
        phrase = self.expression
        uses = [cut(sentence.text, phrase.find(sentence.text)[0]) for sentence in self.held.values()]
        return phrase.takes_object or 2 * sum(map(phrase.has_object, uses)) > len(uses)

    def _place(self, sentence: Sentence, parse: parsing.Parse) -> Use:
        phrase = self.expression
        use = phrase.place(sentence.text, parse=parse)
        if doubt := phrase.doubt(use, parse):
            raise Unplaced(doubt)
        if phrase.type == "verb-object" and SELECTED.match(use.around[-1]):
            raise Unplaced("followed by a complement of the noun")
        if phrase.type == "particle-verb" and phrase.has_object(use) != self._takes_object:
            raise Unplaced(f"used with{'out' if self._takes_object else ''} an object, unlike most")
        probes = [*filter(None, (phrase.swap("first", word) for word in PROBES))] or [phrase]
        if not any(fits(phrase, use._replace(filler=probe.citation), use) for probe in probes):
            raise Unplaced(NO_FIT)
        self.builds[parsing.build(parse, use)] += 1
        return use

    @property
    def is_judged(self) -> bool:
        return bool(self.judge) and not self.labelled and self.sense != "any"

    def _in_sense(self, placed: list[Row]) -> list[Row]:
        if not (self.judge and self.is_judged and placed):
            return placed
        chances = self.judge([(use.sentence, use.spans) for use, _ in placed])
        senses = ["figurative" if chance > 0.5 else "literal" for chance in chances]
        self.skipped.update(f"judged {sense} (see --sense)" for sense in senses if sense != self.sense)
        return [row for row, sense in zip(placed, senses, strict=True) if sense == self.sense]

    def draw(self) -> None:
        """Place the sentences in the order of their lots. If any use is labelled, only those count."""
        waiting = [self.held[lot] for lot in sorted(self.held) if not (self.labelled and lot[0])]
        contexts = self.rows.setdefault("target", [])
        while waiting and (wanted := self.size - len(contexts)):
            batch, waiting = waiting[:wanted], waiting[wanted:]
            placed = []
            for sentence, parse in zip(batch, parses(batch), strict=True):
                try:
                    placed.append((self._place(sentence, parse), sentence.source))
                except Unplaced as cause:
                    self.skipped[re.sub(r"[:,] .*", "", str(cause))] += 1
            contexts += self._in_sense(placed)
            if waiting and len(contexts) == self.size and not any(use.medial for use, _ in contexts):
                contexts.pop()  # The last place is kept for a medial context, if there is one.
        self.held = {}
        if len(contexts) < self.fewest:
            self.flaw = f"fewer than {self.fewest} contexts" if contexts else "no context"
