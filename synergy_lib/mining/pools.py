"""Alternatives for a mined phrase: those attested in the corpus, then a masked language model's."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import Any

import pandas as pd

from ..datasets import english
from ..errors import SynergyError
from . import uses
from .corpus import Sentence
from .uses import ANY_VERB, SINGULAR, Finder, Pattern, Use

MAX_TYPES = 400  # Candidates remembered for a pool. The rarer half is forgotten when there are more.
EXAMPLES = 3
PROPOSALS = 100
# Verbs that parsers credit with an object, and verbs that need more than one ("put the beans where?").
NO_OBJECT = ("be", "become", "come", "go", "look", "remain", "seem", "stay", "think", "wait")
MORE_THAN_OBJECT = ("let", "place", "put", "say", "set")
# Neutral frames: an idiom's own sentences would draw out its paraphrases, which are not literal.
FRAMES = [("She decided to {}.", "VB"), ("They had to {} yesterday.", "VB"), ("Then they {}.", "VBD")]


def _portable(filling: Pattern, pattern: Pattern) -> bool:
    """Whether the word that fills the open place can be expected to fit any sentence of that shape."""
    if pattern.verb == ANY_VERB:
        return filling.verb not in NO_OBJECT + MORE_THAN_OBJECT
    bare = pattern.noun == SINGULAR and not pattern.middle
    mass = english.is_mass(filling.noun) and not filling.noun.endswith("ing")
    return filling.verb not in NO_OBJECT and (mass or not bare)


class Attested:
    """The commonest fillings of one open pattern, each with a few sentences, in bounded memory."""

    def __init__(self, pattern: Pattern) -> None:
        self.pattern = pattern
        self.counts = Counter[Pattern]()
        self.examples: dict[Pattern, list[Use]] = {}

    def add(self, use: Use) -> None:
        """Count a use."""
        examples = self.examples.setdefault(use.pattern, [])
        if all(use.sentence.text != example.sentence.text for example in examples):
            self.counts[use.pattern] += 1
            examples += [use][: EXAMPLES - len(examples)]
        if len(self.counts) > MAX_TYPES:
            self.counts = Counter(dict(self.counts.most_common(MAX_TYPES // 2)))
            self.examples = {pattern: self.examples[pattern] for pattern in self.counts}

    def plain(self) -> Iterator[tuple[Use, str]]:
        """(use, form) of each filling whose examples are mostly plain verb phrases, commonest first."""
        for pattern, count in self.counts.most_common():
            # A single use without a determiner is often a headline, or a noun phrase ("trembling hands").
            doubtful = not _portable(pattern, self.pattern) or (count == 1 and not pattern.middle)
            examples = [] if doubtful else self.examples[pattern]
            good = [(use, form) for use in examples if (form := uses.verified_form(use, plain=True))]
            if 2 * len(good) > len(examples):
                yield min(good, key=lambda pair: len(pair[0].sentence.text))


@cache
def _fill_mask(model: str) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.pipeline("fill-mask", model=model, dtype="float32", top_k=PROPOSALS)
    except (OSError, ValueError) as error:
        raise SynergyError(
            f"The corpus has too few alternatives, and the masked language model {model!r} did not load "
            f"({str(error).splitlines()[0]}). Name another, or none to keep the pools small."
        ) from None


@cache
def _guesses(texts: tuple[str, ...], model: str) -> list[list[tuple[str, float]]]:
    """For each text with one mask: the likeliest words there, with their probabilities."""
    answers = _fill_mask(model)(list(texts), batch_size=len(texts))
    return [[(guess["token_str"].strip(), guess["score"]) for guess in answer] for answer in answers]


def _needs_article(noun: str, model: str) -> bool:
    """Whether a singular noun is countable: it stands bare in "turn tail", but not after other verbs."""
    mask = _fill_mask(model).tokenizer.mask_token
    texts = (f"There was {mask} {noun} there.", f"They have {mask} {noun}.")
    chances = pd.DataFrame(chain(*_guesses(texts, model)), columns=["word", "p"]).groupby("word").p.sum()
    return chances.filter(["a", "an"]).sum() > chances.filter(["some", "much", "enough", "more"]).sum()


def proposed(pattern: Pattern, noun_phrase: str, model: str) -> Iterator[str]:
    """A masked model's fillings of an open pattern, likeliest first. `noun_phrase` is the target's."""
    open_verb, bare = pattern.verb == ANY_VERB, not pattern.middle and uses.number(pattern.noun) == SINGULAR
    if open_verb and bare and _needs_article(pattern.noun, model):
        pattern, noun_phrase = pattern._replace(middle=("the",)), f"the {noun_phrase}"
    mask, find = _fill_mask(model).tokenizer.mask_token, Finder([pattern])
    rest = english.PLACEHOLDER.sub("their", noun_phrase if open_verb else " ".join([*pattern.middle, mask]))
    texts = tuple(
        frame.format(f"{mask if open_verb else english.spellings(pattern.verb)[tag][0]} {rest}")
        for frame, tag in FRAMES
    )
    scores: dict[Pattern, float] = defaultdict(float)
    found = defaultdict(list)
    for (frame, tag), text, guesses in zip(FRAMES, texts, _guesses(texts, model), strict=True):
        for word, probability in guesses:
            needs_an = f" a {mask}" in text and word.startswith(tuple("aeiou"))
            for _, use in find(Sentence(text.replace(mask, word), model)) if len(word) > 2 else ():
                fits = tag in english.tags_of(word, use.pattern.verb) if open_verb else not needs_an
                if fits and use.start == frame.index("{") and _portable(use.pattern, pattern):
                    scores[use.pattern] += probability
                    found[use.pattern].append(use)
    for filling in sorted(scores, key=scores.__getitem__, reverse=True):
        if len(found[filling]) > 1 and all(uses.verified_form(use, plain=True) for use in found[filling][:2]):
            yield " ".join([filling.verb, *([noun_phrase] if open_verb else [*filling.middle, filling.noun])])
