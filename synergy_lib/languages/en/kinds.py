"""Which type of expression an English phrase is."""

import re
from collections.abc import Iterator, Sequence

from ...phrases import finder
from ...phrases.slots import Unplaced, cut
from . import lexicon, search
from .lexicon import FUNCTION_WORDS, LINKS, LISTS, SPECIFIERS

VERBAL = ("verb-object", "particle-verb")
TYPES = ("verb-object", "compound", "particle-verb", "as-typed")
SELDOM_VERBS = LINKS | {"round", "near", "till"}
MAX_WORDS = 12  # A longer phrase is used as typed.
BEFORE_VERB = re.compile(r"(\b(i|you|we|they|will|would|can|could|should|must)|n['’]t) $", re.I)
BEFORE_NOUN = re.compile(r"\b(the|an?|his|my|your|their|its|our|every|another) $", re.I)


def lemma(verb: str) -> str:
    return next(iter(lexicon.verb_lemmas(verb)), verb.lower())


def is_only_verb(word: str) -> bool:
    """True of "thickens", not of "works" or "trading"."""
    return word.endswith("s") and bool(lexicon.verb_lemmas(word)) and not lexicon.is_noun(word)


def _votes(words: Sequence[str], sentences: Sequence[str]) -> Iterator[int]:
    """1 for each use in which the first word looks like a verb, and -1 for each that follows a determiner."""
    for sentence in sentences:
        patterns = search.patterns((lemma(words[0]), *words[1:]), "verb-object")
        for use in (cut(sentence, spans) for spans in finder.find(patterns, sentence)):
            verb = use.pieces[0].split()[0].lower()
            is_inflected = verb != words[0].lower() and lexicon.tags_of(verb, lemma(words[0]))
            # "to milk cows" is an infinitive, but "to rock bottom" is none.
            is_infinitive = use.around[0].endswith(" to ") and lexicon.is_plural(words[-1])
            follows_subject = BEFORE_VERB.search(use.around[0])
            if BEFORE_NOUN.search(use.around[0]) and len(use.pieces) == 1:
                yield -1
            elif is_inflected or ((is_infinitive or follows_subject) and verb not in SELDOM_VERBS):
                yield 1


def _is_verbal(words: Sequence[str], sentences: Sequence[str]) -> bool:
    """Whether the first word is a verb: true of "cut corners", not of "couch potato" or "over the moon"."""
    first = words[0].lower()
    if words[1] in SPECIFIERS.union(lexicon.OBJECTS) and first not in SELDOM_VERBS:
        return True
    if words[1] in ("of", "and", "or", "as") and first not in LISTS["mostly_verbs"]:
        return False
    if lead := sum(_votes(words, sentences)):
        return lead > 0
    if first in SELDOM_VERBS or lemma(first) != first:
        return False
    if words[1] in ("all", "away", "down", "off", "out", "up") and SPECIFIERS.intersection(words[2:3]):
        return True  # "roll out the carpet"
    can_modify = lexicon.is_noun(first) or lexicon.is_adjective(first)
    return set(words[1:]) <= LINKS or not can_modify or first in LISTS["mostly_verbs"]


def is_compound(words: Sequence[str]) -> bool:
    if words[0].lower() in LISTS["no_modifier"]:
        return False
    if len(words) > 2:
        return words[1] == "of" and not FUNCTION_WORDS.intersection([words[0], *words[2:]])
    is_adjective = lexicon.is_adjective(words[1]) and not lexicon.is_noun(words[1])
    return not (FUNCTION_WORDS.intersection(words) - {"back"} or is_adjective)


def _is_tagged(forms: Sequence[str]) -> bool:
    """Mostly Penn tags, so that one misspelt tag is reported instead of switching inflection off."""
    return 2 * sum(form.upper() in lexicon.TAGS for form in forms) >= len(forms) > 0


def has_labels(forms: Sequence[str]) -> bool:
    """Whether a phrase's rows have form labels of the user's own."""
    return not _is_tagged(forms) and any(form.upper() not in ("NN", "NNS") for form in forms)


def type_of(cited: Sequence[str], has_to: bool, sentences: Sequence[str], forms: Sequence[str]) -> str:
    words = lexicon.fixed(cited)
    if has_labels(forms) or not 1 < len(words) <= MAX_WORDS:
        return "as-typed"
    is_marked = has_to or words[1] != cited[1]
    if _is_tagged(forms) or (lexicon.verb_lemmas(words[0]) and (is_marked or _is_verbal(words, sentences))):
        return "particle-verb" if set(words[1:]) <= LINKS else "verb-object"
    return "compound" if is_compound(words) else "as-typed"


def checked(type: str, words: Sequence[str]) -> str:
    if type not in TYPES:
        raise Unplaced(f"the type {type!r} is none of {', '.join(TYPES)}")
    if type != "as-typed" and not 1 < len(lexicon.fixed(words)) <= MAX_WORDS:
        raise Unplaced(f"a phrase of the type {type} has 2 to {MAX_WORDS} words; declare it as-typed")
    return type
