"""Score a few contexts with random weights at the full size of a large model, read from bfloat16 files.

The files take up to 19 GB in a temporary folder, and are deleted afterwards. Memory is Linux's account of it.
"""

import argparse
import json
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import psutil
import torch
from safetensors.torch import save_file
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

import synergy_lib as sl

LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500000.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 8192,
}
SIZES = {
    "llama": {
        "hidden_size": 4096,
        "num_hidden_layers": 32,
        "num_attention_heads": 32,
        "vocab_size": 128256,
        "max_position_embeddings": 131072,
        "rope_parameters": LLAMA3_ROPE,
    },
    "gemma2": {"hidden_size": 3584, "num_hidden_layers": 42, "num_attention_heads": 16, "vocab_size": 256000},
}


def write_model(kind, folder):
    """A file for each weight, so that only one is in memory. Returns the number of parameters."""
    config = AutoConfig.for_model(
        kind, intermediate_size=14336, num_key_value_heads=8, dtype="bfloat16", **SIZES[kind]
    )
    config.save_pretrained(folder)
    AutoTokenizer.from_pretrained("gpt2").save_pretrained(folder)
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config)
    # Drawing billions of numbers takes minutes, so each weight repeats one long draw from a random place.
    random = np.random.default_rng(0)
    draw = torch.tensor(random.normal(0, 0.02, 10_000_019)).bfloat16()
    files = {}
    for name, weight in model.named_parameters():
        values = draw.roll(int(random.integers(len(draw)))).repeat(weight.numel() // len(draw) + 1)
        values = values[: weight.numel()].view(weight.shape)
        if weight.ndim == 1 and kind == "llama":  # Gemma's norms add the 1 themselves
            values += 1
        files[name] = f"model-{len(files):05}.safetensors"
        save_file({name: values}, folder / files[name], {"format": "pt"})
    (folder / "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": files}))
    return model.num_parameters()


def watch(peaks):
    while True:
        memory = psutil.Process().memory_info()
        peaks[:] = np.maximum(peaks, [memory.rss - memory.shared, memory.shared])
        time.sleep(0.05)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=SIZES, help="the size of Llama-3.1-8B, or of Gemma-2-9B")
    parser.add_argument("--contexts", type=int, default=2)
    parser.add_argument("--write", type=Path, help="only write the model, to this folder, for scoring.py")
    args = parser.parse_args()
    if args.write:
        write_model(args.kind, args.write)
        return
    stimuli = sl.stimuli(Path(__file__).parents[1] / "data/dataset.tsv")
    sentences = stimuli.sentence[stimuli.row.isin(stimuli.row.unique()[: args.contexts])].tolist()
    with tempfile.TemporaryDirectory() as folder:
        size = write_model(args.kind, Path(folder))
        print(f"{args.kind}: {size / 1e9:.2f} billion parameters, {torch.get_num_threads()} threads")
        peaks = np.zeros(2)
        threading.Thread(target=watch, args=[peaks], daemon=True).start()
        scorer = sl.Scorer(folder, cache=False, device="cpu")
        start = time.perf_counter()
        scorer._runner()._shrinking(scorer._runner()._may_pack, scorer.tokenizer(sentences).input_ids)
        print(f"loading and the guard: {time.perf_counter() - start:.0f} s")
        start, cpu = time.perf_counter(), time.process_time()
        scores = scorer.score(sentences)
        seconds, cpu, tokens = time.perf_counter() - start, time.process_time() - cpu, scores.n_scored.sum()
        print(f"{len(sentences)} sentences, {tokens} tokens, {scorer.describe()['path']}: {seconds:.0f} s")
        print(f"{tokens / seconds:.1f} tokens a second, {tokens / cpu:.1f} a CPU second")
        some = scores.iloc[[0, len(scores) // 2, -1]]
        alone = [scorer.score([sentence]).logp[0] for sentence in some.sentence]
        print(f"alone against packed: {abs(some.logp - alone).max():.1e} nats at most, on 3 sentences")
        own = -scorer.reference_loss(scores.sentence[0]) * scores.n_scored[0]
        print(f"Hugging Face's loss against packed: {abs(scores.logp[0] - own):.1e} nats, on 1")
        print(
            f"peak memory: {peaks[0] / 1e9:.1f} GB anonymous, {peaks[1] / 1e9:.1f} GB mapped from the files"
        )


if __name__ == "__main__":
    main()
