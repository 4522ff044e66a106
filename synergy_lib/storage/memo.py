"""The user's cache folder, and small values that are slow to compute and so kept there."""

import json
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from .files import digest, write_text


def cache_folder() -> Path:
    return Path(os.environ.get("SYNERGY_CACHE") or platformdirs.user_cache_dir("synergy")).expanduser()


def short(*parts: object) -> str:
    """A name for a cache's file or folder. Windows allows a whole path only 259 characters."""
    return digest(*parts)[:24]


@cache  # Python's own memory of warnings is wiped whenever a library that is imported adds a filter.
def _warn_once(cause: str) -> None:
    warnings.warn(f"{cause}, so nothing is kept. SYNERGY_CACHE names another folder.", stacklevel=1)


@contextmanager
def if_writable() -> Iterator[None]:
    """A cache only saves time, so work goes on without one that is full or read-only."""
    try:
        yield
    except OSError as error:
        _warn_once(f"Cannot write to the cache {cache_folder()} ({error.strerror})")


def remembered(key: object, compute: Callable[[], Any], enabled: bool = True) -> Any:
    """The JSON value stored under `key`; computed and stored if it is absent or damaged."""
    if not enabled:
        return compute()
    path = cache_folder() / "facts" / f"{short(key)}.json"
    try:
        value, checksum = json.loads(path.read_bytes())
        if checksum == digest(key, value):
            return value
    except OSError, ValueError, TypeError:
        pass
    value = compute()
    with if_writable():
        write_text(path, json.dumps([value, digest(key, value)]))
    return value
