"""`synergy score`: each layout of an item file gives the words of the right texts, on the user's own rows."""

import shlex
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest
from layouts import layout

from synergy_lib.cli import main
from synergy_lib.commands.score import score
from synergy_lib.corpus.columns import Layout
from synergy_lib.errors import SynergyError
from synergy_lib.scoring import Scorer

TEA, BEANS = ["She", "had", "tea", "."], ["She", "had", "beans", "."]
REGIONS = ["She", "had tea", "at noon."]


@pytest.fixture
def run(tmp_path, tiny_model):
    def scored(text, name="items.csv", layout=None, **options):
        (tmp_path / name).write_bytes(text.encode())
        scored.said = score(
            tmp_path / name, out=tmp_path / "out.csv", model=tiny_model, layout=layout, **options
        )
        return pd.read_csv(tmp_path / "out.csv", dtype={"rt": str, "item": str})

    return scored


@pytest.fixture
def surprisal(tiny_model):
    return lambda *texts: Scorer(tiny_model).words(texts).surprisal.to_numpy()


def rows(header, template, *items):
    """A table with a row per word. Each item is its label and its words."""
    body = [template.format(label, i, word) for label, words in items for i, word in enumerate(words, 1)]
    return "\n".join([header, *body])


def test_a_text_file_has_a_sentence_to_a_line(run, surprisal):
    out = run("\ufeffWell, she left.\r\n\r\n  The word  was tea \r\n", "items.txt", bits=True)
    assert list(out) == ["line", "sentence", "position", "word", "surprisal", "entropy", "n_tokens"]
    assert out.line.tolist() == [1] * 3 + [3] * 4
    np.testing.assert_allclose(out.surprisal * np.log(2), surprisal("Well, she left.", "The word was tea"))


def test_a_table_of_sentences_keeps_its_columns_and_its_key_word(run, surprisal):
    out = run("item;Sentence;word;rt\n02;She had tea.;tea;-0.50\n01;They left.;left;007")
    assert out.item.tolist() == ["02"] * 3 + ["01"] * 2
    assert out.rt.tolist() == ["-0.50"] * 3 + ["007"] * 2
    assert out.word.tolist() == ["tea"] * 3 + ["left"] * 2
    assert out.word_tiny.tolist() == ["She", "had", "tea.", "They", "left."]
    assert "'word_tiny'" in run.said
    np.testing.assert_allclose(out.surprisal, surprisal("She had tea.", "They left."))


@pytest.mark.parametrize(
    ("header", "template", "options"),
    [
        ("item,n,word", "{},{},{}", {}),
        ("Item,Condition,n,Region", "1,{},{},{}", {}),
        ("item,subject,n,word", "1,{},{},{}", {}),
        ("sentence,word_number,word", "{},{},{}", {}),
        ("item,word,text", "{},{},{}", {}),
        ("item\tzone\tword", "{}\t{}\t{}", {"name": "stories.tok"}),
        ("item,Gram,n,Wort", "1,{},{},{}", {"layout": Layout(item=["item", "gram"], word="wort")}),
        ("item,Gram,n,Wort", "1,{},{},{}", {"layout": Layout(item=["2"], word="4")}),
    ],
)
def test_rows_of_words_make_a_text_for_each_item_and_condition(run, surprisal, header, template, options):
    out = run(rows(header, template, (7, TEA), (3, BEANS)), **options)
    assert list(out)[-3:] == ["surprisal", "entropy", "n_tokens"]
    np.testing.assert_allclose(out.surprisal, surprisal(TEA, BEANS))
    assert "The first: She had tea." in run.said


def test_readers_rows_in_any_order_fill_in_one_text(run, surprisal):
    out = run("subject,item,position,word\na,1,3.0,tea\nb,1,1,She\nb,1,2,had\na,1,1,She\nb,1,4,.\nb,1,3,tea")
    np.testing.assert_allclose(out.surprisal, surprisal(TEA)[[2, 0, 1, 0, 3, 2]])


