"""Tables that go back to the user: their own columns stay as they were, and their text stays text."""

import re
from itertools import chain
from pathlib import Path

import pandas as pd
lazy from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from ..errors import SynergyError
from .files import atomic, write_parquet, write_text
from .tables import SUFFIXES

# The start of a cell that a spreadsheet would run. A plain number or a dash is harmless, and stays as it is.
FORMULA = re.compile(r"^(?=\s*[=+\-@])(?!(?:[+-](?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?|-+)\Z)")
SHEET_ROWS, CELL_LENGTH = 1_048_576, 32_767  # Excel's limits


def csv_text(frame: pd.DataFrame, sep: str = ",") -> str:
    """A table at full precision, with an apostrophe before any text that a spreadsheet would run."""
    safe = frame.rename(columns=lambda name: FORMULA.sub("'", str(name))).replace(FORMULA, "'", regex=True)
    # The byte-order mark is how Excel knows UTF-8. It is left out where it would change nothing.
    text = safe.to_csv(index=False, sep=sep, lineterminator="\n")
    return text if text.isascii() else "\ufeff" + text


def beside(given: pd.DataFrame, added: pd.DataFrame, model: str) -> pd.DataFrame:
    """The user's table with our columns after it. Where a name is theirs, ours gets the model's name too.

    `attrs["names"]` says what each of ours is called.
    """
    table, names = given.copy(), {}
    for name, values in added.items():
        free = str(name)
        while free in table:
            free += f"_{Path(model).name}"
        table[free], names[name] = values.array, free
    table.attrs["names"] = names
    return table


def check_new(path: Path, suffixes: tuple[str, ...] = SUFFIXES) -> None:
    """Refuse a path where no table can be written, or where one would replace a file."""
    if suffixes and path.suffix.lower() not in suffixes:
        raise SynergyError(f"{path}: the name must end in one of {', '.join(suffixes)}.")
    if path.exists(follow_symlinks=False):
        raise SynergyError(f"{path} already exists and is never overwritten. Choose another name.")


def _texts(table: pd.DataFrame) -> pd.Series:
    """How often each header, and each cell that is no number, occurs."""
    cells = table.select_dtypes(exclude="number").to_numpy().ravel()
    return pd.Series([*table.columns, *cells]).dropna().astype(str).value_counts()


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    if len(table) >= SHEET_ROWS:
        raise SynergyError(f"{path}: a workbook cannot hold {len(table):,} rows. Write .csv or .parquet.")
    for text in _texts(table).index:
        if len(text) > CELL_LENGTH or ILLEGAL_CHARACTERS_RE.search(text):
            cause = "is too long for a workbook, or has a control character"
            raise SynergyError(f"{path}: the cell {text[:40]!r} {cause}. Write .csv or .parquet.")
    with atomic(path) as scratch, scratch.open("wb") as file, pd.ExcelWriter(file, "openpyxl") as book:
        table.to_excel(book, index=False)
        for cell in chain.from_iterable(book.book.active):
            if isinstance(cell.value, str):
                cell.data_type = "s"


def write_table(table: pd.DataFrame, path: Path) -> list[str]:
    """Write a new table that reads back unchanged. Returns what the user should know of it."""
    check_new(path)
    names = table.attrs.get("names", {})
    notes = [f"Your column {a!r} is unchanged, and the new one is {b!r}." for a, b in names.items() if a != b]
    try:
        if path.suffix.lower() == ".xlsx":
            _write_workbook(table, path)
        elif path.suffix.lower() == ".parquet":  # A column has one type there.
            mixed = [name for name in table if pd.api.types.infer_dtype(table[name]).startswith("mixed")]
            write_parquet(path, table.astype(dict.fromkeys(mixed, "str")))
        else:
            write_text(path, csv_text(table, "," if path.suffix.lower() == ".csv" else "\t"))
            if guarded := sum(count for cell, count in _texts(table).items() if FORMULA.match(str(cell))):
                notes.append(
                    f"Cells with an apostrophe put in front, lest a spreadsheet run them as formulas: "
                    f"{guarded:,}. A .parquet or .xlsx file holds them exactly."
                )
    except OSError as error:
        raise SynergyError(f"Cannot write {path}: {error.strerror}.") from None
    return notes
