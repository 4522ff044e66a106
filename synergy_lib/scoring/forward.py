"""Two ways to the log-probability of every token after the first: plain batches, and a packed trie.

Both run transformers' own model class with its own eager attention, which keeps every soft-cap. Packing
enters through transformers' attention interface, and changes only which tokens meet.
"""

import inspect
import sys
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AttentionInterface, AttentionMaskInterface

from .arithmetic import quick_products
from .packing import Tokens, Trie, blocks, pack

PACKED = "synergy_packed"
SMALLEST_BLOCK = 32
# On a CPU, logits are made and then normalised in pieces that stay in its cache.
CPU_WORDS, CPU_PIECE = 1024, 1 << 20

_running: ContextVar[Trie] = ContextVar("trie")


class _Blocks(NamedTuple):
    queries: torch.Tensor  # [blocks, size]
    keys: torch.Tensor  # [blocks, keys]
    mask: torch.Tensor  # [blocks, 1, size, keys], added to the attention scores


def _mask(mask_function: Callable, dtype: torch.dtype, device: torch.device, **_: Any) -> _Blocks:
    """A node sees those ancestors that the model's own mask, with any window, shows at its position."""
    trie = _running.get()
    layout = blocks(trie, max(SMALLEST_BLOCK, int(trie.position.max()) // 2))
    queries, keys, ancestor, position = (torch.as_tensor(x, device=device) for x in (*layout, trie.position))
    visible = ancestor & mask_function(0, 0, position[queries], position[keys])
    mask = torch.zeros(visible.shape, dtype=dtype, device=device).masked_fill(
        ~visible, torch.finfo(dtype).min
    )
    return _Blocks(queries[:, :, 0], keys[:, 0], mask[:, None])


def _attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: _Blocks,
    **kw: Any,
) -> tuple[torch.Tensor, None]:
    """The model's eager attention over [1, heads, nodes, width], with each block as a row of a batch."""

    def gather(states: torch.Tensor, nodes: torch.Tensor) -> torch.Tensor:
        return (
            states[0]
            .transpose(0, 1)
            .index_select(0, nodes.flatten())
            .unflatten(0, nodes.shape)
            .transpose(1, 2)
        )

    queries, keys, mask = attention_mask
    eager = sys.modules[inspect.unwrap(type(module).forward).__module__].eager_attention_forward
    output, _ = eager(module, gather(query, queries), gather(key, keys), gather(value, keys), mask, **kw)
    return output.flatten(0, 1)[None, : query.shape[2]], None


AttentionInterface.register(PACKED, _attention)
AttentionMaskInterface.register(PACKED, _mask)


def hidden_states(model: Any, tokens: Tokens | np.ndarray, **inputs: Any) -> torch.Tensor:
    """What the model hands to its output layer, [tokens, width]. That layer is not run."""
    seen = []

    def divert(_: Any, arguments: tuple[torch.Tensor]) -> torch.Tensor:
        seen.append(arguments[0][0])
        return arguments[0][:, :0]

    with model.get_output_embeddings().register_forward_pre_hook(divert):
        model(
            input_ids=torch.tensor(np.array([tokens]), device=model.device).long(), use_cache=False, **inputs
        )
    return seen[0]


def packed_states(model: Any, trie: Trie) -> torch.Tensor:
    """The hidden state of every node, [nodes, width]."""
    position = torch.as_tensor(trie.position, device=model.device)[None]
    _running.set(trie)
    model.config._attn_implementation = PACKED
    try:
        # Without a mask of ones, transformers would take each drop in position for the start of a new text.
        with quick_products(model):
            return hidden_states(
                model, trie.token, position_ids=position, attention_mask=torch.ones_like(position)
            )
    finally:
        model.config._attn_implementation = "eager"


def logits(model: Any, states: torch.Tensor, out: torch.Tensor) -> torch.Tensor:
    """Fill `out` [states, vocabulary] with the output layer's product, and apply any soft-cap after it."""
    head = model.get_output_embeddings()
    width = CPU_WORDS if out.is_cpu else out.shape[1]
    for start in range(0, out.shape[1], width):
        words = slice(start, start + width)
        if head.bias is None:
            torch.mm(states, head.weight[words].T, out=out[:, words])
        else:
            torch.addmm(head.bias[words], states, head.weight[words].T, out=out[:, words])
    cap = getattr(model.config.get_text_config(), "final_logit_softcapping", None)
    return out.div_(cap).tanh_().mul_(cap) if cap else out


def packed(model: Any, sentences: Sequence[Tokens], scratch: torch.Tensor) -> list[np.ndarray]:
    """Run each distinct prefix once. `scratch` [rows, vocabulary] holds some nodes' logits at a time."""
    trie = pack(sentences)
    nodes, targets = np.concatenate(trie.paths), np.concatenate([sentence[1:] for sentence in sentences])
    piece = max(1, CPU_PIECE // scratch.shape[1]) if scratch.is_cpu else len(scratch)
    logp = np.empty(len(nodes), np.float32)
    first = 0
    for states in packed_states(model, trie).to(scratch.device).split(len(scratch)):
        for rows in logits(model, states, scratch[: len(states)]).split(piece):
            here = (first <= nodes) & (nodes < first + len(rows))
            # Whole rows, as in Hugging Face's loss: another order of summing moves a sentence by 1e-3 nats.
            logp[here] = rows.float().log_softmax(1)[nodes[here] - first, targets[here]].cpu().numpy()
            first += len(rows)
    return np.split(logp, np.cumsum([len(path) for path in trie.paths[:-1]], dtype=int))


def plain(model: Any, sentences: Sequence[Tokens]) -> list[np.ndarray]:
    """The model's own forward pass on sentences of one length, so that no padding can disturb it."""
    ids = torch.tensor(np.array(sentences), device=model.device).long()
    scores = model(input_ids=ids, use_cache=False).logits
    return [
        row[:-1].float().log_softmax(-1).gather(1, tokens[1:, None])[:, 0].cpu().numpy()
        for row, tokens in zip(scores, ids.to(scores.device), strict=True)
    ]
