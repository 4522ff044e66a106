"""What the earlier releases wrote and documented. Each archive is a study that one of them made and ran."""

import json
import shutil

import pandas as pd
import pytest
import statsmodels.formula.api as smf
import yaml
from conftest import short_frames
from pytest import approx
from studies import stored_study, without_kernels

import synergy_lib as sl
from synergy_lib.bootstrap import summarize
from synergy_lib.cli import main
from synergy_lib.confound import confound
from synergy_lib.metrics import REPORTED
from synergy_lib.ratings import difference
from synergy_lib.report import catalogue
from synergy_lib.sweep.collect import FORMAT_VERSION
from synergy_lib.sweep.scaffold import SOURCE


@pytest.fixture
def old(request, tmp_path, tiny_model, monkeypatch):
    """The study of format 1, unless a test asks for another."""
    root = stored_study(getattr(request, "param", 1), tmp_path)
    shutil.copytree(tiny_model, root / "tiny")
    monkeypatch.chdir(root)
    return root


def set_params(root, **values):
    path = root / "params/default.yml"
    path.write_text(yaml.safe_dump(yaml.safe_load(path.read_text()) | values, sort_keys=False))


def stored(old, name):
    return pd.read_parquet(old / f"results/default/tables/{name}.parquet").reset_index(drop=True)


@pytest.fixture
def old_scores(old, monkeypatch):
    """The tiny model gives a sentence its stored scores, since its random weights change with torch."""
    was = pd.read_parquet(old / "results/default/scores/tiny.parquet").drop_duplicates("sentence")
    columns = ["logp", "n_scored", "token_logp", "token_start", "token_end"]
    known, score = was.set_index("sentence")[columns].to_dict("index"), sl.Scorer.score

    def as_stored(*arguments, **options):
        rows = score(*arguments, **options).to_dict("records")
        return pd.DataFrame([row | known.get(row["sentence"], {}) for row in rows])

    monkeypatch.setattr(sl.Scorer, "score", as_stored)


def test_old_results_open_whole_from_any_folder_with_intervals_that_hold(old, monkeypatch):
    monkeypatch.chdir(old / "notebooks")
    results = sl.Results("results/default")
    remade = "_low$|_high$|significant|gamma_p|_clustered"
    for name in ("phrases", "summary", "confound", "reliability", "ratings"):
        was = stored(old, name)
        same = was.columns[~was.columns.str.contains(remade)]
        assert set(was) <= set(getattr(results, name))
        pd.testing.assert_frame_equal(getattr(results, name)[same], was[same], check_dtype=False)
    was = stored(old, "summary")
    assert results.summary.percentile_low.tolist() == approx(was.ci_low.tolist(), nan_ok=True)
    assert (results.summary.ci_low < was.ci_low).sum() > 20 and not (
        results.summary.ci_low > was.ci_low + 1e-9
    ).any()
    assert len(results.trials) == 2 * 10 * 2 and len(results.comparisons)
    assert len(results.scores("tiny")) == len(pd.read_parquet(results.folder / "scores/tiny.parquet"))


def test_the_old_python_examples_run_on_old_data_and_params_and_give_the_old_numbers(old, old_scores):
    assert sl.Scorer("tiny").score(["The cat sat on the mat."]).logp[0] < 0
    assert {"phrase", "condition", "sentence", "slot_start", "slot_end"} <= set(
        sl.stimuli("data/dataset.tsv")
    )
    dataset = sl.read_dataset("data/dataset.tsv")
    assert len(dataset.rows) == 30 and dataset.left_out.empty
    was = stored(old, "phrases").query("model == 'tiny'")
    analyzed = sl.analyze("data/dataset.tsv", model="tiny", mode="medial", reduction="geo")
    assert analyzed.ratio_u_idiom.tolist() == approx(was.ratio_u_idiom[:5].tolist(), rel=1e-5)
    set_params(old, topics=False)
    study = sl.Study("params/default.yml", model="tiny", mode="medial", reduction="geo")
    assert (len(study.scores()), len(study.contexts())) == (100, 20)
    phrases = study.phrases()
    assert set(was) - {"model", "mode", "reduction"} <= set(phrases)
    for key in [*REPORTED, "s_slot", "s_continuation", "surprisal", "s_over_alternatives"]:
        assert phrases[key].tolist() == approx(was[key].tolist(), rel=1e-3, abs=1e-4, nan_ok=True), key
    assert summarize(phrases).delta[0] == approx(stored(old, "summary").delta[0], abs=1e-5)
    assert confound(phrases).beta[0] == approx(stored(old, "confound").beta[0], abs=1e-4)


