"""Time the scorer against minicons and lm-evaluation-harness, or measure its peak memory.

All run in one process, in float32. Loading is not timed. docs/performance.md has the commands.
"""

import argparse
import os
import resource
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import synergy_lib as sl
from synergy_lib.scoring import Scorer
from synergy_lib.scoring.packing import Request, pack

EAGER = {"attn_implementation": "eager"}  # the only attention that keeps Gemma's soft-cap
DATA = Path(__file__).parents[1] / "data"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
BATCH_SIZES = (4, 8, 16, 32, 64) if DEVICE == "cpu" else (32, 64, 128, 256)


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    getattr(torch, DEVICE).synchronize()
    return time.perf_counter() - start, result


def stimuli(contexts=None, corpus=None):
    """Whole contexts at random: the shipped ones, or the corpus sentences that hold a shipped phrase."""
    table = pd.concat(pd.read_csv(path, sep="\t", quoting=3) for path in sorted(DATA.glob("*.tsv")))
    if corpus is not None:
        own = sl.stimuli(table).query("role == 'target'")
        found = [
            (phrase, "idiom", sentence.replace(f" {slot}", f" [{slot}]", 1))
            for phrase, slot in own[["phrase", "slot"]].drop_duplicates().to_numpy()
            for sentence in corpus[corpus.str.contains(f" {slot} ", regex=False)]
        ]
        found = pd.DataFrame(found, columns=["phrase", "condition", "sentence"])
        table = pd.concat([found, table[(table.condition != "idiom") & table.phrase.isin(found.phrase)]])
    filled = sl.stimuli(table)
    return filled[filled.row.isin(np.random.default_rng(0).permutation(filled.row.unique())[:contexts])]


def two_by_two(sentences):
    """Four conditions of each sentence: its middle word, and the next, each stay or come from another one."""
    items = [sentence.split() for sentence in sentences]
    for words, other in zip(items, items[1:] + items[:1], strict=True):
        middle = len(words) // 2
        for a, b in product((words[middle], other[1]), (words[middle + 1], other[2])):
            yield " ".join([*words[:middle], a, b, *words[middle + 2 :]])


def peers(name):
    """Each peer as a function of (sentences, batch size) that scores the same tokens as we do."""
    from lm_eval.models.huggingface import HFLM
    from minicons.scorer import IncrementalLMScorer

    mini = IncrementalLMScorer(name, DEVICE, dtype=torch.float32)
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
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32, device_map=DEVICE, **EAGER)
    tokenizer = AutoTokenizer.from_pretrained(name)

    @torch.inference_mode()
    def own(sentence):
        ids = tokenizer(sentence, return_tensors="pt").input_ids.to(DEVICE)
        return -model(ids, labels=ids).loss.item() * (ids.shape[1] - 1)

    return own


def product_rate():
    """GFLOP/s of torch.mm into a reused output."""
    a, out = torch.randn(2048, 2048, device=DEVICE), torch.empty(2048, 2048, device=DEVICE)
    return 2 * 2048**3 / min(timed(partial(torch.mm, a, a, out=out))[0] for _ in range(8)) / 1e9


def race(name, sentences):
    """Everyone's better time of two. Each peer gets sorted input, at its two best batch sizes in a trial."""
    tokenizer = AutoTokenizer.from_pretrained(name)
    sentences = sorted(set(sentences), key=lambda sentence: (len(tokenizer.encode(sentence)), sentence))
    ids = sorted(tokenizer(sentences).input_ids)
    nodes = len(pack([Request(tokens, 0, len(tokens) - 1) for tokens in ids]).token)
    print(f"{len(ids)} sentences, {sum(map(len, ids))} tokens, {nodes} distinct prefixes")

    scorer = Scorer(name, cache=False, device=DEVICE, keep_quotes=True)  # as the peers do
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

    for peer, score in peers(name).items():
        seconds, logp, size = at_its_best(score, sentences)
        gap = abs(scores.logp - logp).max()
        print(f"{peer}: {seconds:.2f} s at batch size {size}, {seconds / ours:.2f}x ours, gap {gap:.1e} nats")


