"""What holds for a phrase in any language: its words are taken, and found, as they are typed."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar

from ..phrases import finder
from ..phrases.expression import Expression
from ..phrases.phrase import Phrase, outer, unwrapped
from ..phrases.slots import WORD, Spans, Unplaced, unmark
from ..storage.files import plain_quotes, tidy

BRACKETED = re.compile(r"(?<!\\)\[([^][]*)(?<!\\)\]")
# Shares of all running words. Articles and prepositions are commoner than the first, and few nouns than the second.
FUNCTION_WORD, COMMON = 1e-3, 1e-4


@cache
def frequencies(code: str, size: str = "small") -> dict[str, float]:
    """Each word's share of running text, where wordfreq knows the language."""
    import wordfreq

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
        """The one reading of a phrase. A pack may work out its `type`, from its `sentences` and `forms` too."""
        text = unwrapped(written)
        words = re.sub(r"\([^()]*\)|[.,;!?]+$", "", text).split() or [text]
        shares = [(word, frequencies(self.code).get(word.lower(), 0)) for word in words]
        content, rare = ([word for word, share in shares if share < x] for x in (FUNCTION_WORD, COMMON))
        parts = outer(rare if rare[1:] else content or words) if words[1:] or "-" in text else ("", "")
        return Phrase(tuple(words), " ".join(words), *parts, "as-typed", self.code)

    def expression(self, phrase: Phrase, name: str) -> Expression:
        """The phrase as a study varies it."""
        return Expression(phrase.words, name)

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

    def anchors(self, phrase: Phrase) -> set[str]:
        """The lower-case spellings of the words that tell this phrase from others."""
        return {word.lower() for word in WORD.findall(f"{phrase.first} {phrase.second}") or phrase.words}

    def rarest(self, phrase: Phrase) -> set[str]:
        """Spellings, of which `words_of` gives one for any text that holds the phrase."""
        own = words_of(" ".join(phrase.words))
        words = [word for word in own if word in self.anchors(phrase)] or own
        return {min(words, key=lambda word: frequencies(self.code).get(word, 0))}

    def find(self, phrase: Phrase, text: str) -> list[Spans]:
        """Every occurrence of the phrase, in order."""
        return finder.find([finder.exactly(phrase.words)], text)

    def marked(self, phrase: Phrase, marked: str) -> tuple[str, Spans]:
        """A sentence, and the pieces that its brackets mark. Any that hold none of the phrase's words are text."""
        anchor = finder.word_among(frozenset(self.anchors(phrase)))
        pieces = {piece: anchor.search(plain_quotes(piece)) for piece in BRACKETED.findall(marked)}
        # Without a pack, an inflected piece cannot be told from an aside.
        if self.FOLDER or not any(pieces.values()):
            marked = BRACKETED.sub(lambda x: x[0] if pieces[x[1]] else rf"\[{x[1]}\]", marked)
        return unmark(marked)

    def locate(self, phrase: Phrase, marked: str) -> tuple[str, Spans]:
        """A sentence, and the phrase in it: what brackets mark, or else its first occurrence."""
        sentence, spans = marked, list[Spans]()
        with suppress(Unplaced):  # Brackets that do not pair are text.
            sentence, pieces = self.marked(phrase, marked)
            spans = [pieces] if pieces else []
        if not (spans := spans or self.find(phrase, sentence)):
            raise Unplaced("the phrase was not found in the sentence, so put brackets around it")
        return sentence, spans[0]
