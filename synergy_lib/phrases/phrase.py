"""A phrase as it was read, and what people write around one in any language."""

import re
from typing import NamedTuple

from ..storage.files import plain_quotes, tidy
from .slots import Unplaced

BULLET = r"[-–—•·▪◦]+ ?|\*(?!.*\*) ?"
NUMBER = r"\(?\d{1,4}[.)] ?(?=\D)|\d{1,4}(?::| [-–—]) |#\d{1,4}\W? |\(?[a-z]\) |\(?[ivx]{1,4}[.)] "
LIST_MARK = re.compile(f"^(?:{BULLET}|{NUMBER})")
GLOSS = re.compile(r"(?: [-–—|]+ | ?(?:[-=]+>|[=→])|—|: | [-–'\"]to ).*")
FOOTNOTE = re.compile(r"(?<=\w)[*†‡¹²³⁴⁵⁶⁷⁸⁹]+$")
QUOTED = re.compile(r"^(?:\"(.+)\"|'(.+)'|[«»] ?(.+?) ?[«»]|[*_]+(.+?)[*_]+)[.,;!?]*$")
PAIR = re.compile(r"^\(['\"](.+)['\"], ?['\"](.+)['\"]\)$")  # ('spill', 'bean')


class Phrase(NamedTuple):
    """`words` are its citation form, and `scored` is the text that a model sees.

    A phrase with one content word has that word for both its parts. A single word has none.
    """

    words: tuple[str, ...]
    scored: str
    first: str
    second: str
    type: str
    language: str


def with_letters(words: list[str]) -> list[str]:
    return [word for word in words if any(map(str.isalnum, word))]


def unwrapped(written: str) -> str:
    """A list's entry without its number or bullet, its gloss or footnote mark, and its quotation marks."""
    text = GLOSS.sub("", LIST_MARK.sub("", plain_quotes(tidy(written))))
    if not with_letters([text]):
        raise Unplaced("the phrase holds no word" if written else "the phrase is missing")
    text = QUOTED.sub(lambda quoted: "".join(quoted.groups("")), text)
    return PAIR.sub(r"\1 \2", FOOTNOTE.sub("", text)).strip()


def outer(content: list[str]) -> tuple[str, str]:
    """The first and the last of a phrase's content words. A hyphen joins two, if there is no other."""
    if len(content) == 1:
        content = with_letters(content[0].split("-"))
    return content[0], content[-1]
