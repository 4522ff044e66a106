"""Patterns for the uses of an English phrase: inflected, modified, split or passive. No parser is needed."""

import re
from collections.abc import Sequence
from functools import lru_cache

from ...phrases.finder import any_of, compiled, exactly
from . import lexicon
from .lexicon import ARTICLES, BE, FUNCTION_WORDS, LINKS, LISTS, PLACEHOLDERS, POSSESSIVES, SPECIFIERS

SPACE = r"['\"]?[\s~-]+(?:['\"] ?)?"
WORD = r"\w[\w'-]*(?![\w'-])"
NEW_CLAUSE = {*LISTS["conjunctions"], *lexicon.SUBJECTS, *BE, *LISTS["auxiliaries"]} - {"it", "you"}
OPTIONAL = ("be", "it's", "not", "don't", "never")  # at the start of a phrase
MOVABLE = ("away", "back", "down", "in", "off", "out", "up")
NEGATIONS = {"not", "n't", "never", "no", "hardly", "without"}
OWNER = rf"(?:{any_of(POSSESSIVES)}|(?:(?:the|an?|his|her|their) (?:\w+ )?)?[\w-]+(?:'s|s'))"


def _words(most: int, but: set[str] | frozenset[str] = frozenset(), least: int = 0) -> str:
    """So many words of the context, as few as will do."""
    barred = rf"(?!{any_of(but)}(?![\w'-]))" if but else ""
    return rf"(?:\s+(?:['\"] ?)?{barred}{WORD}){{{least},{most}}}?"


ADVERBS = rf"(?:\s+(?:\w+ly|{any_of(LISTS['adverbs'])})\b){{0,2}}?"
QUANTITY = rf"(?:{_words(3, NEW_CLAUSE | LINKS, 1)}\s+of)??"  # "a lot of"
MODIFIERS = _words(3, NEW_CLAUSE | FUNCTION_WORDS)
OBJECT = _words(6, NEW_CLAUSE - {"and", "or"})  # where the phrase says that it has one
MAY_BE_OBJECT = _words(4, NEW_CLAUSE | LINKS - {"of"})
# "the beans were spilled", "the beans that she spilled"
BEFORE_VERB = (
    rf"(?={_words(3, LISTS['conjunctions'])}(?:\s+{any_of(LISTS['before_verb'])}\b|'s|'re))(?:'s|'re)?"
)
BEFORE_VERB += _words(6, LISTS["conjunctions"] - {"that", "which"})
NO_OBJECT = rf"(?!\s+{any_of([*ARTICLES, *POSSESSIVES])}\s)"


@lru_cache(50_000)
def forms(word: str, may_be_verb: bool) -> set[str]:
    """A word in both numbers and, if it may be a verb, in all its forms."""
    word = word.lower()
    if word in ("oneself", "yourself"):
        return set(LISTS["reflexives"])
    if word in ("not", "never"):
        return NEGATIONS
    spellings = {word}
    if word not in FUNCTION_WORDS:
        spellings |= {*lexicon.numbers(word), *lexicon.degrees(word)}
    for verb in lexicon.verb_lemmas(word) if may_be_verb and word not in LINKS else []:
        spellings |= {form for each in lexicon.spellings(verb).values() for form in each}
    return spellings - {""}


def _spelt(word: str, may_be_verb: bool) -> str:
    return any_of(forms(word, may_be_verb)).replace(r"\-", r"[\s-]+")


def _verb(lemma: str) -> str:
    spellings = any_of(form for each in lexicon.spellings(lemma).values() for form in each)
    return rf"({spellings})(?:n't)?" if lemma in ("be", "have", "do") else f"({spellings})"


def _units(words: Sequence[str]) -> list[tuple[bool, str, str]]:
    """Each word that must be there, after whether an open object precedes it, and its determiner."""
    units, is_open, specifier = [], False, ""
    for i, word in enumerate(map(str.lower, words)):
        if word in ("someone", "something"):
            is_open = True
        elif word in SPECIFIERS and words[i + 1 :] and not specifier:
            specifier = word
        else:
            units.append((is_open, specifier, word))
            is_open, specifier = False, ""
    return units


def _with_determiner(specifier: str, noun: str, is_fixed: bool) -> str:
    """A noun, with its determiner if that stands next to it. Only after a verb may it lose its article."""
    own = any_of(filter(None, [*ARTICLES, specifier]))
    if specifier in PLACEHOLDERS:
        own, other = OWNER, rf"\s+{OWNER}"
    elif is_fixed:
        other = rf"\s+{own}"
    else:
        other = rf"(?:\s+{any_of(SPECIFIERS)})?"
    return rf"(?:{SPACE}({own}{SPACE}{noun})|{other}{MODIFIERS}{SPACE}({noun}))"


