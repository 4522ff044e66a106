"""Time the scorer against minicons and lm-evaluation-harness, or measure its peak memory.

All run in one process, in float32 on the CPU. Loading is not timed. docs/performance.md has the commands.
"""

import argparse
import os
import resource
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from synergy_lib.datasets.dataset import read_dataset
from synergy_lib.datasets.filling import fill
from synergy_lib.scoring import Scorer
from synergy_lib.scoring.packing import pack

DATA = Path(__file__).parents[1] / "data"
BATCH_SIZES = (4, 8, 16, 32, 64)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def stimuli(contexts=None, corpus=None):
    """Whole contexts at random: the shipped ones, or the corpus sentences that hold a shipped phrase."""
    frames = []
    for dataset in map(read_dataset, sorted(DATA.glob("*.tsv"))):
        rows = dataset.rows[dataset.rows.condition == "idiom"]
        if corpus is not None:
            found = []
            for row in rows.drop_duplicates("slot").to_dict("records"):
                for sentence in corpus[corpus.str.contains(f" {row['slot']}", regex=False)]:
                    left, _, right = sentence.partition(row["slot"])
                    found.append(row | {"left": left, "right": right, "row": len(found)})
            rows = pd.DataFrame(found, columns=rows.columns)
        if len(rows):
            frames.append(fill(dataset, rows))
    filled = pd.concat(frames, ignore_index=True)
    number = filled.groupby(["phrase", "row"]).ngroup()
    return filled[number.isin(np.random.default_rng(0).permutation(number.max() + 1)[:contexts])]


def peers(name):
    """Each peer as a function of (sentences, batch size) that scores the same tokens as we do."""
    from lm_eval.models.huggingface import HFLM
    from minicons.scorer import IncrementalLMScorer

    mini = IncrementalLMScorer(name, "cpu", dtype=torch.float32)
    harness = HFLM(mini.model, tokenizer=mini.tokenizer)

    def minicons(sentences, size):
        batches = (sentences[start : start + size] for start in range(0, len(sentences), size))
        return [
            x for batch in batches for x in mini.sequence_score(batch, reduction=lambda x: x.sum().item())
        ]

    def lm_eval(sentences, size):
        # Its public call would put a token in front, and so do more work than the others.
        requests = [(None, ids[:1], ids[1:]) for ids in mini.tokenizer(sentences).input_ids]
        return [
            logp for logp, _ in harness._loglikelihood_tokens(requests, disable_tqdm=True, override_bs=size)
        ]

    harness.batch_size_per_gpu = "auto"  # the only setting under which it heeds override_bs
    return {"minicons": minicons, "lm-eval": lm_eval}


def reference(name):
    """A sentence's log-probability from Hugging Face's own loss, a pass for each."""
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    tokenizer = AutoTokenizer.from_pretrained(name)

    @torch.inference_mode()
    def own(sentence):
        ids = tokenizer(sentence, return_tensors="pt").input_ids
        return -model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)

    return own


def product_rate():
    """GFLOP/s of torch.mm into a reused output."""
    a, out = torch.randn(2048, 2048), torch.empty(2048, 2048)
    return 2 * 2048**3 / min(timed(partial(torch.mm, a, a, out=out))[0] for _ in range(8)) / 1e9


