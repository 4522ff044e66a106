"""The one way to find a phrase in a text. Its language supplies the patterns."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from ..storage.files import plain_quotes
from .slots import WORD, Spans

LETTER = r"[\w\u0300-\u036f\u0900-\u0963\u0970-\u0dff]"  # With accents, and the vowel signs of Indic scripts.
# Scripts that put no spaces between words: Thai, Lao, Tibetan, Burmese, Khmer, Japanese and Chinese.
UNSPACED = r"[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]"
EDGE = rf"(?-i:(?<!{LETTER})|(?!{LETTER})|(?<={UNSPACED})|(?={UNSPACED}))"
JOINT = re.compile(r"[\s,-]*")  # What may stand inside one piece.


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of these spellings."""
    return "(?:" + "|".join(map(re.escape, sorted(set(words), key=lambda word: (-len(word), word)))) + ")"


def compiled(pattern: str) -> re.Pattern[str]:
    """A pattern whose groups are a phrase's words. It matches in any case, and never inside a word."""
    return re.compile(f"(?={pattern}{EDGE}){EDGE}", re.I)


@lru_cache(10_000)
def exactly(words: tuple[str, ...]) -> re.Pattern[str]:
    """These words as they are spelt, with nothing but a comma between them."""
    return compiled("(" + r",?\s+".join(map(re.escape, words)) + ")")


@lru_cache(10_000)
def word_among(words: frozenset[str]) -> re.Pattern[str]:
    return compiled(any_of(words))


def distance(text: str, spans: Spans) -> int:
    """How many words stand between the pieces."""
    return sum(len(WORD.findall(text, one[1], other[0])) for one, other in pairwise(spans))


def _pieces(match: re.Match[str]) -> Spans:
    pieces: list[tuple[int, int]] = []
    for start, end in (match.span(n) for n, text in enumerate(match.groups(), 1) if text):
        is_joined = pieces and JOINT.fullmatch(match.string, pieces[-1][1], start)
        pieces.append((pieces.pop()[0] if is_joined else start, end))
    return tuple(pieces)


def overlap(one: Spans, other: Spans) -> bool:
    return any(a < d and c < b for a, b in one for c, d in other)


def find(patterns: Iterable[re.Pattern[str]], text: str) -> list[Spans]:
    """Every occurrence, in order, as the start and end of each of its pieces.

    Where two would share a word, the earlier pattern wins, and then the one whose words stand closer.
    """
    text, found = plain_quotes(text), list[Spans]()
    for pattern in patterns:
        for spans in sorted(map(_pieces, pattern.finditer(text)), key=lambda each: distance(text, each)):
            if not any(overlap(spans, taken) for taken in found):
                found.append(spans)
    return sorted(found, key=lambda spans: spans[0][0])
