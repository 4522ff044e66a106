import os
import signal
import time

import pandas as pd
import psutil
import pytest

import synergy_lib as sl

# Put into a notebook, this holds the sweep at a known place for as long as the file `hold` exists.
HOLD = """
import pathlib, time
while pathlib.Path("hold").exists():
    pathlib.Path("held").touch()
    time.sleep(0.05)
if pathlib.Path("full").exists():
    raise OSError(28, "No space left on device")
"""
# And this kills the kernel, without warning, as soon as the first scores have reached the cache.
DIE = """
import os, pathlib
from synergy_lib.scoring import cache
if pathlib.Path("die").exists():
    cache.SAVE_SECONDS, cache.SAVE_ROWS, add = 1e9, 100, cache.add
    cache.add = lambda *arguments: (add(*arguments), os.kill(os.getpid(), 9))
else:
    add = cache.add
    cache.add = lambda folder, rows: (add(folder, rows), print(len(rows), file=open("added", "a")))
"""


@pytest.fixture
def study(new_study):
    study = new_study(topics=False)
    with (study.root / "notebooks/03_entropies.py").open("a") as notebook:
        notebook.write(f"\n# %%{HOLD}")
    return study


def hold(study):
    (study.root / "hold").touch()
    # A job that a shell starts in the background would pass on its deafness to Ctrl-C.
    process = study.start("--no-site", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not (study.root / "held").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)
    (study.root / "held").unlink()
    return process


def kill(process):
    """As a cluster does it: every process of the job, without warning."""
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    for member in family:
        if member.is_running():
            member.kill()
    process.communicate()


def assert_right_results(study, tiny_model):
    expected = sl.analyze(study.root / "data/dataset.tsv", sl.Scorer(tiny_model, cache=False)).ratio_u_idiom
    assert pd.read_csv(study.results / "phrases.csv").ratio_u_idiom[:6].tolist() == pytest.approx(
        expected, 1e-4
    )
    assert not (study.root / "results/default.unfinished").exists()


def test_after_a_kill_during_scoring_only_the_rest_is_scored(study, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNERGY_CACHE", str(tmp_path))
    path = study.root / "notebooks/01_scoring.py"
    path.write_text(path.read_text().replace("scored = study.scores()", f"{DIE}\nscored = study.scores()"))
    (study.root / "die").touch()
    assert "killed" in study.run("--no-site", status=1) and not study.results.exists()
    (study.root / "die").unlink()
    study.run("--no-site")
    scored_now = sum(map(int, (study.root / "added").read_text().split()))
    assert scored_now == sl.Results(study.results).scores("tiny").sentence.nunique() - 100
    assert_right_results(study, tiny_model)


def test_a_second_run_ctrl_c_a_kill_and_a_full_disk_lose_nothing(study, tiny_model):
    process = hold(study)
    assert "Another run" in study.run("--no-site", status=1)
    kernels = psutil.Process(process.pid).children(recursive=True)
    os.kill(process.pid, signal.SIGINT)
    output = process.communicate()[0]
    assert process.returncode == 130 and "Traceback" not in output
    assert kernels and not [kernel for kernel in kernels if kernel.is_running()]

    done = (study.root / "results/default.unfinished/tiny__medial__geo/02_profiles.ipynb").read_bytes()
    kill(hold(study))
    process = hold(study)
    study.results.mkdir()
    (note := study.results / "note.txt").write_text("saved during a run")
    (study.root / "hold").unlink()
    assert "Scoring" not in process.communicate()[0] and process.returncode == 0
    assert (study.results / "tiny__medial__geo/02_profiles.ipynb").read_bytes() == done
    assert note.read_text() == "saved during a run"

    before = {path: path.read_bytes() for path in study.results.glob("*.*")}
    with (study.root / "notebooks/03_entropies.py").open("a") as notebook:
        notebook.write("# changed\n")
    (study.root / "full").touch()
    assert "No space left" in study.run("--no-site", status=1)
    assert before == {path: path.read_bytes() for path in study.results.glob("*.*")}
    note.write_text("edited after a failed run")
    (study.root / "full").unlink()
    study.run("--no-site")
    assert note.read_text() == "edited after a failed run"
    assert_right_results(study, tiny_model)
