"""Scoring on a real Dask scheduler and two worker processes, started on loopback as docs/clusters.md says."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from tiny import save_tiny_model

from synergy_lib.errors import SynergyError
from synergy_lib.scoring import Scorer, cluster
from synergy_lib.storage import progress

SENTENCES = [f"In {year}, she spilled the {noun} again." for year in range(60) for noun in ("beans", "tea")]
RECIPE = (Path(__file__).parents[1] / "docs/clusters.md").read_text().replace("\\\n", "")

# Runs in each worker. It cannot see the user's model folder, and logs what it loads and scores.
# Worker 1 is killed in the middle of its second shard; worker 0 waits for that, so it surely happens mid-run.
PRELOAD = """
import os, pathlib, signal, time
from synergy_lib.scoring import engine

home = pathlib.Path(os.environ["SYNERGY_CACHE"])
access, load, run = os.access, engine._model, engine.Engine.run
events = []

def note(event):
    events.append(event)
    home.mkdir(exist_ok=True)
    (home / "log").write_text(" ".join(events))

def scoring(self, *job):
    note("shard")
    if events.count("shard") == 2:
        if home.name == "1":
            (home.parent / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        for _ in range(1200):
            time.sleep(0 if (home.parent / "killed").exists() else 0.1)
    return run(self, *job)

def dask_setup(worker):
    os.access = lambda path, *rest, **more: "unshared" not in str(path) and access(path, *rest, **more)
    engine._model = lambda *arguments: note("load") or load(*arguments)
    engine.Engine.run = scoring
"""


@pytest.fixture
def start():
    """start(program, *arguments, **environment) runs a Dask program with the recipe's options."""
    processes = []

    def run(program, *arguments, **environment):
        options = re.search(rf"dask {program} .*?(--.*) &", RECIPE)[1].split()
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments, *options]
        processes.append(
            subprocess.Popen(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""} | environment)
        )
        return processes[-1]

    yield run
    for process in processes:
        process.kill()
        process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_numbers(start, tmp_path, monkeypatch, capfd):
    scheduler = start("scheduler", "--port=0", f"--scheduler-file={tmp_path / 'scheduler'}")
    model = save_tiny_model(tmp_path / "unshared")
    local = Scorer(model, cache=False)
    expected, loss = local.score(SENTENCES), local.reference_loss(SENTENCES[0])
    words, after = local.words(SENTENCES[:4]), local.next_logp(SENTENCES[:4])
    [layers] = local.layers(SENTENCES[:1], [1])
    (tmp_path / "preload.py").write_text(PRELOAD)
    with cluster.distributed.Client(
        scheduler_file=str(tmp_path / "scheduler"), set_as_default=False
    ) as client:
        address, workers = client.scheduler.address, []

        def hire(message, _):
            assert "has no workers" in message
            options = (address, "--no-nanny", f"--preload={tmp_path / 'preload.py'}")
            workers.extend(start("worker", *options, SYNERGY_CACHE=str(tmp_path / name)) for name in "01")
            client.wait_for_workers(2, timeout=180)

        monkeypatch.setattr(cluster.tqdm, "write", hire)
        monkeypatch.setattr(progress, "DELAY", 0)
        monkeypatch.setattr(cluster, "SHARD_NODES", 200)
        monkeypatch.setattr(cluster.sending, "CHUNK_BYTES", 50_000)
        monkeypatch.delattr("synergy_lib.scoring.scorer.load")
        remote = Scorer(model, scheduler=address)
        scores = remote.score(SENTENCES)

        assert [worker.poll() for worker in workers] == [None, -9]
        assert f"Scoring on the workers of {address}" in capfd.readouterr().err
        sockets = [
            x for process in (scheduler, workers[0]) for x in psutil.Process(process.pid).net_connections()
        ]
        assert {x.laddr.ip for x in sockets if x.status == "LISTEN"} == {"127.0.0.1"}
        assert scores.sentence.tolist() == SENTENCES
        np.testing.assert_allclose(scores.logp, expected.logp, atol=1e-3)
        np.testing.assert_allclose(remote.words(SENTENCES[:4]).surprisal, words.surprisal, atol=1e-4)
        np.testing.assert_allclose(remote.next_logp(SENTENCES[:4]), after, atol=1e-4)
        np.testing.assert_allclose(remote.layers(SENTENCES[:1], [1])[0].states, layers.states, atol=1e-4)
        assert remote.reference_loss(SENTENCES[0]) == pytest.approx(loss)
        assert remote.describe() == local.describe()
        assert [(tmp_path / name / "log").read_text().count("load") for name in "01"] == [1, 1]
        assert all(list((tmp_path / name).glob("models/*/model.safetensors")) for name in "01")
        assert Scorer(model).score(SENTENCES).logp.equals(scores.logp)

        client.run(lambda: os.environ.update(CUDA_VISIBLE_DEVICES="99"))
        with pytest.raises(SynergyError, match="'cuda' is not available"):
            remote.score(["A worker that was given a GPU does not fall back on its CPU."])


def test_a_bad_scheduler_address_is_named(tiny_model):
    with pytest.raises(SynergyError, match="No Dask scheduler answers at 'nonsense://"):
        Scorer(tiny_model, cache=False, scheduler="nonsense://127.0.0.1:0").score(SENTENCES[:1])
