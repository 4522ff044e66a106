"""Synergy over topics: how little a phrase's words tell of what the phrase is about.

Each array holds log-probabilities, [frames, vocabulary]: p for the phrase, q and r for its first and second
word, and π for an ordinary word. All results are in nats, or ratios of them.
"""

from collections.abc import Iterable, Iterator
from functools import cache, reduce
from itertools import islice
from typing import Any

import numpy as np

from ..languages import pack
from ..phrases.phrase import Phrase
from .frames import Asker, fill
from .record import Measure, Setup, metric

SHOWN, OWN = 5, 20  # topics that are listed, and those that count as a word's own


def divergence(log_p: np.ndarray, log_q: np.ndarray) -> float:
    """KL(p ‖ q), averaged over the frames."""
    nats = (np.exp(log_p) * (log_p - log_q)).sum(axis=-1, dtype=float).mean()
    return max(float(nats), 0.0)  # rounding may take it just below


def metaphoricity(log_p: np.ndarray, log_pi: np.ndarray, labels: list[int]) -> float:
    """log p(labels) − log π(labels): how much more readily the phrase is called a metaphor than a word is."""
    return float(np.logaddexp.reduce(log_p[labels]) - np.logaddexp.reduce(log_pi[labels]))


def opacities(
    log_p: np.ndarray, log_q: np.ndarray, log_r: np.ndarray, log_pi: np.ndarray, metaphoricity: float = 0
) -> dict[str, float]:
    """A word's shift is KL(p ‖ the word) / KL(p ‖ π), and its opacity is that times exp(metaphoricity / 3).

    The cube root lets the two factors vary about equally from phrase to phrase.
    """
    lost = np.array([divergence(log_p, log_q), divergence(log_p, log_r)])
    shifts = lost / divergence(log_p, log_pi)
    first, second = shifts * np.exp(metaphoricity / 3)
    return {
        "opacity": (first + second) / 2,
        "opacity_first": first,
        "opacity_second": second,
        "s_topic": lost.min(),
        "topic_shift": shifts.mean(),
    }


def lead(log_p: np.ndarray, *log_others: np.ndarray) -> np.ndarray:
    """[vocabulary]: each topic's part in p's divergence from the best of the others."""
    return (np.exp(log_p) * (log_p - reduce(np.maximum, log_others))).mean(axis=0)


class Opacity(Measure):
    order = 1
    # fmt: off
    metrics = [
        metric("opacity", "Opacity", "≥ 0", 1,
               "How little its words tell of its topics, weighted by how readily it is called a metaphor.",
               "06_topics#term-opacity"),
        *(metric(f"opacity_{part}", f"Opacity of the {part} word", "≥ 0", 1,
                 f"How little the {part} word alone tells of the phrase's topics.", "06_topics#term-opacity")
          for part in ("first", "second")),
        metric("s_topic", "Synergy over topics", "≥ 0", 1,
               "Nats that the phrase knows of its topics beyond its better word.", "06_topics#term-s-topic"),
        metric("topic_shift", "Topic shift", "≥ 0", 1,
               "How little its words tell of its topics: 0 is all, 1 no more than a random word.",
               "06_topics#term-topic-shift"),
        metric("metaphoricity", "Metaphoricity", "any", 1,
               "How much more readily the model calls it a metaphor than an ordinary word, in nats.",
               "06_topics#term-metaphoricity"),
    ]
    # fmt: on
    notes = dict.fromkeys(["topics", "topics_first", "topics_second"], "str")
    method = (
        "We read the model’s next-token distribution after prompts that ask for the topic of the phrase, and "
        "of each of its two words. A word’s shift is the Kullback–Leibler divergence between the phrase’s "
        "distribution and the word’s, divided by that between the phrase’s and the mean distribution of a "
        r"fixed list of common words. A phrase’s opacity is the mean of its words’ shifts times $e^{\mu/3}$, "
        r"where $\mu$ is the log of how much likelier the model is to call it a metaphor or the like than it "
        "is the common words, or 0 if no prompt asks that."
    )

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.asker = Asker(setup.scorer, setup.frames) if setup.frames else None
        self._word = cache(lambda token: self.scorer.tokenizer.decode([token]).strip().lower())

    def lacks(self, phrase: Phrase) -> str:
        if not self.asker:
            return f"the language {phrase.language!r} has no frames, so give `frames` and `reference`"
        return "" if phrase.second else "a single word needs its parts, in columns `first` and `second`"

    def settings(self) -> Any:
        return self.asker and self.asker.frames.model_dump()

    def compute(self, phrases: list[Phrase]) -> Iterator[dict[str, Any]]:
        asker = self.asker
        assert asker
        n = len(asker.frames.topics)
        log_pi = asker.log_pi[:n]
        prompts = [asker.of_parts(phrase) + fill(asker.all_frames, phrase.scored) for phrase in phrases]
        for phrase, logp in zip(phrases, asker.read(prompts), strict=True):
            log_q, log_r, log_p, log_label = np.split(logp, [n, 2 * n, 3 * n])
            called = metaphoricity(log_label[0], asker.log_pi[n], asker.labels) if asker.labels else None
            first, second = (self._topics(lead(own, log_pi), phrase, OWN) for own in (log_q, log_r))
            new = self._topics(lead(log_p, log_q, log_r, log_pi), phrase, SHOWN, [*first, *second])
            listed = (", ".join(islice(words.values(), SHOWN)) for words in (new, first, second))
            values = opacities(log_p, log_q, log_r, log_pi, called or 0)
            yield values | {"metaphoricity": called} | dict(zip(self.notes, listed, strict=True))

    def _topics(
        self, weights: np.ndarray, phrase: Phrase, most: int, but: Iterable[str] = ()
    ) -> dict[str, str]:
        """The words with the most weight, by their citation forms, less those that echo the phrase."""
        echoes = tuple(word[:4] for word in phrase.scored.lower().split() if len(word) > 2)
        best = np.argpartition(-weights, min(100, len(weights) - 1))[:100]
        language, words = pack(phrase.language), dict[str, str]()
        for token in best[np.argsort(-weights[best])]:
            if weights[token] <= 0 or len(words) == most:
                break
            word = self._word(token)
            is_new = word.isalpha() and not word.startswith(echoes)
            if is_new and (cited := language.topic(word)) not in ["", *but]:
                words.setdefault(cited, word)
        return words
