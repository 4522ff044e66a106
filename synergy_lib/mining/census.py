"""One pass over a corpus, in bounded memory: its words, the phrases that it attests, and samples of some."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cache, cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from ..corpus.reading import Sentence
from ..datasets.reading import POOLS
from ..languages.en import lexicon
from ..languages.en.types import TYPES, EnglishExpression
from .contexts import Sample, gist, in_labelled_idiom

TOKEN = re.compile(r"\w+|\S")
MAX_PHRASES = 200_000  # When there are more, the rarer half is forgotten.
EXAMPLES = 3
Words = tuple[str, ...]
Attested = tuple[str, Words]  # A type, and citation words.
Shape = tuple[str, str, Words]  # A type, the part that is kept, and the words but for the other part.
Example = tuple[Sentence, int, int]  # A slot by its tokens.


@cache
def _forms(phrase: EnglishExpression, part: str) -> set[str]:
    return {TOKEN.findall(spelling)[0] for spelling in phrase.spellings(part)}


def _shapes(kind: str, words: Words) -> dict[str, Shape]:
    words = tuple("a" if word == "an" else word for word in words) if "an" in words else words
    return {"first": (kind, "first", words[:-1]), "second": (kind, "second", words[1:])}


def shapes(phrase: EnglishExpression) -> dict[str, Shape]:
    """By the part kept, the shape of the phrase's alternatives. None if it is too long to be scanned for."""
    words = lexicon.PLACEHOLDER.sub("their", phrase.citation.lower()).split()
    scanned = (cited for i, j, cited in phrase.scan(words) if j - i == len(words))
    return next((_shapes(phrase.type, cited) for cited in scanned), {})


class Census:
    """Counts of the phrases shaped like the samples' alternatives, or with `everything` of all phrases."""

    def __init__(self, samples: Collection[Sample], everything: bool) -> None:
        self.everything = everything
        self.wanted = {shape for sample in samples for shape in shapes(sample.expression).values()}
        self.listed_words = defaultdict[str, set[str]](set)  # By type.
        for phrase in (sample.expression for sample in samples):
            self.listed_words[phrase.type] |= _forms(phrase, "first") | _forms(phrase, "second")
        self.words, self.counts = Counter[str](), Counter[Attested]()
        self.examples: dict[Attested, list[Example]] = defaultdict(list)
        self.labelled: set[str] = set()
        self.n_words = 0

    def add(self, sentence: Sentence, tokens: list[str], max_words: int) -> None:
        self.n_words += sentence.text.count(" ") + 1
        self.words.update(tokens)
        if sentence.usage not in ("", "literal") and sentence.phrase:
            self.labelled.add(sentence.phrase)
        is_short = sentence.text.count(" ") < max_words
        for kind, listed in self.listed_words.items():
            if not self.everything and listed.isdisjoint(tokens):
                continue
            for i, j, words in TYPES[kind].scan(tokens):
                is_wanted = self.everything or self.wanted.intersection(_shapes(kind, words).values())
                if is_wanted and not in_labelled_idiom(lexicon.singular(words[-1]), sentence):
                    self.counts[kind, words] += 1
                    examples = self.examples[kind, words]
                    is_new = all(sentence.text != example.text for example, _, _ in examples)
                    if is_short and is_new and len(examples) < EXAMPLES:
                        examples.append((sentence, i, j))
        self._forget()

    def _forget(self) -> None:
        if len(self.counts) > MAX_PHRASES:
            self.counts = Counter(dict(self.counts.most_common(MAX_PHRASES // 2)))
            self.examples = defaultdict(list, {key: self.examples[key] for key in self.counts})
        if len(self.words) > MAX_PHRASES:
            listed = set().union(*self.listed_words.values())
            known = (word for word in self.words if word in listed or lexicon.is_common(word))
            self.words = Counter({word: self.words[word] for word in known})

    @cached_property
    def by_shape(self) -> dict[Shape, list[Attested]]:
        """The phrases of each shape, commonest first."""
        found = defaultdict(list)
        for key, _ in self.counts.most_common():
            for shape in _shapes(*key).values():
                found[shape].append(key)
        return found

    def idiomatic(self, listed: Iterable[str]) -> set[tuple[str, str]]:
        """Each two words of a phrase that is listed, or that the corpus labels as other than literal."""
        return {pair for phrase in {*listed, *self.labelled} for pair in combinations(gist(phrase), 2)}

    def measures(self, phrases: Sequence[EnglishExpression], frequencies: Sequence[int]) -> pd.DataFrame:
        """What controls are matched on. PMI is ln(f(phrase) N / (f(first) f(second))), in N words."""
        rows = []
        for phrase, n in zip(phrases, np.maximum(frequencies, 1), strict=True):
            first, second = (max(n, sum(self.words[form] for form in _forms(phrase, part))) for part in POOLS)
            letters = sum(map(str.isalpha, lexicon.PLACEHOLDER.sub("his", phrase.citation)))
            rows.append((phrase.type, n, np.log(n), np.log(n / first * self.n_words / second), letters))
        return pd.DataFrame(rows, columns=["type", "frequency", "log_frequency", "pmi", "n_letters"])

    def measured(self, samples: Sequence[Sample]) -> pd.DataFrame:
        return self.measures([each.expression for each in samples], [each.frequency for each in samples])


def read(
    sentences: Iterable[Sentence], samples: Iterable[Sample], census: Census | None, max_words: int
) -> None:
    """Offer each sentence to the census, and to the samples of the phrases whose two parts it holds."""
    index = defaultdict(list)
    for sample in samples:
        for form in _forms(sample.expression, "second"):
            index[form].append((_forms(sample.expression, "first"), sample))
    anchors = set(index)
    for sentence in sentences:
        tokens = TOKEN.findall(sentence.text.lower())
        if census:
            census.add(sentence, tokens, max_words)
        entries = (entry for anchor in anchors.intersection(tokens) for entry in index[anchor])
        for sample in {sample for first, sample in entries if not first.isdisjoint(tokens)}:
            if found := sample.expression.find(sentence.text):
                sample.add(sentence, found[0])
