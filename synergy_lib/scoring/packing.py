"""Sentences as a trie of tokens, in which each distinct prefix stands once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

Tokens = Sequence[int]


class Scored(NamedTuple):
    """A finished batch: its sentences' indices, their tokens' log-probabilities, and how and where it ran."""

    indices: list[int]
    token_logp: list[np.ndarray]
    path: str
    device: str


@dataclass(frozen=True)
class Trie:
    """Nodes in depth-first order, so node j is i or an ancestor of i exactly when j <= i <= last[j]."""

    token: np.ndarray  # [nodes]
    position: np.ndarray  # [nodes] the token's place in its sentences
    last: np.ndarray  # [nodes] the last descendant
    paths: list[list[int]]  # per sentence, the nodes that predict its second token, its third, ...


def _shared(previous: Tokens, sentence: Tokens) -> int:
    """How many nodes two neighbours have in common. A last token predicts nothing, so it has no node."""
    most = min(len(previous), len(sentence)) - 1
    return next((i for i in range(most) if previous[i] != sentence[i]), max(most, 0))


def pack(sentences: Sequence[Tokens]) -> Trie:
    """Merge each sentence with the one before it. Sorted sentences give the fewest nodes."""
    token: list[int] = []
    position: list[int] = []
    paths: list[list[int]] = []
    previous: Tokens = []
    path: list[int] = []
    for sentence in sentences:
        shared = _shared(previous, sentence)
        new = sentence[shared:-1]
        path = [*path[:shared], *range(len(token), len(token) + len(new))]
        token += new
        position += range(shared, len(path))
        paths.append(path)
        previous = sentence
    last = np.arange(len(token))
    for path in paths:
        last[path] = np.maximum(last[path], path[-1])
    return Trie(np.array(token), np.array(position), last, paths)


def fitting(sentences: Sequence[Tokens], start: int, nodes: int) -> int:
    """The end of the longest run from `start` that packs into `nodes` nodes; at least one sentence."""
    used = len(sentences[start]) - 1
    for stop in range(start + 1, len(sentences)):
        used += len(sentences[stop]) - 1 - _shared(sentences[stop - 1], sentences[stop])
        if used > nodes:
            return stop
    return len(sentences)


def blocks(trie: Trie, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut the nodes into blocks that attend only to themselves and their ancestors.

    Attention then costs the same per node however many are packed. Returns the nodes that ask
    [blocks, size, 1], those they may see [blocks, 1, keys] and whether they do [blocks, size, keys].
    """
    nodes = np.arange(len(trie.token))
    queries = np.minimum(nodes[::size, None] + np.arange(size), nodes[-1])
    wanted = (nodes <= queries[:, -1:]) & (trie.last >= queries[:, :1])
    keys = np.argsort(~wanted, axis=1, kind="stable")[:, None, : wanted.sum(axis=1).max()]
    queries = queries[:, :, None]
    return queries, keys, (keys <= queries) & (queries <= trie.last[keys])