def at_its_best(score, sentences):
    """A peer's better time, its result and its batch size, of its two best sizes in a trial."""
    trial = sentences[max(0, (len(sentences) - BATCH_SIZES[-1]) // 2) :][: BATCH_SIZES[-1]]
    score(trial[:8], 8)
    sizes = sorted(BATCH_SIZES, key=lambda size: timed(score, trial, size)[0])[:2]
    return min(((*timed(score, sentences, size), size) for size in sizes), key=lambda run: run[0])


def word_race(name, sentences):
    """Corrected word surprisals, against minicons on length-sorted input."""
    from minicons.scorer import IncrementalLMScorer

    mini = IncrementalLMScorer(name, DEVICE, dtype=torch.float32)
    sentences = sorted(set(sentences), key=lambda sentence: (len(mini.tokenizer.encode(sentence)), sentence))
    options = {"bos_token": True, "bow_correction": True, "surprisal": True}

    def minicons(sentences, size):
        batches = (sentences[start : start + size] for start in range(0, len(sentences), size))
        scored = (mini.word_score_tokenized(batch, str.split, **options) for batch in batches)
        return [surprisal for batch in scored for words in batch for _, surprisal in words]

    scorer = Scorer(name, cache=False, device=DEVICE, keep_quotes=True)  # as the peers do
    scorer._runner()
    first, words = timed(scorer.words, sentences)
    ours = min(timed(scorer.words, sentences)[0] for _ in range(2))
    print(f"{len(sentences)} sentences, {len(words)} words, {words.n_tokens.sum()} tokens")
    print(f"ours: {ours:.2f} s ({first:.2f} s the first time, with the guard)")
    seconds, theirs, size = at_its_best(minicons, sentences)
    print(f"minicons: {seconds:.2f} s at batch size {size}, {seconds / ours:.2f}x ours")
    last = words.position == words.position.groupby(level=0).transform("max")
    place = np.select([words.position == 1, last], ["first", "last"], "inner")
    gaps = abs(words.surprisal - theirs).groupby(place).max()
    print("largest gap in nats:", ", ".join(f"{name} words {gap:.1e}" for name, gap in gaps.items()))


def word_memory(name, sentences):
    """Peak resident memory of `words`, beyond that of a first short call, beside the size of its output."""
    with tempfile.TemporaryDirectory() as os.environ["SYNERGY_CACHE"]:
        scorer = Scorer(name, device=DEVICE)
        scorer.words(sentences[0][:100])
        before = peak()
        seconds, words = timed(scorer.words, sentences)
    output = words.memory_usage(deep=True).sum() / 1e9
    print(f"{len(sentences)} texts, {len(words)} words: {seconds:.1f} s")
    print(
        f"peak {peak():.2f} GB = {before:.2f} before + {peak() - before:.2f}; the output is {output:.3f} GB"
    )


def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9  # Linux counts in KiB


def four_configs(name, filled):
    """Two modes x two reductions from an empty cache, against a pass per sentence per config."""
    configs = [filled.sentence[filled.medial].tolist(), filled.sentence.tolist()] * 2
    with tempfile.TemporaryDirectory() as os.environ["SYNERGY_CACHE"]:
        Scorer(name, device=DEVICE)._runner()
        ours, scores = timed(lambda: [Scorer(name, device=DEVICE).score(config) for config in configs])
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
        scorer = Scorer(name, device=DEVICE)
        scorer.score(sentences)
    weights = scorer._runner().model.get_memory_footprint() / 1e9
    print(
        f"{len(sentences)} sentences: peak {peak():.2f} GB = weights {weights:.2f} + {peak() - weights:.2f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    with_corpus = ["corpus", "unrelated", "words-2x2", "words-unrelated", "words-memory", "story-memory"]
    parser.add_argument("work", choices=["stimuli", "configs", "memory", *with_corpus])
    parser.add_argument("--model", default="gpt2")
    parser.add_argument("--corpus", help="a TSV file with a `sentence` column")
    parser.add_argument("--sample", type=int, help="how many contexts, items or sentences; of a story, words")
    parser.add_argument("--copies", type=int, default=1, help="for memory")
    args = parser.parse_args()
    if (args.work in with_corpus) != bool(args.corpus):
        parser.error(f"--corpus goes with {', '.join(with_corpus)}")
    corpus = pd.read_csv(args.corpus, sep="\t", quoting=3).sentence.dropna() if args.corpus else None

    def sample(most_words=1000):
        fit = corpus[corpus.str.split().str.len().between(6, most_words)].str.split().str.join(" ")
        return fit.sample(
            args.sample or len(fit), random_state=0, replace=(args.sample or 0) > len(fit)
        ).tolist()

    print(f"{args.work}, {args.model}, {DEVICE}, {torch.get_num_threads()} threads")
    match args.work:
        case "stimuli" | "corpus":
            race(args.model, stimuli(args.sample, corpus).sentence)
        case "unrelated":
            race(args.model, sample())
        case "configs":
            four_configs(args.model, stimuli(args.sample))
        case "memory":
            memory(args.model, args.copies)
        case "words-2x2":
            word_race(args.model, two_by_two(sample(most_words=20)))
        case "words-unrelated":
            word_race(args.model, sample())
        case "words-memory":
            word_memory(
                args.model, [f"{number}: {text}" for number, text in enumerate(sample(most_words=20))]
            )
        case "story-memory":
            word_memory(args.model, [" ".join(" ".join(corpus).split()[: args.sample])])


if __name__ == "__main__":
    main()
