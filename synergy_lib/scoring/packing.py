"""Sentences as a trie of tokens, in which each distinct prefix stands once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

type Tokens = Sequence[int]


class Request(NamedTuple):
    """A sentence, and the positions from `start` up to `stop` at which the model's prediction is read."""

    tokens: Tokens
    start: int
    stop: int


class Output(NamedTuple):
    """What is read at a position.

    scores  the next token's log-probability
    words   that; the entropy; the log-probability of a token that is `marked` or the `end`, and of one
            that is not `marked`; and 1 if the next token is `marked`
    states  what the model hands to its output layer or, side by side, what some `layers` hand on
    """

    kind: str
    marked: Tokens = ()
    end: Tokens = ()
    layers: Sequence[int] = ()


class Scored(NamedTuple):
    """A finished batch: its requests' indices, their readings [positions, values], how and where it ran."""

    indices: list[int]
    readings: list[np.ndarray]
    path: str
    device: str


@dataclass(frozen=True)
class Trie:
    """Nodes in depth-first order, so node j is i or an ancestor of i exactly when j <= i <= last[j]."""

    token: np.ndarray  # [nodes]
    position: np.ndarray  # [nodes] the token's place in its sentences
    last: np.ndarray  # [nodes] the last descendant
    paths: list[list[int]]  # per sentence, the node of each token that runs


def _shared(previous: Request, request: Request) -> int:
    """How many nodes two neighbours have in common. A token after the last position read has no node."""
    most = min(previous.stop, request.stop)
    return next((i for i in range(most) if previous.tokens[i] != request.tokens[i]), most)


def pack(requests: Sequence[Request]) -> Trie:
    """Merge each sentence with the one before it. Sorted sentences give the fewest nodes."""
    token: list[int] = []
    position: list[int] = []
    paths: list[list[int]] = []
    previous, path = Request([], 0, 0), list[int]()
    for request in requests:
        shared = _shared(previous, request)
        new = request.tokens[shared : request.stop]
        path = [*path[:shared], *range(len(token), len(token) + len(new))]
        token += new
        position += range(shared, len(path))
        paths.append(path)
        previous = request
    last = np.arange(len(token))
    for path in paths:
        last[path] = np.maximum(last[path], path[-1])
    return Trie(np.array(token), np.array(position), last, paths)


def fitting(requests: Sequence[Request], start: int, nodes: int) -> int:
    """The end of the longest run from `start` that packs into `nodes` nodes; at least one sentence."""
    used = requests[start].stop
    for end in range(start + 1, len(requests)):
        used += requests[end].stop - _shared(requests[end - 1], requests[end])
        if used > nodes:
            return end
    return len(requests)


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
