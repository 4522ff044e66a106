"""The topic measures of phrases and of their uses, read from a model and kept in its cache."""

import json
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from .. import opacity
from ..datasets import LeftOutWarning, english
from ..datasets.tables import Source, read_all, tidy
from ..errors import SynergyError
from ..metrics import TOPICS
from ..scoring import Scorer
from .cueing import Cues, cues, unsuited, use_cues
from .frames import Frames, Given, fill, read_frames

Model: TypeAlias = str | Path | Scorer | None
DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-360M"
FORMAT = 2  # raise it when a change here or in opacity.py changes the values
AT_ONCE = 32  # phrases whose distributions are in memory
NUMBERS = [*TOPICS, "phrase_surprisal", "association"]
WORDS = ["topics", "topics_first", "topics_second"]


def scorer_for(model: Model) -> Scorer:
    return model if isinstance(model, Scorer) else Scorer(model or DEFAULT_MODEL)


class Reader:
    """Puts texts into the frames and reads the model's next-token distributions."""

    def __init__(self, model: Model, frames: Frames) -> None:
        self.scorer, self.frames = scorer_for(model), frames
        self.all_frames = [*frames.topics, *filter(None, [frames.metaphor])]

    def read(self, groups: Sequence[Sequence[str]]) -> Iterator[np.ndarray]:
        """[prompts, vocabulary] for each of these equally long lists. The model runs each prompt once."""
        size = len(groups[0])
        states = self.scorer.states([prompt for group in groups for prompt in group])
        for start in range(0, len(states), size * AT_ONCE):
            logp = self.scorer.logp_from(states[start : start + size * AT_ONCE])
            yield from logp.reshape(-1, size, logp.shape[1])

    @cached_property
    def log_pi(self) -> np.ndarray:
        """[frames, vocabulary], with the metaphor frame last."""
        prompts = [fill(self.all_frames, word) for word in self.frames.reference]
        [stored] = self.scorer.remembered(
            [FORMAT, prompts], ["pi"], lambda _: [opacity.background(self.read(prompts)).tolist()]
        )
        return np.array(stored)

    @cached_property
    def labels(self) -> list[int]:
        """The token with which each label would begin after the metaphor frame."""
        [prompt] = fill(self.all_frames[-1:], self.frames.reference[0])
        texts = [prompt, *(f"{prompt} {label}" for label in self.frames.labels)]
        bare, *labelled = self.scorer.tokenizer(texts, add_special_tokens=False).input_ids
        return sorted({tokens[len(bare)] for tokens in labelled})

    def top(self, weights: np.ndarray, cued: Cues) -> str:
        """The five words with the most weight, less those that echo the phrase."""
        echoes, words = [word[:4] for word in cued.phrase.lower().split() if len(word) > 2], {}
        best = np.argpartition(-weights, min(100, len(weights) - 1))[:100]
        for token in best[np.argsort(-weights[best])]:
            word = self.scorer.tokenizer.decode([token]).strip().lower()
            if not word.isalpha() or weights[token] <= 0 or word.startswith(tuple(echoes)):
                continue
            if self.frames.language != "en" or english.is_content(word):
                words[english.singular(word)] = word
        return ", ".join([*words.values()][:5])

    def surprisals(self, texts: list[str]) -> np.ndarray:
        """−log P of each text in the neutral frame."""
        before = len(self.frames.neutral.removesuffix("{}").rstrip())
        scored = self.scorer.score([self.frames.neutral.replace("{}", text) for text in texts], not before)
        return np.array([-row.token_logp[row.token_end > before].sum() for row in scored.itertuples()])

    def phrases(self, cued: list[Cues]) -> Iterator[dict]:
        n, topic_frames = len(self.frames.topics), self.frames.topics
        log_pi = self.log_pi[:n]
        cuts = [(c.phrase, *c.phrase.split(" ", 1)) if " " in c.phrase else c for c in cued]
        surprisals = self.surprisals([text for cut in cuts for text in cut]).reshape(-1, 3)
        prompts = [
            fill(topic_frames, c.first) + fill(topic_frames, c.second) + fill(self.all_frames, c.phrase)
            for c in cued
        ]
        for c, (whole, *halves), logp in zip(cued, surprisals, self.read(prompts), strict=True):
            log_q, log_r, log_p, log_label = np.split(logp, [n, 2 * n, 3 * n])
            called = opacity.metaphoricity(log_label[0], self.log_pi[n], self.labels) if self.labels else 0
            yield opacity.measures(log_p, log_q, log_r, log_pi, called) | {
                "metaphoricity": called if self.labels else None,
                "phrase_surprisal": whole,
                "association": sum(halves) - whole,
                "topics": self.top(opacity.lead(log_p, log_q, log_r, log_pi), c),
                "topics_first": self.top(opacity.lead(log_q, log_pi), c),
                "topics_second": self.top(opacity.lead(log_r, log_pi), c),
            }

    def uses(self, cued: list[Cues]) -> Iterator[dict]:
        n, topic_frames = len(self.frames.topics), self.frames.topics
        log_pi = self.log_pi[:n]
        prompts = [[*fill(topic_frames, c.first), *fill(topic_frames, c.second), c.phrase] for c in cued]
        for logp in self.read(prompts):
            yield {"figurative": opacity.figurative(logp[-1], logp[:n], logp[n:-1], log_pi)}

    def table(self, measure: Callable[[list[Cues]], Iterator[dict]], cued: list[Cues | None]) -> pd.DataFrame:
        """A row for each cue, computed if the cache lacks it, and empty for None."""
        keys = {i: json.dumps(c) for i, c in enumerate(cued) if c}
        rows = self.scorer.remembered(
            [measure.__name__, FORMAT, self.frames.model_dump()],
            keys.values(),
            lambda missing: measure([Cues(*json.loads(key)) for key in missing]),
        )
        return pd.DataFrame(rows, index=list(keys)).reindex(range(len(cued)))


