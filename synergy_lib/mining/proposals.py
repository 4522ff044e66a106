"""A masked language model's alternatives to a phrase."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

lazy import transformers

from ..errors import SynergyError
from ..languages.en import lexicon
from ..languages.en.types import EnglishExpression
from ..languages.en.types.verb_object import VerbObject
from ..phrases.slots import Use

GUESSES = 100
# Any noun can follow "the". But few prepositions can stand in a given place, and few verbs take "him in mind
# of it". For those, only a word's probability shows whether it fits.
LEAST_IF_SELECTED = 0.01


@cache
def _fill_mask(model: str) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.pipeline(
            "fill-mask", model=model, dtype="float32", top_k=GUESSES, model_kwargs={"use_kernels": False}
        )
    except (OSError, ValueError) as error:
        raise SynergyError(
            f"The corpus has too few alternatives, and the masked language model {model!r} did not load "
            f"({str(error).splitlines()[0]}). Name another, or none to keep the pools small."
        ) from None


@cache
def _guesses(texts: tuple[str, ...], model: str) -> list[tuple[str, float]]:
    """The likeliest words at the mask of each of two or more texts, with their probabilities."""
    answers = _fill_mask(model)(list(texts), batch_size=len(texts))
    return [(guess["token_str"].strip(), guess["score"]) for answer in answers for guess in answer]


def _needs_article(noun: str, mask: str, model: str) -> bool:
    """Whether a singular noun is countable: it stands bare in "turn tail", but not after other verbs."""
    guesses = _guesses((f"There was {mask} {noun} there.", f"They have {mask} {noun}."), model)
    countable = sum(chance for word, chance in guesses if word in ("a", "an"))
    return countable > sum(chance for word, chance in guesses if word in ("some", "much", "enough", "more"))


def _has_one_object(phrase: EnglishExpression) -> bool:
    """Whether only a noun phrase follows the verb: true of "turn a blind eye", not of "play it cool"."""
    _, *rest = phrase.words
    if phrase.takes_object or lexicon.LINKS.union(lexicon.OBJECTS).intersection(rest):
        return False
    has_article = phrase.words[-2] in lexicon.ARTICLES  # "draw a blank"
    return has_article or not lexicon.is_adjective(rest[-1])


def proposed(
    phrase: EnglishExpression, role: str, contexts: list[Use], model: str
) -> Iterator[EnglishExpression]:
    """The alternatives that keep the part `role` and are likely in most carriers, likeliest first."""
    mask, noun = _fill_mask(model).tokenizer.mask_token, phrase.words[-1]
    is_bare = phrase.type == "verb-object" and phrase.words[1:] == (phrase.second,)
    is_noun = lexicon.is_noun(noun) and not lexicon.is_adjective(noun)
    if role == "second" and is_bare and is_noun and _needs_article(noun, mask, model):
        phrase = replace(phrase, words=(phrase.first, "the", noun))
    carriers = phrase.carriers(role, mask, phrase.has_object(contexts[0]))
    if not carriers:  # No neutral sentence suits a phrase of unknown build.
        at = phrase.places["second" if role == "first" else "first"]
        masked = " ".join([*phrase.words[:at], mask, *phrase.words[at + 1 :]])
        carriers = [f"…, {masked}, …", *(use.around[0] + masked + use.around[-1] for use in contexts)]
    is_complex_verb = role == "second" and isinstance(phrase, VerbObject) and not _has_one_object(phrase)
    scores, seen = defaultdict[EnglishExpression, float](float), Counter[EnglishExpression]()
    for word, chance in _guesses(tuple(carriers), model):
        is_selected = word in lexicon.FUNCTION_WORDS or is_complex_verb
        if (chance >= LEAST_IF_SELECTED or not is_selected) and (alternative := phrase.swap(role, word)):
            scores[alternative] += chance
            seen[alternative] += 1
    likeliest_first = sorted(scores, key=scores.__getitem__, reverse=True)
    return (each for each in likeliest_first if 2 * seen[each] > len(carriers))
