import json
import os
import shutil
import subprocess

import jupytext
import pandas as pd
import pytest
from pytest import approx
from tiny import save_tiny_model

import synergy_lib as sl
from synergy_lib.sweep.runner import NOTEBOOKS


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def executed(study):
    """When each notebook was last run."""
    paths = study.results.glob("*/*.ipynb")
    return {
        f"{p.parent.name}/{p.stem}": json.loads(p.read_bytes())["metadata"]["papermill"]["start_time"]
        for p in paths
    }


def rerun(study, **options):
    before = executed(study)
    study.run("--no-site", **options)
    return {name for name, time in executed(study).items() if before.get(name) != time}


@pytest.fixture(scope="module")
def swept(new_study, tiny_model):
    study = new_study(
        models=[tiny_model, {"id": tiny_model, "name": "opened", "bos": True}], ratings="ratings.csv"
    )
    phrases = sl.stimuli(study.root / "data/dataset.tsv").phrase.unique()
    pd.DataFrame({"phrase": phrases, "rating": range(6)}).to_csv(study.root / "ratings.csv", index=False)
    study.output = study.run()
    return study


@pytest.fixture
def study(new_study, tiny_model):
    study = new_study(models=["model"])
    shutil.copytree(tiny_model, study.root / "model")
    return study


def test_a_sweep_ends_with_the_headline_and_a_site(swept):
    assert "idioms" in swept.output.splitlines()[-3].lower()
    assert swept.output.splitlines()[-1] == f"Site: {swept.root / '_site/index.html'}"
    assert "spill the beans" in (swept.root / "_site/index.html").read_text() + "".join(
        page.read_text() for page in swept.root.glob("_site/**/02_profiles.html")
    )


def test_the_results_are_those_of_analyze(swept, tiny_model):
    expected = sl.analyze(swept.root / "data/dataset.tsv", model=tiny_model)
    phrases = pd.read_csv(swept.results / "phrases.csv")
    assert list(phrases.columns[:5]) == ["model", "mode", "reduction", "group", "phrase"]
    ours = phrases.query("model == 'tiny' and group == 'idiom'")
    assert ours.ratio_u_idiom.tolist() == approx(expected.ratio_u_idiom.tolist())
    text = (swept.results / "tiny__medial__geo/idiom.json").read_text()
    assert [row["h_s_idiom"] for row in json.loads(text)] == approx(expected.h_s_idiom.tolist())
    assert "Infinity" in text
    means = phrases.query("model == 'tiny'").groupby("group").s_specific.mean()
    summary = pd.read_csv(swept.results / "summary.csv").set_index(["model", "metric"])
    assert summary.delta["tiny", "s_specific"] == approx(means.idiom - means.nonidiom)


def test_the_tables_and_manifest_span_the_models(swept):
    confound = pd.read_csv(swept.results / "confound.csv")
    assert confound.model.tolist() == ["tiny", "opened", "pooled"]
    assert confound.p_clustered.notna().tolist() == [False, False, True]
    assert {"ratio_u_idiom", "surprisal", "n_tokens"} <= set(
        pd.read_csv(swept.results / "ratings.csv").metric
    )
    manifest = json.loads((swept.results / "manifest.json").read_text())
    assert manifest["format_version"] == 1
    assert manifest["models"]["tiny"]["bos"] != manifest["models"]["opened"]["bos"]
    assert len(executed(swept)) == 2 * len(NOTEBOOKS)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_each_notebook_runs_alone_and_leaves_the_results_be(swept, name, tmp_path):
    before = (swept.results / "stamps.json").read_bytes(), sorted(swept.root.glob("results/**/*"))
    parameters = ["-p", "model", "opened", "-p", "mode", "full", "-p", "reduction", "joint"]
    command = ["papermill", f"{name}.ipynb", tmp_path / "out.ipynb", *parameters]
    subprocess.run(command, cwd=swept.root / "notebooks", check=True, capture_output=True)
    assert "opened" in json.dumps(
        [cell.get("outputs") for cell in jupytext.read(tmp_path / "out.ipynb").cells]
    )
    assert before == ((swept.results / "stamps.json").read_bytes(), sorted(swept.root.glob("results/**/*")))


