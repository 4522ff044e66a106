"""Which steps of a sweep are up to date, judged by content."""

import json
import platform
import shutil
import sys
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from threading import Lock
from typing import Any

from ..storage.files import atomic, digest, file_digest, read_json, write_json
from ..storage.publish import remove

STAMPS = "stamps.json"
PACKAGES = "synergy-lib torch transformers tokenizers numpy pandas scipy lemminflect spacy papermill plotly"


class Stamps:
    """For each finished step in a folder: its key, the files that it wrote and the modules that it imported.

    A step is fresh while its key, and every byte of those files, are as they were when it finished.
    """

    def __init__(self, folder: Path) -> None:
        self.folder, self._lock = folder, Lock()
        try:
            stored = read_json(folder / STAMPS)
        except FileNotFoundError, ValueError:
            stored = {}
        self.done: dict[str, dict[str, Any]] = {name: x for name, x in stored.items() if isinstance(x, dict)}

    def _digests(self, names: Iterable[str]) -> dict[str, str | None]:
        paths = {name: self.folder / name for name in names}
        return {name: file_digest(path) if path.is_file() else None for name, path in paths.items()}

    def fresh(self, name: str, key: str) -> bool:
        stamp = self.done.get(name)
        if not stamp or stamp["key"] != key:
            return False
        files = stamp["outputs"] | stamp["imports"]
        return files == self._digests(files)

    def take(self, name: str, key: str, other: Stamps) -> bool:
        """Whether a step is fresh here, after copying it from `other` if it is fresh only there."""
        if self.fresh(name, key):
            return True
        if not other.fresh(name, key):
            return False
        self.clear(name)
        for output in other.done[name]["outputs"]:
            with atomic(self.folder / output) as scratch:
                shutil.copyfile(other.folder / output, scratch)
        self._set(name, other.done[name])
        return True

    def record(self, name: str, key: str | None, outputs: Iterable[str], imports: Iterable[str] = ()) -> None:
        """Without a key, a step is never fresh, but its files are known to be ours."""
        self._set(name, {"key": key, "outputs": self._digests(outputs), "imports": self._digests(imports)})

    def clear(self, name: str) -> None:
        remove(self.folder, self.done.pop(name, {}).get("outputs", []))

    def outputs(self) -> list[str]:
        return [
            name for stamp in self.done.values() for name in stamp["outputs"] if (self.folder / name).exists()
        ]

    def _set(self, name: str, stamp: dict[str, Any]) -> None:
        with self._lock:
            self.done[name] = stamp
            write_json(self.folder / STAMPS, self.done)


def own_modules() -> str:
    """As JSON, the files of the user's modules that are imported: those outside any Python installation."""
    files = []
    for name, module in sys.modules.copy().items():
        file = getattr(module, "__dict__", {}).get("__file__")
        if not isinstance(file, str) or name.startswith("synergy_lib"):
            continue
        if not file.startswith((sys.prefix, sys.base_prefix)) and "site-packages" not in file:
            files.append(file)
    return json.dumps(files)


def packages() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in PACKAGES.split()}


def library_digest() -> str:
    """Changes with this library's files, and with the versions of the packages that compute for it."""
    files = [
        path for path in Path(__file__).parents[1].rglob("*.*") if path.suffix != ".pyc" and path.is_file()
    ]
    return digest(packages(), [file_digest(path) for path in sorted(files)])
