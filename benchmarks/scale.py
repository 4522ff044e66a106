"""Time every interface on multiples of the shipped data: python benchmarks/scale.py 1 10 100

The model is tiny and random, so that what is timed is everything but the model. The sweep has one config
(medial · geo) with its controls. Each step is a new process; memory is the peak of it and its children.
"""

import itertools
import json
import os
import string
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import yaml
from render import first_screens
from tokenizers import ByteLevelBPETokenizer
from transformers import GPT2Config, GPT2LMHeadModel, PreTrainedTokenizerFast

from synergy_lib.sweep.scaffold import init

DATA, TINY = "data/dataset.tsv", ["--model", "tiny"]
ANALYZE = f"import synergy_lib as sl; sl.analyze('{DATA}', model='tiny')"
BOOTSTRAP = "from synergy_lib import Results, bootstrap as b; b.summarize(Results('results/default').phrases)"
STEPS = {
    "`synergy --help`": ["synergy", "--help"],
    "`import synergy_lib`": [sys.executable, "-c", "import synergy_lib"],
    "`synergy check`": ["synergy", "check", DATA, "data/nonidioms_dataset.tsv"],
    "`sl.stimuli`": [sys.executable, "-c", f"import synergy_lib as sl; sl.stimuli('{DATA}')"],
    "first `synergy run --no-site`": ["synergy", "run", "--no-site"],
    "unchanged `synergy run --no-site`": ["synergy", "run", "--no-site"],
    "cached `sl.analyze`": [sys.executable, "-c", ANALYZE],
    "bootstrap of all metrics": [sys.executable, "-c", BOOTSTRAP],
    "render": ["synergy", "site"],
    "`synergy export`": ["synergy", "export", "-o", "paper"],
    "`synergy score`": ["synergy", "score", "sentences.txt", *TINY, "-o", "words.csv"],
    "`synergy learn`": ["synergy", "learn", "rated.csv", *TINY, "--column", "rating", "-o", "own"],
    "`synergy rate`": ["synergy", "rate", "rated.csv", *TINY, "--readout", "own", "-o", "out.csv"],
}


def multiply(path: Path, times: int) -> list[str]:
    """Repeat a dataset, each copy with its own ending on every noun so that no sentence recurs."""
    table = pd.read_csv(path, sep="\t")
    endings = ["", *map("".join, itertools.product(string.ascii_lowercase, repeat=2))][:times]
    copies = pd.concat(
        table.assign(phrase=table.phrase + end, sentence=table.sentence.str.replace("]", f"{end}]"))
        for end in endings
    )
    copies.to_csv(path, sep="\t", index=False)
    return copies.sentence.str.replace(r"[\[\]]", "", regex=True).tolist()


def save_model(folder: Path, sentences: list[str]) -> None:
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(sentences, 2000, special_tokens=["<end>"], show_progress=False)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer._tokenizer, eos_token="<end>").save_pretrained(folder)
    config = GPT2Config(vocab_size=2000, n_embd=16, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0)
    GPT2LMHeadModel(config).save_pretrained(folder)


def measure(command: list[str], folder: Path) -> str:
    """Wall time and peak memory of a command."""
    with tempfile.TemporaryFile("w+") as log:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=log)
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                peak = max(
                    peak, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)])
                )
                process.wait(0.1)
        if process.returncode:
            log.seek(0)
            sys.exit(log.read()[-3000:])
    return f"{time.perf_counter() - start:.1f} s, {peak / 1e9:.1f} GB"


def study(folder: Path, times: int) -> dict[str, str]:
    init(folder)
    os.environ["SYNERGY_CACHE"] = str(folder / "cache")
    sentences = [sentence for path in folder.glob("data/*.tsv") for sentence in multiply(path, times)]
    save_model(folder / "tiny", sentences)
    (folder / "sentences.txt").write_text("\n".join(sentences))
    rated = pd.concat(pd.read_csv(path, sep="\t") for path in folder.glob("data/*.tsv"))[["phrase"]]
    rated.assign(rating=rated.phrase.str.len()).drop_duplicates().to_csv(folder / "rated.csv", index=False)
    path = folder / "params/default.yml"
    one_config = {"models": ["tiny"], "modes": ["medial"], "reductions": ["geo"]}
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | one_config))
    row = {name: measure(command, folder) for name, command in STEPS.items()}
    for path in sorted(folder.glob("results/default/*/*.ipynb")):
        row[f"notebook `{path.stem}`"] = (
            f"{json.loads(path.read_bytes())['metadata']['papermill']['duration']:.1f} s"
        )
    page, seconds = max(first_screens(folder / "_site").items(), key=lambda item: item[1])
    return row | {"slowest page load": f"{seconds:.1f} s ({page})"}


def main() -> None:
    columns = {}
    for times in map(int, sys.argv[1:] or ["1", "10"]):
        with tempfile.TemporaryDirectory() as folder:
            columns[f"{times}×"] = study(Path(folder), times)
    print("| Step |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for name, *cells in pd.DataFrame(columns).itertuples():
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
