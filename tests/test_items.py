"""`synergy score`: each layout of an item file gives the words of the right texts, on the user's own rows."""

import numpy as np
import pandas as pd
import pytest

from synergy_lib.commands.score import score_items
from synergy_lib.errors import SynergyError
from synergy_lib.scoring import Scorer

TEA, BEANS = ["She", "had", "tea", "."], ["She", "had", "beans", "."]


@pytest.fixture
def run(tmp_path, tiny_model):
    def score(text, name="items.csv", **options):
        (tmp_path / name).write_bytes(text.encode())
        score.said = score_items(tmp_path / name, tmp_path / "out.csv", tiny_model, **options)
        return pd.read_csv(tmp_path / "out.csv", dtype={"rt": str, "item": str})

    return score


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
        ("item,Gram,n,Wort", "1,{},{},{}", {"item": ["item", "gram"], "word": "wort"}),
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


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        (
            rows("item,gram,n,word", "1,{},{},{}", ("a", TEA), ("b", BEANS)),
            "a.csv",
            "row 6: the text seems to begin",
        ),
        (
            rows("item,gram,zone,word", "1,{},{},{}", ("a", TEA), ("b", BEANS)),
            "a.csv",
            "row 8: an earlier row has",
        ),
        ("item,zone,word\n1,1,She\n1,3,tea", "a.csv", "row 3: the zone before this one has no row"),
        ("item,zone,word\n1,1,She\n1,2,had\n2,2,had", "a.csv", "row 4: the zone before"),
        ("item,zone,word\n1,2,had\n1,1,She\n1,NA,tea", "a.csv", "row 4: 'zone' is not a whole number"),
        ("item,word\n1,She\n,had", "a.csv", "row 3: 'item' is empty"),
        ("word\nShe\nhad", "a.csv", "no column 'item'"),
        ("item,sentence\n1,She left.\n2,", "a.csv", "row 3: 'sentence' is empty"),
        ("item,stimulus\n1,She left.", "a.csv", "no column 'sentence' or 'word'"),
        ("item,word\n1,1\n1,2", "a.csv", "all numbers"),
        ("sentence,word\nShe had tea.,had\nShe had tea.,tea", "a.csv", "does not spell out"),
        ("1\tShe left.", "a.txt", "line 1 has a tab"),
        ("\n", "a.txt", "is empty"),
    ],
)
def test_a_file_that_does_not_settle_its_texts_is_refused(run, tmp_path, text, name, cause):
    with pytest.raises(SynergyError, match=f"{name}.*{cause}"):
        run(text, name)
    assert not (tmp_path / "out.csv").exists()


def test_curly_quotes_are_scored_as_typed_and_pointed_out(run, surprisal):
    np.testing.assert_allclose(run("sentence\nShe didn’t.").surprisal, surprisal("She didn’t."))
    assert "Curly quotes" in run.said


def test_an_existing_output_is_left_alone(run, tmp_path):
    (tmp_path / "out.csv").write_text("mine")
    with pytest.raises(SynergyError, match="already exists"):
        run("sentence\nShe left.")
    assert (tmp_path / "out.csv").read_text() == "mine"


def test_a_story_is_windowed_and_not_repeated_on_every_row(run):
    out = run("She had the tea and then they left. " * 60, "story.txt", window=64)
    assert len(out) == 480 and out.sentence.str.len().max() == 1001
    assert "windows of 64 tokens that overlap by half: 1" in run.said