def race(name, sentences):
    """Everyone's better time of two. Each peer gets sorted input, at its two best batch sizes in a trial."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    sentences = sorted(set(sentences), key=lambda sentence: (len(tokenizer.encode(sentence)), sentence))
    ids = sorted(tokenizer(sentences).input_ids)
    nodes = len(pack(ids).token)
    print(f"{len(ids)} sentences, {sum(map(len, ids))} tokens, {nodes} distinct prefixes")

    scorer = Scorer(name, cache=False, device="cpu")
    engine = scorer._runner()
    first, scores = timed(scorer.score, sentences)
    ours = min(timed(scorer.score, sentences)[0] for _ in range(2))
    weights = sum(
        m.weight.numel() for m in engine.model.modules() if type(m).__name__ in ("Linear", "Conv1D")
    )
    rate, machine = 2 * weights * nodes / ours / 1e9, product_rate()
    print(f"ours: {ours:.2f} s, {scorer.describe()['path']} ({first:.2f} s the first time, with the guard)")
    print(f"      {rate:.0f} GFLOP/s, {rate / machine:.0%} of torch.mm's {machine:.0f}")
    longest = scores.tail(50)
    gap = abs(longest.logp - longest.sentence.map(reference(name))).max()
    print(f"      {gap:.1e} nats from Hugging Face's loss at most, on the 50 longest")

    trial = sentences[max(0, len(sentences) // 2 - 32) :][:64]
    for peer, score in peers(name).items():
        score(trial[:8], 8)
        sizes = sorted(BATCH_SIZES, key=lambda size: timed(score, trial, size)[0])[:2]
        (seconds, logp), size = min((timed(score, sentences, size), size) for size in sizes)
        gap = abs(scores.logp - logp).max()
        print(f"{peer}: {seconds:.2f} s at batch size {size}, {seconds / ours:.2f}x ours, gap {gap:.1e} nats")


def four_configs(name, filled):
    """Two modes x two reductions from an empty cache, against a pass per sentence per config."""
    configs = [filled.sentence[filled.medial].tolist(), filled.sentence.tolist()] * 2
    with tempfile.TemporaryDirectory() as os.environ["SYNERGY_CACHE"]:
        Scorer(name, device="cpu")._runner()
        ours, scores = timed(lambda: [Scorer(name, device="cpu").score(config) for config in configs])
    own, sample = reference(name), pd.concat(scores).sample(100, random_state=0)
    own(sample.sentence.iloc[0])
    seconds, logp = timed(lambda: [own(sentence) for sentence in sample.sentence])
    passes = sum(map(len, configs))
    theirs = seconds / len(sample) * passes
    print(f"ours: {ours:.1f} s, with the guard; {passes} passes, from 100 timed: {theirs:.0f} s")
    print(f"{theirs / ours:.1f}x ours, gap {abs(sample.logp - logp).max():.1e} nats")


def memory(name, copies):
    """Peak resident memory for the shipped stimuli, each under `copies` different last words."""
    sentences = stimuli().sentence.tolist()
    if copies > 1:
        sentences = [f"{sentence} {number}" for sentence in sentences for number in range(copies)]
    with tempfile.TemporaryDirectory() as os.environ["SYNERGY_CACHE"]:
        scorer = Scorer(name, device="cpu")
        scorer.score(sentences)
    weights = scorer._runner().model.get_memory_footprint() / 1e9
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB
    print(f"{len(sentences)} sentences: peak {peak:.2f} GB = weights {weights:.2f} + {peak - weights:.2f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", choices=["stimuli", "corpus", "unrelated", "configs", "memory"])
    parser.add_argument("--model", default="gpt2")
    parser.add_argument("--corpus", help="a TSV file with a `sentence` column, for corpus and unrelated")
    parser.add_argument("--sample", type=int, help="how many contexts, or unrelated sentences (default: all)")
    parser.add_argument("--copies", type=int, default=1, help="for memory")
    args = parser.parse_args()
    if (args.work in ("corpus", "unrelated")) != bool(args.corpus):
        parser.error("--corpus goes with corpus and unrelated")
    corpus = pd.read_csv(args.corpus, sep="\t", quoting=3).sentence.dropna() if args.corpus else None
    print(f"{args.work}, {args.model}, {torch.get_num_threads()} threads")
    if args.work == "memory":
        memory(args.model, args.copies)
    elif args.work == "configs":
        four_configs(args.model, stimuli(args.sample))
    elif args.work == "unrelated":
        race(args.model, corpus.sample(args.sample or len(corpus), random_state=0))
    else:
        race(args.model, stimuli(args.sample, corpus).sentence)


if __name__ == "__main__":
    main()
