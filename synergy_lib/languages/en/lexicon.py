"""English word forms: verbs by Penn tag, nouns by number, possessives, and "a" or "an"."""

import csv
import gzip
import re
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

lazy from lemminflect import getInflection, getLemma

from ...phrases.slots import WORD

_LEXICON = tomllib.loads(Path(__file__).with_name("lexicon.toml").read_text())
LISTS = {name: frozenset(words.split()) for name, words in _LEXICON["lists"].items()}
USUAL = _LEXICON["usual"]
TAGS = ("VB", "VBP", "VBZ", "VBD", "VBN", "VBG")
BE = ("be", "am", "is", "are", "was", "were", "been", "being")
ANYONE = r"(?:some(?:one|body|thing)|s(?:b|o|th|mb|mth)\.?|(?:one|your)self)"
ARTICLES = ("the", "a", "an")
DETERMINERS = (*ARTICLES, "some", "any", "no", "this", "that", "these", "those")
SUBJECTS = ("i", "you", "he", "she", "it", "we", "they")
POSSESSIVES = ("my", "your", "his", "her", "its", "our", "their")
PLACEHOLDERS = ("one's", "someone's")
SPECIFIERS = frozenset(DETERMINERS + POSSESSIVES + PLACEHOLDERS)
OBJECTS = ("me", "you", "him", "it", "us", "them", "nothing", "something", "anything", "everything")
PARTICLES = LISTS["particles"]
LINKS = PARTICLES | LISTS["prepositions"]
FUNCTION_WORDS = LINKS.union(SPECIFIERS, SUBJECTS, OBJECTS, ["and", "or"])
CLOSED_CLASS = FUNCTION_WORDS.union(BE, LISTS["no_part"], LISTS["conjunctions"])
PLACEHOLDER = re.compile(r"\b(?:one|someone|somebody)['’]s\b")
POSSESSOR = re.compile(
    # A genitive of any length ("the old man's"), which stops at a preposition, or a pronoun.
    rf"(?<!\S)(?:(?:(?!(?:{'|'.join(sorted(LINKS))}) )\S+ )*?\S+(?:['’]s|s['’])"
    rf"|{'|'.join(POSSESSIVES)})(?= \w)(?! (?:a|an|the) )",
    re.IGNORECASE,
)
# A vowel sound: "an hour" and "an MP", but "a euro" and "a unit".
VOWEL = re.compile(
    r"(?i:(?!eu|ewe|onc?e\b|uni[^dmn]|unan|u[bfklrstv][aeiou])[aeiou]|heir|hono|honest|hour|8|1[18]\b|x-)"
    r"|[FHLMNRSX][A-Z]{0,2}\b"
)


@cache
def _rows(name: str) -> list[list[str]]:
    """A file of lemminflect's lexicon. Importing the package would import spaCy, which takes seconds."""
    spec = find_spec("lemminflect")
    assert spec and spec.origin
    path = Path(spec.origin).parent / "resources" / name
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return list(csv.reader(file))


@cache
def _table(word_class: str) -> dict[str, list[str]]:
    """Each lemma's other forms, with "/" between the spellings of one."""
    return {row[0]: row[2:] for row in _rows("infl_lu.csv.gz") if row[1] == word_class and row[0].islower()}


@cache
def spellings(lemma: str) -> dict[str, list[str]]:
    """A verb's spellings under each tag, the usual one first."""
    if lemma == "be":
        cells = ["be", "are/am", "is", "was/were", "been", "being"]
    elif lemma in _table("verb"):
        past, participle, gerund, third = _table("verb")[lemma]
        # A regular past is a participle too, though the table may list only "spilt" or "proven".
        regular = "/".join(word for word in past.split("/") if word.endswith("ed"))
        first = past.split("/")[0].endswith("ed") and not participle.endswith(("wn", "orn", "llen", "oven"))
        participle = f"{regular}/{participle}" if first else f"{participle or past}/{regular}"
        corrected = {row[1]: row[2] for row in _rows("infl_overrides.csv") if row[0] == lemma}
        if lemma.endswith("cast"):
            corrected = {"VBD": lemma, "VBN": lemma}
        both = f"{corrected.get('VBD', '')}/{past}", f"{corrected.get('VBN', '')}/{participle}"
        cells = [lemma, lemma, third, *USUAL.get(lemma, both), gerund]
    else:
        cells = [lemma, lemma, *("/".join(getInflection(lemma, tag)) or lemma for tag in TAGS[2:])]
    return {tag: [word for word in cell.split("/") if word] for tag, cell in zip(TAGS, cells, strict=True)}


@lru_cache(50_000)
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
    if tags_of(word, "be"):
        return ["be"]
    lemmas = [lemma for lemma in _lemmas("verb").get(word, []) if lemma not in LISTS["rare_verbs"]]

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
    return next(iter(getLemma(word.lower(), "VERB")), word.lower())


def degrees(adjective: str) -> list[str]:
    """Its comparative and superlative, if it has any."""
    return "/".join(_table("adj").get(adjective, [])).split("/")


