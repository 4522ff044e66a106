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

from .packing import Tokens, Trie, blocks, pack

PACKED = "synergy_packed"
SMALLEST_BLOCK = 32
# Logits held at once. On a CPU they should stay in its cache.
TILE = {"cpu": 1 << 20, "other": 1 << 26}

_running: ContextVar[Trie] = ContextVar("trie")


class _Blocks(NamedTuple):
    queries: torch.Tensor  # [blocks, size]
    keys: torch.Tensor  # [blocks, keys]
    mask: torch.Tensor  # [blocks, 1, size, keys], added to the attention scores


def _mask(mask_function: Callable, dtype: torch.dtype, device: torch.device, **_: Any) -> _Blocks:
    """A node sees those of its ancestors that the model's own mask, with any window, shows at its position."""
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
        return hidden_states(
            model, trie.token, position_ids=position, attention_mask=torch.ones_like(position)
        )
    finally:
        model.config._attn_implementation = "eager"


def logits(model: Any, states: torch.Tensor, words: slice) -> torch.Tensor:
    """The output layer and any soft-cap after it, for a stretch of the vocabulary: [states, words]."""
    head = model.get_output_embeddings()
    bias = None if head.bias is None else head.bias[words]
    scores = torch.nn.functional.linear(states, head.weight[words], bias)
    cap = getattr(model.config.get_text_config(), "final_logit_softcapping", None)
    return (scores.div_(cap).tanh_().mul_(cap) if cap else scores).float()


def packed(model: Any, sentences: Sequence[Tokens]) -> list[np.ndarray]:
    """Run each distinct prefix once, and normalise over the vocabulary a tile at a time."""
    trie = pack(sentences)
    weight = model.get_output_embeddings().weight
    states = packed_states(model, trie).to(weight.device)
    nodes = torch.as_tensor(np.concatenate(trie.paths), device=weight.device)
    targets = torch.as_tensor(np.concatenate([s[1:] for s in sentences]), device=weight.device).long()
    width = max(1, TILE.get(weight.device.type, TILE["other"]) // len(states))
    chosen = torch.full(targets.shape, torch.nan, dtype=torch.float32, device=weight.device)
    peaks, sums = [], []
    for start in range(0, len(weight), width):
        tile = logits(model, states, slice(start, start + width))
        here = (start <= targets) & (targets < start + tile.shape[1])
        chosen[here] = tile[nodes[here], targets[here] - start]
        peaks.append(tile.amax(1, keepdim=True))
        sums.append(tile.sub_(peaks[-1]).exp_().sum(1, keepdim=True))
    total = (torch.cat(peaks, 1).cpu().double() + torch.cat(sums, 1).cpu().double().log()).logsumexp(1)
    logp = (chosen.cpu() - total[nodes.cpu()]).float().numpy()
    return np.split(logp, np.cumsum([len(path) for path in trie.paths[:-1]], dtype=int))


def plain(model: Any, sentences: Sequence[Tokens]) -> list[np.ndarray]:
    """The model's own forward pass on sentences of one length, so that no padding can disturb it."""
    ids = torch.tensor(np.array(sentences), device=model.device).long()
    scores = model(input_ids=ids, use_cache=False).logits
    return [
        row[:-1].float().log_softmax(-1).gather(1, tokens[1:, None])[:, 0].cpu().numpy()
        for row, tokens in zip(scores, ids.to(scores.device), strict=True)
    ]