def _all_cues(frames: Frames, rows: dict[str, dict], cue: Callable = cues) -> list[Cues | None]:
    """The cues of rows that are keyed by their place, for messages."""
    cued = []
    for place, row in rows.items():
        try:
            cued.append(cue(frames, row))
        except SynergyError as error:
            raise SynergyError(f"{place}: {error}") from None
    if lost := [row["phrase"] for row, c in zip(rows.values(), cued, strict=True) if not c]:
        warnings.warn(unsuited(list(dict.fromkeys(lost))), LeftOutWarning, stacklevel=3)
    return cued


def _rows(source: Source, *required: str) -> tuple[pd.DataFrame, dict[str, dict]]:
    """A table as it is, and its rows with their headers in lower case."""
    if isinstance(source, pd.DataFrame):
        table, places = source, [f"Row {number}" for number in range(1, len(source) + 1)]
    else:
        table, _ = read_all(source, dict.fromkeys(required, ()))
        table, places = table.reset_index(drop=True), [f"{source}, row {number}" for number in table.index]
    named = table.rename(columns=lambda header: tidy(header).casefold())
    if unclear := [key for key in required if list(named).count(key) != 1]:
        raise SynergyError(f"The table needs one column called {unclear[0]!r}.")
    return table, dict(zip(places, named.to_dict("records"), strict=True))


def topics(
    phrases: str | Iterable[str] | pd.DataFrame,
    model: Model = None,
    frames: Given = None,
    reference: Given = None,
) -> pd.DataFrame:
    """A row per phrase, in order: `opacity`, each word's opacity, `s_topic` and the other topic measures.

    `phrases` may be a table with `phrase`, and perhaps `first`, `second` and `type`. `frames` and `reference`
    replace the English ones, as files or lists. A phrase that the frames do not suit gets empty values.
    """
    index = phrases.index if isinstance(phrases, pd.DataFrame | pd.Series) else None
    if isinstance(phrases, pd.DataFrame):
        _, rows = _rows(phrases, "phrase")
    else:
        listed = [phrases] if isinstance(phrases, str) else phrases
        rows = {f"Phrase {number}": {"phrase": phrase} for number, phrase in enumerate(listed, 1)}
    read = read_frames(frames, reference)
    cued = _all_cues(read, rows)
    reader = Reader(model, read)
    kinds = dict.fromkeys(NUMBERS, "float") | dict.fromkeys(WORDS, "str")
    table = reader.table(reader.phrases, cued).reindex(columns=list(kinds)).astype(kinds)
    table.insert(0, "phrase", [row["phrase"] for row in rows.values()])
    return table if index is None else table.set_axis(index)


def uses(table: Source, model: Model = None, frames: Given = None, reference: Given = None) -> pd.DataFrame:
    """The rows of a table or file with `phrase` and `sentence`, and how `figurative` each use is.

    Brackets may mark the phrase in its sentence. Higher is more figurative.
    """
    read = read_frames(frames, reference)
    if not read.use:
        raise SynergyError(
            "These frames have no `use` frame, which asks what a phrase means in its sentence."
        )
    table, rows = _rows(table, "phrase", "sentence")
    cued = _all_cues(read, rows, use_cues)
    reader = Reader(model, read)
    values = reader.table(reader.uses, cued).reindex(columns=["figurative"]).figurative
    return table.assign(figurative=values.to_numpy(float))
