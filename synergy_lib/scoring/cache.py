"""Rows on disk, safe without locks: a file is named by its checksum, written whole and never changed."""

import hashlib
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from ..storage.files import atomic
from ..storage.memo import if_writable

SAVE_SECONDS, SAVE_ROWS = 10, 10_000
SMALL_BYTES = 1 << 20
MOST_SMALL_FILES = 64
KEYS_ONLY = pa.ipc.IpcReadOptions(included_fields=[0], use_threads=False)


def fetch(folder: Path | None, schema: pa.Schema, keys: list[str], compute: Callable) -> pa.Table:
    """The row of each key. Those that `folder` lacks come from the generator `compute(missing keys)`."""
    wanted = pa.array(keys, pa.string())
    found = [
        schema.empty_table(),
        *(part.filter(pc.is_in(part["key"], wanted)) for part in read(folder, wanted)),
    ]
    missing = wanted.filter(pc.invert(pc.is_in(wanted, pa.concat_tables(found)["key"])))
    if len(missing):
        found += _saving(folder, schema, compute(missing.unique().to_pylist()))
    table = pa.concat_tables(found)
    return table.take(pc.index_in(wanted, table["key"]))


def _saving(folder: Path | None, schema: pa.Schema, source: Generator) -> list[pa.Table]:
    """Gather rows, storing them as they come and on the way out, whatever ends the run."""
    tables, rows, saved = [], list[tuple](), time.monotonic()

    def save() -> None:
        if rows:
            tables.append(pa.table(list(zip(*rows, strict=True)), schema=schema))
            rows.clear()
            if folder:
                with if_writable():
                    add(folder, tables[-1])

    with closing(source):
        try:
            for row in source:
                rows.append(row)
                if time.monotonic() - saved > SAVE_SECONDS or len(rows) == SAVE_ROWS:
                    save()
                    saved = time.monotonic()
        finally:
            save()
    return tables


def read(folder: Path | None, wanted: pa.Array | None = None) -> Iterator[pa.Table]:
    """Every intact segment in `folder`, or those that hold a `wanted` key, one at a time."""
    seen: set[Path] = set()
    # Listing again finds the file into which another process has just merged those that vanished.
    while folder and (paths := sorted(set(folder.glob("*.arrow")) - seen)):
        seen.update(paths)
        useful = (path for path in paths if wanted is None or _holds(path, wanted))
        yield from (table for path in useful if (table := _intact(path)) is not None)


def add(folder: Path, table: pa.Table) -> None:
    """Store `table` as a new segment, and merge the small segments once there are many."""
    _write(folder, table)
    small = [path for path in folder.glob("*.arrow") if _is_small(path)]
    if len(small) > MOST_SMALL_FILES:
        tables = {path: part for path in sorted(small) if (part := _intact(path)) is not None}
        merged = _write(folder, pa.concat_tables([table[:0], *tables.values()]))
        for path in tables.keys() - {merged}:
            path.unlink(missing_ok=True)


def _write(folder: Path, table: pa.Table) -> Path:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table.combine_chunks())
    data = sink.getvalue()
    path = folder / f"{_checksum(data)}.arrow"
    with atomic(path) as scratch:
        scratch.write_bytes(data)
    return path


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def _holds(path: Path, wanted: pa.Array) -> bool:
    """Only the keys are read, so that a large cache does not slow down a small question."""
    try:
        with pa.OSFile(str(path)) as file:
            keys = pa.ipc.open_file(file, options=KEYS_ONLY).read_all()["key"]
        keys.validate(full=True)
    except OSError, ValueError, KeyError, pa.ArrowException:
        return False
    return pc.any(pc.is_in(wanted, keys)).as_py()


def _intact(path: Path) -> pa.Table | None:
    try:
        data = path.read_bytes()
    except OSError:
        return None
    return pa.ipc.open_file(data).read_all() if _checksum(data) == path.stem else None


def _is_small(path: Path) -> bool:
    try:
        return path.stat().st_size < SMALL_BYTES
    except OSError:  # another process has merged it
        return False
