"""The one judge of whether words are an idiom in figurative use: a readout over an encoder's word states."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy from scipy.special import expit

from ..errors import SynergyError
from ..languages import DEFAULT, pack
from ..phrases.finder import LETTER, UNSPACED
from ..phrases.slots import Spans
from ..scoring.checkpoint import Checkpoint, resolve
from ..storage.files import plain_quotes
from ..storage.memo import remembered
from ..storage.progress import batches
from .readout import Readout, shipped
from .record import code_of
lazy from ..scoring import encoder, tagger

ENGLISH_ENCODER, MULTILINGUAL_ENCODER = "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base"
# The encoder gets these with a space between each two, so a tokeniser's spaces in a corpus change nothing.
TOKEN = re.compile(rf"{UNSPACED}|(?:(?!_){LETTER})+(?:'[^\W_]+)*|[^\s_]")
LONGEST_WORD = 30  # characters that are read
WINDOW, MARGIN = 100, 15  # words that are judged at once, and those read on either side
AT_ONCE = 256  # sentences, which are also saved together
EXTENT = 0.3  # the probability from which a word belongs to a hit
RARITY = 0.8  # in log-odds: running text has fewer idioms than the sentences that are learnt from
ABROAD = 1.2  # in log-odds: how much lower idioms come out in a language that was not learnt from


class Words(NamedTuple):
    texts: list[str]
    starts: np.ndarray
    ends: np.ndarray

    @classmethod
    def of(cls, sentence: str) -> Words:
        found = list(TOKEN.finditer(plain_quotes(sentence)))
        starts, ends = np.array([match.span() for match in found], int).reshape(-1, 2).T
        return cls([match[0][:LONGEST_WORD] for match in found], starts, ends)

    def within(self, spans: Spans) -> slice:
        """The words from a phrase's first to its last."""
        return slice(self.ends.searchsorted(spans[0][0], "right"), self.starts.searchsorted(spans[-1][1]))


class Hit(NamedTuple):
    start: int
    end: int
    p_figurative: float
    phrase: str = ""


def hits_in(words: Words, odds: np.ndarray) -> Iterator[Hit]:
    """Each run of two words or more that the tagger takes for an idiom, and whose use it calls figurative."""
    for is_inside, run in groupby(range(len(odds)), lambda i: odds[i, 0] > np.log(EXTENT / (1 - EXTENT))):
        own = [i for i in run if words.texts[i][0].isalnum()]
        if is_inside and len(own) > 1:
            of_words, of_use = odds[own[0] : own[-1] + 1].T
            if (p := expit(min(of_words.max() - RARITY, of_use.mean()))) > 0.5:
                yield Hit(int(words.starts[own[0]]), int(words.ends[own[-1]]), float(p))


def encoder_for(model: str | Path | None, language: str | None) -> str:
    return str(model or (ENGLISH_ENCODER if pack(language).code == DEFAULT else MULTILINGUAL_ENCODER))


def probe(checkpoint: Checkpoint, layers: list[int]) -> list[float]:
    return encoder.word_states(checkpoint, [["hot", "potato"]], layers)[0][-1, -16:].tolist()


class Judge:
    """With no `readout`, it is the one that comes with the library. No weights load until they are needed."""

    def __init__(
        self,
        model: str | Path | None = None,
        language: str | None = None,
        readout: str | Path | Readout | None = None,
    ) -> None:
        own = Readout.load(readout, "word") if readout else None
        self.model = encoder_for(model or (own.facts.model if own else None), language)
        if not (readouts := [own] if own else shipped(self.model, "word")):
            raise SynergyError(
                f"{self.model} has no readout for finding idioms. Use {ENGLISH_ENCODER} or "
                f"{MULTILINGUAL_ENCODER}, or fit one to marked sentences with `synergy learn`."
            )
        self.readout = readouts[0]
        self.is_abroad = not self.readout.facts.knows(pack(language).code)

    @cached_property
    def checkpoint(self) -> Checkpoint:
        checkpoint = resolve(self.model, None, False, True)
        if not self.readout.suits(self.model, checkpoint.revision, partial(probe, checkpoint)):
            raise self.readout.refusal(self.model, checkpoint.revision)
        return checkpoint

    def _read(self, sentences: list[list[str]]) -> list[list[list[float]]]:
        places = [(i, at) for i, words in enumerate(sentences) for at in range(0, len(words), WINDOW)]
        windows = [sentences[i][max(0, at - MARGIN) : at + WINDOW + MARGIN] for i, at in places]
        states = encoder.word_states(self.checkpoint, windows, self.readout.facts.layers) if windows else []
        odds: list[list[list[float]]] = [[] for _ in sentences]
        for (i, at), own in zip(places, tagger.apply(self.readout.weights, states), strict=True):
            odds[i] += own[min(at, MARGIN) :][:WINDOW].astype(float).round(4).tolist()
        return odds

    def _odds(self, sentences: Sequence[str]) -> Iterator[tuple[Words, np.ndarray]]:
        """Each sentence's words and their log-odds. The cache has these, so that a run can go on."""
        for some in batches(list(sentences), AT_ONCE, "Judging", "sentences"):
            worded = [Words.of(sentence) for sentence in some]
            texts = [words.texts for words in worded]
            key = [self.readout.digest, self.checkpoint.identity, code_of(__file__), texts]
            yield from zip(worded, map(np.array, remembered(key, partial(self._read, texts))), strict=True)

    def uses(self, uses: Sequence[tuple[str, Spans]]) -> list[float]:
        """For each sentence and a phrase's place in it, the probability that this use is figurative."""
        sentences = list(dict.fromkeys(sentence for sentence, _ in uses))
        read = dict(zip(sentences, self._odds(sentences), strict=True))
        chances = []
        for sentence, spans in uses:
            words, odds = read[sentence]
            chances.append(float(expit(odds[words.within(spans), 1].mean())))
        return chances

    def hits(self, sentences: Sequence[str]) -> list[list[Hit]]:
        """The idioms in each sentence."""
        shift = [ABROAD * self.is_abroad, 0]
        return [list(hits_in(words, odds.reshape(-1, 2) + shift)) for words, odds in self._odds(sentences)]