def is_noun(word: str) -> bool:
    return word.lower() in _lemmas("noun")


def is_adjective(word: str) -> bool:
    return word.lower() in _lemmas("adj")


@lru_cache(50_000)
def is_content(word: str) -> bool:
    """Whether a lower-case word is a noun or an adjective."""
    return len(word) > 2 and word not in FUNCTION_WORDS and (is_noun(word) or is_adjective(word))


@lru_cache(50_000)
def is_common(word: str) -> bool:
    """Whether this is an English word that is written in lower case: true of "Baked", not of "Dutch"."""
    stem = re.split("['’/-]", word.lower())[0]
    is_listed = not CLOSED_CLASS.isdisjoint([word.lower(), stem])
    return is_listed or any(stem in _lemmas(kind) for kind in ("verb", "noun", "adj", "adv"))


def is_uncountable(noun: str) -> bool:
    return noun.lower() in LISTS["uncountable"] or (noun.endswith("ics") and not is_plural(noun))


def may_be_mass(noun: str) -> bool:
    """Whether a singular ever stands without a determiner. The table gives such a noun as its own plural."""
    return noun in "/".join(_table("noun").get(noun, [])).split("/")


def is_mass(noun: str) -> bool:
    """Whether it commonly does: true of "power" and "tourism", not of "line" or "engine"."""
    is_often = noun in LISTS["often_mass"] or noun[1:].endswith(tuple(LISTS["mass_endings"]))
    return is_uncountable(noun) or (is_often and may_be_mass(noun))


@lru_cache(50_000)
def singular(noun: str) -> str:
    """The lower-case singular, or the word itself if the table has no other."""
    return min(_lemmas("noun").get(noun.lower(), [noun.lower()]), key=len)


@lru_cache(50_000)
def is_plural(noun: str) -> bool:
    if not is_noun(noun):
        return bool(re.search("[^isu'’]s$", noun))
    return singular(noun) != noun.lower() or noun.lower() in LISTS["plural"]


def in_number(noun: str, plural: bool) -> str:
    """A noun in the singular or the plural, or "" if it has no such form."""
    if is_plural(noun) == plural or noun.lower() in LISTS["either_number"]:
        return noun
    if not plural:
        form = singular(noun) if is_noun(noun) else noun.removesuffix("s")
    elif noun.lower() in FUNCTION_WORDS or is_uncountable(noun):
        form = ""
    else:
        regular = re.sub("(?<=[^aeiou])y$", "ie", re.sub("(s|x|z|ch|sh)$", r"\1e", noun)) + "s"
        form = _table("noun").get(noun.lower(), [regular])[0].split("/")[0]
    return noun[0] + form[1:] if form and (plural or form != noun.lower()) else ""


def numbers(noun: str) -> set[str]:
    """A lower-case noun as it may be found. In a phrase, even a mass noun has a plural: "blue bloods"."""
    plural = f"{noun}s" if is_uncountable(noun) else in_number(noun, True)
    return {noun, in_number(noun, False), plural} - {""}


def head(words: Sequence[str]) -> int:
    """The place of the noun that bears a noun phrase's number: "piece" in "piece of cake"."""
    for i, word in enumerate(words[1:]):
        if word.lower() in LINKS and words[i].lower() not in LINKS:
            return i
    return len(words) - 1


def head_noun(text: str) -> str:
    words = text.split(" ")
    return words[head(words)]


def bare_words(text: str) -> list[str]:
    """The words of `text` in the singular, without determiners."""
    return [
        singular(word) for word in WORD.findall(text.replace("’", "'")) if word.lower() not in DETERMINERS
    ]


@lru_cache(50_000)
def content_words(text: str) -> list[str]:
    """The same without possessors."""
    return bare_words(POSSESSOR.sub("", text) if " " in text else text)


def fixed(words: Sequence[str]) -> tuple[str, ...]:
    """A phrase's words without its open objects. "start something" keeps its only one."""
    first, *rest = words
    others = [word for word in rest if word not in ("someone", "something", "oneself", "yourself")]
    return first, *(others or rest)


def uncapitalised(text: str, case: str) -> str:
    """Text without the capitals that are due to `case`. Names keep theirs."""
    if case == "upper":
        return text.lower()
    words = text.split(" ")
    if case == "title" and all(map(is_common, words)):
        return text.lower()
    return text[0].lower() + text[1:] if case == "capital" and is_common(words[0]) else text


def with_article(left: str, word: str) -> str:
    """`left`, with an "a" or "an" at its end made to suit the word that comes next."""
    found = re.search(r"(?<![\w'’.-])([Aa])[Nn]?( [\"'“‘(]?)$", left[-6:])
    # A capital inside a sentence is a letter, as in "plan A".
    if not found or (found[1] == "A" and re.search(r"[a-z] A\W+$", left)):
        return left
    shouted = word.isupper() and left.isupper() and len(word) > 3
    ending = ("N" if shouted else "n") if VOWEL.match(word.lower() if shouted else word) else ""
    return left[: -len(found[0])] + found[1] + ending + found[2]
