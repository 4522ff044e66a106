"""The one reader of tables and lists, as spreadsheets and people save them."""

import csv
import os
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import chain, islice, tee
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
lazy import openpyxl

from ..errors import SynergyError
from .files import open_text, tidy, without_nul
from .places import in_study

type Source = str | Path | pd.DataFrame
type Column = str | int  # A header in any letter case, or a number from 1.
type Columns = Mapping[str, Sequence[Column]]  # What each column may be called, the preferred name first.
type Rows = Iterator[tuple[int, Sequence[Any]]]

SUFFIXES = (".tsv", ".csv", ".xlsx", ".parquet")
FOREIGN_SUFFIXES = (".xls", ".ods", ".numbers")
MAX_ROWS = 200_000
HEADER_WITHIN = 50
LONGEST_TITLE = 2  # rows above a header that are as wide as it is
# The apostrophe that `csv_text` puts before a cell that a spreadsheet would run.
GUARD = re.compile(r"^'(?=[=+\-@])")
FILE_NAME = re.compile(r"\w\.(txt|[ct]sv|xlsx?|ods|parquet|gz|jsonl?|tok|md|conll\w*|cupt)$", re.I)
NUMBER = re.compile(r"-?\d+([.,]\d+)?")
# A quotation mark where a program that quotes its cells would never leave one.
BARE_QUOTE = re.compile(r'(?:^|\t)(?:[^"\t]+"[^"\t]+"|"[^"\t]+"[^"\t\r\n]|"[^"\t]*\t)')
QUOTED_CELL = re.compile(r'(?:^|\t)"([^"\t]+)"(?=\t|$)')
BARE_COMMA = re.compile(r'(?:^|\t)[^"\t]*,[^"\t]*(?:\t|$)')


class MissingColumn(SynergyError):
    """No row near the top names every column that is needed."""


class _Malformed(SynergyError):
    """Quoting that makes no sense with this delimiter."""


class Formatted(NamedTuple):
    """A workbook's cell that does not show its value as Python spells it: 50%, a date, TRUE."""

    value: object

    def __str__(self) -> str:
        return str(self.value)


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    cells: pd.DataFrame  # as they were read
    text: pd.DataFrame  # the same as tidy text, indexed by spreadsheet row
    headers: dict[str, str]  # under which each column that was asked for stands

    @property
    def given(self) -> pd.DataFrame:
        """The user's table, with its cells' own types."""
        typed = self.cells.copy()
        for at, kind in enumerate(typed.dtypes):
            if pd.api.types.is_object_dtype(kind):
                values = typed.iloc[:, at].map(lambda x: x.value if isinstance(x, Formatted) else x)
                typed.isetitem(at, values)
        return typed

    def column(self, key: str) -> pd.Series:
        """The text of a column that was asked for. One that is absent is empty."""
        return self.text[self.headers[key]] if key in self.headers else pd.Series("", self.text.index)

    def header(self, column: Column) -> str:
        if places := _places(list(self.text), [column]):
            return self.text.columns[places[0]]
        raise MissingColumn(f"{self.name} has no column {column!r}. It has: {', '.join(self.text)}.")

    def require_text(self, header: str) -> None:
        """Refuse a column in which a workbook shows something other than it stores."""
        cells = self.cells.iloc[:, list(self.text).index(header)]
        for row, cell in zip(self.text.index, cells, strict=True):
            if isinstance(cell, Formatted):
                raise SynergyError(
                    f"{self.name}, row {row}: {header!r} holds the value {cell}, not the text that is shown. "
                    "Format the column as text and type it again, or save the sheet as 'CSV UTF-8'."
                )


def name_of(source: Source) -> str:
    """What messages call a table."""
    return "the table" if isinstance(source, pd.DataFrame) else str(source)


def suffix(path: str | Path) -> str:
    return Path(str(path).lower().removesuffix(".gz")).suffix


def is_table(source: Source) -> bool:
    """Whether its name says so. Any other file may be a table too."""
    return isinstance(source, pd.DataFrame) or suffix(source) in SUFFIXES + FOREIGN_SUFFIXES


def is_file(given: object) -> bool:
    """Whether an argument that may be text names a file instead: a Path does, and so does "list.txt"."""
    if not isinstance(given, str) or "\n" in given:
        return isinstance(given, Path)
    return bool(FILE_NAME.search(given)) or (" " not in given and os.sep in given and Path(given).exists())


def lines(path: Path, most: int | None = None) -> dict[int, str]:
    """The lines of a text file that are not empty, by their numbers. Tabs stay."""
    with open_text(path) as file:
        numbered = enumerate(without_nul(file), 1)
        return dict(islice(((n, line.strip()) for n, line in numbered if tidy(line)), most))


