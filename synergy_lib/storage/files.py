"""Reading text, content hashes, and writes that a kill cannot leave half done."""

import gzip
import hashlib
import json
import os
import re
import unicodedata
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

lazy import pandas as pd

from ..errors import SynergyError

# How Excel writes a control character, such as the carriage return of a line break in a cell.
CONTROL = re.compile("_x(00[01][0-9A-F])_")
INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\xad\u200b\ufeff]")
QUOTES = str.maketrans("‘’‚‛“”„‟", "''''" + '""""')


def tidy(cell: object) -> str:
    """A cell's text with single spaces, composed accents and no invisible characters."""
    text = "" if cell is None else str(cell)
    if not (text.isascii() and text.isprintable()) or "_x" in text:
        text = CONTROL.sub(lambda code: chr(int(code[1], 16)), text)
        text = unicodedata.normalize("NFC", INVISIBLE.sub("", text))
    return " ".join(text.split())


def plain_quotes(text: str) -> str:
    """`text` with plain quotation marks for a word processor's. Every character keeps its place."""
    return text if text.isascii() else text.translate(QUOTES)


@contextmanager
def open_text(path: Path, newline: str | None = None) -> Iterator[TextIO]:
    """A user's UTF-8 file, which may be gzipped. A failure to read it becomes advice."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline=newline) as file:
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


def text_digest(path: Path) -> str:
    """The same with every line ending in LF, so that git's conversions on Windows change nothing."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:16]}.partial")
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
        scratch.write_text(text, newline="\n")


def write_parquet(path: Path, frame: pd.DataFrame, index: bool = False) -> None:
    """Write a table, whole or not at all."""
    with atomic(path) as scratch:
        frame.to_parquet(scratch, index=index)


def write_json(path: Path, value: object) -> None:
    """Write JSON, whole or not at all. An infinite number is written as `Infinity`."""
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())
