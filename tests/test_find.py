import numpy as np
import pandas as pd
import pytest
from judges import marked_sentences, tiny_judge
lazy import torch
lazy from transformers import AutoModel, AutoTokenizer

import synergy_lib as sl
from synergy_lib.cli import main
from synergy_lib.measures import judge
from synergy_lib.scoring import encoder
from synergy_lib.scoring.checkpoint import resolve


@pytest.fixture(scope="module")
def readout(tmp_path_factory):
    return tiny_judge(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def stored(readout, tmp_path_factory):
    path = tmp_path_factory.mktemp("readout") / "words.safetensors"
    readout.save(path)
    return str(path)


def test_marked_sentences_give_a_readout_that_knows_unseen_idioms(readout):
    assert readout.facts.unit == "word"
    assert [score.value > 0.95 for score in readout.facts.scores] == [True, True]
    with pytest.raises(sl.SynergyError, match="mark .* figurative uses"):
        sl.learn(marked_sentences(8), "usage", readout.facts.model)
    with pytest.raises(sl.SynergyError, match="one for `synergy find`"):
        sl.rate(["hot potato"], readouts=readout)


def test_a_perfect_readout_beats_chance(readout):
    assert readout.accuracy > 0.99 and readout.beats_chance


def test_literal_uses_are_never_learnt_as_figurative(readout):
    marked = marked_sentences()
    with pytest.raises(sl.SynergyError, match="mark 0 figurative uses"):
        sl.learn(marked[marked.usage == "literal"], "usage", readout.facts.model)
    with pytest.raises(sl.SynergyError, match="names the figurative"):
        sl.learn(marked, "usage", readout.facts.model, positive="literal")
    three = pd.DataFrame({"phrase": "Q 1", "sentence": ["a Q 1", "the Q 1", "Q 1"], "usage": list("ilo")})
    with pytest.raises(sl.SynergyError, match="--of uses"):
        sl.learn(three, "usage", readout.facts.model, positive="i")


def test_word_states_are_plain_pytorchs(readout):
    folder, words = readout.facts.model, ["the", "Qx", "and"]
    tokens = AutoTokenizer.from_pretrained(folder)(" the Qx and", return_tensors="pt")
    with torch.no_grad():
        layers = AutoModel.from_pretrained(folder)(tokens.input_ids, output_hidden_states=True).hidden_states
    states = torch.cat(layers[1:3], -1)[0]
    expected = torch.stack([states[1], states[2:5].mean(0), states[5]])
    ours = encoder.word_states(resolve(folder, None, False, True), [words, ["a"] * 20], [1, 2])[0]
    np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_hits_are_slices_of_the_text_as_given(readout):
    texts = ["the  and\tQ 1 of the Z  2 on.", None, "", "“Was that” é. The and X 3 really of. The of K 4 at."]
    hits = sl.find(texts, readout=readout)
    assert list(zip(hits.text, hits.words, strict=True)) == [(0, "Q 1"), (0, "Z  2"), (3, "K 4")]
    assert [texts[hit.text][hit.start : hit.end] for hit in hits.itertuples()] == hits.words.tolist()
    assert (hits.p_figurative > 0.5).all()


def test_a_list_makes_a_concordance_with_the_literal_uses(readout):
    hits = sl.find(["the Q 1 really of. The Q 1 of the Z 2 on."], ["Q 1"], readout=readout)
    assert hits.phrase.tolist() == ["Q 1", "Q 1"]
    assert (hits.p_figurative > 0.5).tolist() == [False, True]


@pytest.mark.parametrize(
    ("before", "words", "after"),
    [
        ("She _", "spilled_ the _beans", "_."),
        ("“Cafe\u0301,” she said, and ", "spil\xadled\r\nthe\xa0beans", "."),
        ("So much for ", "cafe\u0301 society", "."),
        ("He ", "pulled my\nfather’s leg", ""),
        ("", "The beans were spilled", " in notes.txt"),
    ],
)
def test_a_listed_phrase_is_found_however_it_is_typeset(readout, before, words, after):
    listed = ["spill the beans", "café society", "pull someone's leg"]
    hits = sl.find(["No idiom.", before + words + after], listed, readout=readout)
    assert hits[["text", "start", "words"]].to_numpy().tolist() == [[1, len(before), words]]


def test_uses_that_overlap_or_recur_are_each_shown(readout):
    listed = ["in hot water", "hot water", "In hot water"]
    hits = sl.find("He is in hot water for wasting hot water.", listed, readout=readout)
    assert hits.start.tolist() == [6, 9, 31] and hits._repr_html_().count("<mark") == 3


def test_a_language_that_is_named_is_believed(readout):
    loans = ["coup de grace", "raison d’être", "fait accompli", "faux pas"]
    with pytest.warns(UserWarning, match="does not look it"):
        hits = sl.find("It was a fait accompli.", loans, language="en", readout=readout)
    assert hits.phrase.tolist() == ["fait accompli"]


def test_texts_may_come_in_any_container(readout):
    texts = [None, 3, "the Q 1 of"]
    for given in (iter(texts), pd.Series(texts, [9, 8, 7]), pd.DataFrame({"sentence": texts})):
        assert sl.find(given, readout=readout).text.tolist() == [2]
    assert list(sl.find([], readout=readout)) == list(sl.find(texts[2], readout=readout))
    for given in ({"a": "the Q 1 of"}, b"the Q 1 of", [["the", "Q", "1"]]):
        with pytest.raises(sl.SynergyError, match="Text 0 is not text"):
            sl.find(given, readout=readout)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_files_hits_are_slices_of_what_python_reads(readout, tmp_path, encoding):
    start, end = (f"*** {mark} OF THIS PROJECT GUTENBERG EBOOK ***" for mark in ("START", "END"))
    lines = ["the K 4 of", start, "“The” and of the Q", "1 of the and. Was", "the Z 2 on.", end, "the J 5 of"]
    book = tmp_path / "book.txt"
    book.write_text("\n".join(lines), encoding, newline="\r\n")
    hits = sl.find(book, readout=readout, layout="prose")
    assert [book.read_text()[hit.start : hit.end] for hit in hits.itertuples()] == ["Q\n1", "Z 2"]


def test_a_tables_hits_are_the_same_from_its_file(readout, tmp_path):
    table = pd.DataFrame({"id": range(4), "sentence": [None, "The Q 1 of. The Z 2 on.", None, "The K 4 at."]})
    table.to_csv(tmp_path / "table.csv", index=False)
    of_file, of_frame = (sl.find(each, readout=readout) for each in (tmp_path / "table.csv", table))
    assert of_file.text.tolist() == [1, 1, 3] and of_file.line.tolist() == [3, 3, 5]
    pd.testing.assert_frame_equal(*(each.drop(columns=["file", "line"]) for each in (of_file, of_frame)))


def test_files_of_one_name_are_told_apart(readout, tmp_path):
    paths = [tmp_path / folder / name for folder in "ab" for name in ("1.txt", "2.txt")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text("The Q 1 of." if path != paths[1] else "")
    hits = sl.find([tmp_path / "a", str(tmp_path / "b")], readout=readout)
    assert dict(zip(hits.text, hits.file, strict=True)) == {i: str(paths[i]) for i in (0, 2, 3)}


def test_a_sentences_hits_do_not_depend_on_its_batch(readout):
    sentences = marked_sentences(300).sentence.str.replace(r"[][]", "", regex=True).tolist()
    together = sl.find(sentences, readout=readout)
    alone = pd.concat(sl.find([each], readout=readout) for each in sentences[:20])
    assert len(alone) > 5 and alone.words.tolist() == together.words[together.text < 20].tolist()
    np.testing.assert_allclose(alone.p_figurative, together.p_figurative[together.text < 20], atol=1e-4)


def test_a_row_per_word_comes_back_with_its_hit(readout):
    words = ["the", "Q", "1", "of.", "The", "and", "the", "Z", "2", "on."]
    table = pd.DataFrame({"item": [1] * 4 + [2] * 6, "zone": [*range(4), *range(6)], "word": words})
    table = table.assign(rt=range(10), hit="mine").sample(frac=1, random_state=0)
    found = sl.find(table, readout=readout, item="item")
    pd.testing.assert_frame_equal(found[table.columns].reset_index(drop=True), table.reset_index(drop=True))
    hit = found[found.attrs["names"]["hit"]]
    assert dict(zip(found.word[hit.notna()], hit.dropna(), strict=True)) == {"Q": 1, "1": 1, "Z": 2, "2": 2}


def test_hits_and_surprisal_share_a_table(stored, tiny_model, tmp_path):
    words = ["The", "Q", "1", "of.", "The", "and", "the", "Z", "2", "on."]
    given, scored, found = (str(tmp_path / name) for name in ("rt.csv", "scored.csv", "found.csv"))
    table = pd.DataFrame({"item": [1] * 4 + [2] * 6, "zone": [*range(4), *range(6)], "word": words})
    pd.concat([table.assign(subject=1), table.assign(subject=2)]).to_csv(given, index=False)
    assert main(["score", given, "--model", tiny_model, "-o", scored]) == 0
    assert main(["find", scored, "--readout", stored, "-o", found]) == 0
    both = pd.read_csv(found)
    assert both.hit.fillna(0).tolist() == 2 * [0, 1, 1, 0, 0, 0, 0, 2, 2, 0]
    pd.testing.assert_frame_equal(both[pd.read_csv(scored).columns], pd.read_csv(scored))


def test_a_run_goes_on_where_it_was_stopped(readout, tmp_path, monkeypatch):
    book = tmp_path / "book.txt"
    book.write_text("\n\n".join(f"The {'of ' * (i % 7)}and Q 1 at {'to ' * (i // 7)}it." for i in range(300)))
    read, sizes = judge.Judge._read, []

    def killed_once(self, sentences):
        sizes.append(len(sentences))
        if len(sizes) == 2:
            raise KeyboardInterrupt
        return read(self, sentences)

    monkeypatch.setattr(judge.Judge, "_read", killed_once)
    with pytest.raises(KeyboardInterrupt):
        sl.find(book, readout=readout)
    assert sl.find(book, readout=readout).line.tolist() == list(range(1, 600, 2))
    assert sizes == [256, 44, 44]


def test_empty_endless_and_binary_files(stored, tmp_path, capsys):
    files = {
        "empty": b"",
        "line": b"the and of " * 3000 + b"Q 1 of",
        "word": b"a" * 10**5,
        "binary": bytes(99),
    }
    outcomes = {}
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
        outcomes[name] = main(["find", str(tmp_path / name), "--readout", stored]), capsys.readouterr()
    assert [status for status, _ in outcomes.values()] == [0, 0, 0, 1]
    assert "Idioms: 0" in outcomes["empty"][1].out and "[Q 1]" in outcomes["line"][1].out
    assert "binary" in outcomes["binary"][1].err


def test_the_text_stays_text(readout, stored, capsys):
    text = "<img src=x> \x1b[2J the and Q 1 of the."
    page = sl.find([text], readout=readout)._repr_html_()
    assert "<img" not in page and "&lt;img" in page and "Q 1</mark>" in page
    assert main(["find", text, "--readout", stored]) == 0
    assert "\x1b" not in capsys.readouterr().out


def test_the_command_writes_a_new_file_only(stored, tmp_path):
    out = tmp_path / "hits.csv"
    command = ["find", "the and Q 1 of.", "--readout", stored, "-o", str(out)]
    assert [main(command), main(command)] == [0, 1]
    assert pd.read_csv(out)[["start", "end", "words"]].to_numpy().tolist() == [[8, 11, "Q 1"]]


def test_another_model_or_language_is_refused(readout, tiny_model):
    with pytest.raises(sl.SynergyError, match="not for"):
        sl.find(["the Q 1 of."], model=tiny_model, readout=readout)
    with pytest.raises(sl.SynergyError, match="no readout for finding"):
        sl.find(["the Q 1 of."], model=tiny_model)
    with pytest.raises(sl.SynergyError, match="looks like 'de'.*--language"):
        sl.find(["Gestern hat unser Nachbar endlich seinen alten Wagen verkauft."], readout=readout)


def test_the_shipped_readout_tells_a_host_from_a_ship():
    texts = [
        "The host told a joke to break the ice.",
        "The ship's steel bow broke the ice in the harbour.",
        "She opened the window and watered the plants.",
        "He spilled the beans, and now his brother is in hot water with the boss.",
        "The news really threw my poor mother for a loop.",
    ]
    hits = sl.find(texts)
    assert hits.text.tolist() == [0, 3, 3, 4]
    assert hits.words.tolist()[:3] == ["break the ice", "spilled the beans", "in hot water"]
    assert hits.words[3].endswith("for a loop")
