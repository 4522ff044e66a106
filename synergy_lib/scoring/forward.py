"""Two ways to a model's predictions: plain batches, and a packed trie.

Both run transformers' own model class with its own eager attention, which keeps every soft-cap. Packing
enters through transformers' attention interface, and changes only which tokens meet.
"""

import inspect
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from transformers import AttentionInterface, AttentionMaskInterface

from .arithmetic import quick_products
from .packing import Output, Request, Trie, blocks, pack

PACKED = "synergy_packed"
SMALLEST_BLOCK = 32
# Logits are made, and on a CPU normalised, in pieces that stay in its cache.
WORDS, CPU_PIECE = 1024, 1 << 20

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
        chosen = states[0].transpose(0, 1).index_select(0, nodes.flatten())
        return chosen.unflatten(0, nodes.shape).transpose(1, 2)

    queries, keys, mask = attention_mask
    eager = sys.modules[inspect.unwrap(type(module).forward).__module__].eager_attention_forward
    output, _ = eager(module, gather(query, queries), gather(key, keys), gather(value, keys), mask, **kw)
    return output.flatten(0, 1)[None, : query.shape[2]], None


AttentionInterface.register(PACKED, _attention)
AttentionMaskInterface.register(PACKED, _mask)


def own_logits(model: Any, tokens: Any, hook: Callable = lambda *_: None, **inputs: Any) -> torch.Tensor:
    """The model's own pass on [sentences, tokens]. `hook` may replace the input of its output layer."""
    ids = torch.tensor(np.array(tokens), device=model.device).long()
    with model.get_output_embeddings().register_forward_pre_hook(lambda _, arguments: hook(arguments[0])):
        return model(input_ids=ids, use_cache=False, **inputs).logits


class _Reached(Exception):
    """The highest layer that is wanted has run."""


def layer_states(model: Any, layers: Sequence[int], run: Callable[[], object]) -> torch.Tensor:
    """What some layers, counted from 1 and in order, hand on during `run`. Those above them do not run."""
    depth, seen = model.config.get_text_config().num_hidden_layers, []
    stack = next(x for x in model.modules() if isinstance(x, torch.nn.ModuleList) and len(x) == depth)

    def keep(_: Any, __: Any, states: Any) -> None:
        states = states if isinstance(states, torch.Tensor) else states[0]
        seen.append(states.to(model.device, copy=True))
        if len(seen) == len(layers):
            raise _Reached

    with ExitStack() as hooks, suppress(_Reached):
        for layer in layers:
            hooks.enter_context(stack[layer - 1].register_forward_hook(keep))
        run()
    return torch.cat(seen, -1)


def hidden_states(model: Any, tokens: Any, layers: Sequence[int] = (), **inputs: Any) -> torch.Tensor:
    """[sentences, tokens, width]: what the `layers` hand on, or else what the output layer would get."""
    if layers:
        return layer_states(model, layers, lambda: own_logits(model, tokens, **inputs))
    seen = []

    def divert(states: torch.Tensor) -> torch.Tensor:
        seen.append(states)
        return states[:, :0]

    own_logits(model, tokens, divert, **inputs)
    return seen[0]


def packed_states(model: Any, trie: Trie, layers: Sequence[int] = ()) -> torch.Tensor:
    """The hidden state of every node, [nodes, width]."""
    position = torch.as_tensor(trie.position, device=model.device)[None]
    _running.set(trie)
    model.config._attn_implementation = PACKED
    try:
        # Without a mask of ones, transformers would take each drop in position for the start of a new text.
        with quick_products(model):
            ones = torch.ones_like(position)
            return hidden_states(model, [trie.token], layers, position_ids=position, attention_mask=ones)[0]
    finally:
        model.config._attn_implementation = "eager"


