"""Scoring on a real Dask scheduler and two worker processes, all on loopback."""

import os
import subprocess
import sys

import numpy as np
import pytest
from tiny import save_tiny_model

from synergy_lib.errors import SynergyError
from synergy_lib.scoring import Scorer, engine

distributed = pytest.importorskip("distributed")

SENTENCES = [f"In {year}, she spilled the {noun} again." for year in range(1500) for noun in ("beans", "tea")]

# Runs in each worker. It cannot see the user's model folder, and logs what it loads and scores.
# Worker 1 is killed in the middle of its second shard; worker 0 waits for that, so it surely happens mid-run.
PRELOAD = """
import os, pathlib, signal, time
from synergy_lib.scoring import cluster, engine

home = pathlib.Path(os.environ["SYNERGY_CACHE"])
access, load, run = os.access, engine._model, engine.Engine.run
events = []

def note(event):
    events.append(event)
    (home / "log").write_text(" ".join(events))

def scoring(self, shard):
    note("shard")
    if events.count("shard") == 2:
        if home.name == "1":
            (home.parent / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        for _ in range(1200):
            time.sleep(0 if (home.parent / "killed").exists() else 0.1)
    return run(self, shard)

def dask_setup(worker):
    os.access = lambda path, *rest, **more: "unshared" not in str(path) and access(path, *rest, **more)
    engine._model = lambda *arguments: note("load") or load(*arguments)
    engine.Engine.run = scoring
"""


@pytest.fixture
def cluster(tmp_path):
    (tmp_path / "preload.py").write_text(PRELOAD)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **local) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host=127.0.0.1", "--dashboard-address=127.0.0.1:0", "--no-dashboard", "--no-nanny"]
        command += ["--nthreads=1", f"--preload={tmp_path / 'preload.py'}"]
        workers = [
            subprocess.Popen(command, env=os.environ | {"SYNERGY_CACHE": str(tmp_path / name)})
            for name in "01"
        ]
        try:
            scheduler.wait_for_workers(2, timeout=180)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_numbers(cluster, tmp_path, monkeypatch):
    address, workers = cluster
    model = save_tiny_model(tmp_path / "unshared")
    local = Scorer(model, cache=False)
    expected, loss = local.score(SENTENCES), local.reference_loss(SENTENCES[0])

    monkeypatch.delattr(engine, "load")
    monkeypatch.setattr("synergy_lib.scoring.cluster.CHUNK_BYTES", 50_000)
    remote = Scorer(model, scheduler=address)
    scores = remote.score(SENTENCES)

    assert [worker.poll() for worker in workers] == [None, -9]
    assert scores.sentence.tolist() == SENTENCES
    np.testing.assert_allclose(scores.logp, expected.logp, atol=1e-3)
    assert remote.reference_loss(SENTENCES[0]) == pytest.approx(loss)
    assert remote.describe() == local.describe()
    assert [(tmp_path / name / "log").read_text().count("load") for name in "01"] == [1, 1]
    assert all(list((tmp_path / name).glob("models/*/model.safetensors")) for name in "01")
    assert Scorer(model).score(SENTENCES).logp.equals(scores.logp)
    with pytest.raises(SynergyError, match="'cuda:99' is not available"):
        Scorer(model, device="cuda:99", scheduler=address).score(["An error on a worker reaches the user."])


def test_a_bad_scheduler_address_is_named(tiny_model):
    with pytest.raises(SynergyError, match="No Dask scheduler answers at 'nonsense://"):
        Scorer(tiny_model, cache=False, scheduler="nonsense://127.0.0.1:0").score(SENTENCES[:1])
