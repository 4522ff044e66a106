"""English word forms: verbs by Penn tag, nouns by number, and possessives."""

import csv
import gzip
import re
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

TAGS = ("VB", "VBP", "VBZ", "VBD", "VBN", "VBG")
WORD = re.compile(r"\w+(?:['’-]\w+)*")
DETERMINERS = ("the", "a", "an", "some", "any", "no", "this", "that", "these", "those")
POSSESSIVE_OF = {
    "i": "my",
    "you": "your",
    "he": "his",
    "she": "her",
    "it": "its",
    "we": "our",
    "they": "their",
}
POSSESSIVES = tuple(POSSESSIVE_OF.values())
PREPOSITIONS = "on|in|into|to|at|by|of|off|up|down|over|under|for|from|with"
PLACEHOLDER = re.compile(r"\b(?:one|someone|somebody)['’]s\b")
POSSESSOR = re.compile(
    # A genitive of any length ("the old man's"), which stops at a preposition, or a pronoun.
    rf"(?<!\S)(?:(?:(?!(?:{PREPOSITIONS}) )\S+ )*?\S+(?:['’]s|s['’])"
    rf"|{'|'.join(POSSESSIVES)})(?= \w)(?! (?:a|an|the) )",
    re.IGNORECASE,
)
# (past, participle) where lemminflect's table is wrong, or puts a rare spelling first.
USUAL = {
    "bear": ("bore", "borne"),
    "bid": ("bid/bade", "bid/bidden"),
    "fit": ("fitted/fit", "fitted/fit"),
    "quit": ("quit", "quit"),
    "run": ("ran", "run"),
    "torpedo": ("torpedoed", "torpedoed"),
    "wake": ("woke", "woken"),
    "weave": ("wove/weaved", "woven"),
}
# Lemmas that share forms with a far commoner verb.
UNLIKELY = ("annexe", "bungling", "consisted", "develope", "gell", "hiccough", "lassoo", "putt")


@cache
def _table(word_class: str) -> dict[str, list[str]]:
    """lemminflect's forms by lemma. Importing the package would import spaCy, which takes seconds."""
    spec = find_spec("lemminflect")
    assert spec and spec.origin
    with gzip.open(Path(spec.origin).parent / "resources/infl_lu.csv.gz", "rt", encoding="utf-8") as file:
        return {row[0]: row[2:] for row in csv.reader(file) if row[1] == word_class and row[0].islower()}


@cache
def spellings(lemma: str) -> dict[str, list[str]]:
    """A verb's spellings under each tag, the usual one first."""
    if lemma == "be":
        cells = ["be", "are/am", "is", "was/were", "been", "being"]
    elif lemma in _table("verb"):
        past, participle, gerund, third = _table("verb")[lemma]
        if lemma in USUAL:
            past, participle = USUAL[lemma]
        # A regular past is a participle too, though the table may list only "spilt" or "proven".
        regular = "/".join(word for word in past.split("/") if word.endswith("ed"))
        first = past.split("/")[0].endswith("ed") and not participle.endswith(("wn", "orn", "llen", "oven"))
        participle = f"{regular}/{participle}" if first else f"{participle or past}/{regular}"
        cells = [lemma, lemma, third, past, participle, gerund]
    else:
        from lemminflect import getInflection

        cells = [lemma, lemma, *("/".join(getInflection(lemma, tag)) or lemma for tag in TAGS[2:])]
    return {tag: [word for word in cell.split("/") if word] for tag, cell in zip(TAGS, cells, strict=True)}


def tags_of(word: str, lemma: str) -> list[str]:
    """The tags under which `lemma` is spelt `word`."""
    return [tag for tag, words in spellings(lemma).items() if word.lower() in words]


@cache
def _lemmas(word_class: str) -> dict[str, list[str]]:
    lemmas: dict[str, list[str]] = {}
    for lemma, cells in _table(word_class).items():
        for word in {lemma, *"/".join(cells).split("/")} - {""}:
            lemmas.setdefault(word, []).append(lemma)
    return lemmas


@lru_cache(50_000)
def verb_lemmas(word: str) -> list[str]:
    """The known verbs that have this form: "saw" gives saw and see."""
    word = word.lower()
    lemmas = [lemma for lemma in _lemmas("verb").get(word, []) if lemma not in UNLIKELY]

    def rank(lemma: str) -> tuple[bool, bool, int]:
        usual = any(words[:1] == [word] for words in spellings(lemma).values())
        return lemma != word, not usual or "-" in lemma, -len(lemma)

    return sorted(lemmas, key=rank)


def readings(word: str, lemmas: Sequence[str]) -> dict[str, str]:
    """Each tag that `word` can have, in the order of TAGS, with the first of `lemmas` that allows it."""
    found = {tag: lemma for lemma in reversed(lemmas) for tag in tags_of(word, lemma)}
    return {tag: found[tag] for tag in TAGS if tag in found}


def guess_lemma(word: str) -> str:
    """The likely lemma of a verb that the table lacks."""
    from lemminflect import getLemma

    return next(iter(getLemma(word.lower(), "VERB")), word.lower())


def is_noun(word: str) -> bool:
    """Whether the table has this word as a noun."""
    return word.lower() in _lemmas("noun")


def is_mass(noun: str) -> bool:
    """Whether a singular can stand without a determiner. The table gives such a noun as its own plural."""
    return noun in "/".join(_table("noun").get(noun, [])).split("/")


def singular(noun: str) -> str:
    """The lower-case singular, or the word itself if the table has no other."""
    return min(_lemmas("noun").get(noun.lower(), [noun.lower()]), key=len)


def content_words(text: str) -> list[str]:
    """The words of `text` in the singular, without determiners and possessors."""
    words = WORD.findall(POSSESSOR.sub("", text))
    return [singular(word) for word in words if word.lower() not in DETERMINERS]


def possessor(left: str, slot: str) -> str:
    """What "one's" becomes in a context: the slot's own possessor, else the last subject pronoun's."""
    if own := POSSESSOR.search(slot.partition(" ")[2]):
        return own[0]
    subjects = re.findall(r"\b(i|you|he|she|we|they)\b", left.lower())
    return POSSESSIVE_OF[subjects[-1]] if subjects else "their"
