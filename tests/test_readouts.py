import io
import json
import subprocess
import sys
from itertools import product

import numpy as np
import pandas as pd
import pytest
from safetensors import safe_open
from tiny import save_tiny_model

import synergy_lib as sl
from synergy_lib.cli import main
from synergy_lib.languages import pack
from synergy_lib.measures.estimates import Estimates
from synergy_lib.measures.readout import SHIPPED
from synergy_lib.measures.record import Setup
from synergy_lib.measures.setup import readouts_for, scorer_for
from synergy_lib.ridge import Ridge

VERBS = ["open", "paint", "wash", "kick", "sell", "drop", "find", "push"]
NOUNS = ["door", "fence", "car", "box", "table", "window", "bottle", "chair", "wall", "ball"]
PHRASES = [f"{verb} the {noun}" for verb, noun in product(VERBS, NOUNS)]
RATED = pd.DataFrame({"phrase": PHRASES, "rating": [1 + NOUNS.index(p.split()[-1]) / 3 for p in PHRASES]})


@pytest.fixture(scope="module")
def readout(tiny_model):
    return sl.learn(RATED, "rating", tiny_model)


def test_the_ridge_is_the_textbooks():
    rng = np.random.default_rng(0)
    states, numbers = rng.normal(size=(200, 10)), rng.normal(size=(200, 2))
    y = 3 + states[:, 0] - 2 * numbers[:, 1]
    weights = Ridge(states, numbers).weights(y)
    np.testing.assert_allclose(weights["states"], np.eye(10)[0], atol=0.02)
    np.testing.assert_allclose([*weights["numbers"], *weights["bias"]], [0, -2, 3], atol=0.02)


def test_a_phrases_own_rating_plays_no_part_in_its_cross_validated_estimate():
    rng = np.random.default_rng(0)
    ridge, y = Ridge(rng.normal(size=(60, 200)), rng.normal(size=(60, 2))), np.arange(60.0)
    changed = np.append(y[:-1], 1000)  # It keeps its rank, and so its fold.
    before, after = ridge.cross_validated(y), ridge.cross_validated(changed)
    assert before[-1] == pytest.approx(after[-1]) and not np.allclose(before, after)


def test_ratings_are_learnt_and_set_beside_the_baselines(readout, tiny_model):
    assert readout.accuracy > 0.8 and readout.beats_chance
    assert "of surprisal alone" in repr(readout) and "of opacity alone" in repr(readout)
    rated = sl.rate(["to open the door", "lift the door", "lift the ball"], readouts=readout)
    assert rated.seen.tolist() == [True, False, False]
    assert 1 <= rated.rating[1] < rated.rating[2] <= 4


def test_a_baseline_that_runs_the_other_way_says_so(tiny_model):
    table = sl.topics(PHRASES, tiny_model)
    learnt = sl.learn(table.assign(ease=-table.phrase_surprisal), "ease", tiny_model)
    assert "of surprisal alone, reversed: 1.00" in repr(learnt)


@pytest.mark.parametrize("seed", range(3))
def test_shuffled_ratings_are_reported_as_chance(tiny_model, seed):
    shuffled = RATED.assign(rating=np.random.default_rng(seed).permutation(RATED.rating))
    # A phrase that stood in two folds would be predicted from its own copy.
    twice = pd.concat([shuffled, shuffled.assign(phrase="To " + shuffled.phrase)])
    learnt = sl.learn(twice, "rating", tiny_model, baselines=False)
    assert learnt.facts.scores[0].n == len(RATED) and "no better than chance" in repr(learnt)


def test_labels_give_a_probability(tiny_model):
    table = RATED.assign(kind=np.where(RATED.rating > 2.5, "odd", "usual"))
    with pytest.raises(sl.SynergyError, match="positive"):
        sl.learn(table, "kind", tiny_model)
    learnt = sl.learn(table, "kind", tiny_model, positive="odd", baselines=False)
    low, high = sl.rate(["lift the door", "lift the ball"], readouts=learnt).kind
    assert 0 < low < 0.5 < high < 1


@pytest.mark.parametrize(
    ("labels", "positive"),
    [([True, False], None), ([1, 0], None), (["Yes", "no"], None), ([False, True], False), ([0.0, 1.0], 0)],
)
def test_labels_in_any_spelling(tiny_model, labels, positive):
    table = RATED.assign(kind=np.where(RATED.rating > 2.5, *labels))
    learnt = sl.learn(table, "kind", tiny_model, positive=positive, baselines=False)
    high = sorted(PHRASES).index("open the ball")
    assert learnt.accuracy > 0.9 and learnt.facts.scale is None and learnt.unseen[high] > 0.5


