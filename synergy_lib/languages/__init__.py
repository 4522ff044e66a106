"""A pack for each language. One that has no folder here gets what holds for any."""

import re
from collections.abc import Iterable
from functools import cache
from math import log10
from statistics import fmean

from ..errors import SynergyError
from ..phrases.finder import UNSPACED
from .en import English
from .language import Language, frequencies

PACKS = {"en": English}
DEFAULT = "en"
RIVALS = "ar ca cs da de el en es fa fi fr he hi hu id it ja ko nb nl pl pt ro ru sh sv tr uk vi zh"
SAMPLE = 2_000  # words
UNKNOWN = 1e-8  # the frequency of a word that a language's list lacks
UNLISTED = 3e-7  # and of any word in a language that has no list
# A list is in another language if its words are, on average, this many powers of ten commoner there. A few
# words that are all known need more, so that "faux pas" is English.
MARGIN, DOUBT, KNOWN = 0.7, 6, 1e-7


@cache
def pack(code: str | None = None) -> Language:
    code = (code or DEFAULT).lower()
    if not re.fullmatch("[a-z]{2,3}", code):
        raise SynergyError(f"The language {code!r} is no ISO 639-1 code, such as en, de or pt.")
    return PACKS.get(code, Language)(code)


def other_than(language: Language, texts: Iterable[str]) -> str | None:
    """The language that some texts as a whole are plainly in, if it is not this one. "und" is unknown."""
    words = re.findall(rf"{UNSPACED}|[^\W\d_]+", " ".join(texts).casefold())[:SAMPLE]
    if sum(map(language.knows, words)) >= 0.75 * len(words) or not frequencies(language.code):
        return None

    def commonness(code: str) -> float:
        return fmean(log10(frequencies(code).get(word, UNKNOWN)) for word in words)

    rivals = {code: commonness(code) for code in RIVALS.split()} | {"und": log10(UNLISTED)}
    best = max(rivals, key=rivals.__getitem__)
    are_known = all(frequencies(language.code, "best").get(word, 0) > KNOWN for word in words)
    needed = MARGIN + (DOUBT / len(words) if are_known else 0)
    return best if rivals[best] - commonness(language.code) > needed else None
