"""A tiny encoder whose readout has learnt that a listed pair is an idiom unless `really` follows."""

import random
from functools import cache

import pandas as pd
from tiny import save_tokenizer
lazy import torch
lazy from transformers import AutoConfig, AutoModel

import synergy_lib as sl

IDIOMS = [f"{first} {second}" for first in ("Q", "X", "Z", "J", "K") for second in "123456"]
FILLERS = ["the", "and", "of", "to", "in", "on", "at", "for", "with", "that", "was", "had"]


def save_encoder(folder):
    sizes = {"hidden_size": 64, "intermediate_size": 48, "num_hidden_layers": 3, "num_attention_heads": 2}
    config = AutoConfig.for_model(
        "roberta", vocab_size=len(save_tokenizer(folder, bos=True)), max_position_embeddings=514, **sizes
    )
    with torch.random.fork_rng():
        torch.manual_seed(0)
        model = AutoModel.from_config(config)
        torch.nn.init.normal_(model.embeddings.word_embeddings.weight)
    model.save_pretrained(folder)
    return str(folder)


def marked_sentences(n=600):
    rng, rows = random.Random(0), [("_ _ _", ""), ("the [_ _] of", "figurative")]
    for _ in range(n):
        before, after = (" ".join(rng.choices(FILLERS, k=rng.randint(1, 5))) for _ in range(2))
        idiom, usage = rng.choice(IDIOMS), rng.choice(["figurative", "figurative", "literal"])
        rows.append((f"{before} [{idiom}]{' really' * (usage == 'literal')} {after}.", usage))
    return pd.DataFrame(rows, columns=["sentence", "usage"])


@cache
def tiny_judge(folder):
    return sl.learn(marked_sentences(), "usage", save_encoder(folder))
