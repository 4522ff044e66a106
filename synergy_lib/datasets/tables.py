"""Tables as spreadsheets save them: TSV, CSV and xlsx."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from ..errors import SynergyError
from ..storage.files import atomic, csv_text, open_text, without_nul, write_text
from ..storage.places import in_study

Source: TypeAlias = str | Path | pd.DataFrame
Columns = Mapping[str, tuple[str, ...]]
Rows = Iterator[tuple[int, list[str]]]

SUFFIXES = (".tsv", ".csv", ".xlsx")
MAX_ROWS = 200_000
HEADER_WITHIN = 50
# The apostrophe that `csv_text` puts before a cell that a spreadsheet would run.
GUARD = re.compile(r"^'(?=[=+\-@])")
# How Excel writes a control character, such as the carriage return of a line break in a cell.
CONTROL = re.compile("_x(00[01][0-9A-F])_")
INVISIBLE = re.compile("[\x00-\x08\x0e-\x1b\xad\u200b\ufeff]")
# A quotation mark where a program that quotes its cells would never leave one.
BARE_QUOTE = re.compile(r'(?:^|\t)(?:[^"\t]+"[^"\t]+"|"[^"\t]+"[^"\t\r\n]|"[^"\t]*\t)')


def name_of(source: Source) -> str:
    """What messages call a table."""
    return "the table" if isinstance(source, pd.DataFrame) else str(source)


def tidy(cell: object) -> str:
    """A cell's text with single spaces, composed accents and no invisible characters."""
    text = (
        "" if cell is None else INVISIBLE.sub("", CONTROL.sub(lambda code: chr(int(code[1], 16)), str(cell)))
    )
    return unicodedata.normalize("NFC", " ".join(text.split()))


def lines(path: Path, most: int | None = None) -> dict[int, str]:
    """The lines of a text file that are not empty, by their numbers. Tabs stay."""
    with open_text(path) as file:
        numbered = enumerate(without_nul(file), 1)
        return dict(islice(((n, line.strip()) for n, line in numbered if tidy(line)), most))


def _quotes_cells(path: Path) -> bool:
    """Excel and LibreOffice quote the cells of a TSV file. Google Sheets and people do not."""
    with open_text(path) as file:
        if any(BARE_QUOTE.search(line) for line in file if '"' in line):
            return False
        file.seek(0)
        try:
            return not any("\t" in "".join(row) for row in csv.reader(file, delimiter="\t", strict=True))
        except csv.Error:
            return False


