import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from pytest import approx
from studies import execute, sweep, without_kernels
from tiny import save_tiny_model

import synergy_lib as sl
from synergy_lib.cli import main
from synergy_lib.report import prepare, site
from synergy_lib.sweep import pairing, runner
from synergy_lib.sweep.inputs import read_inputs
from synergy_lib.sweep.kernels import in_kernels
from synergy_lib.sweep.params import Params
from synergy_lib.sweep.plan import NOTEBOOKS
from synergy_lib.sweep.stamps import STAMPS


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def append(study, notebook, code):
    with (study.root / f"notebooks/{notebook}.py").open("a") as file:
        file.write(f"\n# %%\n{code}\n")


@pytest.fixture(scope="module")
def swept(new_study, tiny_model):
    """Two models, ratings and columns of the user's and of mining's."""
    models = [tiny_model, {"id": tiny_model, "name": "opened", "bos": True}]
    study = new_study(models=models, ratings="ratings.csv", covariates=["pmi"])
    for path in study.root.glob("data/*.tsv"):
        table = pd.read_csv(path, sep="\t")
        table = table.assign(Item=table.index, s="mine", PMI=table.phrase.str.len())
        if path.stem == "dataset":
            table.loc[[10, 20], "judge_model"] = ["org/judge", "other-judge"]
        table.to_csv(path, sep="\t", index=False)
    phrases = sl.stimuli(study.root / "data/dataset.tsv").phrase.unique()
    pd.DataFrame({"phrase": [*phrases, "吃醋"], "rating": range(7)}).to_csv(study.root / "ratings.csv")
    study.ran = sweep(study)
    return study


@pytest.fixture
def study(new_study, tiny_model):
    study = new_study(models=["model"])
    shutil.copytree(tiny_model, study.root / "model")
    return study


def test_a_sweep_ends_with_the_headline_that_its_numbers_give(swept):
    summary = pd.read_csv(swept.results / "summary.csv").set_index("metric")
    headlines = swept.output.split("\nResults: ")[0].splitlines()[-2:]
    for headline, (key, name) in zip(
        headlines, [("ratio_u_idiom", "ratio"), ("opacity", "opacity")], strict=True
    ):
        low, high = summary.ci_low[key], summary.ci_high[key]
        assert name in headline.lower() and "under tiny" in headline and "opened" in headline
        assert ("clearly higher" in headline) == (low > 0).any()
        assert ("clearly lower" in headline) == (high < 0).any()
        assert ("not clearly different" in headline) == ((low < 0) & (high > 0)).any()
    assert "Rated, but in no dataset" in swept.output


def test_the_results_are_those_of_analyze_and_topics(swept, tiny_model):
    expected = sl.analyze(swept.root / "data/dataset.tsv", model=tiny_model)
    phrases = pd.read_csv(swept.results / "phrases.csv")
    assert list(phrases.columns[:5]) == ["model", "mode", "reduction", "group", "phrase"]
    ours = phrases.query("model == 'tiny' and group == 'idiom'")
    assert ours.ratio_u_idiom.tolist() == approx(expected.ratio_u_idiom.tolist())
    text = (swept.results / "tiny__medial__geo/idiom.json").read_text()
    assert [row["h_s_idiom"] for row in json.loads(text)] == approx(expected.h_s_idiom.tolist())
    assert json.loads(text)[0]["p_ctx"] == approx(expected.p_ctx[0]) and "Infinity" in text
    topics = pd.read_csv(swept.results / "topics.csv")
    assert list(topics.columns[:3]) == ["model", "group", "phrase"] and len(topics) == 24
    alone = sl.topics(ours.phrase, tiny_model, swept.root / "frames.yml", swept.root / "reference.txt")
    assert topics.opacity[:6].tolist() == approx(alone.opacity.tolist())
    summary = pd.read_csv(swept.results / "summary.csv").set_index(["model", "metric"])
    for key in ("s_specific", "opacity", "pmi"):
        means = phrases.query("model == 'tiny'").groupby("group")[key].mean()
        assert summary.delta["tiny", key] == approx(means.idiom - means.nonidiom)


