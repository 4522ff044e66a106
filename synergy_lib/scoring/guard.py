"""Experiments on a loaded model that decide how it may be scored. No architecture is named or trusted."""

from typing import Any

import numpy as np
import torch

from .forward import hidden_states, logits, own_logits, packed_states
from .packing import Request, pack
from .precision import install, widen

# Of a hidden state's length: above float32's rounding, and far below what a wrong mask or position does.
TOLERANCE = 5e-4
LOGIT_TOLERANCE = 1e-4  # of the largest logit


def is_causal(model: Any) -> bool:
    """Whether predictions stay the same when later tokens change."""
    one, other = own_logits(model, [[5, 6, 7, 8], [5, 6, 9, 10]])[:, :2].float()
    rounding = max(LOGIT_TOLERANCE, torch.finfo(model.dtype).eps)
    return not (one - other).abs().max() > 4 * rounding * one.abs().max()


def packs_exactly(model: Any, longest: list[int], nodes: int) -> bool:
    """Whether packing equals the model's own pass, for sentences up to `longest` in rows of up to `nodes`."""
    narrow = widen(model)  # half-precision rounding would hide a small fault
    try:
        return _head_agrees(model, longest[:8]) and _states_agree(model, longest, nodes)
    except Exception as error:  # a model that cannot take a packed row may fail in any way
        if out_of_memory(error):
            raise
        return False
    finally:
        install(model, narrow)


def out_of_memory(error: BaseException) -> bool:
    """CUDA has an exception class for it, but MPS and the CPU have only a message."""
    said = any(
        words in str(error) for words in ("out of memory", "can't allocate memory", "not enough memory")
    )
    return said or isinstance(error, MemoryError | torch.OutOfMemoryError)


def _head_agrees(model: Any, tokens: list[int]) -> bool:
    """Compare logits, on states blown up so that even a distant cap or clamp shows."""
    seen = []

    def amplify(states: torch.Tensor) -> torch.Tensor:
        seen.append(states * 16)
        return seen[0]

    own, head = own_logits(model, [tokens], amplify)[0], model.get_output_embeddings().weight
    ours = logits(model, seen[0][0].to(head.device), torch.empty(len(own), len(head), device=head.device))
    return own.shape == ours.shape and bool(
        (own.to(ours) - ours).abs().max() <= LOGIT_TOLERANCE * ours.abs().max()
    )


def _states_agree(model: Any, longest: list[int], nodes: int) -> bool:
    """Compare hidden states in a full row: a short sentence, strangers, then `longest` behind a sibling."""
    random = np.random.default_rng(0)
    vocabulary = model.get_input_embeddings().weight.shape[0]

    def branch(shared: int, length: int) -> list[int]:
        return longest[:shared] + random.integers(vocabulary, size=length - shared).tolist()

    short, fork = longest[:4], len(longest) // 2
    sibling = branch(fork, min(len(longest), fork + 4))
    strangers = [branch(0, len(longest)) for _ in range((nodes - 1) // len(longest))]
    trie = pack([Request(tokens, 0, len(tokens)) for tokens in (short, *strangers, sibling, longest)])
    states = packed_states(model, trie)
    for sentence, path in ((short, trie.paths[0]), (longest, trie.paths[-1])):
        own = hidden_states(model, [sentence])[0]
        if not ((states[path] - own).norm(dim=1) <= TOLERANCE * own.norm(dim=1)).all():
            return False
    return True
