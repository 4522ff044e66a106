import csv
import gzip

import openpyxl
import pandas as pd
import pytest

from synergy_lib import SynergyError
from synergy_lib.storage import output, tables

COLUMNS = {"phrase": ("phrase", "idiom"), "sentence": ("sentence",), "form": ("form",)}
CELLS = [
    ["NA", '"Stop," she said; then, "go"', "null"],
    ["Bär", '"A whole quotation."', "007"],
    ["吃醋", 'An "open quotation', ""],
]


def read(path):
    table = tables.read_table(path, COLUMNS, optional=["form"])
    return pd.DataFrame({key: table.column(key) for key in COLUMNS}).reset_index(names="row")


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
    (tmp_path / "t.tsv").write_text("\n".join(map("\t".join, [COLUMNS, *CELLS])))
    assert read(tmp_path / "t.tsv").drop(columns="row").to_numpy().tolist() == CELLS


def test_an_open_quotation_in_the_last_column_swallows_no_row(tmp_path):
    (tmp_path / "t.tsv").write_text('phrase\tsentence\na\t"It began\nb\tand it ended."\n')
    assert read(tmp_path / "t.tsv").sentence.tolist() == ['"It began', 'and it ended."']


@pytest.mark.parametrize("suffix", tables.SUFFIXES)
def test_written_tables_read_back_and_hold_no_formula(tmp_path, suffix):
    cells = [*CELLS, ["=1+1", "-2 is [odd]", "@x"]]
    path = tmp_path / f"t{suffix}"
    output.write_table(pd.DataFrame(cells, columns=list(COLUMNS)), path)
    assert read(path).drop(columns="row").to_numpy().tolist() == cells
    if suffix == ".xlsx":
        assert openpyxl.load_workbook(path).active["A5"].data_type == "s"
    elif suffix != ".parquet":
        assert path.read_text().splitlines()[-1].startswith("'=")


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


@pytest.mark.parametrize("cell", ["a\x0bb", "a" * 40_000], ids=["control", "long"])
def test_a_cell_that_no_workbook_can_hold_is_refused(tmp_path, cell):
    with pytest.raises(SynergyError, match="Write .csv or .parquet"):
        output.write_table(pd.DataFrame({"note": [cell]}), tmp_path / "t.xlsx")
    assert not list(tmp_path.iterdir())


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
    table = tables.read_table(tmp_path / "t.csv.gz", COLUMNS, optional=["form"])
    assert table.headers == {"phrase": "Idiom", "sentence": "sentence"}
    assert list(table.text) == ["", "Idiom", "sentence", "row", "row.1"]
    assert table.text.T.to_dict("list") == {2: ["1", "a", "sentence", "x", "y"], 4: ["2", "", "", "z", ""]}


NORMS = "Norms,,,,\n,# of raters,MEAN (1-5),,\nspill the beans,105,2.98,,\nhit the sack,99,4.10,,odd\n"


@pytest.mark.parametrize(("phrase", "rating"), [(1, 3), ("1", "mean (1-5)"), ("", "MEAN (1-5)")])
def test_a_column_is_named_by_its_header_or_number(tmp_path, phrase, rating):
    (tmp_path / "t.csv").write_text(NORMS)
    table = tables.read_table(tmp_path / "t.csv", {"phrase": [phrase], "rating": [rating]})
    assert table.column("phrase").to_dict() == {3: "spill the beans", 4: "hit the sack"}
    assert table.column("rating").tolist() == ["2.98", "4.10"]


@pytest.mark.parametrize(
    "text", ["spill the beans,2.98\nhit the sack,4.1", "spill the beans,a\nhit the sack,b"]
)
def test_a_first_row_of_data_does_not_pass_for_a_header(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(SynergyError, match="is row 1 a header"):
        tables.read_table(tmp_path / "t.csv", {"phrase": [1], "rating": [2]})


def test_the_lines_of_a_list_do_not_vanish_above_one_that_could_be_a_header(tmp_path):
    lines = ["red tape", "hot dog", "eat, drink", "top dog", "idiom", "cold feet"]
    (tmp_path / "t.txt").write_text("\n".join(lines))
    assert tables.read_list(tmp_path / "t.txt", {"phrase": ["idiom"]}).column("phrase").tolist() == lines


def test_a_new_column_never_replaces_the_users():
    table = output.beside(pd.DataFrame({"type": ["mine"]}), pd.DataFrame({"type": ["ours"]}), "org/gpt2")
    assert table.iloc[0].to_dict() == {"type": "mine", "type_gpt2": "ours"}


def test_a_nul_far_into_a_file_is_refused(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("phrase,sentence\n" + "a,b\n" * 5000 + "c,\0\0\n")
    with pytest.raises(SynergyError, match="not UTF-8"):
        tables.read_table(path, COLUMNS, optional=["form"])
    with pytest.raises(SynergyError, match="not UTF-8"):
        tables.lines(path)
