"""One sweep, as a user runs it, through every kind of interruption."""

import os
import signal
import time

import pandas as pd
import psutil
import pytest
from studies import sweep

import synergy_lib as sl
from synergy_lib.sweep import runner

# Put into a notebook, this holds the sweep at a known place for as long as the file `hold` exists.
HOLD = """
import pathlib, time, helper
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


def hold(study, **options):
    (study.root / "hold").touch()
    # A job that a shell starts in the background would pass on its deafness to Ctrl-C.
    process = study.start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL), **options)
    while not (study.root / "held").exists():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)
    (study.root / "held").unlink()
    return process


def is_alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def kill(process):
    """As a cluster does it: every process of the job, without warning."""
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    for member in family:
        if member.is_running():
            member.kill()
    process.communicate()


def test_kills_a_second_run_ctrl_c_and_a_full_disk_lose_nothing(new_study, tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNERGY_CACHE", str(tmp_path))
    study = new_study(topics=False, controls=False)
    path, helper = study.root / "notebooks/01_scoring.py", study.root / "notebooks/helper.py"
    path.write_text(path.read_text().replace("scored = study.scores()", f"{DIE}\nscored = study.scores()"))
    with (study.root / "notebooks/03_entropies.py").open("a") as notebook:
        notebook.write(f"\n# %%{HOLD}")
    helper.touch()
    (study.root / "die").touch()
    assert "killed" in study.run("--no-site", status=1) and not study.results.exists()
    (study.root / "die").unlink()

    process = hold(study)
    with pytest.raises(sl.SynergyError, match="Another run"):
        runner.run(study.root / "params/default.yml")
    kernels = psutil.Process(process.pid).children(recursive=True)
    os.kill(process.pid, signal.SIGINT)
    output = process.communicate()[0]
    assert process.returncode == 130 and "Traceback" not in output
    assert kernels and not [kernel for kernel in kernels if is_alive(kernel)]

    done = (study.root / "results/default.unfinished/tiny__medial__geo/02_profiles.ipynb").read_bytes()
    kill(hold(study))
    (long := tmp_path / ("t" * 100)).mkdir()  # a machine with no Quarto, and awkward settings
    awkward = os.environ | {"PATH": "", "PYTHONIOENCODING": "ascii", "TMPDIR": str(long)}
    process = hold(study, env=awkward)
    study.results.mkdir()
    (note := study.results / "note.txt").write_text("saved during a run")
    (study.root / "hold").unlink()
    output = process.communicate()[0]
    assert "Scoring" not in output and "Quarto" in output.splitlines()[-1] and process.returncode == 0
    assert (study.results / "tiny__medial__geo/02_profiles.ipynb").read_bytes() == done
    scored_again = sum(map(int, (study.root / "added").read_text().split()))
    assert scored_again == sl.Results(study.results).scores("tiny").sentence.nunique() - 100

    before = {path: path.read_bytes() for path in study.results.glob("*.*")}
    helper.write_text("# changed, so the notebook that imports it runs again")
    (study.root / "full").touch()
    assert "No space left" in study.run("--no-site", status=1)
    assert before == {path: path.read_bytes() for path in study.results.glob("*.*")}
    (study.root / "full").unlink()
    monkeypatch.syspath_prepend(helper.parent)
    assert len(sweep(study)) == 3 and note.read_text() == "saved during a run"
    assert not (study.root / "results/default.unfinished").exists()
    expected = sl.analyze(study.root / "data/dataset.tsv", sl.Scorer(tiny_model, cache=False)).ratio_u_idiom
    found = pd.read_csv(study.results / "phrases.csv").ratio_u_idiom[:6]
    assert found.tolist() == pytest.approx(expected, 1e-4)
