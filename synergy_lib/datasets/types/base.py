"""What every type of expression does: find itself, realise a filler, and propose alternatives."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

from .. import english, parsing
from ..parsing import Parse
from ..slots import Spans, Unplaced, Use, cut

OTHER = {"first": "second", "second": "first"}
OPENS = re.compile(r"(^|[.!?:\"“„«‘]| ')\W*$")


def whole(pattern: str) -> re.Pattern[str]:
    """A pattern that matches in any case, and never inside a word."""
    return re.compile(rf"(?<!\w){pattern}(?!\w)", re.I)


def literal(*spellings: str) -> str:
    escaped = "|".join(re.escape(word) for word in sorted(spellings, key=lambda word: (-len(word), word)))
    return "(?:" + re.sub("['’]", "['’]", escaped) + ")"


def uncapitalised(text: str, case: str) -> str:
    """English text without the capitals that are due to `case`. Names keep theirs."""
    if case in ("", "upper"):
        return text.lower() if case else text
    words = text.split(" ")
    if case == "title" and all(map(english.is_common, words)):
        return text.lower()
    return text[0].lower() + text[1:] if case == "capital" and english.is_common(words[0]) else text


def case_of(use: Use) -> str:
    """Which capitals the slot may owe to its place: in a heading, or at the start of a sentence."""
    if not use.pieces[0][0].isupper():
        return ""
    slot = " ".join(use.pieces)
    if slot.isupper() and (" " in slot or use.sentence.isupper()):
        return "upper"
    long_words = [word for word in english.WORD.findall(use.sentence) if len(word) > 4]
    if " " in slot and all(not word[0].islower() for word in [*long_words, slot.split()[-1]]):
        return "title"
    return "capital" if OPENS.search(use.around[0]) else ""


@dataclass(frozen=True)
class Expression:
    """A phrase of two parts. `words` is its citation form, and `phrase` the user's name for it."""

    words: tuple[str, ...]
    phrase: str = field(default="", compare=False)
    is_english: bool = field(default=True, compare=False)
    takes_object: bool = field(default=False, compare=False)  # As in "give someone the slip".
    type: ClassVar[str]
    PARTS: ClassVar[tuple[str, str]]
    FRAMES: ClassVar[tuple[tuple[str, str], ...]] = ()  # Neutral sentences, each with the form that it needs.

    @property
    def citation(self) -> str:
        return " ".join(self.words)

    @cached_property
    def places(self) -> dict[str, int]:
        """Where in `words` the two parts stand."""
        content = [i for i, word in enumerate(self.words) if i and word.lower() not in english.FUNCTION_WORDS]
        return {"first": 0, "second": max(content, default=len(self.words) - 1)}

    @property
    def first(self) -> str:
        return self.words[self.places["first"]]

    @property
    def second(self) -> str:
        word = self.words[self.places["second"]]
        return english.singular(word) if self.is_english and word.islower() else word

    def spellings(self, part: str) -> set[str]:
        """The lower-case forms of a part's word. Every use has one of them."""
        word = self.words[self.places[part]].lower()
        return {word, english.in_number(word, False), english.in_number(word, True)} - {""}

    def find(self, sentence: str) -> list[Spans]:
        """The places that are spelt most like this expression."""
        raise NotImplementedError

    def place(
        self,
        sentence: str,
        role: str = "target",
        spans: Spans = (),
        form: str = "",
        parse: Parse | None = None,
    ) -> Use:
        """The target in a sentence, or an alternative that keeps the part `role`."""
        if not spans:
            spans = self._target(sentence, parse) if role == "target" else self._other(sentence, role, parse)
        use = cut(sentence, spans)
        if len(spans) > 1 and sum(bool(self.find(piece)) for piece in use.pieces) > 1:
            raise Unplaced("two slots: the phrase is marked twice")
        return self._read(use._replace(form=form, case=case_of(use)), role, parse)

    def _target(self, sentence: str, parse: Parse | None) -> Spans:
        found = self.find(sentence)
        if not found:
            raise Unplaced("no slot: the phrase was not found, so put brackets around it")
        if len(found) > 1:
            raise Unplaced("two slots: the phrase occurs twice, so put brackets around one")
        return found[0]

    def _other(self, sentence: str, role: str, parse: Parse | None) -> Spans:
        """The slot of an unmarked alternative."""
        words, kept = list(english.WORD.finditer(sentence)), self.spellings(role)
        for i, j, _ in self.scan([word[0].lower() for word in words]):
            if words[i if role == "first" else j - 1][0].lower() in kept:
                return ((words[i].start(), words[j - 1].end()),)
        raise Unplaced("no slot: put brackets around the expression")

    def _read(self, use: Use, role: str, parse: Parse | None) -> Use:
        """`use` with its filler and form, if it can stand under this role."""
        raise NotImplementedError

    def doubt(self, use: Use, parse: Parse) -> str:
        """Why the parser does not take a use in corpus text for one of this type, or "" if it does."""
        return "its last word belongs to another noun" if parsing.goes_on(parse, use.spans) else ""

    def realise(self, source: Use, context: Use) -> tuple[str, ...]:
        """The pieces of the filler that was read from `source`, made to fit `context`."""
        raise NotImplementedError

    def has_object(self, use: Use) -> bool:
        """Whether the sentence gives the phrase an object that is no part of it."""
        return False

    def kind(self, context: Use) -> tuple[object, ...]:
        """What a context demands of its slot. Phrases may borrow each other's contexts of the same kind."""
        raise NotImplementedError

    @classmethod
    def scan(cls, words: Sequence[str]) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        """(i, j, citation words) wherever the lower-case `words[i:j]` are spelt like this type."""
        return iter(())

    def frames(self, role: str, mask: str, has_object: bool = False) -> list[str]:
        """Sentences that keep the part `role` and mask the other, for a masked model to propose words."""
        first, *rest = [mask if i == self.places[OTHER[role]] else word for i, word in enumerate(self.words)]
        is_open = self.words[-1] in english.LISTS["prepositions"]  # As in "look after".
        if self.takes_object or (has_object and not is_open):
            rest.insert(0, "him" if self.takes_object else "it")
        if is_open:
            rest.append("it")
        texts = []
        for frame, form in self.FRAMES:
            verb = next(iter(english.spellings(first)[form]), first) if form and role == "first" else first
            texts.append(frame.format(english.PLACEHOLDER.sub("their", " ".join([verb, *rest]))))
        return texts

    def swap(self, role: str, word: str) -> Self | None:
        """The alternative that keeps the part `role` and has `word` for the other, if it can stand there."""
        part, words = OTHER[role], list(self.words)
        at = self.places[part]
        if not word.isalpha() or word != word.lower() or word in english.LISTS["not_proposed"]:
            return None
        words[at] = self._citation_of(word, part)
        if not words[at] or {word, words[at]} & (self.spellings("first") | self.spellings("second")):
            return None
        if at:
            words[at - 1] = english.with_article(words[at - 1] + " ", words[at]).strip()
        return replace(self, words=tuple(words), phrase=" ".join(words))

    def _citation_of(self, word: str, part: str) -> str:
        """`word` as it would be cited in the place of `part`, or "" if it cannot be expected to fit."""
        raise NotImplementedError