def test_trials_have_the_users_columns_and_average_to_the_phrases(swept):
    trials, phrases = (pd.read_csv(swept.results / f"{name}.csv") for name in ("trials", "phrases"))
    assert (trials.Item == trials.row - 2).all() and (trials.user_s == "mine").all()
    means = trials.groupby(["model", "phrase"], sort=False).s.mean()
    assert means.tolist() == approx(phrases.h_s_log_signed_idiom.tolist())


def test_the_tables_and_manifest_span_the_models(swept):
    results = sl.Results(swept.results)
    assert results.confound.model.tolist() == ["tiny", "opened", "pooled"]
    assert results.confound.p_clustered.notna().tolist() == [False, False, True]
    assert {"ratio_u_idiom", "opacity", "surprisal", "n_tokens"} <= set(results.ratings.metric)
    gaps = results.summary.query("metric == 'ratio_u_idiom'").delta.tolist()
    assert results.comparisons.delta[0] == approx(gaps[0] - gaps[1])
    assert results.manifest["models"]["tiny"]["bos"] != results.manifest["models"]["opened"]["bos"]
    assert len(swept.ran) == 2 * len(NOTEBOOKS)


def test_a_mined_datasets_judges_reach_the_manifest_and_cannot_be_studied(swept):
    datasets = sl.Results(swept.results).manifest["datasets"]
    assert (datasets["idiom"]["judge"], datasets["nonidiom"]["judge"]) == ("org/judge and other-judge", None)
    params = Params(datasets={"idiom": "data/dataset.tsv"}, models=["org/other-judge"], controls=False)
    with pytest.raises(sl.SynergyError, match="dataset.tsv: other-judge judged"):
        read_inputs(params, swept.root)


def test_each_notebook_runs_alone_and_leaves_the_results_be(swept, monkeypatch):
    def snapshot():
        return {path: path.stat().st_mtime_ns for path in swept.root.glob("results/**/*")}

    before = snapshot()
    monkeypatch.chdir(swept.results / "opened__medial__geo")  # Run All, in an executed notebook
    parameters = {"model": "opened", "mode": "full", "reduction": "joint", "sweep": "results/default"}
    for name in NOTEBOOKS:
        cells = execute((swept.root / f"notebooks/{name}.py").read_text(), parameters).cells
        assert "opened" in json.dumps([cell.get("outputs") for cell in cells]), name
    assert before == snapshot()


def test_outside_a_sweep_an_unknown_choice_is_answered_with_the_known_ones(swept):
    study = sl.Study(swept.root / "params/default.yml")
    assert study.pick("Call the Shots", study.expressions.phrase) == "call the shots"
    with pytest.raises(sl.SynergyError, match="no 'ratio' here.*ratio_u_idiom"):
        study.pick("ratio", ["ratio_u_idiom"])


def test_a_misspelt_papermill_parameter_is_an_error(swept, tmp_path):
    command = ["papermill", "notebooks/02_profiles.ipynb", tmp_path / "out.ipynb", "-p", "reducton", "joint"]
    done = subprocess.run(command, cwd=swept.root, capture_output=True, text=True)
    assert done.returncode and "Unknown notebook parameter 'reducton'" in done.stderr


def test_another_params_file_of_the_same_name_is_refused(swept):
    (swept.root / "params/pilot").mkdir()
    other = shutil.copy(swept.root / "params/default.yml", swept.root / "params/pilot")
    with pytest.raises(sl.SynergyError, match="holds the results of .*params/default.yml"):
        runner.run(other)


def quarto(*arguments, cwd, **env):
    """Stands in for Quarto: it makes the calls of `_quarto.yml`, and writes what it is asked for."""
    if arguments != ("render",):
        (cwd / ("report.pdf" if "typst" in arguments else arguments[-1])).write_text("made")
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(cwd)
        patch.setenv(site.WHOLE, "1")
        patch.setenv("QUARTO_PROJECT_OUTPUT_FILES", f"{site.BUILD}/index.html")
        site.step("prepare")
        Path(site.BUILD).mkdir(exist_ok=True)
        Path(site.BUILD, "index.html").write_text("made")
        site.step("publish")


