"""How foreign the topics of one use of a phrase are to both its words."""

import json
from collections.abc import Iterator

import numpy as np

from ..phrases.phrase import Phrase
from ..phrases.slots import Spans
from ..scoring import Scorer
from ..storage.progress import batches
from .frames import Asker, Frames, fill
from .record import AT_ONCE, code_of


def foreignness(log_c: np.ndarray, log_q: np.ndarray, log_r: np.ndarray, log_pi: np.ndarray) -> float:
    """−E_c[log q/π + log r/π], for the topics c of the use, [vocabulary], and those of the words."""
    pmi = (log_q - log_pi) + (log_r - log_pi)
    return float(-np.exp(log_c) @ pmi.mean(axis=0))


def figurative(scorer: Scorer, frames: Frames, uses: list[tuple[Phrase, str, Spans]]) -> list[float]:
    """The value of each use. A phrase without parts has none."""
    asker, n = Asker(scorer, frames), len(frames.topics)

    def prompts(phrase: Phrase, sentence: str, spans: Spans) -> str:
        [question] = fill([str(frames.use)], sentence[spans[0][0] : spans[-1][1]])
        return json.dumps([*asker.of_parts(phrase), f"{sentence}\n{question}"])

    def compute(missing: list[str]) -> Iterator[float]:
        for some in batches(missing, AT_ONCE, "Figurative", "uses"):
            for logp in asker.read([json.loads(each) for each in some]):
                yield foreignness(logp[-1], logp[:n], logp[n:-1], asker.log_pi[:n])

    keys = [prompts(*use) for use in uses if use[0].second]
    values = iter(scorer.remembered([code_of(__file__), frames.model_dump()], keys, compute))
    return [next(values) if phrase.second else np.nan for phrase, _, _ in uses]
