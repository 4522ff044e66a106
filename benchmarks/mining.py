"""Time `synergy mine` from start to exit, and take its peak memory, as the corpus grows.

Usage: python benchmarks/mining.py IDIOMS CORPUS...

The list is cut to 20 phrases, evenly spaced. A corpus given ten times stands for one ten times as long.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

phrases, corpora = Path(sys.argv[1]).read_text().splitlines(), sys.argv[2:]
NO_MODEL, CONTROLS = ["--masked-model", ""], ["--controls", "controls.tsv"]

for copies, options in [(1, NO_MODEL), (10, NO_MODEL), (1, []), (1, NO_MODEL + CONTROLS)]:
    with tempfile.TemporaryDirectory() as folder:
        listed = Path(folder, "phrases.txt")
        listed.write_text("\n".join(phrases[:: max(1, len(phrases) // 20)][:20]))
        command = ["synergy", "mine", listed, *map(os.path.abspath, corpora * copies), "-o", "out.tsv"]
        start = time.perf_counter()
        process = subprocess.Popen([*command, *options], stdout=subprocess.DEVNULL, cwd=folder)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    assert status == 0
    print(
        f"{copies:>2} × the corpus, {options}: {seconds:.1f} s, "
        f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:,.0f} MB",
        flush=True,
    )