def test_raters_are_averaged_and_incomplete_rows_are_counted(readout, tiny_model):
    table = pd.concat([RATED.assign(rating=RATED.rating + shift) for shift in (-1, 1)], ignore_index=True)
    strays = pd.DataFrame({"phrase": [None, None, "lift it"], "rating": [9, 9, None]}, [5.5, 9.5, 20.5])
    table = pd.concat([table, strays]).sort_index()
    with pytest.warns(sl.LeftOutWarning, match=r"(?s)3 of 163 rows.*phrase is missing.*has no value"):
        learnt = sl.learn(table, "rating", tiny_model, baselines=False)
    np.testing.assert_allclose(learnt.weights["states"], readout.weights["states"], atol=1e-5)


def test_a_total_among_the_ratings_is_pointed_out(tiny_model):
    total = pd.DataFrame({"phrase": ["Total"], "rating": [200]})
    with pytest.warns(UserWarning, match="row 82: 200 is far from most"):
        sl.learn(pd.concat([RATED, total]), "rating", tiny_model, baselines=False)


def test_phrases_that_count_as_one_are_named(tiny_model):
    two = pd.DataFrame({"phrase": ["lose one's head", "lose my head"], "rating": [1, 2]})
    with pytest.warns(UserWarning, match="counts as one phrase.*lose .* head = lose .* head"):
        sl.learn(pd.concat([RATED, two]), "rating", tiny_model, baselines=False)


def test_own_compositionality_is_not_for_compounds_alone(readout):
    rated = sl.rate(["lift the ball"], readouts=readout.with_facts(name="compositionality"))
    assert rated.compositionality[0] == sl.rate(["lift the ball"], readouts=readout).rating[0]


def test_two_readouts_cannot_share_a_column(readout):
    with pytest.raises(sl.SynergyError, match="Two readouts give the column 'rating'"):
        sl.rate(["lift the ball"], readouts=[readout, readout.with_facts(credit="another")])


def test_every_row_comes_back_with_the_typical_error(readout):
    phrases = pd.Series(["lift the ball", "", "lift the ball", None], [3, 2, 1, 1])
    with pytest.warns(sl.LeftOutWarning, match="2 of 4 rows"):
        rated = sl.rate(phrases, readouts=readout)
    assert rated.index.tolist() == [3, 2, 1, 1] and rated.rating[3] == rated.rating.iloc[2]
    assert rated.attrs["errors"] == {"rating": readout.facts.error} and not rated.attrs["untested"]
    assert list(sl.rate([], readouts=readout)) == list(rated)
    assert sl.rate(["lift the ball"], language="EN", readouts=readout).rating[0] == rated.rating[3]
    assert sl.rate(["alter Hase"], language="de", readouts=readout).attrs["untested"] == ["rating"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [(RATED.head(12), "12 phrases .* needs 30"), (RATED.assign(rating=2), "same for every")],
)
def test_too_little_to_learn_from(tiny_model, table, cause):
    with pytest.raises(sl.SynergyError, match=cause):
        sl.learn(table, "rating", tiny_model)


def test_a_readout_is_refused_on_other_weights_of_the_same_name(readout, tmp_path):
    with pytest.raises(sl.SynergyError, match="not for"):
        sl.rate(["open the door"], save_tiny_model(tmp_path / "tiny", seed=1), readouts=readout)


def test_a_value_does_not_depend_on_the_other_rows(readout, tiny_model):
    scorer = sl.Scorer(tiny_model, cache=False)
    alone = sl.rate(["lift the red box"], scorer, readouts=readout).select_dtypes("float")
    among = sl.rate(["lift the red box", *PHRASES[:30]], scorer, readouts=readout).select_dtypes("float")
    pd.testing.assert_frame_equal(alone, among.head(1), atol=1e-4)


def test_without_a_readout_the_other_measures_remain(tiny_model):
    with pytest.warns(UserWarning, match="synergy learn"):
        rated = sl.rate(["open the door"], tiny_model)
    assert rated.p_idiom.isna().all() and rated.opacity.notna().all()
    assert "synergy learn" in repr(sl.ask("open the door", tiny_model))


