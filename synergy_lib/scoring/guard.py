"""Experiments on a loaded model that decide how it may be scored. No architecture is named or trusted."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from .forward import hidden_states, logits, packed_states
from .packing import Tokens, pack

# Of a hidden state's length: above float32's rounding, and far below what a wrong mask or position does.
TOLERANCE = 5e-4
HALVES = (torch.bfloat16, torch.float16)


class _InFloat32(TorchFunctionMode):
    """Widen each operand as it is used, since half-precision rounding would hide a small fault."""

    def __torch_function__(self, func: Callable, types: Any, args: tuple = (), kwargs: Any = None) -> Any:
        def widen(x: Any) -> Any:
            return x.float() if isinstance(x, torch.Tensor) and x.dtype in HALVES else x

        # The embedding table is too large to copy; and reading an attribute, such as a shape, needs no copy.
        if func is torch.nn.functional.embedding or func.__name__ == "__get__":
            return widen(func(*args, **(kwargs or {})))
        return widen(func(*map(widen, args), **{name: widen(x) for name, x in (kwargs or {}).items()}))


def is_causal(model: Any) -> bool:
    """Whether predictions stay the same when later tokens change."""
    ids = torch.tensor([[5, 6, 7, 8], [5, 6, 9, 10]], device=model.device)
    one, other = model(input_ids=ids, use_cache=False).logits[:, :2].float()
    return not (one - other).abs().max() > 4 * _rounding(model) * one.abs().max()


def packs_exactly(model: Any, longest: Tokens, nodes: int) -> bool:
    """Whether packing equals the model's own pass, for sentences up to `longest` in rows of up to `nodes`."""
    try:
        return _head_agrees(model, longest[:8]) and _states_agree(model, list(longest), nodes)
    except Exception as error:  # a model that cannot take a packed row may fail in any way
        if out_of_memory(error):
            raise
        return False


def out_of_memory(error: BaseException) -> bool:
    """CUDA has an exception class for it, but MPS and the CPU have only a message."""
    said = any(words in str(error) for words in ("out of memory", "can't allocate memory"))
    return said or isinstance(error, MemoryError | torch.OutOfMemoryError)


def _rounding(model: Any) -> float:
    """The share of the largest logit by which summing in another order may move any logit."""
    return max(1e-4, torch.finfo(model.dtype).eps)


def _head_agrees(model: Any, tokens: Tokens) -> bool:
    """Compare logits, on states blown up so that even a distant cap or clamp shows."""
    states = []

    def amplify(_: Any, arguments: tuple[torch.Tensor]) -> torch.Tensor:
        states.append(arguments[0] * 16)
        return states[0]

    head = model.get_output_embeddings()
    with head.register_forward_pre_hook(amplify):
        own = model(input_ids=torch.tensor([list(tokens)], device=model.device), use_cache=False).logits[0]
    ours = logits(
        model, states[0][0].to(head.weight.device), head.weight.new_empty(len(own), len(head.weight))
    )
    return own.shape == ours.shape and bool(
        (own.to(ours) - ours).abs().max() <= _rounding(model) * ours.abs().max()
    )


def _states_agree(model: Any, longest: list[int], nodes: int) -> bool:
    """Compare hidden states in a full row: a short sentence, strangers, then `longest` behind a sibling."""
    random = np.random.default_rng(0)
    vocabulary = model.get_input_embeddings().weight.shape[0]

    def branch(shared: int, length: int) -> list[int]:
        return longest[:shared] + random.integers(vocabulary, size=length - shared).tolist()

    short, fork = longest[:4], len(longest) // 2
    sibling = branch(fork, min(len(longest), fork + 4))
    strangers = [branch(0, len(longest)) for _ in range(nodes // (len(longest) - 1) - 1)]
    trie = pack([short, *strangers, sibling, longest])
    with _InFloat32() if model.dtype in HALVES else nullcontext():
        states = packed_states(model, trie)
        for sentence, path in ((short, trie.paths[0]), (longest, trie.paths[-1])):
            own = hidden_states(model, sentence)[:-1]
            if not ((states[path] - own).norm(dim=1) <= TOLERANCE * own.norm(dim=1)).all():
                return False
    return True
