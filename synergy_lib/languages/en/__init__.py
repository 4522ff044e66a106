"""English: its word forms, how its phrases are written and found, and the frames that a model is asked in."""

from collections.abc import Sequence
from pathlib import Path

from ...phrases import finder
from ...phrases.expression import Expression
from ...phrases.phrase import Phrase
from ...phrases.slots import WORD, Spans
from ..language import Language
from . import lexicon, parsing, reading, search, types
from .types.compound import Compound, HeadFirst

VARIES = {"one", "someone", "s", *lexicon.POSSESSIVES}  # as `Language.key` cuts "one's" in two
NO_ANCHOR = reading.NO_PART | lexicon.FUNCTION_WORDS


class English(Language):
    FOLDER = Path(__file__).parent

    def knows(self, word: str) -> bool:
        return lexicon.is_common(word)

    def read(
        self, written: str, type: str = "", sentences: Sequence[str] = (), forms: Sequence[str] = ()
    ) -> Phrase:
        return reading.read(written, type, sentences, forms)

    def studied(
        self, phrase: Phrase, name: str, firsts: Sequence[str], are_heads: bool, is_declared: bool
    ) -> tuple[Phrase, Expression]:
        found = types.of(phrase, name)
        if not isinstance(found, Compound):
            return phrase, found
        # To many linguists, a compound's `head` rows are those that keep its head.
        if are_heads and all(found.keeps(slot, "second") for slot in firsts):
            return phrase, HeadFirst(found.words, name)
        # "[milked goats]" shows that "milk cows" is no compound.
        verbs = {slot.split()[0].lower() for slot in firsts} - found.spellings("first")
        if not is_declared and any(found.first in lexicon.verb_lemmas(verb) for verb in verbs):
            phrase = self.read(name, "verb-object")
        return phrase, types.of(phrase, name)

    def parses(self, sentences: list[str]) -> dict[str, parsing.Parse]:
        return parsing.parse_cached(sentences)

    def key(self, written: str) -> str:
        words = [word for word in super().key(written).split() if word not in VARIES]
        while words[1:] and words[0] in ("to", "be", *lexicon.ARTICLES):
            del words[0]
        return " ".join(words)

    def is_compound(self, phrase: Phrase) -> bool:
        words = phrase.scored.replace("-", " ").split()
        return phrase.type == "compound" or (len(words) <= 2 and not lexicon.SPECIFIERS.intersection(words))

    def topic(self, word: str) -> str:
        return lexicon.singular(word) if lexicon.is_content(word) else ""

    def forms(self, word: str) -> set[str]:
        return search.forms(word, True)

    def anchors(self, phrase: Phrase) -> list[str]:
        words = WORD.findall(phrase.scored.replace("-", " ").lower())
        return [word for word in words if word not in NO_ANCHOR] + super().anchors(phrase)

    def find(self, phrase: Phrase, text: str) -> list[Spans]:
        # A study's own search leaves these out, since its fillers keep the order in which they are cited.
        shifted = search.shifted(phrase.words) if phrase.type == "verb-object" else []
        return finder.find(search.patterns(phrase.words, phrase.type) + shifted, text)