def logits(model: Any, states: torch.Tensor, out: torch.Tensor) -> torch.Tensor:
    """Fill `out` [states, vocabulary] with the output layer's product, and apply any soft-cap after it."""
    head = model.get_output_embeddings()
    for start in range(0, out.shape[1], WORDS):
        words = slice(start, start + WORDS)
        # Writing a product straight into rows this far apart is a quarter slower than copying it there.
        bias = None if head.bias is None else head.bias[words]
        out[:, words] = torch.nn.functional.linear(states, head.weight[words], bias)
    cap = getattr(model.config.get_text_config(), "final_logit_softcapping", None)
    return out.div_(cap).tanh_().mul_(cap) if cap else out


@lru_cache(maxsize=1)
def _token_sets(output: Output, vocabulary: int, device: torch.device) -> torch.Tensor:
    """[3, vocabulary]: 1 for tokens that are marked, marked or the end, and not marked."""
    marked = torch.as_tensor(np.isin(np.arange(vocabulary), output.marked))
    ends = torch.as_tensor(np.isin(np.arange(vocabulary), output.end))
    return torch.stack([marked, marked | ends, ~marked]).float().to(device)


def _read(scores: torch.Tensor, rows: np.ndarray, targets: np.ndarray, output: Output) -> np.ndarray:
    """The reading of each target, from its row of the logits `scores`."""
    # Whole rows, as in Hugging Face's loss: another order of summing moves a sentence by 1e-3 nats.
    logp = scores.float().log_softmax(1)
    values = [logp[rows, targets]]
    if output.kind == "words":
        sets, p = _token_sets(output, logp.shape[1], logp.device), logp.exp()
        masses = (sets[1:] @ p.T).clamp_min(torch.finfo(p.dtype).tiny).log()
        values += [-p.mul_(logp).sum(1)[rows], *masses[:, rows], sets[0, targets]]
    return torch.stack(values, 1).cpu().numpy()


def _targets(request: Request) -> np.ndarray:
    """The token that follows each position read. After the last token, any will do."""
    return np.array([*request.tokens, 0][request.start + 1 : request.stop + 1])


def packed(
    model: Any, requests: Sequence[Request], output: Output, scratch: torch.Tensor
) -> list[np.ndarray]:
    """Run each distinct prefix once. `scratch` [rows, vocabulary] holds some nodes' logits at a time."""
    trie = pack(requests)
    states = packed_states(model, trie, output.layers).to(scratch.device)
    paths = [path[request.start :] for path, request in zip(trie.paths, requests, strict=True)]
    if output.kind == "states":
        return [states[path].float().cpu().numpy() for path in paths]
    nodes, rows = np.unique(np.concatenate(paths), return_inverse=True)
    targets = np.concatenate([_targets(request) for request in requests])
    piece = max(1, CPU_PIECE // scratch.shape[1]) if scratch.is_cpu else len(scratch)
    places, readings, first = [], [], 0
    for some in states[nodes].split(len(scratch)):
        for scores in logits(model, some, scratch[: len(some)]).split(piece):
            places.append(here := np.flatnonzero((first <= rows) & (rows < first + len(scores))))
            readings.append(_read(scores, rows[here] - first, targets[here], output))
            first += len(scores)
    in_order = np.concatenate(readings)[np.concatenate(places).argsort()]
    return np.split(in_order, np.cumsum([len(path) for path in paths[:-1]], dtype=int))


def plain(model: Any, requests: Sequence[Request], output: Output) -> list[np.ndarray]:
    """The model's own forward pass on sentences of one length, so that no padding can disturb it."""
    tokens = [request.tokens for request in requests]
    rows = (
        hidden_states(model, tokens, output.layers) if output.kind == "states" else own_logits(model, tokens)
    )
    read = [row[r.start : r.stop] for row, r in zip(rows, requests, strict=True)]
    if output.kind == "states":
        return [states.float().cpu().numpy().copy() for states in read]
    return [_read(x, np.arange(len(x)), _targets(r), output) for x, r in zip(read, requests, strict=True)]