def test_no_command_loses_a_file_in_the_folder_of_another(swept, tmp_path, monkeypatch):
    root = shutil.copytree(swept.root, tmp_path / "study")
    for page in root.glob("site/*.py"):
        page.write_text("# %%\n")
    (root / "site/index.py").write_text(
        '# %% tags=["methods"]\nfrom synergy_lib.report.display import say\nsay("Methods.")\n'
    )
    (root / "_site.build").mkdir()
    (root / "_site.build/notes.txt").write_text("mine")
    monkeypatch.chdir(root)
    monkeypatch.setattr(site, "quarto", quarto)
    monkeypatch.setattr("synergy_lib.report.export.draw", lambda *arguments: None)
    monkeypatch.setattr(prepare, "ProcessPoolExecutor", lambda *arguments: ThreadPoolExecutor(1))
    monkeypatch.setattr(prepare, "executed", lambda script, given: execute(script.read_text(), given).cells)
    files = {}

    def status(*command):
        with without_kernels(root):
            code = main(list(map(str, command)))
        now = {path: path.read_bytes() for path in Path().rglob("[!.]*") if path.is_file()}
        assert [path for path in files if now.get(path) != files[path] and path.name != STAMPS] == [], command
        files.update(now)
        return code

    routine = [["run", "--no-site"], ["site"], ["export", "-o", "paper"], ["init", "."], ["sync"]]
    assert [status(*command) for command in routine] == [0] * 5
    theirs = ["results/default/phrases.csv", "_site/index.html", "paper/methods.tex", "index.ipynb"]
    for taken in map(Path, theirs):
        assert status("export", "-o", taken.parent) == 0 and (taken.parent / "report.pdf").exists()
        for command in [["score"], ["rate"], ["find"], ["mine"], ["learn", "--column", "rating"]]:
            assert status(command[0], "ratings.csv", *command[1:], "-o", taken) == 1
        assert status("check", "data/dataset.tsv", "--write", taken) == 1
    assert [status("init", folder) for folder in ("results/default", "_site", "paper")] == [0] * 3
    assert status("export", "-o", "site") == 1
    (root / "results/default/summary.csv").unlink()  # so that the sweep publishes again
    assert [status(*command) for command in routine] == [0] * 5


def test_a_linked_notebook_stays_a_link_and_a_conflict_is_named(study, tmp_path):
    script, twin = (study.root / f"notebooks/02_profiles.{suffix}" for suffix in ("py", "ipynb"))
    script.symlink_to(shutil.move(script, tmp_path))
    edit(twin, "From sentences to profiles", "My title")
    pairing.sync(study.root)
    assert script.is_symlink() and "My title" in (tmp_path / script.name).read_text()
    append(study, "02_profiles", "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> theirs")
    with pytest.raises(sl.SynergyError, match=r"02_profiles.py, line \d+: git has left a conflict"):
        pairing.sync(study.root)


def test_only_what_changed_is_redone_and_the_users_files_stay(study, tmp_path):
    (study.root / "results").mkdir()
    study.results.symlink_to(tmp_path)
    append(study, "05_figures", "study.save(extra=phrases[['n_tokens']] * 1)")
    for path in study.root.glob("notebooks/*.py"):  # play, which must not break a sweep
        path.write_text(re.sub(r"(?m)^( *\w+ = ).*  # try another.*", r"\g<1>99", path.read_text()))
    assert len(sweep(study)) == len(NOTEBOOKS)
    mine = [study.results / name for name in ("notes.txt", "scores/old/a", "a__b__c/01_scoring.ipynb.bak")]
    for path in mine:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    os.utime(study.root / "data/dataset.tsv")
    assert sweep(study) == []

    edit(study.root / "notebooks/05_figures.py", "']] * 1", "']] * 0")
    assert sweep(study) == ["model__medial__geo/05_figures"]
    assert not pd.read_parquet(study.results / "model__medial__geo/extra.parquet").n_tokens.any()

    table = (study.results / "phrases.csv").read_text()
    (study.results / "phrases.csv").write_text("edited")
    assert sweep(study) == []
    assert (study.results / "phrases.csv").read_text() == table
    assert [path.read_text() for path in study.root.glob("results/default.earlier/*/*")] == ["edited"]

    before = pd.read_csv(study.results / "phrases.csv").entropy_idiom
    save_tiny_model(study.root / "model", seed=1)
    study.set(modes=["full"], controls=False, topics=False)
    assert len(sweep(study)) == 5
    after = pd.read_csv(study.results / "phrases.csv")
    assert (after.entropy_idiom != before).all() and "s_slot" not in after and "opacity" not in after
    assert sorted(path.name for path in study.results.glob("*__*")) == ["a__b__c", "model__full__geo"]
    assert study.results.is_symlink() and [path.read_text() for path in mine] == ["mine"] * 3