def test_an_empty_region_keeps_its_row_and_gets_no_number(run, surprisal):
    out = run("item,region\n1,She had\n1,\n1,tea.")
    assert out.n_tokens[1] == 0
    np.testing.assert_allclose(out.surprisal, np.insert(surprisal(["She had", "tea."]), 1, np.nan))


def test_an_empty_sentence_keeps_its_row_and_is_counted(run, surprisal):
    out = run("item,sentence\n1,She left.\n2,\n3,They left.")
    assert out.item.tolist() == list("11233") and "no number: 1." in run.said
    np.testing.assert_allclose(out.surprisal, np.insert(surprisal("She left.", "They left."), 2, np.nan))


def test_sentences_without_a_full_stop_are_whole_if_they_have_a_capital_in_any_script(run, surprisal):
    out = run("item,sentence\n1,Она ушла\n1,Éva left")
    np.testing.assert_allclose(out.surprisal, surprisal("Она ушла", "Éva left"))


def test_a_few_untidy_sentences_are_not_regions_unless_one_runs_on_into_the_next(run, tmp_path):
    whole = "list,sentence\n" + "a,She left.\n" * 8
    with pytest.raises(SynergyError, match="may be regions"):
        run(whole + "b,He had\nb,tea.")
    assert run(whole + "b,tea.\nb,He had").position.tolist()[-3:] == [1, 1, 2]


def test_a_first_line_that_has_a_headers_word_is_scored(run, surprisal):
    lines = ["Text, like tea, is hot.", "She left."]
    np.testing.assert_allclose(run("\n".join(lines), "items.txt").surprisal, surprisal(*lines))


@pytest.mark.parametrize(
    "text", ["1. She left.\n2. He sat.", "id,stimulus\na,She left.", '"item" "word"\n"1" 1 "She"']
)
def test_a_text_file_that_looks_like_a_table_is_a_question(run, surprisal, text):
    with pytest.raises(SynergyError, match="may be a table"):
        run(text, "items.txt")
    out = run(text, "items.txt", Layout(layout="lines"))
    np.testing.assert_allclose(out.surprisal, surprisal(*text.splitlines()))


@pytest.mark.parametrize(
    "text", ["item,word\n1,She,\n1,left.,", "item\tword\n1\tShe\t\n1\tleft.", "word,item\nShe,1,\nleft.,1"]
)
def test_a_spare_separator_that_cannot_be_text_is_ignored(run, surprisal, text):
    np.testing.assert_allclose(run(text).surprisal, surprisal("She left."))


def test_a_words_number_in_its_sentence_orders_it(run, surprisal):
    out = run("Sentence_ID,Word_In_Sentence_Number,Word\n1,1,She\n1,3,tea\n1,2,had")
    np.testing.assert_allclose(out.surprisal, surprisal("She had tea")[[0, 2, 1]])


def test_a_storys_context_crosses_its_sentences_if_the_story_is_the_item(run, surprisal):
    text = rows("story,sentence_id,position,word", "1,{},{},{}", (2, BEANS), (1, TEA))
    out = run(text, layout=Layout(item=["story"]))
    np.testing.assert_allclose(out.surprisal, np.roll(surprisal(TEA + BEANS), 4))


def test_regions_are_scored_and_not_their_labels(run, surprisal):
    out = run("item,region,words\n1,subject,She\n1,verb,had tea\n1,spill,at noon.")
    np.testing.assert_allclose(out.surprisal, surprisal(REGIONS))


@pytest.mark.parametrize(
    "text", ["sentence\nShe [had tea] at [ noon.]", "item,word\n1,She\n1,[had\n1,tea]\n1,at\n1,[noon.]"]
)
def test_brackets_are_not_scored_and_mark_slots(run, surprisal, text):
    out = run(text)
    assert out.slot.tolist() == [0, 1, 1, 0, 2]
    np.testing.assert_allclose(out.surprisal, surprisal("She had tea at noon."))


def test_brackets_may_belong_to_the_text(run, surprisal):
    out = run("sentence\nShe [laughs left.", brackets="text")
    np.testing.assert_allclose(out.surprisal, surprisal("She [laughs left."))


