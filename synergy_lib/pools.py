"""Alternatives for a mined phrase: those attested in the corpus, then a masked language model's."""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import Any

from . import english, uses
from .corpus import Sentence
from .errors import SynergyError
from .uses import ANY_VERB, OWNER, Finder, Pattern, Use

MAX_TYPES = 400  # Candidates remembered for a pool. The rarer half is forgotten when there are more.
EXAMPLES = 3
PROPOSALS = 100
# These need more than an object ("put the beans where?"), or take none.
NOT_PLAIN = {"be", "become", "come", "go", "let", "look", "place", "put", "say", "seem", "set", "think"}
# Neutral frames: an idiom's own sentences would draw out its paraphrases, which are not literal.
FRAMES = [("She decided to {}.", "VB"), ("They had to {} yesterday.", "VB"), ("Then they {}.", "VBD")]


class Attested:
    """The commonest fillings of one open pattern, each with a few sentences, in bounded memory."""

    def __init__(self) -> None:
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
        """(use, form) of each filling that most of its examples show to be a plain verb phrase, commonest first."""
        for pattern, count in self.counts.most_common():
            # A single use without a determiner is often a headline, or a noun phrase ("trembling hands").
            doubtful = pattern.verb in NOT_PLAIN or (count == 1 and not pattern.middle)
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


def proposed(pattern: Pattern, noun_phrase: str, model: str) -> Iterator[str]:
    """A masked model's fillings of an open pattern, likeliest first. `noun_phrase` is the target's."""
    fill_mask, finder = _fill_mask(model), Finder([pattern])
    mask, rest = fill_mask.tokenizer.mask_token, english.PLACEHOLDER.sub("their", noun_phrase)
    scores: dict[Pattern, float] = {}
    found: dict[Pattern, list[Use]] = {}
    for frame, tag in FRAMES:
        middle = ["their" if word == OWNER else word for word in pattern.middle]
        slot = (
            [mask, rest]
            if pattern.verb == ANY_VERB
            else [english.spellings(pattern.verb)[tag][0], *middle, mask]
        )
        text = frame.format(" ".join(slot))
        for guess in fill_mask(text):
            word = guess["token_str"].strip()
            sentence = Sentence(text.replace(mask, word), model)
            fits = word.isalpha() and len(word) > 2 and not (slot[-2:] == ["a", mask] and word[0] in "aeiou")
            for _, use in finder(sentence) if fits else ():
                if use.start == frame.index("{") and use.pattern.verb not in NOT_PLAIN:
                    scores[use.pattern] = scores.get(use.pattern, 0) + guess["score"]
                    found.setdefault(use.pattern, []).append(use)
    for filling in sorted(scores, key=scores.__getitem__, reverse=True):
        if len(found[filling]) > 1 and all(uses.verified_form(use, plain=True) for use in found[filling][:2]):
            yield (
                f"{filling.verb} {noun_phrase}"
                if pattern.verb == ANY_VERB
                else " ".join([filling.verb, *filling.middle, filling.noun])
            )
