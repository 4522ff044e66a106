"""Seconds and peak memory of `synergy ask`, `rate` and `learn`, each in a new process.

Usage: python benchmarks/topics.py [PHRASES] [MODEL]

The cache starts empty. The phrases are seeded verbs with objects, among which few words recur.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from wordfreq import top_n_list

from synergy_lib.languages.en import lexicon
from synergy_lib.measures.setup import ENGLISH_MODEL

count = int(sys.argv[1]) if sys.argv[1:] else 1000
model = ["--model", sys.argv[2] if sys.argv[2:] else ENGLISH_MODEL]
words = [word for word in top_n_list("en", 5000) if len(word) > 3]
verbs = [word for word in words if lexicon.verb_lemmas(word)[:1] == [word]]
nouns = [word for word in words if lexicon.is_noun(word)]
draw = random.Random(0)
phrases = [f"{draw.choice(verbs)} the {draw.choice(nouns)}" for _ in range(count + 870)]
steps = {
    "ask, first call": ["ask", "break the ice"],
    "ask, a new phrase": ["ask", "pull the plug"],
    "ask, a cached phrase": ["ask", "break the ice"],
    f"rate, {count:,} phrases": ["rate", "phrases.csv", "-o", "rated.csv"],
    "learn, 870 phrases": ["learn", "ratings.csv", "--column", "rating", "-o", "own.readout"],
}


def answer_time(process, phrase):
    start = time.perf_counter()
    print(phrase, file=process.stdin, flush=True)
    while process.stdout.readline().strip():
        pass
    return time.perf_counter() - start


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    table = pd.DataFrame({"phrase": phrases, "rating": list(map(len, phrases))})
    table[:count].to_csv(folder / "phrases.csv", index=False)
    table[count:].to_csv(folder / "ratings.csv", index=False)
    env = os.environ | {"SYNERGY_CACHE": str(folder / "cache")}
    for step, arguments in steps.items():
        start, command = time.perf_counter(), ["synergy", *arguments, *model]
        process = subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{step} failed.")
        seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
        print(f"{step}: {seconds:.1f} s, {cpu:.1f} s of CPU, {usage.ru_maxrss / 1e6:.2f} GB", flush=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["synergy", "ask", *model], env=env, **pipes) as process:
        lines = [answer_time(process, f"{verb} the {verb}") for verb in verbs[:11]]
    print(f"ask, each further line: {statistics.median(lines[1:]):.1f} s")