@pytest.mark.parametrize("words", [["She", "said", '"no"', "twice."], ['"No,"', "she", "said,", "twice."]])
def test_a_tab_separated_word_keeps_its_quotation_marks(run, surprisal, words):
    out = run(rows("item\tposition\tword", "{}\t{}\t{}", (1, words)), "items.tsv")
    assert out.word.tolist() == words
    np.testing.assert_allclose(out.surprisal, surprisal(words))


@pytest.mark.parametrize(
    ("text", "option", "texts"),
    [
        ("item,region,text\n1,subject,She\n1,verb,had tea\n1,spill,at noon.", "--word text", [REGIONS]),
        (rows("item,type,n,word", "1,{},{},{}", ("a", TEA), ("b", BEANS)), "--item item type", [TEA, BEANS]),
        (rows("item,type,zone,word", "1,{},{},{}", (0, TEA), (1, BEANS)), "--item item type", [TEA, BEANS]),
        ("item,word\n" + "1,She\n1,had\n1,tea.\n" * 2, "--item item", ["She had tea. She had tea."]),
        ("item,n,word\n1,1,She\n1,2,left.\n1,1,He\n1,2,sat.", "--item item", ["She left. He sat."]),
        ("item,n,word\n1,1,She\n1,2,had\n1,3,the\n1,5,tea.", "--position rows", ["She had the tea."]),
        (
            "item,n,word\n1,1,A\n1,2,b.\n2,2,c\n2,3,d.\n3,1,E\n3,2,f.",
            "--position rows",
            ["A b.", "c d.", "E f."],
        ),
        ("item,type,words\n1,a,She left.\n1,b,He sat.", "--item item type", [["She left."], ["He sat."]]),
        ("item,word\n1,She\n1,NA\n1,left.", "--na missing", ["She left."]),
        ("item,word\n1,She\n1,NA\n1,left.", "--na word", ["She NA left."]),
        ("item,context,word\n1,She had,tea.\n2,He had,beans.", "--word word", ["tea.", "beans."]),
        ("context,sentence\nAnn was tired.,She left.", "--sentence sentence", ["She left."]),
        ("sentence,Wort\nShe left.,She\nShe left.,left.", "--word Wort", ["She left."]),
    ],
)
def test_two_readings_are_a_question_whose_command_lines_work(
    tmp_path, tiny_model, surprisal, capsys, text, option, texts
):
    (items := tmp_path / "my items.csv").write_text(text)
    assert main(["score", str(items), "-o", str(tmp_path / "out.csv"), "--model", tiny_model]) == 1
    [line] = [line for line in capsys.readouterr().err.splitlines() if line.endswith(option)]
    assert main(shlex.split(line)[1:]) == 0
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv").surprisal.dropna(), surprisal(*texts))


def test_any_layout_gives_the_sentences_own_surprisals_or_a_refusal(tmp_path, tiny_model):
    scorer, outcomes = Scorer(tiny_model), []
    for seed in range(120):
        table, truth = layout(seed)
        table.to_csv(items := tmp_path / f"{seed}.csv", index=False)
        try:
            score(items, out=(out := tmp_path / f"{seed}.parquet"), model=tiny_model)
        except SynergyError:
            outcomes.append("refused")
            continue
        texts = [cells if len(cells) > 1 else cells[0] for cells, _ in truth]
        words = scorer.words(texts)
        is_wanted = [len(truth[row][0]) == 1 or truth[row][1] == at - 1 for row, at in words.position.items()]
        got = pd.read_parquet(out).surprisal
        np.testing.assert_allclose(got, words.surprisal[is_wanted], atol=1e-3, err_msg=f"seed {seed}")
        outcomes.append("scored")
    assert min(map(outcomes.count, ["scored", "refused"])) >= 25


def workbook(path, word, number_format):
    book = openpyxl.Workbook()
    book.active.append(["item", "word", "day", "ok", "rt"])
    for cell in ("She", "had", word):
        book.active.append([1, cell, datetime(2024, 3, 1), True, 0.25])
    book.active["B4"].number_format = number_format
    book.save(path)
    return path


