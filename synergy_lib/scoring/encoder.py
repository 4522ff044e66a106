"""A vector for each word of a sentence, from the middle layers of an encoder such as roberta-base."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import torch
import transformers

from ..errors import SynergyError
from .arithmetic import quick_products
from .checkpoint import Checkpoint
from .engine import placement
from .forward import layer_states
from .precision import true_float32

BATCH_TOKENS, MOST_TOKENS = 1024, 510


@lru_cache(maxsize=1)
def load(checkpoint: Checkpoint) -> tuple[Any, Any]:
    """The tokenizer and the model, without its output layer."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # It would list the output layer's weights as unused.
    try:
        options = {"dtype": "float32", "device_map": placement(None), "output_loading_info": True}
        model, report = checkpoint.load("AutoModel", **options)
    finally:
        transformers.logging.set_verbosity(verbosity)
    if model.config.is_encoder_decoder or any("pooler" not in key for key in report["missing_keys"]):
        raise SynergyError(f"Model {checkpoint.id!r} is no encoder or causal model with all its weights.")
    return checkpoint.load("AutoTokenizer"), model


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    """The numbers of sentences of about one length, so that there is little padding."""
    batch: list[int] = []
    for i in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[i] > BATCH_TOKENS:
            yield batch
            batch = []
        batch.append(i)
    yield batch


def _by_word(states: np.ndarray, spans: list[tuple[int, int]], words: Sequence[str]) -> np.ndarray:
    """The mean over each word's tokens. A token that covers no character, such as the first, has no word."""
    starts, ends = np.array(spans).T
    owner = np.searchsorted(np.cumsum([len(word) + 1 for word in words]), ends)
    shares = (owner == np.arange(len(words))[:, None]) & (ends > starts)
    return (shares / shares.sum(1, keepdims=True).clip(1)).astype(np.float32) @ states[: len(spans)]


def word_states(
    checkpoint: Checkpoint, sentences: Sequence[Sequence[str]], layers: Sequence[int]
) -> list[np.ndarray]:
    """[words, layers × width] for each list of words. The layers above the last do not run."""
    tokenizer, model = load(checkpoint)
    options = {"truncation": True, "max_length": MOST_TOKENS, "return_offsets_mapping": True}
    encoded = tokenizer([" " + " ".join(words) for words in sentences], **options)
    lengths, vectors = [len(ids) for ids in encoded.input_ids], {}
    for batch in _batches(lengths):
        rows = [torch.tensor(encoded.input_ids[i], device=model.device) for i in batch]
        ids = torch.nn.utils.rnn.pad_sequence(rows, True, tokenizer.pad_token_id or 0)
        mask = torch.nn.utils.rnn.pad_sequence([torch.ones_like(row) for row in rows], True)
        with torch.inference_mode(), true_float32(), quick_products(model):
            states = layer_states(model, layers, lambda: model(ids, attention_mask=mask))  # noqa: B023
        for i, own in zip(batch, states.cpu().numpy(), strict=True):
            vectors[i] = _by_word(own, encoded.offset_mapping[i], sentences[i])
    return [vectors[i] for i in range(len(sentences))]
