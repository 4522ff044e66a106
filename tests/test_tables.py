import csv
import gzip

import openpyxl
import pandas as pd
import pytest

from synergy_lib import SynergyError
from synergy_lib.storage import tables

COLUMNS = {"phrase": ("idiom",), "sentence": (), "form": ()}
CELLS = [
    ["NA", '"Stop," she said; then, "go"', "null"],
    ["Bär", '"A whole quotation."', "007"],
    ["吃醋", 'An "open quotation', ""],
]


def read(path):
    return tables.read_table(path, COLUMNS, optional=["form"])


def untidy():
    """CELLS under a title, with an empty row, an extra column, other headers and stray spaces."""
    body = [["note", f" {sentence} ", f"{phrase}\xa0", form] for phrase, sentence, form in CELLS]
    return [["My stimuli, version 2", "", "", ""], [""] * 4, ["Notes", " SENTENCE", "Idiom", "Form"], *body]


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_text_files_give_the_cells_and_their_row_numbers(tmp_path, delimiter, encoding, quoting):
    with (tmp_path / "t.csv").open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(untidy())
    assert read(tmp_path / "t.csv").to_numpy().tolist() == [[n, *cells] for n, cells in enumerate(CELLS, 4)]


def test_a_workbook_gives_the_same_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["A cover sheet"])
    sheet = book.create_sheet()
    for row in untidy():
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    assert read(tmp_path / "t.xlsx").to_numpy().tolist() == [[n, *cells] for n, cells in enumerate(CELLS, 4)]


def test_an_unquoted_tsv_keeps_its_quotation_marks(tmp_path):
    (tmp_path / "t.tsv").write_text("\n".join(map("\t".join, [COLUMNS, *CELLS])), encoding="utf-8")
    assert read(tmp_path / "t.tsv").drop(columns="row").to_numpy().tolist() == CELLS


def test_an_open_quotation_in_the_last_column_swallows_no_row(tmp_path):
    (tmp_path / "t.tsv").write_text('phrase\tsentence\na\t"It began\nb\tand it ended."\n')
    assert read(tmp_path / "t.tsv").sentence.tolist() == ['"It began', 'and it ended."']


@pytest.mark.parametrize("suffix", tables.SUFFIXES)
def test_written_tables_read_back_and_hold_no_formula(tmp_path, suffix):
    cells = [*CELLS, ["=1+1", "-2 is [odd]", "@x"]]
    path = tmp_path / f"t{suffix}"
    tables.write_table(pd.DataFrame(cells, columns=list(COLUMNS)), path)
    assert read(path).drop(columns="row").to_numpy().tolist() == cells
    if suffix == ".xlsx":
        assert openpyxl.load_workbook(path).active["A5"].data_type == "s"
    else:
        assert path.read_text(encoding="utf-8").splitlines()[-1].startswith("'=")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "phrase,sentence\nBär,x".encode("cp1252"), "CSV UTF-8"),
        ("t.tsv", "phrase\tsentence\na\tb".encode("utf-16"), "CSV UTF-8"),
        ("t.tsv", "phrase\tsentence\na\tb".encode("utf-16-le"), "CSV UTF-8"),
        ("t.csv", b"phrase,sentence\na,Well, no\n", "row 2: more cells than the header"),
        ("t.csv", b'phrase,sentence\na,"Stop" she said\n', "line 2"),
        ("t.csv", b"phrase,text\na,b", "no column 'sentence'"),
        ("t.csv", b"phrase,sentence,Sentence\na,b,c", "two columns called 'sentence'"),
        ("t.csv", b"phrase,sentence\n", "no rows"),
        ("t.xlsx", b"not a workbook", "not a readable workbook"),
        ("t.ods", b"", "save this spreadsheet as .xlsx"),
    ],
)
def test_an_unreadable_file_is_refused_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SynergyError, match=message):
        read(tmp_path / name)


def test_too_many_rows_are_refused(monkeypatch):
    monkeypatch.setattr(tables, "MAX_ROWS", 2)
    with pytest.raises(SynergyError, match="more than 2 rows"):
        read(pd.DataFrame(CELLS, columns=list(COLUMNS)))


def test_a_line_break_that_excel_escaped_is_a_space(tmp_path):
    (tmp_path / "t.csv").write_text('phrase,sentence\na,"It began_x000D_\nand_x000D_it ended."\n')
    assert read(tmp_path / "t.csv").sentence.tolist() == ["It began and it ended."]


def test_every_column_can_be_kept_under_its_own_header(tmp_path):
    text = ",Idiom,sentence,row,row,\n1,a,sentence,x,y,\n,Idiom,sentence,row,row,\n2,,,z,,\n"
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(text.encode()))
    table, headers = tables.read_all(tmp_path / "t.csv.gz", COLUMNS, optional=["form"])
    assert headers == {"phrase": "Idiom", "sentence": "sentence"}
    assert list(table.columns) == ["", "Idiom", "sentence", "row", "row.1"]
    assert table.T.to_dict("list") == {2: ["1", "a", "sentence", "x", "y"], 4: ["2", "", "", "z", ""]}


def test_a_nul_far_into_a_file_is_refused(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("phrase,sentence\n" + "a,b\n" * 5000 + "c,\0\0\n")
    with pytest.raises(SynergyError, match="not UTF-8"):
        tables.read_table(path, COLUMNS, optional=["form"])
    with pytest.raises(SynergyError, match="not UTF-8"):
        tables.lines(path)