def _following(words: Sequence[str], before: str, is_verbal: bool) -> str:
    """What follows the word `before`. The first `words` of a verbal phrase follow its verb."""
    pattern = ""
    for i, (is_open, specifier, word) in enumerate(_units(words)):
        is_next_to_verb = is_verbal and i == 0
        spelt = _spelt(word, before in ("and", "or") or (len(words) > 1 and not is_verbal))
        if specifier and word in LINKS:  # "behind their backs"
            spelt += "s?"
        is_noun = word not in FUNCTION_WORDS and word not in ("oneself", "yourself")
        if is_open:
            pattern += OBJECT
        elif is_next_to_verb and before != "be":
            is_object = specifier or (is_noun and not lexicon.is_adjective(word))
            pattern += (
                ADVERBS + QUANTITY if is_object and before not in LISTS["two_objects"] else MAY_BE_OBJECT
            )
        elif is_verbal or before in BE or lexicon.is_adjective(word) or (word in LINKS and i == 0):
            pattern += f",?{ADVERBS}"
        else:
            pattern += ",?"
        may_gain_article = (is_next_to_verb or before in LINKS) and (is_verbal or "of" in words[i:])
        if specifier or (is_noun and may_gain_article):
            pattern += _with_determiner(specifier, spelt, bool(specifier) and not is_verbal)
        elif word in ("oneself", "yourself"):  # It belongs to the context.
            pattern += rf"\s+{spelt}"
        else:
            pattern += f"{MODIFIERS if is_noun and before in LINKS else ''}{SPACE}({spelt})"
        before = word
    return pattern


def _from_start(words: Sequence[str]) -> str:
    """A phrase whose first word is nothing special."""
    [(_, specifier, word), *_] = _units(words)
    at = [each.lower() for each in words].index(word)
    spelt = _spelt(word, True)
    own = OWNER if specifier in PLACEHOLDERS else any_of([*ARTICLES, specifier])
    opening = f"(?:{own} )?" if specifier in ARTICLES else f"{own}{SPACE}" if specifier else ""
    return f"({opening}{spelt})" + _following(words[at + 1 :], word, False)


def _verbal(words: Sequence[str], type: str) -> list[str]:
    verb, *rest = words
    patterns = [_verb(verb) + _following(rest, verb, True)]
    if type == "particle-verb" and rest[-1] in lexicon.PARTICLES:  # "gave him a job in my office" has none.
        patterns = [
            _verb(verb) + rf"(?=\s+{rest[0]}\b)" + _following(rest, verb, True),
            patterns[0] + NO_OBJECT,
        ]
    rest = rest[1:] if rest[0] in ("someone", "something") else rest
    n = lexicon.head(lexicon.fixed([verb, *rest])[1:]) + 1
    if _units(rest[:n]) and rest[0] not in LINKS and verb != "be":
        later = _following(rest[n:], "", True) if _units(rest[n:]) else NO_OBJECT
        patterns.append(rf"{_from_start(rest[:n])}{BEFORE_VERB}\s+{_verb(verb)}{later}")
    return patterns


@lru_cache(10_000)
def shifted(words: tuple[str, ...]) -> list[re.Pattern[str]]:
    """With the particle on the object's other side: "threw the towel in" for "throw in the towel"."""
    verb, *rest = words
    if len(rest) > 2 and rest[0] in MOVABLE and rest[1] in SPECIFIERS:
        rest.insert(2, rest.pop(0))
    elif len(rest) > 2 and rest[2] in MOVABLE and rest[0] in SPECIFIERS:
        rest.insert(0, rest.pop(2))
    else:
        return []
    return [compiled(_verb(verb) + _following(rest, verb, True) + NO_OBJECT)]


@lru_cache(10_000)
def patterns(words: tuple[str, ...], type: str) -> list[re.Pattern[str]]:
    """The usual order first. A leading "be" or "not" may be absent, if the rest is enough to go by."""
    if not _units(words):
        return [exactly(words)]
    if type == "compound":
        spelt = [re.escape(word) for word in words]
        spelt[lexicon.head(words)] = any_of(forms(words[lexicon.head(words)], False))
        # Without sentences, "rub shoulders" passes for a compound too.
        return [compiled("(" + r"[\s-]+".join(spelt) + ")"), compiled(_from_start(words))]
    found = [*map(compiled, _verbal(words, type) if type != "as-typed" else [_from_start(words)])]
    rest = words[1:]
    if words[0] in OPTIONAL and len(_units(rest)) > 1 and "oneself" not in rest:
        has_verb = words[0] != "be" and lexicon.verb_lemmas(rest[0])[:1] == [rest[0]]
        found += patterns(rest, "verb-object" if has_verb else "as-typed")
    return found
