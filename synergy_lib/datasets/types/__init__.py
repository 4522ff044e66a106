"""The types of expression, and which of them a phrase has."""

import re
from collections.abc import Iterator, Sequence

from .. import english
from ..english import FUNCTION_WORDS, LINKS, LISTS, SPECIFIERS
from ..slots import Unplaced, cut
from . import notation
from .as_typed import AsTyped
from .base import Expression
from .compound import Compound
from .particle_verb import ParticleVerb
from .verb_object import VerbObject

TYPES: dict[str, type[Expression]] = {
    kind.type: kind for kind in (VerbObject, Compound, ParticleVerb, AsTyped)
}
SELDOM_VERBS = LINKS | {"round", "near", "till"}
MAX_WORDS = 12  # A longer phrase is used as typed.
ENGLISH = re.compile(
    r"\b(the|and|his|that|with|you|she|they|this|were|have|from|would|which|their|when|until)\b", re.I
)
BEFORE_VERB = re.compile(r"(\b(i|you|we|they|will|would|can|could|should|must)|n['’]t) $", re.I)
BEFORE_NOUN = re.compile(r"\b(the|an?|his|my|your|their|its|our|every|another) $", re.I)


def _votes(words: Sequence[str], sentences: Sequence[str]) -> Iterator[int]:
    """1 for each use in which the first word looks like a verb, and -1 for each that follows a determiner."""
    phrase = VerbObject((english.verb_lemmas(words[0])[0], *words[1:]))
    for sentence in sentences:
        for use in (cut(sentence, spans) for spans in phrase.find(sentence)):
            verb = use.pieces[0].split()[0].lower()
            is_inflected = verb != words[0].lower() and english.tags_of(verb, phrase.first)
            # "to milk cows" is an infinitive, but "to rock bottom" is none.
            is_infinitive = use.around[0].endswith(" to ") and english.is_plural(words[-1])
            follows_subject = BEFORE_VERB.search(use.around[0])
            if BEFORE_NOUN.search(use.around[0]) and len(use.pieces) == 1:
                yield -1
            elif is_inflected or ((is_infinitive or follows_subject) and verb not in SELDOM_VERBS):
                yield 1


def _is_verbal(words: Sequence[str], sentences: Sequence[str]) -> bool:
    """Whether the first word is a verb: true of "cut corners", not of "couch potato" or "over the moon"."""
    first = words[0].lower()
    if words[1] in SPECIFIERS.union(english.OBJECTS) and first not in SELDOM_VERBS:
        return True
    if words[1] in ("of", "and", "or", "as") and first not in LISTS["mostly_verbs"]:
        return False
    if lead := sum(_votes(words, sentences)):
        return lead > 0
    if first in SELDOM_VERBS or english.verb_lemmas(first)[0] != first:
        return False
    can_modify = english.is_noun(first) or english.is_adjective(first)
    return set(words[1:]) <= LINKS or not can_modify or first in LISTS["mostly_verbs"]


def _is_compound(words: Sequence[str]) -> bool:
    if words[0].lower() in LISTS["no_modifier"]:
        return False
    if len(words) > 2:
        return words[1] == "of" and not FUNCTION_WORDS.intersection([words[0], *words[2:]])
    is_adjective = english.is_adjective(words[1]) and not english.is_noun(words[1])
    return not (FUNCTION_WORDS.intersection(words) - {"back"} or is_adjective)


def _is_english(words: Sequence[str], sentences: Sequence[str], is_tagged: bool) -> bool:
    known = sum(map(english.is_common, words))
    if known and (is_tagged or any(map(ENGLISH.search, [" ".join(words), *sentences]))):
        return True
    # "alter Hut" is two English words, so its sentences must be mostly English too.
    lower = [word for word in english.WORD.findall(" ".join(sentences)) if word.islower()]
    around = [english.is_common(word) or bool(english.tags_of(word, "be")) for word in lower]
    return 2 * known >= len(words) and 3 * sum(around) >= 2 * len(around)


def _type_of(cited: notation.Notation, sentences: Sequence[str], is_tagged: bool) -> str:
    """The type of an English phrase."""
    words = cited.words
    if not 1 < len(words) <= MAX_WORDS:
        return "as-typed"
    is_marked = cited.has_to or cited.takes_object
    if is_tagged or (english.verb_lemmas(words[0]) and (is_marked or _is_verbal(words, sentences))):
        return "particle-verb" if set(words[1:]) <= LINKS else "verb-object"
    return "compound" if _is_compound(words) else "as-typed"


def expression(
    phrase: str, type: str | None = None, sentences: Sequence[str] = (), forms: Sequence[str] = ()
) -> Expression:
    """A phrase, of the given type or of the one that its words, sentences and form labels show."""
    if not english.WORD.search(phrase):
        raise Unplaced("the phrase holds no word" if phrase else "the phrase is missing")
    if type and type not in TYPES:
        raise Unplaced(f"the type {type!r} is none of {', '.join(TYPES)}")
    cited = notation.read(phrase)
    words = cited.words
    # Mostly Penn tags, so that one misspelt tag is reported instead of switching inflection off.
    is_tagged = 2 * sum(form.upper() in english.TAGS for form in forms) >= len(forms) > 0
    has_labels = not is_tagged and any(form.upper() not in ("NN", "NNS") for form in forms)
    is_english = _is_english(words, sentences, is_tagged)
    if not type:
        type = _type_of(cited, sentences, is_tagged) if is_english and not has_labels else "as-typed"
    if type == "as-typed":
        if not is_english:  # No English notation, but optional words still stand in parentheses.
            words = re.sub(r"\([^()'\"]*\)", "", phrase).split() or words
        return AsTyped(tuple(words), phrase, is_english)
    if not 1 < len(words) <= MAX_WORDS:
        raise Unplaced(f"a phrase of the type {type} has 2 to {MAX_WORDS} words; declare it as-typed")
    if type != "compound":
        words[0] = next(iter(english.verb_lemmas(words[0])), words[0].lower())
    return TYPES[type](tuple(words), phrase, takes_object=cited.takes_object)
