"""What goes into the frames: a phrase and its two words, or one use of it."""

from typing import NamedTuple

import pandas as pd

from ..datasets.slots import Spans, Unplaced, unmark
from ..datasets.tables import tidy
from ..datasets.types import expression
from ..datasets.types.verb_object import VerbObject
from ..errors import SynergyError
from .frames import Frames, fill

LONGEST = 100  # characters in a phrase


class Cues(NamedTuple):
    """A phrase and its two words, as they go into the frames."""

    phrase: str
    first: str
    second: str


def _text(cell: object) -> str:
    return "" if pd.isna(cell) is True else tidy(cell)


def cues(frames: Frames, row: dict) -> Cues | None:
    """The cues of a row with a `phrase`, or None if the frames do not suit it or its parts are unknown."""
    phrase, first, second, kind = (_text(row.get(key)) for key in ("phrase", "first", "second", "type"))
    if "first" in row:  # a dataset spells out a pair of lemmas
        phrase = _text(row.get("citation")) or phrase
    if not phrase:
        raise SynergyError("A phrase is empty. Give two words or more, such as 'hot potato'.")
    if len(phrase) > LONGEST:
        raise SynergyError(f"{phrase[:40]!r}... has {len(phrase):,} characters. A phrase may have {LONGEST}.")
    if "first" in row and not first and " " not in phrase:
        return None  # a dataset's phrase, whose parts it could not find
    try:
        found = expression(phrase, kind)
    except Unplaced as cause:
        raise SynergyError(f"{phrase!r}: {cause}.") from None
    if len(found.words) < 2 and not (first and second):
        raise SynergyError(f"{phrase!r} is not a phrase of two words or more.")
    first, second = first or found.first, second or found.second
    if isinstance(found, VerbObject):
        first = frames.verb.replace("{}", first)
    return Cues(found.citation, first, second) if frames.suit(found.citation) else None


def locate(phrase: str, marked: str) -> tuple[str, Spans]:
    """A sentence without its brackets, and the pieces of the phrase's first use in it."""
    try:
        sentence, spans = unmark(marked)
        found = [spans] if spans else expression(phrase, None, [sentence]).find(sentence)
    except Unplaced as cause:
        raise SynergyError(f"{marked[:60]!r}: {cause}.") from None
    if not found:
        raise SynergyError(f"{phrase!r} was not found in {marked[:60]!r}. Put brackets around it.")
    return sentence, found[0]


def use_cues(frames: Frames, row: dict) -> Cues | None:
    """The cues of a row with a `sentence` too. The sentence and the `use` frame stand for the phrase."""
    if not (cued := cues(frames, row)):
        return None
    sentence, spans = locate(_text(row["phrase"]), _text(row["sentence"]))
    [question] = fill([str(frames.use)], sentence[spans[0][0] : spans[-1][1]])
    return cued._replace(phrase=f"{sentence}\n{question}")


def unsuited(phrases: list[str]) -> str:
    shown = ", ".join(map(repr, phrases[:5])) + (f" and {len(phrases) - 5} more" if phrases[5:] else "")
    return (
        f"No topic measures for {shown}: the frames are English, and need an English phrase of two parts. "
        "For another language, give `frames` and `reference` of your own (see docs/topics.md)."
    )
