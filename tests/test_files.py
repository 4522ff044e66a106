"""A command changes only files that it wrote itself."""

import os

import jupytext
import pytest

from synergy_lib import SynergyError
from synergy_lib.storage.files import file_digest, text_digest, write_json
from synergy_lib.storage.publish import publish
from synergy_lib.sweep import pairing, runner, scaffold


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith(".synergy"))
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def test_publishing_renews_our_files_keeps_edited_ones_aside_and_leaves_the_rest(tmp_path):
    out = tmp_path / "out"
    assert publish(fill(tmp_path / "1", {"a": "1", "b": "1", "gone/c": "1", "d/e": "1"}), out, "site") is None
    mine = {".git/HEAD": "mine", "CNAME": "mine", "d/notes": "mine"}
    fill(out, mine | {"b": "edited"})
    kept = publish(fill(tmp_path / "2", {"a": "2", "b": "2"}), out, "site")
    assert contents(out) == mine | {"a": "2", "b": "2"}
    assert contents(kept) == {"b": "edited"}
    assert not (out / "gone").exists()


@pytest.mark.parametrize("mine", ["d/e", "d", "d/e/f"])
def test_a_name_that_is_taken_stops_publishing_before_any_change(tmp_path, mine):
    out = fill(tmp_path / "out", {mine: "mine"})
    with pytest.raises(SynergyError, match="in the way"):
        publish(fill(tmp_path / "new", {"a": "1", "d/e": "1"}), out, "site")
    assert contents(out) == {mine: "mine"}


def test_no_command_removes_or_replaces_the_files_of_another(tmp_path):
    out, results = tmp_path / "out", {"a": "sweep", "same": "both"}
    publish(fill(tmp_path / "1", results), out, "results")
    publish(fill(tmp_path / "2", {"b": "export", "same": "both"}), out, "export")
    publish(fill(tmp_path / "3", {"c": "export"}), out, "export")
    with pytest.raises(SynergyError, match="a is in the way"):
        publish(fill(tmp_path / "4", {"a": "export"}), out, "export")
    assert contents(out) == results | {"c": "export"}


def test_an_old_shared_ledger_passes_only_to_the_command_that_wrote_it(tmp_path):
    out = fill(tmp_path / "out", {"manifest.json": "1", "old": "1"})
    write_json(out / ".synergy-files.json", {path.name: [file_digest(path)] for path in out.iterdir()})
    publish(fill(tmp_path / "1", {"report.pdf": "1"}), out, "export")
    assert len(contents(out)) == 3
    assert publish(fill(tmp_path / "2", {"manifest.json": "2"}), out, "results") is None
    assert contents(out) == {"manifest.json": "2", "report.pdf": "1"}


def test_a_name_in_another_letter_case_loses_nothing_on_a_disk_that_ignores_case(tmp_path):
    out = tmp_path / "out"
    publish(fill(tmp_path / "1", {"GPT2/same": "1", "GPT2/other": "1"}), out, "results")
    if not (out / "gpt2").exists():
        (out / "gpt2").symlink_to("GPT2")
    publish(fill(tmp_path / "2", {"gpt2/same": "1", "gpt2/other": "2"}), out, "results")
    assert contents(out / "GPT2") == {"same": "1", "other": "2"}


def test_a_checkout_with_windows_line_ends_has_the_same_digest(tmp_path):
    (tmp_path / "lf").write_bytes(b"a\tb\nc\n")
    (tmp_path / "crlf").write_bytes(b"a\tb\r\nc\r\n")
    assert text_digest(tmp_path / "crlf") == file_digest(tmp_path / "lf")


@pytest.mark.parametrize("mine", ["default/summary.csv", "default/manifest.json", "default.unfinished/a.txt"])
def test_a_sweep_refuses_a_results_folder_that_is_the_users(new_study, mine):
    root = new_study().root
    fill(root / "results", {mine: "mine"})
    with pytest.raises(SynergyError, match="in the way"):
        runner.run(root / "params/default.yml")
    assert (root / "results" / mine).read_text() == "mine"


@pytest.fixture
def pair(tmp_path):
    scaffold.init(tmp_path)
    return tmp_path / "notebooks/02_profiles.py", tmp_path / "notebooks/02_profiles.ipynb"


def add_cell(path, code):
    notebook = jupytext.read(path)
    notebook.cells.append(jupytext.reads(f"# %%\n{code}\n", "py:percent").cells[0])
    jupytext.write(notebook, path)


@pytest.mark.parametrize("side", [0, 1])
def test_an_edit_on_one_side_reaches_the_other_whichever_is_newer(pair, tmp_path, side):
    add_cell(pair[side], "mine = 1")
    os.utime(pair[side], (0, 0))
    pairing.sync(tmp_path)
    assert [jupytext.read(path).cells[-1].source for path in pair] == ["mine = 1"] * 2


def test_edits_on_both_sides_stop_a_run_and_change_neither(pair, tmp_path):
    add_cell(pair[0], "pulled = 1")
    add_cell(pair[1], "mine = 1")
    before = [path.read_bytes() for path in pair]
    with pytest.raises(SynergyError, match="Both .*02_profiles.py and 02_profiles.ipynb have changed"):
        runner.run(tmp_path / "params/default.yml")
    assert before == [path.read_bytes() for path in pair]