def _text_rows(path: Path, delimiter: str) -> Iterator[list[str]]:
    bare = delimiter == "\t" and not _quotes_cells(path)
    with open_text(path) as file:
        quoting: Any = csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL
        text = without_nul(file)
        rows = csv.reader(text, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
        try:
            yield from rows
        except csv.Error as error:
            raise _Malformed(
                f"{path}, line {rows.line_num}: {error}. Look for a stray quotation mark or a huge "
                "cell here or above, or save the table from a spreadsheet."
            ) from None


class MissingColumn(SynergyError):
    """No row near the top names every column that is needed."""


class _Malformed(SynergyError):
    """Quoting that makes no sense with this delimiter."""


def _sheets(path: Path) -> list[Iterator[Any]]:
    import openpyxl

    try:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            for sheet in book:
                sheet.reset_dimensions()
            return [iter(list(sheet.values)) for sheet in book if sheet.sheet_state == "visible"]
    except OSError as error:
        raise SynergyError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception as error:  # A damaged workbook fails in zipfile, the XML parser or openpyxl.
        raise SynergyError(f"{path} is not a readable workbook ({error}). Save it again as .xlsx.") from None


def _readings(source: Source) -> list[Iterator[Any]]:
    """Each way to see the source as rows of cells. The right one has the header."""
    if isinstance(source, pd.DataFrame):
        return [iter([list(source.columns), *source.astype(object).where(source.notna(), "").to_numpy()])]
    path = in_study(source)
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise SynergyError(f"{path}: save this spreadsheet as .xlsx or as 'CSV UTF-8'.")
    return _sheets(path) if path.suffix.lower() == ".xlsx" else [_text_rows(path, d) for d in "\t,;"]


def _header(row: Iterable[object], columns: Columns) -> dict[str, list[int]]:
    """Where each column stands in `row`, under the first of its names that is there."""
    cells = [tidy(cell).casefold() for cell in row]
    names = {key: next((n for n in (key, *aliases) if n in cells), None) for key, aliases in columns.items()}
    return {key: [i for i, cell in enumerate(cells) if cell == n] for key, n in names.items() if n}


def _body(
    source: Source, columns: Columns, optional: Collection[str]
) -> tuple[list[str], dict[str, int], Rows]:
    """The header, the place in it of each named column, and the rows under it."""
    name, required = name_of(source), [key for key in columns if key not in optional]
    found, nearest = [], set[str]()
    for rows in map(enumerate, _readings(source)):
        with suppress(_Malformed):
            for _, row in islice(rows, HEADER_WITHIN):
                places = _header(row, columns)
                nearest = max(nearest, set(places), key=len)
                if places.keys() >= set(required):
                    found.append(([*map(tidy, row)], places, rows))
                    break
    if not found:
        missing = ", ".join(repr(key) for key in required if key not in nearest)
        raise MissingColumn(f"{name}: no column {missing}. The header must name: {', '.join(required)}.")
    if len(found) > 1 and name.lower().endswith(".xlsx"):
        raise SynergyError(f"{name} has {len(found)} sheets with these columns. Keep one to a file.")
    header, places, rows = max(found, key=lambda reading: len(reading[0]))
    if twice := [key for key, at in places.items() if len(at) > 1]:
        raise SynergyError(f"{name} has two columns called {twice[0]!r}. Rename one.")

    def body() -> Rows:
        for index, row in rows:
            cells = [GUARD.sub("", tidy(cell)) for cell in row] + [""] * (len(header) - len(row))
            if any(cells[len(header) :]) and isinstance(row, list):
                raise SynergyError(
                    f"{name}, row {index + 1}: more cells than the header has. Put quotation marks around "
                    "a cell that holds the separator, or give the extra column a name."
                )
            if any(cells) and (cells != header or len(header) == 1):
                yield index + 1, cells[: len(header)]

    return header, {key: at for key, (at,) in places.items()}, body()


def records(source: Source, columns: Columns, optional: Collection[str] = ()) -> Iterator[dict[str, Any]]:
    """Stream the rows under the header: `row` (its number in a spreadsheet) and each named column's text."""
    _, places, rows = _body(source, columns, optional)
    for number, cells in rows:
        if any(named := [cells[places[key]] if key in places else "" for key in columns]):
            yield {"row": number, **dict(zip(columns, named, strict=True))}


def read_all(
    source: Source, columns: Columns, optional: Collection[str] = ()
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Every column as text, indexed by spreadsheet row, and the header under which each of `columns` stands.

    `columns` maps each name to its other accepted headers. A header that recurs is numbered, as by pandas.
    """
    header, places, body = _body(source, columns, optional)
    rows = dict(islice(body, MAX_ROWS + 1))
    if not rows:
        raise SynergyError(f"{name_of(source)} has no rows under its header.")
    if len(rows) > MAX_ROWS:
        raise SynergyError(f"{name_of(source)} has more than {MAX_ROWS:,} rows, the limit. Split it.")
    titles = [f"{title}.{n}" if (n := header[:at].count(title)) else title for at, title in enumerate(header)]
    table = pd.DataFrame(rows.values(), list(rows), titles, dtype=str)
    used = [title for title, given in zip(titles, header, strict=True) if given or table[title].any()]
    return table[used], {key: titles[at] for key, at in places.items()}


def named(table: pd.DataFrame, headers: Mapping[str, str], columns: Columns) -> pd.DataFrame:
    """`row` and `columns` of a table from `read_all`, without its empty rows. An absent column is empty."""
    chosen = pd.DataFrame({key: table[headers[key]] if key in headers else "" for key in columns})
    return chosen[(chosen != "").any(axis=1)].reset_index(names="row")


def read_table(source: Source, columns: Columns, optional: Collection[str] = ()) -> pd.DataFrame:
    """The named columns as text, plus `row`."""
    return named(*read_all(source, columns, optional), columns)


def check_new(path: Path) -> None:
    """Refuse a path where no table can be written, or where one would replace a file."""
    if path.suffix.lower() not in SUFFIXES:
        raise SynergyError(f"{path}: the name must end in .tsv, .csv or .xlsx.")
    if path.exists():
        raise SynergyError(f"{path} already exists and is never overwritten. Choose another name.")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write a new table whose cells stay text in a spreadsheet and read back unchanged."""
    check_new(path)
    try:
        if path.suffix.lower() != ".xlsx":
            write_text(path, csv_text(table, "," if path.suffix.lower() == ".csv" else "\t"))
            return
        with atomic(path) as scratch, scratch.open("wb") as file, pd.ExcelWriter(file, "openpyxl") as book:
            table.to_excel(book, index=False)
            for cell in chain.from_iterable(book.book.active):
                cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type
    except OSError as error:
        raise SynergyError(f"Cannot write {path}: {error.strerror}.") from None
