"""Scoring on the workers of an existing Dask cluster. They get token ids, and load the model themselves."""

import os
import sys
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from operator import methodcaller
from typing import Any

import numpy as np
from tqdm import tqdm

from ..errors import SynergyError
from . import sending
from .checkpoint import Checkpoint
from .packing import Output, Request, Scored, Tokens, fitting
lazy from .engine import load

try:
    import distributed
except ImportError as error:
    raise SynergyError("Scoring on a cluster needs Dask: pip install 'synergy-lib[dask]'.") from error

SHARD_NODES = 2048  # the most work that dies with a worker's thread


@dataclass
class Cluster:
    """Stands in for an Engine."""

    address: str
    checkpoint: Checkpoint
    dtype: str
    device: str | None
    cache: bool

    @property
    def place(self) -> str:
        return f"the workers of {self.address}"

    def run(self, requests: Sequence[Request], output: Output) -> Generator[Scored]:
        """Answer shards of sorted requests, so that those with a shared prefix stay together."""
        order = sorted(range(len(requests)), key=requests.__getitem__)
        ordered = [requests[i] for i in order]
        starts = [0]
        while starts[-1] < len(ordered):
            starts.append(fitting(ordered, starts[-1], SHARD_NODES))
        jobs = [partial(_run, ordered[start:stop], output) for start, stop in pairwise(starts)]
        with closing(self._map(jobs)) as results:
            for number, batches in results:
                for batch in batches:
                    yield batch._replace(indices=[order[starts[number] + i] for i in batch.indices])

    def loss(self, sentence: Tokens) -> float:
        return dict(self._map([methodcaller("loss", sentence)]))[0]

    def head(self, states: np.ndarray) -> np.ndarray:
        return dict(self._map([methodcaller("head", states)]))[0]

    def _map(self, jobs: Sequence[Callable]) -> Generator[tuple[int, Any]]:
        """Each job's number and result, as they finish. Dask reruns the jobs of a worker that dies."""
        try:
            client = distributed.Client(self.address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SynergyError(f"No Dask scheduler answers at {self.address!r}: {error}") from error
        with client:
            if not client.nthreads():
                tqdm.write(f"The scheduler at {self.address} has no workers. Waiting for one.", sys.stderr)
            work = partial(self._work, self.checkpoint.identity)
            numbers = {client.submit(work, job, pure=False): number for number, job in enumerate(jobs)}
            waiting = distributed.as_completed(numbers, loop=client.loop)
            for future in waiting:
                number = numbers.pop(future)
                try:
                    yield number, future.result()
                except sending.LacksModel as lack:
                    sending.send(client, lack.args[0], self.checkpoint)
                    again = client.submit(work, jobs[number], pure=False)
                    numbers[again] = number
                    waiting.add(again)
                except (distributed.KilledWorker, distributed.CancelledError) as error:
                    raise SynergyError(f"The cluster at {self.address!r} failed: {error}") from error

    def _work(self, identity: str, job: Callable) -> Any:
        """On a worker: do `job` with its engine."""
        checkpoint, worker = self.checkpoint, distributed.get_worker().address
        if checkpoint.identity != identity:
            raise SynergyError(f"Worker {worker} has other versions of synergy, transformers or tokenizers.")
        if checkpoint.local:
            if not (folder := sending.find(checkpoint)):
                raise sending.LacksModel(worker)
            checkpoint = replace(checkpoint, id=folder)
        # A job that was given a GPU must not fall back on its CPU.
        has_gpu = os.environ.get("CUDA_VISIBLE_DEVICES", "") not in ("", "-1", "NoDevFiles")
        return job(load(checkpoint, self.dtype, self.device or ("cuda" if has_gpu else None), self.cache))


def _run(requests: Sequence[Request], output: Output, engine: Any) -> list[Scored]:
    return list(engine.run(requests, output))