def _quotes_cells(path: Path) -> bool:
    """Excel quotes the cells of a TSV file that need it, and R all text. Google Sheets and people do not."""
    with open_text(path) as file:
        first = next((line.strip() for line in islice(file, HEADER_WITHIN) if "\t" in line.strip()), "")
        quotes_header = first.startswith('"') and first.endswith('"')
        file.seek(0)
        reasons = "[;]" if any(BARE_COMMA.search(line) for line in file if "," in line) else "[,;]"
        file.seek(0)
        for line in (line for line in file if '"' in line):
            is_needless = any(not re.search(reasons, cell) for cell in QUOTED_CELL.findall(line))
            if BARE_QUOTE.search(line) or (is_needless and not quotes_header):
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


def _sheets(path: Path) -> list[list[tuple]]:
    def value(cell: Any) -> object:
        if cell.value is None or isinstance(cell.value, str):
            return cell.value
        is_plain = cell.number_format in ("General", "@") and not isinstance(cell.value, bool)
        return cell.value if is_plain else Formatted(cell.value)

    try:
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            for sheet in book:
                sheet.reset_dimensions()
            visible = [sheet for sheet in book if sheet.sheet_state == "visible"]
            return [[tuple(map(value, row)) for row in sheet.rows] for sheet in visible]
    except OSError as error:
        raise SynergyError(f"Cannot read {path}: {error.strerror}.") from None
    except Exception as error:  # A damaged workbook fails in zipfile, the XML parser or openpyxl.
        raise SynergyError(f"{path} is not a readable workbook ({error}). Save it again as .xlsx.") from None


def _readings(source: Source) -> list[tuple[str, Iterable[Any]]]:
    """Each way to see the source as rows of cells, after any delimiter. The right one has the header."""
    if isinstance(source, pd.DataFrame):
        return [("", [list(source.columns), *source.astype(object).where(source.notna(), None).to_numpy()])]
    path = in_study(source)
    if suffix(path) in FOREIGN_SUFFIXES:
        raise SynergyError(f"{path}: save this spreadsheet as .xlsx or as 'CSV UTF-8'.")
    if suffix(path) == ".parquet":
        try:
            return _readings(pd.read_parquet(path))
        except (OSError, ValueError) as error:
            raise SynergyError(f"Cannot read {path}: {error}") from None
    if suffix(path) == ".xlsx":
        return [("", sheet) for sheet in _sheets(path)]
    return [(delimiter, _text_rows(path, delimiter)) for delimiter in "\t,;"]


def _places(header: Sequence[str], names: Sequence[Column]) -> list[int]:
    """Where in `header` the first of `names` that is there stands. "" is a first column with no header."""
    cells = [cell.casefold() for cell in header]
    for name in (tidy(name).casefold() for name in names):
        if places := [i for i, cell in enumerate(cells) if cell == name and (name or i == 0)]:
            return places
        if name.isdecimal() and 0 < int(name) <= len(cells):
            return [int(name) - 1]
    return []


class _Header(NamedTuple):
    row: int
    cells: list[str]
    places: dict[str, list[int]]
    below: Rows
    delimiter: str = ""


def _header(rows: Rows, columns: Columns, required: set[str]) -> _Header:
    """The first row that has the `required` columns, or else the nearest to it, and their places in it."""
    nearest, above = _Header(0, [], {}, rows), list[int]()
    for number, row in islice(rows, HEADER_WITHIN):
        cells = [*map(tidy, row)]
        places = {key: at for key, names in columns.items() if any(cells) and (at := _places(cells, names))}
        is_named = any(not str(columns[key][0]).isdecimal() for key in places)
        # Under rows of its own shape, a cell that says "word" is data: they must not vanish as a title.
        above.append(sum(map(bool, cells)))
        alike = sum(filled >= above[-1] for filled in above[:-1])
        if places and (alike > LONGEST_TITLE or (alike and any(map(NUMBER.fullmatch, cells)))):
            break
        # A title fills one cell, and so has a column 1, but no other.
        if places.keys() >= required and (is_named or any(cells[1:])):
            return _Header(number, cells, places, rows)
        if any(cells[1:]):  # Lower down, an empty first cell is no header.
            columns = {key: [name for name in names if name != ""] for key, names in columns.items()}
        if len(places) > len(nearest.places):
            nearest = _Header(number, cells, places, rows)
    return nearest


def _require_header(name: str, header: _Header, below: Sequence[Any]) -> None:
    """Where columns are known by their numbers alone, the first row of data must not pass for a header."""
    named = header.cells[min(header.places.values())[0]]
    has_numbers = any(NUMBER.fullmatch(tidy(cell)) for cell in below)
    if any(map(NUMBER.fullmatch, header.cells)) or (" " in named and not has_numbers):
        advice = f"If so, call the column {named!r}. If not, put one above it."
        raise SynergyError(f"{name}: is row {header.row} a header? {advice}")


