"""Seconds and peak memory of `synergy ask` and of 1,000 phrases, each in a new process.

Usage: python benchmarks/topics.py [MODEL]

The cache starts empty. The phrases are seeded pairs of common nouns, among which few words recur.
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from wordfreq import top_n_list

from synergy_lib.languages.en import lexicon
from synergy_lib.measures.setup import ENGLISH_MODEL

model = sys.argv[1] if sys.argv[1:] else ENGLISH_MODEL
nouns = [word for word in top_n_list("en", 5000) if lexicon.is_noun(word) and len(word) > 3]
draw = random.Random(0)
phrases = [" ".join(draw.sample(nouns, 2)) for _ in range(1000)]
ask = [str(Path(sys.executable).with_name("synergy")), "ask", "--model", model]
many = [sys.executable, "-c", f"import synergy_lib as sl; sl.topics({phrases}, {model!r})"]
steps = {
    "ask, first call": [*ask, "break the ice"],
    "ask, a new phrase": [*ask, "pull the plug"],
    "ask, another": [*ask, "wet blanket"],
    "ask, a cached phrase": [*ask, "break the ice"],
    f"1,000 phrases of {len(set(' '.join(phrases).split())):,} words": many,
}

with tempfile.TemporaryDirectory() as cache:
    for name, command in steps.items():
        start = time.perf_counter()
        process = subprocess.Popen(
            command, env=os.environ | {"SYNERGY_CACHE": cache}, stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"{name} failed.")
        seconds, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
        print(f"{name}: {seconds:.1f} s, {cpu:.1f} s of CPU, {usage.ru_maxrss / 1e6:.2f} GB", flush=True)
