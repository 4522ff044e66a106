"""What every type of English expression does: find itself, fit a filler, and propose alternatives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

from ....phrases import finder
from ....phrases.expression import Expression
from ....phrases.slots import WORD, Spans, Use
from .. import lexicon, parsing, search
from ..parsing import Parse

OTHER = {"first": "second", "second": "first"}
AFTER_ARTICLE = ("a ", "n ", "A ", "N ", '"', "'", "“", "‘", "(")  # How text that ends in "a" or "an" ends.


@dataclass(frozen=True)
class EnglishExpression(Expression):
    cited: tuple[str, ...] = field(default=(), compare=False)  # `words` with any open objects among them.
    INFLECTS: ClassVar[bool] = True
    # Neutral sentences, each with the form that it needs.
    CARRIERS: ClassVar[tuple[tuple[str, str], ...]] = ()

    @property
    def takes_object(self) -> bool:
        """As in "give someone the slip"."""
        return bool(self.cited) and self.cited[1:2] != self.words[1:2]

    @cached_property
    def places(self) -> dict[str, int]:
        """Where in `words` the two parts stand."""
        content = [i for i, word in enumerate(self.words) if i and word.lower() not in lexicon.FUNCTION_WORDS]
        return {"first": 0, "second": max(content, default=len(self.words) - 1)}

    @property
    def first(self) -> str:
        return self.words[self.places["first"]]

    @property
    def second(self) -> str:
        word = self.words[self.places["second"]]
        return lexicon.singular(word) if word.islower() else word

    def spellings(self, part: str) -> set[str]:
        """The lower-case forms of a part's word. Every use has one of them."""
        return lexicon.numbers(self.words[self.places[part]].lower())

    def occurrences(self, sentence: str) -> list[Spans]:
        return finder.find(search.patterns(self.cited or self.words, self.type), sentence)

    def _other(self, sentence: str, role: str, parse: Parse | None) -> Spans:
        words, kept = list(WORD.finditer(sentence)), self.spellings(role)
        for i, j, _ in self.scan([word[0].lower() for word in words]):
            if words[i if role == "first" else j - 1][0].lower() in kept:
                return ((words[i].start(), words[j - 1].end()),)
        return super()._other(sentence, role, parse)

    def recased(self, pieces: Sequence[str], context: Use) -> Sequence[str]:
        if context.case != "title":
            return super().recased(pieces, context)
        small = lexicon.FUNCTION_WORDS if any(map(str.islower, " ".join(context.pieces).split())) else ()
        return [
            " ".join(w if w in small else w[0].upper() + w[1:] for w in piece.split()) for piece in pieces
        ]

    def around(self, pieces: Sequence[str], context: Use) -> Sequence[str]:
        if len(pieces) == 1 and not context.around[0].endswith(AFTER_ARTICLE):
            return context.around
        return (*map(lexicon.with_article, context.around[:-1], pieces, strict=True), context.around[-1])

    def doubt(self, use: Use, parse: Parse) -> str:
        """Why the parser does not take a use in corpus text for one of this type, or "" if it does."""
        return "its last word belongs to another noun" if parsing.goes_on(parse, use.spans) else ""

    def has_object(self, use: Use) -> bool:
        """Whether the sentence gives the phrase an object that is no part of it."""
        return False

    @classmethod
    def scan(cls, words: Sequence[str]) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        """(i, j, citation words) wherever the lower-case `words[i:j]` are spelt like this type."""
        return iter(())

    def carriers(self, role: str, mask: str, has_object: bool = False) -> list[str]:
        """Sentences that keep the part `role` and mask the other, for a masked model to propose words."""
        first, *rest = [mask if i == self.places[OTHER[role]] else word for i, word in enumerate(self.words)]
        is_open = self.words[-1] in lexicon.LISTS["prepositions"]  # As in "look after".
        if self.takes_object or (has_object and not is_open):
            rest.insert(0, "him" if self.takes_object else "it")
        if is_open:
            rest.append("it")
        texts = []
        for carrier, form in self.CARRIERS:
            verb = next(iter(lexicon.spellings(first)[form]), first) if form and role == "first" else first
            texts.append(carrier.format(lexicon.PLACEHOLDER.sub("their", " ".join([verb, *rest]))))
        return texts

    def swap(self, role: str, word: str) -> Self | None:
        """The alternative that keeps the part `role` and has `word` for the other, if it can stand there."""
        part, words = OTHER[role], list(self.words)
        at = self.places[part]
        if not word.isalpha() or word != word.lower() or word in lexicon.LISTS["not_proposed"]:
            return None
        words[at] = self._citation_of(word, part)
        if not words[at] or {word, words[at]} & (self.spellings("first") | self.spellings("second")):
            return None
        if at:
            words[at - 1] = lexicon.with_article(words[at - 1] + " ", words[at]).strip()
        return replace(self, words=tuple(words), phrase=" ".join(words), cited=())

    def _citation_of(self, word: str, part: str) -> str:
        """`word` as it would be cited in the place of `part`, or "" if it cannot be expected to fit."""
        raise NotImplementedError