def _body(
    source: Source, columns: Columns, optional: Collection[str]
) -> tuple[list[str], dict[str, int], Rows]:
    """The header, the place in it of each named column, and the rows under it."""
    name, required = name_of(source), {key for key in columns if key not in optional}
    tried = []
    for delimiter, reading in _readings(source):
        with suppress(_Malformed):
            rows, again = tee(enumerate(reading, 1))
            header = _header(rows, columns, required)
            del rows  # or every row that `again` gives would be kept for it
            tried.append(header._replace(below=islice(again, header.row, None), delimiter=delimiter))
    found = [header for header in tried if header.places and header.places.keys() >= required]
    if not found:
        nearest = max((header.places for header in tried), key=len, default={})
        missing = ", ".join(repr(columns[key][0]) for key in columns if key in required - nearest.keys())
        raise MissingColumn(f"{name}: no column {missing}.")
    if len(found) > 1 and suffix(name) == ".xlsx":
        raise SynergyError(f"{name} has {len(found)} sheets with these columns. Keep one to a file.")
    header = max(found, key=lambda each: (len(each.cells) > 1, -each.row, len(each.cells)))
    if twice := [header.cells[at[0]] for at in header.places.values() if len(at) > 1]:
        raise SynergyError(f"{name} has two columns called {twice[0].casefold()!r}. Rename one.")
    places = {key: at for key, (at,) in header.places.items()}
    if isinstance(source, pd.DataFrame):
        return header.cells, places, header.below
    body = _filled(name, header)
    if all(str(columns[key][0]).isdecimal() for key in places) and (first := next(body, None)):
        _require_header(name, header, first[1])
        body = chain([first], body)
    return header.cells, places, body


def _filled(name: str, header: _Header) -> Rows:
    """The rows that hold something, each as long as the header."""
    width, exact, padded = len(header.cells), 0, 0
    for number, row in header.below:
        cells = [GUARD.sub("", cell) if isinstance(cell, str) else cell for cell in row]
        # Unless all rows end in a spare comma, that of "Well," belongs to the text.
        if len(cells) == width and any(cells):
            exact = number
        elif len(cells) > width and header.delimiter in (",", ";") and any(cells):
            padded = padded or (0 if NUMBER.fullmatch(cells[width - 1]) else number)
        if (exact and padded) or (header.delimiter and any(map(tidy, cells[width:]))):
            raise SynergyError(
                f"{name}, row {padded if exact and padded else number}: more cells than the header has. Put "
                "quotation marks around a cell that holds the separator, or give the extra column a name."
            )
        cells = (cells + [None] * width)[:width]
        if any(map(tidy, cells)) and (cells != header.cells or width == 1):
            yield number, cells


def header_of(source: Source, columns: Columns) -> list[str]:
    return _body(source, columns, ())[0]


def records(source: Source, columns: Columns, optional: Collection[str] = ()) -> Iterator[dict[str, Any]]:
    """Stream the rows under the header: `row` (as a spreadsheet numbers it) and each named cell, as text."""
    _, places, rows = _body(source, columns, optional)
    for number, cells in rows:
        named = {key: cells[places[key]] if key in places else None for key in columns}
        if any(map(tidy, named.values())):
            yield {"row": number} | {key: "" if cell is None else str(cell) for key, cell in named.items()}


def read_table(source: Source, columns: Columns, optional: Collection[str] = ()) -> Table:
    """The whole table that has these `columns`. A header that recurs is numbered, as by pandas."""
    header, places, body = _body(source, columns, optional)
    name, rows = name_of(source), dict(islice(body, MAX_ROWS + 1))
    if not rows and not isinstance(source, pd.DataFrame):
        raise SynergyError(f"{name} has no rows under its header.")
    if len(rows) > MAX_ROWS:
        raise SynergyError(f"{name} has more than {MAX_ROWS:,} rows, the limit. Split it.")
    titles = [f"{title}.{n}" if (n := header[:at].count(title)) else title for at, title in enumerate(header)]
    headers = {key: titles[at] for key, at in places.items()}
    cells = pd.DataFrame(list(rows.values()), columns=titles, dtype=object)
    text = cells.map(tidy).astype(str).set_axis(list(rows))
    if isinstance(source, pd.DataFrame):
        return Table(name, source, text, headers)
    used = [
        t for t, given in zip(titles, header, strict=True) if given or t in headers.values() or text[t].any()
    ]
    return Table(name, cells[used], text[used], headers)


def read_list(source: Source, columns: Columns, optional: Collection[str] = ()) -> Table:
    """A table, or else a text file with a line for each cell of the first of `columns`."""
    key = next(iter(columns))
    try:
        return read_table(source, columns, optional)
    except MissingColumn:
        if isinstance(source, pd.DataFrame) or is_table(source):
            raise
        listed = lines(in_study(source), MAX_ROWS + 1)
        if not listed or any("\t" in line for line in listed.values()):
            raise
    table = read_table(pd.DataFrame({key: list(listed.values())}), {key: [key]})
    return Table(str(source), table.cells, table.text.set_axis(list(listed)), table.headers)
