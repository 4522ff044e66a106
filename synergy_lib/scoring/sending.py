"""Copy a local model to a Dask worker that cannot see its folder. All but `send` runs on the worker."""

import os
import shutil
import uuid
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

lazy from distributed.comm import CommClosedError

from ..errors import SynergyError
from ..storage.memo import cache_folder
from .checkpoint import Checkpoint, folder_digest, model_files

CHUNK_BYTES = 1 << 26


class LacksModel(Exception):
    """The worker whose address this carries must first be sent the local model folder."""


def send(client: Any, worker: str, checkpoint: Checkpoint) -> None:
    """Copy the folder into the worker's cache, a chunk at a time."""
    call, staging = partial(client.run, workers=[worker]), uuid.uuid4().hex
    # A worker that has died needs no model, and its tasks go to the others.
    with suppress(CommClosedError):
        if worker not in client.nthreads() or call(find, checkpoint)[worker]:
            return
        for path in model_files(Path(checkpoint.id)):
            with path.open("rb") as file:
                for _ in range(path.stat().st_size // CHUNK_BYTES + 1):
                    call(_append, staging, path.name, file.read(CHUNK_BYTES))
        call(_install, staging, checkpoint)


def find(checkpoint: Checkpoint) -> str | None:
    """Where this worker has exactly the files of a local model."""
    places = [path for path in (Path(checkpoint.id), _copy(checkpoint.revision)) if os.access(path, os.R_OK)]
    return next((str(path) for path in places if folder_digest(path) == checkpoint.revision), None)


def _copy(name: str) -> Path:
    return cache_folder() / "models" / name[:32]


def _append(staging: str, name: str, chunk: bytes) -> None:
    _copy(staging).mkdir(parents=True, exist_ok=True)
    with (_copy(staging) / name).open("ab") as file:
        file.write(chunk)


def _install(staging: str, checkpoint: Checkpoint) -> None:
    shutil.rmtree(_copy(checkpoint.revision), ignore_errors=True)
    _copy(staging).rename(_copy(checkpoint.revision))
    if not find(checkpoint):
        raise SynergyError(f"Model {checkpoint.id!r} changed while it was being sent to a worker.")
