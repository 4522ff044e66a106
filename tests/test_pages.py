"""The wording of the notebooks in `site/`, run here without Quarto on sweeps of other shapes."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from itertools import product

import pandas as pd
import pytest
from studies import compiled, example, execute, pdf_text, stored_study, sweep

import synergy_lib as sl
from synergy_lib.report import display
from synergy_lib.report.export import export
from synergy_lib.storage.files import file_digest
from synergy_lib.sweep.scaffold import SOURCE

PUBLIC_SET = "27bb52d57dff09025afcd0833b4c983045ab4ef27496cca0ae3e8ebf13a8e6a8"


@pytest.fixture
def read(monkeypatch):
    """read(folder, names) gives the Markdown of each page that has something to show."""
    monkeypatch.syspath_prepend(SOURCE / "site")

    def run(folder, names="[!_]*"):
        monkeypatch.setenv("SYNERGY_RESULTS", str(folder))
        pages = {}
        for path in SOURCE.glob(f"site/{names}.py"):
            with suppress(SystemExit):
                shown = [
                    o.data for cell in execute(path.read_text(), {}).cells for o in cell.get("outputs", [])
                ]
                pages[path.stem] = "\n".join(o["text/plain"] for o in shown if display.PLOTLY not in o)
        return pages

    return run


@pytest.fixture
def old(tmp_path):
    """A results folder of format 1."""
    return stored_study(1, tmp_path) / "results/default"


def edit_manifest(folder, change):
    manifest = json.loads((folder / "manifest.json").read_text())
    change(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))


def test_old_results_make_every_page_that_they_have_data_for_and_name_what_failed(read, old):
    edit_manifest(old, lambda m: m["failures"].append({"config": "huge", "cause": "out of memory"}))
    pages = read(old, "[!_g]*")
    assert {"ratings", "models", "controls"} <= set(pages) and "replication" not in pages
    assert "no topic measures" in pages["index"] and "huge: out of memory" in pages["index"]
    assert "percentile_low" in pages["tables"]


def test_results_of_format_2_make_every_page_and_are_described_as_they_were_computed(read, tmp_path):
    pages = read(stored_study(2, tmp_path) / "results/default", "[!_g]*")
    assert {"ratings", "models", "controls"} <= set(pages)
    assert "*idiom* with *literal* and with *third*" in pages["provenance"]
    assert "@hall1992removal" in pages["provenance"] and "Every two" not in pages["index"]
    exec(example("site.md", r"\{python\}"), own := {})
    assert own["results"].groups[-1] == "third"


def test_the_reports_idioms_are_known_by_their_hash_under_any_name(read, old):
    def become(digest):
        def change(manifest):
            manifest["datasets"]["idiom"] |= {"sha256": digest, "path": "renamed.csv"}
            manifest["models"]["tiny"]["id"] = "gpt2"

        return change

    edit_manifest(old, become(file_digest(SOURCE / "data/dataset.tsv")))
    assert "model-written" in read(old, "index")["index"]
    alone = read(old, "replication")["replication"]
    assert "on other sentences" in alone and "public set" not in alone and "4.405" in alone
    ours = sl.Results(old).summary.query("model == 'tiny' and metric == 'ratio_u_idiom'").mean_idiom.item()
    assert f"is within {abs(ours - 1.143):.3f} of the report’s" in alone
    edit_manifest(shutil.copytree(old, old.with_name("second")), become(PUBLIC_SET))
    assert "here, on the public set" in read(old, "replication")["replication"]
    assert "also draws on the sweep *second*" in read(old, "provenance")["provenance"]


@pytest.fixture(scope="module")
def bare(new_study, tiny_model):
    """75 bare phrases in three groups, one of them in two, with two models and ratings."""
    firsts, seconds = ["hot", "cold", "red", "dark", "old"], ["potato", "turkey", "hat", "horse", "flame"]
    phrases = [f"{a}{end} {b}" for end, a, b in product(["", "er", "est"], firsts, seconds)]
    phrases[-1] = phrases[0]
    groups = {"opaque / odd": "0.txt", "partly": "1.txt", "literal": "2.txt"}
    models = [{"id": tiny_model, "number": 1}, {"id": tiny_model, "name": "twin", "number": 2}]
    study = new_study(models, datasets=groups, ratings="rated.csv")
    for number in range(3):
        (study.root / f"{number}.txt").write_text("\n".join(phrases[25 * number :][:25]))
    rated = pd.DataFrame({"phrase": phrases[:-1], "rating": [i % 5 + i / 100 for i in range(74)]})
    rated.to_csv(study.root / "rated.csv", index=False)
    sweep(study)
    return study


def test_bare_lists_in_three_groups_are_a_whole_study_with_every_pair_compared(bare):
    assert re.search("Warning: .*hot potato.*group", bare.output)
    assert str(bare.root) not in bare.output.partition("Results:")[0]
    results = sl.Results(bare.results)
    pairs = results.summary.query("metric == 'opacity' and model == 'tiny'")[["group", "versus"]]
    assert pairs.to_numpy().tolist() == [
        ["opaque / odd", "partly"],
        ["opaque / odd", "literal"],
        ["partly", "literal"],
    ]
    assert results.topics.opacity[0] == results.topics.opacity[74] and results.trials.empty
    assert {path.stem for path in bare.results.glob("*/*.ipynb")} == {
        "05_figures",
        "06_topics",
        "07_readouts",
    }
    assert set(results.ratings.n) == {74}  # and not 75


def test_the_ratings_page_has_each_models_layers_and_its_worst_disagreements(read, bare):
    results, page = sl.Results(bare.results), read(bare.results, "ratings")["ratings"]
    assert [(trace.name, trace.x) for trace in results.figure("layers").data] == [
        ("tiny", (0.5, 1)),
        ("twin", (0.5, 1)),
    ]
    assert results.layers.rho.max() > 0.5  # The last word gives the rating away.
    opacity = results.topics.drop_duplicates("phrase").set_index("phrase").opacity
    ours, theirs = opacity.rank(), results.rated.rating.rank()
    worst = (ours.rank(ascending=bool(ours.corr(theirs) > 0)) - theirs).abs().idxmax()
    assert page.count("rank_by_people") == 2 and worst in page and "single layer" in page


@pytest.fixture(scope="module")
def paper(bare):
    return export(bare.results, bare.root / "paper", bare.root)


def test_the_export_of_bare_phrases_compiles_and_its_rankings_fit_a_page(paper):
    assert "Bonferroni" in compiled(paper)
    ranking = paper / "figures/plots-opacity-ranking.pdf"
    height = re.search(r"x ([\d.]+) pts", subprocess.check_output(["pdfinfo", ranking], text=True))[1]
    assert float(height) < 520 and "coldest turkey" in pdf_text(ranking)


def test_the_report_of_bare_phrases_has_no_word_of_what_the_study_lacks(paper):
    text = pdf_text(paper / "report.pdf")
    assert re.findall(r".{30}(?:\bconfig|\bcontexts\b|versus|\bpools?\b|\bnan\b|None).{30}", text) == []


def test_a_bare_list_in_one_group_has_no_word_of_sentences_or_contrasts(read, new_study):
    study = new_study(datasets={"compounds": "list.txt"})
    phrases = ["hot potato", "bank account", "acid test", "red tape", "olive oil", "night owl"]
    (study.root / "list.txt").write_text("\n".join(phrases))
    sweep(study)
    pages = read(study.results)
    assert set(pages) == {"index", "plots", "tables", "explorer", "gallery", "provenance"}
    assert "6 phrases" in pages["index"] and "one group" in pages["index"]
    for name in ("index", "plots", "tables"):
        assert not re.search(r"sentence|H_u|compared with|\bnan\b|None", pages[name]), name
