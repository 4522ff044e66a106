import os
import signal
import time

import pandas as pd
import psutil
import pytest

# Put into a notebook, this holds the sweep at a known place for as long as the file `hold` exists.
HOLD = """
import pathlib, time
while pathlib.Path("hold").exists():
    pathlib.Path("held").touch()
    time.sleep(0.05)
if pathlib.Path("full").exists():
    raise OSError(28, "No space left on device")
"""


@pytest.fixture(scope="module")
def undisturbed(new_study):
    study = new_study(pool=10)
    study.run("--no-site")
    return study


@pytest.fixture
def study(new_study, tmp_path, monkeypatch):
    monkeypatch.setenv("SYNERGY_CACHE", str(tmp_path))
    study = new_study(pool=10)
    with (study.root / "notebooks/03_entropies.py").open("a") as notebook:
        notebook.write(f"\n# %%{HOLD}")
    return study


def wait_until(happened, process):
    while not happened():
        assert process.poll() is None, process.stdout.read()
        time.sleep(0.01)


def hold(study):
    (study.root / "hold").touch()
    process = study.start("--no-site")
    wait_until((study.root / "held").exists, process)
    return process


def kill(process):
    """As a cluster does it: every process of the job, without warning."""
    family = [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]
    for member in family:
        if member.is_running():
            member.kill()
    process.communicate()


def assert_same_results(study, undisturbed):
    for name in ("phrases.csv", "summary.csv"):
        tables = (pd.read_csv(each.results / name) for each in (study, undisturbed))
        pd.testing.assert_frame_equal(*tables, atol=1e-3, rtol=1e-3)
    assert [path.name for path in study.root.glob("results/default*")] == ["default"]


def test_a_kill_during_scoring_is_made_good(study, undisturbed):
    process = study.start("--no-site")
    next(line for line in process.stdout if "Scoring:" in line and "/1 " not in line)
    kill(process)
    assert not study.results.exists()
    study.run("--no-site")
    assert_same_results(study, undisturbed)


def test_a_kill_during_the_notebooks_keeps_the_finished_ones(study, undisturbed):
    kill(hold(study))
    done = (study.root / "results/default.unfinished/tiny__medial__geo/02_profiles.ipynb").read_bytes()
    (study.root / "hold").unlink()
    assert "Scoring" not in study.run("--no-site")
    assert (study.results / "tiny__medial__geo/02_profiles.ipynb").read_bytes() == done
    assert_same_results(study, undisturbed)


def test_a_kill_during_the_render_keeps_the_last_site(study, undisturbed):
    study.run()
    pages = {path: path.read_bytes() for path in study.root.glob("_site/**/*.html")}
    process = study.start()

    def rendering():
        try:
            return any(
                "pandoc" in child.name() for child in psutil.Process(process.pid).children(recursive=True)
            )
        except psutil.NoSuchProcess:
            return False

    wait_until(rendering, process)
    kill(process)
    assert pages and pages == {path: path.read_bytes() for path in study.root.glob("_site/**/*.html")}
    study.run()
    assert set(pages) == set(study.root.glob("_site/**/*.html"))
    assert_same_results(study, undisturbed)


def test_a_second_run_is_refused_and_ctrl_c_leaves_no_kernel(study):
    process = hold(study)
    assert "Another run" in study.run("--no-site", status=1)
    kernels = psutil.Process(process.pid).children(recursive=True)
    os.kill(process.pid, signal.SIGINT)
    output = process.communicate()[0]
    assert process.returncode == 130 and "Traceback" not in output
    assert kernels and not [kernel for kernel in kernels if kernel.is_running()]


def test_a_full_disk_leaves_the_last_results_and_is_made_good(study, undisturbed):
    study.set(seed=1)
    study.run("--no-site")
    before = (study.results / "summary.csv").read_bytes()
    study.set(seed=0)
    (study.root / "full").touch()
    assert "No space left" in study.run("--no-site", status=1)
    assert (study.results / "summary.csv").read_bytes() == before
    (study.root / "full").unlink()
    study.run("--no-site")
    assert_same_results(study, undisturbed)
