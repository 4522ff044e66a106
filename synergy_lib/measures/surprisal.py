"""The baseline that needs no sentence: how surprising the phrase is after a few neutral words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..phrases.phrase import Phrase
from .record import Measure, metric


class Surprisal(Measure):
    order = 2
    metrics = [
        metric(
            "phrase_surprisal",
            "Surprisal out of context",
            "≥ 0",
            0,
            "Surprisal of the phrase in a neutral frame, in nats.",
            "06_topics#term-phrase-surprisal",
        )
    ]
    notes = {"association": "float"}  # the surprisals of its first word and of the rest, less its own
    method = "A phrase’s surprisal out of context is that of its tokens after a few neutral words."

    def settings(self) -> str:
        return self.setup.frames.neutral if self.setup.frames else "{}"

    def of(self, texts: list[str]) -> np.ndarray:
        """−log P of each text in the neutral frame."""
        frame = self.settings()
        before = len(frame.removesuffix("{}").rstrip())
        scored = self.scorer.score([frame.replace("{}", text) for text in texts], score_first=not before)
        return np.array([-row.token_logp[row.token_end > before].sum() for row in scored.itertuples()])

    def compute(self, phrases: list[Phrase]) -> Iterator[dict[str, Any]]:
        halves = [p.scored.split(" ", 1) if " " in p.scored else [p.first, p.second] for p in phrases]
        texts = sorted({phrase.scored for phrase in phrases}.union(*halves) - {""})
        nats = dict(zip(texts, self.of(texts), strict=True))
        for phrase, two in zip(phrases, halves, strict=True):
            whole = nats[phrase.scored]
            association = sum(nats[half] for half in two) - whole if all(two) else None
            yield {"phrase_surprisal": whole, "association": association}
