"""A small network that reads an encoder's word states, and gives two log-odds for each word.

The first is that the word lies within an idiom in figurative use. The second is averaged over a known phrase,
and is that this use of it is figurative.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits as loss_of

from ..storage.progress import bar

HIDDEN, DROPOUT = 256, 0.2
RATE, BATCH, EPOCHS, FEWEST_STEPS = 1.5e-3, 32, 2, 100
LITERAL_WEIGHT = 2  # corpora of idioms have few literal uses
Weights = dict[str, np.ndarray]


class Marked(NamedTuple):
    """A sentence to learn from."""

    states: np.ndarray  # [words, features]
    uses: list[tuple[slice, bool]]  # the words of each phrase in it, and whether it is figurative

    @property
    def inside(self) -> np.ndarray:
        flags = np.zeros(len(self.states), bool)
        for words, is_figurative in self.uses:
            flags[words] |= is_figurative
        return flags


class Tagger(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("spread", torch.ones(features))
        self.word = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(features, HIDDEN), nn.GELU())
        self.context = nn.LSTM(HIDDEN, HIDDEN // 2, bidirectional=True)
        self.out = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(2 * HIDDEN, 2))

    def forward(self, sentences: Sequence[np.ndarray]) -> tuple[torch.Tensor, ...]:
        lengths = [len(states) for states in sentences]
        words = self.word((torch.from_numpy(np.concatenate(sentences)).float() - self.mean) / self.spread)
        packed = nn.utils.rnn.pack_sequence(words.split(lengths), enforce_sorted=False)
        around = torch.cat(nn.utils.rnn.unpack_sequence(self.context(packed)[0]))
        return self.out(torch.cat([words, around], 1)).split(lengths)


def _restored(weights: Weights) -> Tagger:
    tagger = Tagger(len(weights["mean"]))
    tagger.load_state_dict({name: torch.tensor(values) for name, values in weights.items()})
    return tagger


def apply(weights: Weights, sentences: Sequence[np.ndarray]) -> list[np.ndarray]:
    """[words, 2] for each sentence."""
    with torch.random.fork_rng([]), torch.inference_mode():
        tagger = _restored(weights).eval()
        batches = (sentences[start : start + 256] for start in range(0, len(sentences), 256))
        return [odds.numpy() for batch in batches for odds in tagger(batch)]


def _joined(first: Marked, second: Marked) -> Marked:
    """Two sentences as one, less a full stop. Otherwise it would learn that no sentence has two idioms."""
    n = max([len(first.states) - 1, *(words.stop for words, _ in first.uses)])
    later = [(slice(words.start + n, words.stop + n), is_figurative) for words, is_figurative in second.uses]
    return Marked(np.concatenate([first.states[:n], second.states]), first.uses + later)


def _loss(tagger: Tagger, batch: list[Marked]) -> torch.Tensor:
    odds = tagger([each.states for each in batch])
    inside = torch.tensor(np.concatenate([each.inside for each in batch])).float()
    loss = loss_of(torch.cat(odds)[:, 0], inside, reduction="sum")
    for own, each in zip(odds, batch, strict=True):
        for words, is_figurative in each.uses:
            of_use = loss_of(own[words, 1].mean(), torch.tensor(float(is_figurative)))
            loss += of_use if is_figurative else LITERAL_WEIGHT * of_use
    return loss / BATCH


def fit(sentences: list[Marked], start: Weights | None = None) -> Weights:
    """New weights, or else those of `start` moved a little. The same sentences give the same weights."""
    random = np.random.default_rng(0)
    by_length = sorted(sentences, key=lambda each: len(each.states) + 3 * random.random())
    batches = [by_length[i : i + BATCH] for i in range(0, len(sentences), BATCH)]
    epochs = max(EPOCHS, FEWEST_STEPS // len(batches))
    order = np.concatenate([random.permutation(len(batches)) for _ in range(epochs)])
    with torch.random.fork_rng([]), bar("Fitting", len(order), "steps") as progress:
        torch.manual_seed(0)
        tagger = _restored(start) if start else Tagger(sentences[0].states.shape[1])
        if not start:
            sample = np.concatenate([each.states for each in sentences[:: len(sentences) // 1000 + 1]])
            spread, tagger.mean = torch.std_mean(torch.tensor(sample).float(), 0)
            tagger.spread = spread + 1e-3
        optimiser = torch.optim.AdamW(tagger.parameters(), weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE / 10 if start else RATE, len(order))
        for step, number in enumerate(order):
            batch = batches[number]
            if step % 2 and len(batch) == BATCH:
                batch = list(map(_joined, batch[::2], batch[1::2], strict=True))
            optimiser.zero_grad()
            _loss(tagger, batch).backward()
            optimiser.step()
            schedule.step()
            progress.update()
    return {name: values.half().numpy() for name, values in tagger.state_dict().items()}
