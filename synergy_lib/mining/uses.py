"""Find a verb with its object in running text: by its words first, and by a parse only when it counts."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from ..datasets import english, parsing
from .corpus import Sentence

SINGULAR, PLURAL, ANY_VERB = "<singular>", "<plural>", "<verb>"
OWNER = "one's"
TOKEN = re.compile(
    rf"(?:\b(?:the|an?|{'|'.join(english.POSSESSIVES)}) )?\w+['’]s\b|{english.WORD.pattern}|\S"
)
_NORMAL = {"an": "a", **dict.fromkeys(english.POSSESSIVES, OWNER)}


class Pattern(NamedTuple):
    """A verb's lemma, the words between, and a noun. ANY_VERB, SINGULAR and PLURAL are open places."""

    verb: str
    middle: tuple[str, ...]
    noun: str

    def pools(self) -> dict[str, "Pattern"]:
        """The patterns of alternatives shaped like this phrase."""
        return {"head": self._replace(noun=number(self.noun)), "noun": self._replace(verb=ANY_VERB)}


class Use(NamedTuple):
    """A stretch of a sentence that is spelt like `pattern`, which has no open place."""

    pattern: Pattern
    sentence: Sentence
    start: int
    end: int


def number(noun: str) -> str:
    """SINGULAR or PLURAL."""
    return SINGULAR if english.singular(noun) == noun else PLURAL


def _normal(token: str) -> str:
    return OWNER if token.endswith(("'s", "’s")) else _NORMAL.get(token.lower(), token.lower())


def pattern_of(phrase: str) -> Pattern | None:
    """The pattern of an English verb phrase, or None if it does not start with a known verb."""
    words = [_normal(word) for word in TOKEN.findall(phrase.lower().removeprefix("to "))]
    lemmas = english.verb_lemmas(words[0]) if len(words) > 1 else []
    return Pattern(lemmas[0], tuple(words[1:-1]), words[-1]) if lemmas else None


class Finder:
    """Looks for many patterns at once, by spelling alone."""

    def __init__(self, patterns: Collection[Pattern]) -> None:
        self.patterns = set(patterns)
        self.gaps = sorted({len(pattern.middle) for pattern in patterns})
        self.middles = {pattern.middle for pattern in patterns}

    def __call__(self, sentence: Sentence) -> Iterator[tuple[Pattern, Use]]:
        """Each pattern that the sentence matches, with the place."""
        tokens = list(TOKEN.finditer(sentence.text))
        words = tuple(_normal(token[0]) for token in tokens)
        for i, word in enumerate(words):
            for verb in english.verb_lemmas(word):
                for last in (i + gap + 1 for gap in self.gaps if i + gap + 1 < len(words)):
                    if (middle := words[i + 1 : last]) not in self.middles:
                        continue
                    found = Pattern(verb, middle, words[last])
                    open_places = found.pools().values() if english.is_noun(found.noun) else ()
                    for pattern in self.patterns.intersection([found, *open_places]):
                        yield pattern, Use(found, sentence, tokens[i].start(), tokens[last].end())


def verified_form(use: Use, plain: bool = False) -> str | None:
    """The verb's tag, if the parser agrees that the slot is an active verb with its object. Otherwise None.

    With `plain`, the slot must also be complete in itself, so that it can stand in another sentence:
    not "put the beans down", "give the dog a bone" or "take the rest of it".
    """
    text = use.sentence.text
    (tokens,) = parsing.parse([text])
    slot = [i for i, token in enumerate(tokens) if use.start <= token.start < use.end]
    if len(slot) < 2 or re.match(r" ?- ?\w", text[use.end :]) or text[: use.start].rstrip().endswith("-"):
        return None
    verb, noun = tokens[slot[0]], tokens[slot[-1]]
    dependents = {token.dep for i, token in enumerate(tokens) if token.head == slot[0] and i not in slot}
    if verb.dep in ("amod", "prep") or noun.tag not in parsing.NOUNS or noun.dep not in ("dobj", "pobj"):
        return None
    if any(tokens[i].head not in slot for i in slot[1:]) or dependents & {"auxpass", "prt", "dobj"}:
        return None
    if plain and (
        dependents & {"dative", "oprd", "acomp", "xcomp"}
        or re.match(r" (of|to|that|and|or)\b", text[use.end :])
        or not re.fullmatch(r".[a-z ]+", text[use.start : use.end])
        or noun.tag != ("NN" if number(use.pattern.noun) == SINGULAR else "NNS")
    ):
        return None
    readings = english.readings(verb.text, english.verb_lemmas(verb.text))
    form = parsing.verb_form(tokens, use.start, [*readings, ""])
    # Where syntax and tagger disagree, fillers could get the wrong form. VB and VBP look the same.
    agreed = form.replace("VBP", "VB") == verb.tag.replace("VBP", "VB")
    return form if agreed and readings.get(form) == use.pattern.verb else None
