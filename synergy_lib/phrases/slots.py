"""A sentence with its slot cut out, and the brackets that mark the slot's pieces."""

import re
from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

Spans = Sequence[Sequence[int]]  # The start and end of each piece.
WORD = re.compile(r"\w+(?:['’-]\w+)*")
GAP = " … "  # Stands between the pieces of a filler that is used as typed.


class Unplaced(Exception):
    """Why a row cannot be used. In a target's row it is an error."""


class Unfit(Unplaced):
    """Why a row, or a filler in some context, is left out although nothing is wrong with the table."""


class NeedsParse(Exception):
    """The row cannot be read off its spelling. Ask again with the sentence's parse."""


class Use(NamedTuple):
    """An expression or an alternative in a sentence: `around[0] + pieces[0] + around[1] + ...`."""

    around: tuple[str, ...]
    pieces: tuple[str, ...]
    filler: str = ""  # The slot in its citation form.
    form: str = ""  # A Penn tag, or the user's own label.
    label: str = ""  # If it has one, a filler enters only the contexts that have the same.
    case: str = ""  # The capitals that the slot owes to its place: capital, title, upper or none.
    verb: str = ""  # As it is spelt here, in lower case.
    verb_at: int = 0  # The piece that starts with the verb: 1 in "[the beans] were [spilled]".
    may_receive: bool = False  # Whether an object may precede its bare noun: "[gave] the team [time]".

    @property
    def sentence(self) -> str:
        return joined(self.around, self.pieces)[0]

    @property
    def spans(self) -> Spans:
        return joined(self.around, self.pieces)[1]

    def spans_after(self, characters: int) -> Spans:
        """The spans without so many characters at the slot's start."""
        (start, end), *others = self.spans
        return [(start + characters, end), *others]

    @property
    def marked(self) -> str:
        """The sentence with each piece in brackets. Brackets that belong to the text get a backslash."""
        return joined([*map(_escaped, self.around)], [f"[{_escaped(piece)}]" for piece in self.pieces])[0]

    @property
    def medial(self) -> bool:
        """Whether a word follows the last piece. Punctuation alone makes a context final."""
        return any(map(str.isalnum, self.around[-1]))

    @property
    def has_sentence(self) -> bool:
        return any(map(str.isalnum, "".join(self.around)))


def _escaped(text: str) -> str:
    return re.sub(r"([][\\])", r"\\\1", text)


def joined(around: Sequence[str], pieces: Sequence[str]) -> tuple[str, Spans]:
    """A sentence, and the start and end of each piece in it."""
    sentence, spans = around[0], []
    if len(pieces) == 1:  # Nearly every stimulus.
        return sentence + pieces[0] + around[1], ((len(sentence), len(sentence) + len(pieces[0])),)
    for piece, after in zip(pieces, around[1:], strict=True):
        spans.append((len(sentence), len(sentence) + len(piece)))
        sentence += piece + after
    return sentence, tuple(spans)


def cut(sentence: str, spans: Spans) -> Use:
    ends = [*chain.from_iterable(spans)]
    texts = tuple(sentence[start:end] for start, end in zip([0, *ends], [*ends, None], strict=True))
    return Use(texts[::2], texts[1::2])


def unmark(marked: str) -> tuple[str, Spans]:
    """A sentence without its brackets, and the spans that they marked."""
    if "[" not in marked:
        marked = marked.translate(str.maketrans("【】［］", "[][]"))
    texts, brackets = [""], ""
    for escaped, bracket, text in re.findall(r"\\([][\\])|([][])|([^][\\]+|\\)", marked):
        if bracket:
            texts.append("")
        texts[-1] += escaped + text
        brackets += bracket
    if brackets.replace("[]", ""):
        raise Unplaced("brackets that do not pair (write \\[ and \\] for brackets that belong to the text)")
    for i in range(1, len(texts), 2):
        # Spaces and punctuation that strayed inside the brackets belong to the context.
        core = re.fullmatch(r"([ \"“‘]*)(.*?\w.*?)([ .,;:!?\"”。，！？]*)", texts[i])
        if not core:
            raise Unplaced("no slot: the brackets hold no word")
        texts[i - 1 : i + 2] = texts[i - 1] + core[1], core[2], core[3] + texts[i + 1]
    texts[0] = texts[0].lstrip()
    texts[-1] = texts[-1].rstrip()
    texts = [text.replace("  ", " ") for text in texts]
    ends = list(accumulate(map(len, texts)))
    return "".join(texts), tuple(zip(ends[:-1:2], ends[1::2], strict=True))