def test_a_misspelt_papermill_parameter_is_an_error(swept, tmp_path):
    command = ["papermill", "notebooks/02_profiles.ipynb", tmp_path / "out.ipynb", "-p", "reducton", "joint"]
    done = subprocess.run(command, cwd=swept.root, capture_output=True, text=True)
    assert done.returncode and "Unknown notebook parameter 'reducton'" in done.stderr


def test_only_what_changed_is_redone(study):
    everything = rerun(study)
    assert len(everything) == 5
    (study.results / "my notes.txt").write_text("mine")
    os.utime(study.root / "data/dataset.tsv")
    assert rerun(study) == set()

    edit(study.root / "notebooks/04_confound.py", "Method A", "Method One")
    assert rerun(study) == {"model__medial__geo/04_confound", "model__medial__geo/05_figures"}

    table = (study.results / "phrases.csv").read_text()
    (study.results / "phrases.csv").write_text(table[:100])
    assert rerun(study) == set()
    assert (study.results / "phrases.csv").read_text() == table

    edit(study.root / "data/dataset.tsv", "Marta [spilled the beans]", "=Marta [spilled the beans]")
    assert rerun(study) == everything
    assert table != (table := (study.results / "phrases.csv").read_text())

    save_tiny_model(study.root / "model", seed=1)
    study.set(reductions=["joint"], controls=False)
    assert len(rerun(study)) == 5
    assert [path.name for path in study.results.glob("*__*")] == ["model__medial__joint"]
    assert "s_slot" not in pd.read_csv(study.results / "phrases.csv")
    assert (study.results / "my notes.txt").read_text() == "mine"


def test_a_retrained_model_gives_new_results(study):
    study.run("--no-site")
    before = pd.read_csv(study.results / "phrases.csv").entropy_idiom
    save_tiny_model(study.root / "model", seed=1)
    study.run("--no-site")
    assert (pd.read_csv(study.results / "phrases.csv").entropy_idiom != before).all()


def test_everything_is_checked_before_any_work(study):
    study.set(models=["model", "./nowhere"], ratings="absent.csv")
    output = study.run(status=1)
    assert "./nowhere" in output and "absent.csv" in output and "Traceback" not in output
    study.set(models=["model"], ratings=None)
    edit(study.root / "data/dataset.tsv", "[spilled the beans] about", "[spilled] the [beans] about")
    assert "dataset.tsv, row 2" in study.run(status=1)
    assert not list(study.root.glob("results/**/*.ipynb"))


def test_failures_spare_the_other_configs_and_are_retried(study):
    shutil.copytree(study.root / "model", study.root / "broken")
    (study.root / "broken/model.safetensors").write_bytes(b"not weights")
    study.set(models=["broken", "model"], modes=["medial", "full"], reductions=["geo", "joint"])
    sabotage = (
        "if study.config[1:] == ('full', 'geo'): 1 / 0\n"
        "if study.config[1:] == ('full', 'joint'): __import__('os')._exit(1)\n"
    )
    edit(study.root / "notebooks/04_confound.py", "phrases = study", sabotage + "phrases = study")
    output = study.run(status=1)
    assert "broken__full__joint failed" in output and "cannot be loaded" in output
    assert "model__full__geo failed: ZeroDivisionError" in output
    assert "model__full__joint failed: Its kernel was killed" in output
    for config in ("model__full__geo", "model__full__joint"):
        assert f"Open {study.results / config / '04_confound.ipynb'}" in output
        assert (study.results / config / "04_confound.ipynb").exists()
    assert set(pd.read_csv(study.results / "summary.csv")["mode"]) == {"medial"}
    assert "model__full__geo" in (study.root / "_site/index.html").read_text().replace(" · ", "__")

    edit(study.root / "notebooks/04_confound.py", sabotage, "")
    study.set(models=["model"])
    study.run("--no-site")
    assert len(pd.read_csv(study.results / "confound.csv")) == 4


def test_a_dataset_too_small_for_the_controls_says_so_and_renders(new_study):
    study = new_study(phrases=1, pool=1)
    output = study.run()
    assert "Skipped (foreign)" in output and "Skipped (alternative)" in output
    assert pd.read_csv(study.results / "summary.csv").ci_low.isna().all()


def test_without_quarto_the_results_are_still_written(study):
    output = study.run(env=os.environ | {"PATH": ""})
    assert "Quarto" in output.splitlines()[-1]
    assert (study.results / "summary.csv").exists() and not (study.root / "_site").exists()