def test_a_changed_dataset_or_model_changes_every_key(study):
    def keys():
        path = study.root / "params/default.yml"
        return runner.input_keys(runner.read_params(path), study.root, path, None)

    inputs, models = keys()
    edit(study.root / "data/dataset.tsv", "Marta", "Maria")
    save_tiny_model(study.root / "model", seed=1)
    assert keys()[0] != inputs and keys()[1] != models


def test_everything_is_checked_before_any_work(study):
    study.set(models=["model", "./nowhere"], ratings="absent.csv")
    with pytest.raises(sl.SynergyError, match="(?s)absent.csv.*./nowhere"):
        runner.run(study.root / "params/default.yml")
    study.set(models=["model"], ratings=None, covariates=["age"])
    with pytest.raises(sl.SynergyError, match="dataset.tsv: the covariate 'age'"):
        runner.run(study.root / "params/default.yml")
    edit(study.root / "data/dataset.tsv", "[spilled the beans] about", "[spilled the beans about")
    with pytest.raises(sl.SynergyError, match="dataset.tsv, row 2"):
        runner.run(study.root / "params/default.yml")
    assert not list(study.root.glob("results/**/*.ipynb"))


def test_failures_spare_the_other_configs_and_the_last_good_results(study):
    shutil.copytree(study.root / "model", study.root / "broken")
    study.set(models=["broken"], topics=False, controls=False)
    sweep(study)
    good = pd.read_csv(study.results / "summary.csv").delta
    (study.root / "broken/model.safetensors").write_bytes(b"not weights")
    study.set(models=["broken", "model"], modes=["medial", "full"], reductions=["geo", "joint"])
    append(study, "02_profiles", "if study.config.mode == 'full': 1 / 0")
    append(study, "01_scoring", "assert study.config[1:] != ('medial', 'joint'), 'the real cause'")
    sweep(study, status=1)
    assert "broken__full__joint failed" in study.output and "cannot be loaded" in study.output
    assert "model__full__geo failed: ZeroDivisionError" in study.output
    assert "model__medial__joint failed: AssertionError: the real cause" in study.output
    assert f"Open {study.results / 'model__full__geo/02_profiles.ipynb'}" in study.output
    assert sl.Results(study.results).configs == [("model", "medial", "geo")]
    [kept] = study.root.glob("results/default.earlier/*")
    assert str(kept) in study.output
    assert sl.Results(kept).summary.delta.tolist() == approx(good.tolist(), nan_ok=True)


def test_a_kernel_saves_a_failed_notebook_and_goes_on_to_the_next(tmp_path):
    def job(name, code, kernel):
        try:
            outcomes.append(kernel.execute(f"# %%\n{code}", tmp_path / f"{name}.ipynb", {}, echo=False))
        except sl.SynergyError as error:
            outcomes.append(str(error))

    outcomes, codes = [], ["1 / 0", "__import__('os')._exit(1)", "import helper"]
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks/helper.py").touch()
    in_kernels([partial(job, *each) for each in enumerate(codes)], 1, tmp_path, {})
    assert outcomes[0].startswith("ZeroDivisionError") and "killed" in outcomes[1]
    assert outcomes[2] == [str(tmp_path / "notebooks/helper.py")]
    assert [code in (tmp_path / f"{i}.ipynb").read_text() for i, code in enumerate(codes)] == [True] * 3