@pytest.mark.parametrize("old", [2], indirect=True)
def test_results_of_format_2_open_as_they_were_stored_and_draw_every_figure(old):
    results = sl.Results()
    for path in results.folder.glob("tables/*"):
        pd.testing.assert_frame_equal(getattr(results, path.stem), pd.read_parquet(path))
    assert results.groups == ["idiom", "literal", "third"] and results.layers.empty
    assert len(results.scores("twin")) and list(results.rated) == ["CompType"]
    for name in catalogue.FIGURES.keys() - {"curve", "layers"}:
        assert results.figure(name).data, name
    assert results.figure("ranking", "h_s_log_idiom", mode="medial", reduction="geo").data


@pytest.mark.parametrize("old", [2], indirect=True)
def test_the_examples_of_format_2_run_on_its_data_and_params_and_give_its_numbers(old, old_scores):
    was = stored(old, "phrases").query("model == 'tiny'")
    phrases = sl.Study("params/default.yml", model="tiny", mode="medial", reduction="geo").phrases()
    assert set(was) - {"model", "mode", "reduction"} <= set(phrases)
    for key in [*REPORTED, "s_slot", "s_over_alternatives"]:
        assert phrases[key].tolist() == approx(was[key].tolist(), rel=1e-3, abs=1e-4, nan_ok=True), key
    assert phrases[["opacity", "s_topic", "phrase_surprisal"]].notna().all(axis=None)
    assert len(confound(phrases)) == len(summarize(phrases).query("metric == 'opacity'")) == 3
    dataset = sl.read_dataset("data/dataset.tsv")
    assert (len(dataset.expressions), len(dataset.contexts)) == (5, 10) and len(dataset.fillers)
    scorer = sl.Scorer("tiny", cache=True)
    assert len(scorer.words(["The cat sat on the mat."])) == 6
    assert len(scorer.words([["The cat", "sat", "on the mat", "."]], bits=True)) == 4
    assert len(scorer.next_logp(["The cat sat on the"])) == 1 and scorer.describe()["dtype"] == "float32"
    found = sl.explore(
        "kick the bucket",
        sentences=["The old mule kicked the bucket last spring.", "He may [kick the bucket] before we do."],
        head=["kick the ball", "kick the door"],
        noun=["fill the bucket", "drop the bucket"],
        model="tiny",
    )
    assert (len(found.metrics), len(found.contexts), len(found.scores), found.left_out) == (1, 2, 10, [])
    rated, rho = sl.Results("default").rated["CompType"], stored(old, "ratings").groupby("metric").rho.first()
    ahead = difference(was, rated, "opacity", "ratio_u_idiom").value
    assert ahead == approx(abs(rho.opacity) - abs(rho.ratio_u_idiom))
    trials = pd.read_csv("results/default/trials.csv").query("model == 'tiny'")
    assert smf.mixedlm("s ~ group", trials, groups="expression").n_groups == 15


@pytest.mark.parametrize(("old", "page"), [(1, "plots.qmd"), (2, "plots.py")], indirect=["old"])
def test_an_old_study_is_told_to_update_and_then_runs_and_loses_nothing(old, page, capsys):
    for name in ("notebooks/03_entropies.py", f"site/{page}", "params/small.yml"):
        with (old / name).open("a") as file:
            file.write("\n# mine\n")
    (old / "results/default/notes.txt").write_text("mine")
    trials = sl.Results().trials
    assert main(["run", "--no-site"]) == 1 and "synergy init --update" in capsys.readouterr().err

    assert main(["init", "--update"]) == 0
    [kept] = old.glob("earlier/*")
    assert {path.name: "# mine" in path.read_text() for path in kept.glob("*/*")} == {
        "03_entropies.py": True,
        page: True,
    }
    assert "# mine" in (old / "params/small.yml").read_text() and not any(old.glob("site/*.qmd"))
    assert (old / "params/study.yml").read_text() == (SOURCE / "params/study.yml").read_text()

    set_params(old, models=["tiny"], topics=short_frames(old))
    with without_kernels(old):
        assert main(["run", "--no-site"]) == 0
    assert json.loads((old / "results/default/manifest.json").read_text())["format_version"] == FORMAT_VERSION
    assert (old / "results/default/notes.txt").read_text() == "mine"
    [earlier] = map(sl.Results, old.glob("results/default.earlier/*"))
    pd.testing.assert_frame_equal(earlier.trials, trials)
