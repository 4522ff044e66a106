"""Reading text, content hashes, and writes that a kill cannot leave half done."""

import gzip
import hashlib
import json
import os
import re
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from ..errors import SynergyError

if TYPE_CHECKING:
    import pandas as pd

# The start of a cell that a spreadsheet would run. A plain number or a dash is harmless, and stays as it is.
FORMULA = r"^(?=\s*[=+\-@])(?!(?:[+-](?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?|-+)\Z)"


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """A user's UTF-8 file, which may be gzipped. A failure to read it becomes advice."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            yield file
    except UnicodeError:
        raise SynergyError(
            f"{path} is not UTF-8 text. Save it as 'CSV UTF-8' or .xlsx in Excel, or with the character "
            "set 'Unicode (UTF-8)' in LibreOffice or a text editor; gzip needs the suffix .gz."
        ) from None
    except (OSError, EOFError, zlib.error) as error:
        raise SynergyError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def without_nul(texts: Iterable[str]) -> Iterator[str]:
    """Text from `open_text`, refused if it holds a NUL. UTF-16 or a damaged file can pass for UTF-8."""
    for text in texts:
        if "\0" in text:
            raise UnicodeError
        yield text


def digest(*parts: object) -> str:
    """SHA-256 of any JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """SHA-256 of a file's bytes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text, whole or not at all."""
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="\n")


def csv_text(frame: "pd.DataFrame", sep: str = ",") -> str:
    """A table at full precision, with an apostrophe before any text that a spreadsheet would run."""
    safe = frame.rename(columns=lambda name: re.sub(FORMULA, "'", str(name))).replace(
        FORMULA, "'", regex=True
    )
    # The byte-order mark is how Excel knows UTF-8. It is left out where it would change nothing.
    text = safe.to_csv(index=False, sep=sep, lineterminator="\n")
    return text if text.isascii() else "\ufeff" + text


def write_parquet(path: Path, frame: "pd.DataFrame", index: bool = False) -> None:
    """Write a table, whole or not at all."""
    with atomic(path) as scratch:
        frame.to_parquet(scratch, index=index)


def write_json(path: Path, value: object) -> None:
    """Write JSON, whole or not at all. An infinite number is written as `Infinity`."""
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
