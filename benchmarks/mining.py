"""Time `synergy mine` from start to exit, and take its peak memory, as the corpus grows.

Usage: python benchmarks/mining.py IDIOMS CORPUS...

The list is cut to 20 phrases, evenly spaced. A corpus given eight times stands for one eight times as long.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from synergy_lib.mining import corpus, miner

phrases, corpora = miner.read_phrases(Path(sys.argv[1])), sys.argv[2:]
words = sum(len(sentence.text.split()) for path in corpora for sentence in corpus.sentences(Path(path)))

for copies, model in [(1, ""), (8, ""), (1, miner.MASKED_MODEL)]:
    with tempfile.TemporaryDirectory() as folder:
        listed = Path(folder, "phrases.txt")
        listed.write_text("\n".join(phrases[:: max(1, len(phrases) // 20)][:20]), encoding="utf-8")
        command = ["synergy", "mine", listed, *corpora * copies, "-o", Path(folder, "out.tsv")]
        start = time.perf_counter()
        process = subprocess.Popen([*command, "--masked-model", model], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    assert status == 0
    print(
        f"{words * copies:>10,} words, {model or 'no masked model'}: {seconds:.1f} s, "
        f"{words * copies / seconds:,.0f} words/s, {usage.ru_maxrss / 1024:,.0f} MB"
    )
