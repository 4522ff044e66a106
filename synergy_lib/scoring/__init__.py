"""Log-probabilities of sentences. The parts, in the order that a sentence meets them:

scorer      the public class
checkpoint  which model is meant: its files, its fingerprint, its tokenizer's conventions
cache       scores on disk
cluster     shards of sentences on Dask workers
engine      loads the weights and runs batches
packing     sentences as a trie of tokens
forward     the packed and the plain forward pass
arithmetic  quicker float32 products on a CPU
guard       whether the two passes agree on this model

Only engine, forward, arithmetic and guard import torch, and a fully cached call imports none of them.
"""

from .scorer import Scorer

__all__ = ["Scorer"]
