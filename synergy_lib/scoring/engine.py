"""Holds one model's weights, and feeds it batches of a size that fits."""

import gc
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..errors import SynergyError
from ..storage.files import write_text
from ..storage.memo import cache_folder, if_writable, short
from . import arithmetic, forward, guard, precision
from .checkpoint import Checkpoint, window_of
from .packing import Output, Request, Scored, Tokens, fitting

CPU_TOKENS, GPU_TOKENS = 1024, 4096
# Tokens x parameters in a CPU batch: a large model must still finish one, and so save it, in seconds.
CPU_WORK = 2_000_000_000_000
MOST_LOGITS = 1 << 26  # held at once
GUARD_STEP = 32  # lengths are tried in steps, so that a slightly longer sentence needs no new trial

_loaded: dict[tuple, Engine] = {}
# Packing switches the model's attention and hooks its output layer, so threads take turns.
_lock = threading.RLock()


@dataclass
class Engine:
    """A loaded model, the most tokens it is given at once, and what the guard has found so far."""

    name: str
    model: Any
    tokens: int
    verdicts: Path | None = None  # where `passed` outlives the process
    passed: list[tuple[int, ...]] = field(default_factory=list)  # sentence and row lengths that pack exactly
    fails: float = np.inf  # the shortest sentence length that did not
    scratch: torch.Tensor | None = None  # kept between batches, as fresh memory is slow to touch

    @property
    def place(self) -> str:
        return "+".join(sorted({str(x.device) for x in self.model.parameters() if not x.is_meta}))

    def run(self, requests: Sequence[Request], output: Output) -> Iterator[Scored]:
        """Answer the requests, a batch at a time and in any order."""
        if max(max(request.tokens) for request in requests) >= len(self.model.get_input_embeddings().weight):
            raise SynergyError(f"Model {self.name!r} has a tokenizer with tokens that its weights lack.")
        packs = self._shrinking(self._may_pack, [request.tokens for request in requests])
        ranks: Sequence = requests if packs else [len(request.tokens) for request in requests]
        order = sorted(range(len(requests)), key=ranks.__getitem__)
        ordered = [requests[i] for i in order]
        start = 0
        while start < len(order):
            readings = self._shrinking(self._packed if packs else self._plain, ordered, start, output)
            stop = start + len(readings)
            yield Scored(order[start:stop], readings, "packed" if packs else "plain", self.model.device.type)
            start = stop

    def loss(self, sentence: Tokens) -> float:
        """Hugging Face's own mean loss."""
        ids = torch.tensor([list(sentence)], device=self.model.device)
        return self._shrinking(lambda: self.model(input_ids=ids, labels=ids, use_cache=False).loss.item())

    def head(self, states: np.ndarray) -> np.ndarray:
        """Log-probabilities from states, through the model's own output layer and whatever follows it."""
        return self._shrinking(self._head, torch.tensor(states))

    def _head(self, states: torch.Tensor) -> np.ndarray:
        weight = self.model.get_output_embeddings().weight
        if self._may_pack([[0]]):  # The guard has tried the output layer alone, which saves a pass.
            out = torch.empty(len(states), len(weight), device=weight.device)
            scores = forward.logits(self.model, states.to(weight.device, weight.dtype), out)
        else:
            scores = forward.own_logits(self.model, [[0]], lambda own: states[None].to(own))[0].float()
        return torch.log_softmax(scores, 1, out=scores).cpu().numpy()

    def _may_pack(self, sentences: Sequence[Tokens]) -> bool:
        longest, nodes = max(sentences, key=len), min(self.tokens, sum(map(len, sentences)))
        stored = self.verdicts.glob("*x*") if self.verdicts else []
        passed = self.passed + [tuple(map(int, path.name.split("x"))) for path in stored]
        if any(len(longest) <= length and nodes <= row for length, row in passed):
            return True
        length = len(longest) + -len(longest) % GUARD_STEP
        length = min(length, window_of(self.model.config) or length)  # beyond it, CUDA fails for good
        if length >= self.fails:
            return False
        if not guard.is_causal(self.model):
            raise SynergyError(f"Model {self.name!r} is not causal: it looks ahead, as a masked model does.")
        if not guard.packs_exactly(self.model, np.resize(longest, length).tolist(), nodes):
            self.fails = length
            return False
        self.passed.append((length, nodes))
        if self.verdicts:
            with if_writable():
                write_text(self.verdicts / f"{length}x{nodes}", "")
        return True

    def _packed(self, requests: Sequence[Request], start: int, output: Output) -> list[np.ndarray]:
        if self.scratch is None:
            head = self.model.get_output_embeddings().weight
            self.scratch = torch.empty(self._rows(), len(head), dtype=head.dtype, device=head.device)
        batch = requests[start : fitting(requests, start, self.tokens)]
        return forward.packed(self.model, batch, output, self.scratch)

    def _plain(self, requests: Sequence[Request], start: int, output: Output) -> list[np.ndarray]:
        length = len(requests[start].tokens)
        batch = requests[start : start + max(1, self._rows() // length)]
        return forward.plain(self.model, [r for r in batch if len(r.tokens) == length], output)

    def _rows(self) -> int:
        """For how many tokens the logits may be held at once."""
        return min(self.tokens, MOST_LOGITS // len(self.model.get_input_embeddings().weight))

    def _shrinking(self, step: Any, *arguments: Any) -> Any:
        """Take a step, with batches half as large after each time that memory runs out."""
        while True:
            try:
                with _lock, torch.inference_mode(), precision.true_float32():
                    return step(*arguments)
            except (RuntimeError, MemoryError) as error:
                if not guard.out_of_memory(error):
                    raise
                if self.tokens == 1:
                    raise SynergyError(
                        f"Model {self.name!r} runs out of memory on {self.model.device}, even on a single "
                        "sentence. Use a device with more memory, or dtype bfloat16 if its files are float32."
                    ) from error
            self.tokens, self.scratch = self.tokens // 2, None
            _release()


def load(checkpoint: Checkpoint, dtype: str, device: str | None, cache: bool) -> Engine:
    """The engine for a model. The last one stays loaded, and makes room before another is read."""
    key = (checkpoint, dtype, device)
    with _lock:
        if key not in _loaded:
            _loaded.clear()
            _release()
            model = _model(checkpoint, dtype, device)
            on_cpu = min(CPU_TOKENS, max(1, CPU_WORK // model.num_parameters()))
            _loaded[key] = Engine(checkpoint.id, model, on_cpu if model.device.type == "cpu" else GPU_TOKENS)
        setting = short(checkpoint.identity, dtype, _loaded[key].place, torch.__version__)
        _loaded[key].verdicts = cache_folder() / "guard" / setting if cache else None
        return _loaded[key]


def placement(device: str | None) -> str:
    """transformers' `device_map`. Its "auto" spreads the layers over every visible GPU."""
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0  # an old driver starts none of them
    present = ["cpu"] + ["mps"] * torch.backends.mps.is_available() + [f"cuda:{i}" for i in range(gpus)]
    if gpus and device in (None, "cuda"):
        return "auto" if gpus > 1 else "cuda:0"
    if device not in (None, *present):
        raise SynergyError(
            f"Device {device!r} is not available. PyTorch {torch.__version__} can use: {', '.join(present)}. "
            "A GPU needs a CUDA build of PyTorch and a driver that is new enough for it."
        )
    return device or present[-1]


def _model(checkpoint: Checkpoint, dtype: str, device: str | None) -> Any:
    options = {"device_map": placement(device), "attn_implementation": "eager", "output_loading_info": True}
    read = partial(checkpoint.load, "AutoModelForCausalLM", **options)
    model, report = read(dtype="auto" if dtype == "float32" else dtype)
    # "auto" believes the config, and would round any weight that the files hold more exactly than it says.
    half = precision.HALVES.get(model.dtype)
    if dtype == "float32" and half and checkpoint.precisions() != {half}:
        del model
        _release()
        model, report = read(dtype=dtype)
    if missing := sorted(report["missing_keys"]):
        raise SynergyError(
            f"Model {checkpoint.id!r} lacks weights, which would be random: {', '.join(missing[:3])}."
        )
    model.loss_type = "ForCausalLM"  # the default, which transformers otherwise warns about for gpt2
    if dtype == "float32":
        arithmetic.prepare(model)
        precision.widen(model)
    return model


def _release() -> None:
    gc.collect()
    torch.cuda.empty_cache()