def test_a_workbooks_cells_keep_their_types(tmp_path, tiny_model, surprisal):
    score(workbook(tmp_path / "in.xlsx", 50, "General"), out=tmp_path / "out.xlsx", model=tiny_model)
    *_, last = openpyxl.load_workbook(tmp_path / "out.xlsx").active.values
    assert last[:6] == (1, 50, datetime(2024, 3, 1), True, 0.25, pytest.approx(surprisal("She had 50")[-1]))
    assert last[3] is True


@pytest.mark.parametrize(("word", "shown"), [(0.5, "0%"), (True, "General"), (1000, "#,##0")])
def test_a_word_that_a_workbook_does_not_store_as_it_shows_is_refused(tmp_path, tiny_model, word, shown):
    with pytest.raises(SynergyError, match="row 4: 'word' holds the value"):
        score(workbook(tmp_path / "in.xlsx", word, shown), out=tmp_path / "out.csv", model=tiny_model)


def test_cells_that_are_guarded_against_spreadsheets_are_counted(run):
    assert run("feature,sentence\n+animate,She left.").feature.tolist() == ["'+animate"] * 2
    assert "formulas: 2. A .parquet or .xlsx" in run.said


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ("item,zone,word\n1,1,She\n1,2,had\n1,2,left", "a.csv", "row 4: an earlier row has"),
        ("item,n,Wort\n1,1,The\n1,2,word\n1,3,was\n1,4,tea.", "a.csv", "no column 'sentence' or 'word'"),
        ("sentence\nShe [had tea.", "a.csv", "row 2: brackets that do not pair"),
        ("item,zone,word\n1,1,She\n1,3,tea", "a.csv", "row 3: the zone before this one has no row"),
        ("item,zone,word\n1,1,She\n1,2,had\n2,2,had", "a.csv", "row 4: the zone before"),
        ("item,zone,word\n1,2,had\n1,1,She\n1,NA,tea", "a.csv", "row 4: 'zone' is not a whole number"),
        ("item,word\n1,She\n,had", "a.csv", "row 3: 'item' is empty"),
        ("word\nShe\nhad", "a.csv", "no column 'item'"),
        ("item,stimulus\n1,She left.", "a.csv", "no column 'sentence' or 'word'"),
        ("item,word\n1,1\n1,2", "a.csv", "all numbers"),
        ("sentence,word\nShe had tea.,had\nShe had tea.,tea", "a.csv", "does not spell out"),
        ("item,word\n1,Well,\n1,she\n1,left.", "a.csv", "row 2: more cells than the header"),
        ("item,word\n1,Well\n1,,\n1,go.", "a.csv", "row 3: more cells than the header"),
        ("1\tShe left.", "a.txt", "line 1 has a tab"),
        ("\n", "a.txt", "is empty"),
    ],
)
def test_a_file_that_does_not_settle_its_texts_is_refused(run, tmp_path, text, name, cause):
    with pytest.raises(SynergyError, match=f"{name}.*{cause}"):
        run(text, name)
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(("keep", "scored"), [(False, "She didn't."), (True, "She didn’t.")])
def test_curly_quotes_count_as_plain_ones_and_keep_their_spelling(run, tiny_model, keep, scored):
    out = run("sentence\nShe didn’t.", keep_quotes=keep)
    assert out.word.tolist() == ["She", "didn’t."]
    np.testing.assert_allclose(out.surprisal, Scorer(tiny_model, keep_quotes=True).words(scored).surprisal)


def test_an_existing_output_is_left_alone(run, tmp_path):
    (tmp_path / "out.csv").write_text("mine")
    with pytest.raises(SynergyError, match="already exists"):
        run("sentence\nShe left.")
    assert (tmp_path / "out.csv").read_text() == "mine"


def test_a_story_is_windowed_and_not_repeated_on_every_row(run):
    out = run("She had the tea and then they left. " * 60, "story.txt", window=64)
    assert len(out) == 480 and out.sentence.str.len().max() == 1001
    assert "windows of 64 tokens that overlap by half: 1" in run.said
