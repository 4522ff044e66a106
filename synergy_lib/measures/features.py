"""What a readout of phrases is given: middle layers' states, and how well the model predicts the phrase."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..languages.language import frequencies
from ..phrases.phrase import Phrase
from ..scoring import Scorer

# A multilingual model answers these for a phrase in any language.
BEFORE, AFTER = 'Taken literally, "', '" is'
CLOZE = 'People often say "'
DEPTHS = (0.3, 0.5, 0.69, 0.875)  # of the layers that are read
RARE = 1e-7  # the frequency of a word that the list lacks


class Features(NamedTuple):
    states: np.ndarray  # [phrases, layers, 4 × width]
    numbers: np.ndarray  # [phrases, 6]


def usual_layers(depth: int) -> list[int]:
    return sorted({max(1, round(share * depth)) for share in DEPTHS})


def states(scorer: Scorer, texts: Sequence[str], layers: Sequence[int], keep: bool = True) -> np.ndarray:
    """At each layer: the mean over the phrase, its last token, the quotation mark and the frame's last."""
    rows = []
    read = scorer.layers([BEFORE + text + AFTER for text in texts], layers, len(BEFORE), keep)
    for text, (vectors, starts) in zip(texts, read, strict=True):
        n = int((starts < len(BEFORE + text)).sum())
        chosen = [vectors[:n].mean(0), vectors[n - 1], vectors[min(n, len(vectors) - 1)], vectors[-1]]
        rows.append(np.concatenate(chosen, axis=-1))
    return np.array(rows)


def numbers(scorer: Scorer, phrases: Sequence[Phrase]) -> np.ndarray:
    """The log-probability of the last word and the root of its probability, that of the whole phrase and
    its number of tokens, and the log frequencies of its rarest word and its last.
    """
    rows = []
    scores = scorer.score([CLOZE + phrase.scored for phrase in phrases])
    for phrase, row in zip(phrases, scores.itertuples(), strict=True):
        own = row.token_logp[row.token_end > len(CLOZE)]
        last = row.token_logp[row.token_end > len(CLOZE) + phrase.scored.rfind(" ") + 1].sum()
        words = phrase.scored.casefold().replace("-", " ").split()
        common = np.log([frequencies(phrase.language).get(word, RARE) for word in words])
        rows.append([last, np.exp(last / 2), own.sum(), len(own), common.min(), common[-1]])
    return np.array(rows)


def features(scorer: Scorer, phrases: Sequence[Phrase], layers: Sequence[int], keep: bool = True) -> Features:
    return Features(
        states(scorer, [phrase.scored for phrase in phrases], layers, keep), numbers(scorer, phrases)
    )