def test_from_a_file_to_a_readout_to_a_file(tiny_model, tmp_path, capsys):
    RATED.to_csv(tmp_path / "rated.csv", sep=";", decimal=",", index=False)
    (tmp_path / "new.csv").write_text("Idiom,opacity\nlift the ball,mine\n???,too\n")
    stored, out = str(tmp_path / "own.readout"), tmp_path / "out.csv"
    learn = ["learn", str(tmp_path / "rated.csv"), "--column", "2", "--model", tiny_model, "-o", stored]
    assert [main(learn), main(learn)] == [0, 1]
    assert main(["rate", str(tmp_path / "new.csv"), "--readout", stored, "-o", str(out)]) == 0
    said, table = capsys.readouterr(), pd.read_csv(out)
    assert "typical error" in said.out and "1 of 2 rows have no value" in said.err
    assert table.opacity.tolist() == ["mine", "too"]
    assert table.rating.notna().tolist() == table.problem.isna().tolist() == [True, False]
    assert main(["rate", str(tmp_path / "new.csv"), "--readout", str(out), "-o", f"{out}.csv"]) == 1
    assert "is no readout" in capsys.readouterr().err
    (tmp_path / "new.csv").write_text("\n")
    assert main(["rate", str(tmp_path / "new.csv"), "--readout", stored, "-o", f"{out}.csv"]) == 1
    assert "is empty" in capsys.readouterr().err


def test_the_shipped_readouts_hold_their_facts_and_no_text():
    paths = list(SHIPPED.rglob("*.safetensors"))
    assert len(paths) == 14
    for path in paths:
        with safe_open(path, "np") as file:
            facts = json.loads(file.metadata()["synergy"])
        assert len(facts["revision"]) == 40 and facts["credit"] and facts["data_sha256"] and facts["kinds"]
        assert all(int(mark, 16) >= 0 for mark in facts["seen"])


def test_the_shipped_readouts_tell_idioms_from_plain_phrases():
    scorer, written = scorer_for(None), ["mend the gate", "kick the bucket", "hot potato", "spill the beans"]
    estimates = Estimates(Setup(scorer, None, readouts_for(scorer, "en")))
    table = estimates.table([pack().read(each) for each in written])
    assert table.p_idiom.round().tolist() == [0, 1, 1, 1] and table.seen[3] and not table.seen[0]
    assert table.compositionality.notna().tolist() == [False, False, True, False]


@pytest.fixture
def shipped(readout, tiny_model, tmp_path, monkeypatch):
    """As if the tiny model had readouts of its own, by which a phrase with a ball is an idiom."""
    labels = RATED.assign(p_idiom=RATED.rating > 2.5)
    folder = tmp_path / "phrases/tiny"
    sl.learn(labels, "p_idiom", tiny_model, baselines=False).save(folder / "p_idiom.safetensors")
    readout.with_facts(name="familiarity").save(folder / "familiarity.safetensors")
    monkeypatch.setattr("synergy_lib.measures.readout.SHIPPED", tmp_path)
    return tmp_path


def test_ask_answers_line_by_line(shipped, tiny_model, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("lift the door\n\n???\nkick the ball\n"))
    assert main(["ask", "--model", tiny_model]) == 0
    said = capsys.readouterr()
    plain, idiom = said.out.strip().split("\n\n")
    assert "is a plain phrase" in plain and "Familiarity" not in plain and "fitted on" not in plain
    assert "is an idiom" in idiom and "Familiarity" in idiom and "fitted on this phrase" in idiom
    assert "???" in said.err


def test_a_cached_answer_needs_no_torch(shipped, tiny_model):
    code = f"""
import pathlib, sys, synergy_lib.cli, synergy_lib.measures.readout
synergy_lib.measures.readout.SHIPPED = pathlib.Path({str(shipped)!r})
synergy_lib.cli.main(["ask", "kick the ball", "--model", {tiny_model!r}])
print("torch" in sys.modules)
"""
    answer = sl.ask("kick the ball", tiny_model)
    again = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert "is an idiom" in again.stdout and again.stdout == f"{answer}\nFalse\n"


def test_an_answer_admits_doubt_and_keeps_text_as_text(tiny_model):
    answer = sl.ask("open the door", tiny_model)
    answer.table.loc[0, ["scored", "p_idiom"]] = "<b>door", 0.5
    assert "unsure" in repr(answer) and "&lt;b&gt;door" in answer._repr_html_()


def test_a_plain_phrase_in_figurative_use_is_no_contradiction(tiny_model):
    answer = sl.ask("open the door", tiny_model)
    answer.table[["p_idiom", "p_figurative", "found"]] = 0.1, 0.9, "It [opens the door] to abuse."
    assert "is a plain phrase" in repr(answer) and "That is the phrase alone" in repr(answer)


def test_words_without_quotation_marks_get_advice(tiny_model, capsys):
    assert main(["ask", "open", "door", "--model", tiny_model]) == 1
    assert "within quotation marks" in capsys.readouterr().err
