"""Holds one model's weights, and feeds it batches of a size that fits."""

import gc
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ..errors import SynergyError
from . import arithmetic, forward, guard
from .checkpoint import Checkpoint
from .packing import Scored, Tokens, fitting

CPU_TOKENS, GPU_TOKENS = 1024, 4096
# Tokens x parameters in a CPU batch: a large model must still finish one, and so save it, in seconds.
CPU_WORK = 500_000_000_000
MOST_LOGITS = 1 << 26  # held at once

_loaded: dict[tuple, "Engine"] = {}
# Packing switches the model's attention and hooks its output layer, so threads take turns.
_lock = threading.RLock()


@dataclass
class Engine:
    """A loaded model, the most tokens it is given at once, and what the guard has found so far."""

    name: str
    model: Any
    tokens: int
    packs: tuple[int, int] = (0, 0)  # the sentence length and row length up to which packing is exact
    fails: float = np.inf  # the shortest sentence length at which it was not
    scratch: torch.Tensor | None = None  # kept between batches, as fresh memory is slow to touch

    def run(self, sentences: Sequence[Tokens]) -> Iterator[Scored]:
        """Score sentences of two or more tokens, a batch at a time and in any order."""
        vocabulary = self.model.get_input_embeddings().weight.shape[0]
        if max(map(max, sentences)) >= vocabulary:
            raise SynergyError(f"Model {self.name!r} has a tokenizer with tokens that its weights lack.")
        packs = self._shrinking(self._may_pack, sentences)
        ranks: Sequence = sentences if packs else [len(sentence) for sentence in sentences]
        order = sorted(range(len(sentences)), key=ranks.__getitem__)
        ordered = [sentences[i] for i in order]
        start = 0
        while start < len(order):
            logp = self._shrinking(self._packed if packs else self._plain, ordered, start)
            stop = start + len(logp)
            yield Scored(order[start:stop], logp, "packed" if packs else "plain", self.model.device.type)
            start = stop

    def loss(self, sentence: Tokens) -> float:
        """Hugging Face's own mean loss."""
        ids = torch.tensor([list(sentence)], device=self.model.device)
        return self._shrinking(lambda: self.model(input_ids=ids, labels=ids, use_cache=False).loss.item())

    def _may_pack(self, sentences: Sequence[Tokens]) -> bool:
        longest = max(sentences, key=len)
        length, nodes = len(longest), min(self.tokens, sum(map(len, sentences)))
        if length <= self.packs[0] and nodes <= self.packs[1]:
            return True
        if length < self.fails and guard.packs_exactly(self.model, longest, nodes):
            self.packs = (length, nodes)
            return True
        self.fails = min(self.fails, length)
        return False

    def _packed(self, sentences: Sequence[Tokens], start: int) -> list[np.ndarray]:
        if self.scratch is None:
            head = self.model.get_output_embeddings().weight
            self.scratch = head.new_empty((self._rows(), len(head)))
        return forward.packed(
            self.model, sentences[start : fitting(sentences, start, self.tokens)], self.scratch
        )

    def _plain(self, sentences: Sequence[Tokens], start: int) -> list[np.ndarray]:
        length = len(sentences[start])
        batch = sentences[start : start + max(1, self._rows() // length)]
        return forward.plain(self.model, [sentence for sentence in batch if len(sentence) == length])

    def _rows(self) -> int:
        """For how many tokens the logits may be held at once."""
        return min(self.tokens, MOST_LOGITS // len(self.model.get_input_embeddings().weight))

    def _shrinking(self, step: Any, *arguments: Any) -> Any:
        """Take a step, with batches half as large after each time that memory runs out."""
        while True:
            try:
                with _lock, torch.inference_mode():
                    return step(*arguments)
            except (RuntimeError, MemoryError) as error:
                if not guard.out_of_memory(error):
                    raise
                if self.tokens == 1:
                    raise SynergyError(
                        f"Model {self.name!r} runs out of memory on {self.model.device}, even on a single "
                        "sentence. Use dtype bfloat16, or a device with more memory."
                    ) from error
            self.tokens, self.scratch = self.tokens // 2, None
            _release()


def load(checkpoint: Checkpoint, dtype: str, device: str | None) -> Engine:
    """The engine for a model. The last one stays loaded, and makes room before another is read."""
    key = (checkpoint, dtype, device)
    with _lock:
        if key not in _loaded:
            _loaded.clear()
            _release()
            model = _model(checkpoint, dtype, device)
            on_cpu = min(CPU_TOKENS, max(1, CPU_WORK // model.num_parameters()))
            _loaded[key] = Engine(checkpoint.id, model, on_cpu if model.device.type == "cpu" else GPU_TOKENS)
        return _loaded[key]


def placement(device: str | None) -> str:
    """transformers' `device_map`. Its "auto" spreads the layers over every visible GPU."""
    gpus = torch.cuda.device_count()
    present = ["cpu"] + ["mps"] * torch.backends.mps.is_available() + [f"cuda:{i}" for i in range(gpus)]
    if gpus and device in (None, "cuda"):
        return "auto" if gpus > 1 else "cuda:0"
    if device not in (None, *present):
        raise SynergyError(f"Device {device!r} is not available. This machine has: {', '.join(present)}.")
    return device or present[-1]


def _model(checkpoint: Checkpoint, dtype: str, device: str | None) -> Any:
    model, report = checkpoint.load(
        "AutoModelForCausalLM",
        dtype=getattr(torch, dtype),
        device_map=placement(device),
        attn_implementation="eager",
        output_loading_info=True,
    )
    if missing := sorted(report["missing_keys"]):
        raise SynergyError(
            f"Model {checkpoint.id!r} lacks weights, which would be random: {', '.join(missing[:3])}."
        )
    model.loss_type = "ForCausalLM"  # the default, which transformers otherwise warns about for gpt2
    arithmetic.prepare(model)
    with torch.inference_mode():
        if not guard.is_causal(model):
            raise SynergyError(
                f"Model {checkpoint.id!r} is not causal: it looks ahead, as a masked model does."
            )
    return model


def _release() -> None:
    gc.collect()
    torch.cuda.empty_cache()
