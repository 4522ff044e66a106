"""What holds for a phrase in any language: its words are taken, and found, as they are typed."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar

lazy import wordfreq

from ..phrases import finder
from ..phrases.expression import Expression
from ..phrases.phrase import Phrase, outer, unwrapped, with_letters
from ..phrases.slots import WORD, Spans, Unplaced, unmark
from ..storage.files import plain_quotes, tidy

BRACKETED = re.compile(r"(?<!\\)\[([^][]*)(?<!\\)\]")
# Shares of running words. Articles and prepositions exceed the first, and few nouns the second.
FUNCTION_WORD, COMMON = 1e-3, 1e-4


@cache
def frequencies(code: str, size: str = "small") -> dict[str, float]:
    """Each word's share of running text, where wordfreq knows the language."""
    is_known = code in wordfreq.available_languages("small")
    return wordfreq.get_frequency_dict(code, size) if is_known else {}


def words_of(text: str) -> list[str]:
    """The runs of letters in a text, in lower case."""
    return re.findall(rf"{finder.UNSPACED}|[^\W_]+", text.lower())


@dataclass(frozen=True)
class Language:
    code: str
    FOLDER: ClassVar[Path | None] = None  # with frames.yml and reference.txt

    def knows(self, word: str) -> bool:
        return word in frequencies(self.code)

    def read(
        self, written: str, type: str = "", sentences: Sequence[str] = (), forms: Sequence[str] = ()
    ) -> Phrase:
        """The one reading of a phrase. A pack may work out its `type` from its `sentences` and `forms`."""
        text = unwrapped(written)
        words = with_letters(re.sub(r"\([^()]*\)|[.,;!?]+$", "", text).split()) or [text]
        bare = [word.strip(",;") for word in words]
        shares = [(word, frequencies(self.code).get(word.lower(), 0)) for word in bare]
        content, rare = ([word for word, share in shares if share < x] for x in (FUNCTION_WORD, COMMON))
        parts = outer(rare if rare[1:] else content or bare) if words[1:] or "-" in text else ("", "")
        return Phrase(tuple(words), " ".join(words), *parts, "as-typed", self.code)

    def studied(
        self, phrase: Phrase, name: str, firsts: Sequence[str], are_heads: bool, is_declared: bool
    ) -> tuple[Phrase, Expression]:
        """The phrase, and how a study varies it. The slots of its first pool may show another type."""
        return phrase, Expression(phrase.words, name)

    def parses(self, sentences: list[str]) -> Mapping[str, object]:
        """For each sentence, what an expression that raised `NeedsParse` wants."""
        return {}

    def key(self, written: str) -> str:
        """What two spellings of one phrase have in common."""
        with suppress(Unplaced):
            written = self.read(written).scored
        return " ".join(re.findall(r"[^\W_]+", plain_quotes(tidy(written)).casefold()))

    def is_compound(self, phrase: Phrase) -> bool:
        """Whether it may be one."""
        return len(phrase.words) <= 3

    def topic(self, word: str) -> str:
        """The citation form of a word that could name a topic, and "" for any other."""
        return word

    def forms(self, word: str) -> set[str]:
        """The lower-case spellings that a word of a phrase may have in a text."""
        return {word.lower()}

    def anchors(self, phrase: Phrase) -> list[str]:
        """The words that tell this phrase from others, in lower case."""
        return f"{phrase.first} {phrase.second}".lower().split() or phrase.scored.lower().split()

    def rarest(self, phrase: Phrase) -> set[str]:
        """Spellings, of which `words_of` gives one for any text that holds the phrase."""
        own = words_of(" ".join(phrase.words))
        anchors = {form for word in self.anchors(phrase) for form in self.forms(word)}
        words = [word for word in own if word in anchors] or own
        word = min(words, key=lambda word: frequencies(self.code).get(word, 0))
        return {each for form in self.forms(word) for each in words_of(form)}

    def find(self, phrase: Phrase, text: str) -> list[Spans]:
        """Every occurrence of the phrase, in order."""
        return finder.find([finder.exactly(phrase.words)], text)

    def _holds(self, text: str, word: str) -> bool:
        return bool(finder.word_among(frozenset(self.forms(word))).search(plain_quotes(text)))

    def _belongs(self, phrase: Phrase, piece: str) -> bool:
        """Whether it has an anchor of the phrase or, as "[was]" or "[down]" may, nothing but its words."""
        spellings = {form for word in phrase.words for form in self.forms(word)}
        words = set(WORD.findall(plain_quotes(piece).lower()))
        has_anchor = any(self._holds(piece, word) for word in self.anchors(phrase))
        return has_anchor or (bool(words) and words <= spellings)

    def marked(self, phrase: Phrase, marked: str) -> tuple[str, Spans]:
        """A sentence, and the pieces that its brackets mark. Any without a word of the phrase are text.

        That is, unless the others lack one of its parts: "[gab] den [Löffel ab]" has an unknown form of one.
        """
        own = [piece for piece in BRACKETED.findall(marked) if self._belongs(phrase, piece)]
        parts = filter(None, [phrase.first, phrase.second])
        if not own or all(self._holds(" ".join(own), part) for part in parts):
            marked = BRACKETED.sub(lambda piece: piece[0] if piece[1] in own else rf"\[{piece[1]}\]", marked)
        return unmark(marked)

    def locate(self, phrase: Phrase, marked: str) -> tuple[str, Spans]:
        """A sentence, and the phrase in it: what brackets mark, or else its first occurrence."""
        sentence = marked
        with suppress(Unplaced):  # Brackets that do not pair are text.
            sentence, spans = self.marked(phrase, marked)
            # Without a pack, nothing knows "[gab] es [auf]" for "aufgeben".
            if not (spans or self.FOLDER or self.find(phrase, sentence)):
                sentence, spans = unmark(marked)
            if spans:
                return sentence, spans
        if found := self.find(phrase, sentence):
            return sentence, found[0]
        raise Unplaced("the phrase was not found in the sentence, so put brackets around it")
