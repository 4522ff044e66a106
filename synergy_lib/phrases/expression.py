"""A phrase as a study varies it: where it stands in a sentence, and how another filler is put there."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from . import finder
from .slots import GAP, WORD, Spans, Unfit, Unplaced, Use, cut

OPENS = re.compile(r"(^|[.!?:\"“„«‘]| ')\W*$")


def case_of(use: Use) -> str:
    """Which capitals the slot may owe to its place: in a heading, or at the start of a sentence."""
    if not use.pieces[0][0].isupper():
        return ""
    slot = " ".join(use.pieces)
    if slot.isupper() and (" " in slot or use.sentence.isupper()):
        return "upper"
    long_words = [word for word in WORD.findall(use.sentence) if len(word) > 4]
    if " " in slot and all(not word[0].islower() for word in [*long_words, slot.split()[-1]]):
        return "title"
    return "capital" if OPENS.search(use.around[0]) else ""


@dataclass(frozen=True)
class Expression:
    """`words` is its citation form, and `phrase` the user's name for it.

    This one is used as typed, in any language: nothing is inflected, and `form` is the user's own label.
    """

    words: tuple[str, ...]
    phrase: str = field(default="", compare=False)
    type: ClassVar[str] = "as-typed"
    PARTS: ClassVar[tuple[str, str]] = ("first part", "second part")
    INFLECTS: ClassVar[bool] = False

    @property
    def citation(self) -> str:
        return " ".join(self.words)

    @property
    def first(self) -> str:
        return self.words[0]

    @property
    def second(self) -> str:
        return self.words[-1]

    def occurrences(self, sentence: str) -> list[Spans]:
        return finder.find([finder.exactly(self.words)], sentence)

    def find(self, sentence: str) -> list[Spans]:
        """The occurrences whose words stand closest together."""
        distances = {tuple(spans): finder.distance(sentence, spans) for spans in self.occurrences(sentence)}
        return [spans for spans, distance in distances.items() if distance == min(distances.values())]

    def place(
        self, sentence: str, role: str = "target", spans: Spans = (), form: str = "", parse: Any = None
    ) -> Use:
        """The target in a sentence, or an alternative that keeps the part `role`."""
        if not spans:
            spans = self._target(sentence, parse) if role == "target" else self._other(sentence, role, parse)
        use = cut(sentence, spans)
        if len(spans) > 1 and sum(bool(self.find(piece)) for piece in use.pieces) > 1:
            raise Unplaced("two slots: the phrase is marked twice")
        return self._read(use._replace(form=form, case=case_of(use)), role, parse)

    def _target(self, sentence: str, parse: Any) -> Spans:
        found = self.find(sentence)
        if not found:
            raise Unplaced("no slot: the phrase was not found, so put brackets around it")
        if len(found) > 1:
            raise Unplaced("two slots: the phrase occurs twice, so put brackets around one")
        return found[0]

    def _other(self, sentence: str, role: str, parse: Any) -> Spans:
        """The slot of an unmarked alternative."""
        raise Unplaced("no slot: put brackets around the expression")

    def _read(self, use: Use, role: str, parse: Any) -> Use:
        """`use` with its filler and form, if it can stand under this role."""
        label, case = use.form.casefold(), use.case
        if case == "title":  # German has such capitals anywhere.
            case = "capital" if OPENS.search(use.around[0]) else ""
        return use._replace(filler=GAP.join(use.pieces), form=label, label=label, case=case)

    def realise(self, source: Use, context: Use) -> tuple[str, ...]:
        """The pieces of the filler that was read from `source`, made to fit `context`."""
        first, *others = self._cut_for(source, context)
        # A capital at the start of a cell may be a noun's own, unless the slot shows that none is needed.
        if source.case and context.pieces[0][0].islower():
            same_word = first.split()[0].lower() == context.pieces[0].split()[0]
            if same_word or source.has_sentence:
                first = first[0].lower() + first[1:]
        return first, *others

    def _cut_for(self, source: Use, context: Use) -> tuple[str, ...]:
        pieces = tuple(source.filler.split(GAP))
        if len(pieces) == len(context.pieces):
            return pieces
        if not source.form or len(context.pieces) > 1:
            raise Unfit(f"it has {len(pieces)} piece(s), and the slot has {len(context.pieces)}")
        return (" ".join(pieces),)

    def recased(self, pieces: Sequence[str], context: Use) -> Sequence[str]:
        """A filler with the capitals that the slot owes to its place."""
        if context.case == "upper":
            return [piece.upper() for piece in pieces]
        return [pieces[0][0].upper() + pieces[0][1:], *pieces[1:]]

    def around(self, pieces: Sequence[str], context: Use) -> Sequence[str]:
        """The context's own text, as it must be around these pieces."""
        return context.around

    def kind(self, context: Use) -> tuple[object, ...]:
        """What a context demands of its slot. Phrases may borrow each other's contexts of the same kind."""
        return context.form, len(context.pieces)
