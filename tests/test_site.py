"""The site and the export of one study, as a reader meets them in headless Chromium and on paper."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urldefrag, urlencode

import jupytext
import numpy as np
import pandas as pd
import pytest
import yaml
from playwright.sync_api import expect, sync_playwright
from studies import compiled, pdf_text

import synergy_lib as sl
from synergy_lib.report import site
from synergy_lib.sweep.params import Params

HOSTILE = "=<script>alert(1)</script> $a$ | _b_ `c` {{< meta title >}} <b>%{x} @key"
PHRASE = f"spill {HOSTILE[1:]} the beans"
THIRD = "R&D <i>$x$"
PICTURE = (
    '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect width="40" height="20"/></svg>'
)
PROSE = """
# %%
import pandas

pandas.DataFrame({"a plain DataFrame": [1]})

# %% [markdown]
# ![A tree](pictures/my%20tree.svg) <img src="pictures/my%20tree.svg">
#
# My remarks:
# - first remark
# - second remark
"""
THEIRS = {".git/HEAD": "ref: refs/heads/gh-pages", "CNAME": "idioms.example", "pages/notes.txt": "mine"}
TOY = """
from .record import Measure, metric


class Vowels(Measure):
    metrics = [metric("vowels", "Number of vowels", "≥ 0", 0, "How many the phrase has.")]
    method = "We counted the vowels."

    def compute(self, phrases):
        return [{"vowels": sum(map(phrase.scored.count, "aeiou"))} for phrase in phrases]
"""
PIXEL = "R0lGODlhAQABAIAAAP///wAAACH5BAEAAAAALAAAAAABAAEAAAICRAEAOw=="
PATIENCE = 300_000  # ms: a busy machine is no fault


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def quarto_render(root, env=None):
    return subprocess.run(["quarto", "render"], cwd=root, env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def library(tmp_path_factory, tiny_model):
    """The environment of a copy of the library, with one more measure and readouts for the tiny model."""
    copy = shutil.copytree(Path(sl.__file__).parent, tmp_path_factory.mktemp("library") / "synergy_lib")
    write(copy / "measures/vowels.py", TOY)
    phrases = ["spill the water", *(f"{a} the {b}" for a in ("open", "wash", "push") for b in "abcdefghijk")]
    rated = pd.DataFrame({"phrase": phrases, "familiarity": [1 + i % 5 for i in range(len(phrases))]})
    readout = sl.learn(rated, "familiarity", tiny_model, baselines=False)
    readout.save(copy / "measures/readouts/phrases/tiny/familiarity.safetensors")
    return os.environ | {"PYTHONPATH": str(copy.parent)}


@pytest.fixture(scope="module")
def study(new_study, tiny_model, library):
    """Three groups, two models and ratings, with hostile text and a user's own additions, rendered once."""
    models = [
        {"id": tiny_model, "measures": "sentences"},
        {"id": tiny_model, "name": "wise", "measures": "phrases"},
    ]
    datasets = {"idiom": "data/dataset.tsv", "literal": "data/nonidioms_dataset.tsv", THIRD: "data/third.tsv"}
    study = new_study(models, phrases=10, datasets=datasets, ratings="ratings.csv", covariates="familiarity")
    idioms, literals = (pd.read_csv(study.root / datasets[g], sep="\t") for g in ("idiom", "literal"))
    first = idioms.phrase == "spill the beans"
    idioms.loc[first & (idioms.condition == "idiom"), "sentence"] = f"{HOSTILE} " + idioms.sentence
    idioms.loc[first, "sentence"] = idioms.sentence.str.replace(r"\[spill\w*", "[spill", regex=True)
    idioms.loc[first, ["phrase", "form", "type"]] = [PHRASE, "as typed", "as-typed"]
    for path, rows in zip(datasets.values(), [idioms[:70], literals[:70], literals[70:]], strict=True):
        rows = rows.groupby(["phrase", "condition"]).head(2).assign(n_letters=rows.phrase.str.len())
        rows.to_csv(study.root / path, sep="\t", index=False)
    rated = [*idioms.phrase[:70].unique(), *literals.phrase.unique()]
    pd.DataFrame({"phrase": rated, "rating": range(len(rated))}).to_csv(study.root / "ratings.csv")
    with (study.root / "data/README.md").open("a") as card:
        card.write(f"\n`third.tsv` {HOSTILE} ![picture](picture.png) [link](nowhere.md)\n")
    notebook = jupytext.read(study.root / "notebooks/02_profiles.ipynb")
    notebook.cells += jupytext.reads(PROSE, "py:percent").cells
    notebook.cells[-1].source += "\n\n![image.gif](attachment:image.gif)"
    notebook.cells[-1].attachments = {"image.gif": {"image/gif": PIXEL}}
    jupytext.write(notebook, study.root / "notebooks/02_profiles.ipynb")
    write(study.root / "notebooks/pictures/my tree.svg", PICTURE)
    write(study.root / "site/mine.qmd", "# My page\n\nSee [the tables](tables.ipynb#opacity).\n")
    write(study.root / "earlier/site/old.qmd", "# A copy, which is no page\n")
    with (study.root / "site/magnitudes.py").open("a") as script:
        script.write("\n# %%\nprint('printed', 1)\n__import__('pandas').DataFrame({'last value': [1]})\n")
    for name, text in THEIRS.items():
        write(study.root / "_site" / name, text)
    study.run("--no-site", env=library)
    run = quarto_render(study.root, library)
    assert run.returncode == 0 and "WARN" not in run.stderr, run.stderr
    return study


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """A tab in which any script error, alert or request that leaves the disk fails the test."""
    page, faults = browser.new_page(), []
    page.set_default_timeout(PATIENCE)
    page.on("pageerror", lambda error: faults.append((page.url, error)))
    page.on("console", lambda message: message.type == "error" and faults.append((page.url, message.text)))
    page.on("dialog", lambda dialog: (faults.append((page.url, dialog.message)), dialog.dismiss()))
    outside = re.compile(r"^(?!file:|data:|blob:)")
    page.route(outside, lambda route: (faults.append(route.request.url), route.abort()))
    yield page
    page.close()
    assert faults == []


def visit(page, study, name):
    page.goto(f"{(study.root / '_site').as_uri()}/{name}")


def test_every_link_leads_somewhere_from_a_disk_and_a_users_text_stays_text(page, study):
    texts, anchors, links = {}, set(), set()
    page.set_viewport_size({"width": 390, "height": 800})
    for path in (study.root / "_site").rglob("*.html"):
        page.goto(path.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path.name
        text = texts[path.stem] = page.inner_text("main")
        assert not re.search(r"\\[a-z]{2,}|\$\$|:::|\bnan\b|undefined|Warning:|\*\*|\[@", text), path.name
        ids = page.eval_on_selector_all("[id]", "all => all.map(element => '#' + element.id)")
        anchors |= {path.as_uri() + anchor for anchor in ["", *ids]}
        for href in page.eval_on_selector_all("a[href]:not([download])", "all => all.map(a => a.href)"):
            target, anchor = urldefrag(href)
            links.add(target + (anchor and "#" + unquote(anchor)))
    assert links - anchors == set()
    assert {"06_topics", "controls", "ratings", "gallery-tiny", "mine"} <= set(texts)
    assert not {"replication", "old"} & set(texts)
    assert "printed 1" in texts["magnitudes"] and "last value" in texts["magnitudes"]
    assert '" is a' in texts["06_topics"] and ":\nthe" in texts["06_topics"]  # the prompts
    assert PHRASE in texts["02_profiles"] and "<script>alert(1)</script> $a$" in texts["provenance"]
    assert THIRD in texts["index"] and "Bonferroni" in texts["index"]


def test_a_measure_added_in_one_module_is_in_the_results_and_on_the_site(page, study):
    phrases = pd.read_csv(study.results / "phrases.csv").query("model == 'wise' and group == 'literal'")
    assert phrases.vowels.tolist() == phrases.phrase.str.count("[aeiou]").tolist()
    visit(page, study, "pages/tables.html")
    expect(page.locator("#vowels h2")).to_have_text("Number of vowels")
    expect(page.locator("#vowels tbody tr").first).to_contain_text(f"{phrases.vowels.mean():.3f}")
    visit(page, study, "pages/provenance.html")
    expect(page.locator("main")).to_contain_text("We counted the vowels.")


def test_an_estimate_is_a_covariate_and_its_seen_phrases_are_no_evidence_of_agreement(study):
    results = sl.Results(study.results)
    assert results.topics.phrase[results.topics.seen].tolist() == ["spill the water"]
    counts = results.ratings.query("model == 'wise'").set_index("metric").n
    assert (counts.familiarity, counts.vowels) == (14, 15)
    rows = results.phrases.query("model == 'tiny' and group in ('idiom', 'literal')")
    estimates = rows.expression.map(results.topics.set_index("expression").familiarity)
    design = np.column_stack([rows.group == "idiom", rows.entropy_idiom, estimates, np.ones(len(rows))])
    beta = np.linalg.lstsq(design, rows.h_s_log_idiom, rcond=None)[0][0]
    assert results.confound.beta.iloc[0] == pytest.approx(beta)


def test_on_a_phone_a_table_shows_its_gap_whole_and_says_that_it_scrolls(page, study):
    page.set_viewport_size({"width": 390, "height": 800})
    visit(page, study, "pages/tables.html")
    table = page.locator("#ratio_u_idiom .synergy-table")
    expect(table.locator("th").nth(1)).to_contain_text("gap")
    gap, window = table.locator("td").nth(1).bounding_box(), table.locator(".scroll").bounding_box()
    assert gap["x"] + gap["width"] <= window["x"] + window["width"]
    assert "scrolls" in table.locator(".downloads").evaluate("e => getComputedStyle(e, '::after').content")


def test_a_wide_screen_shows_every_panel_of_a_gallery(page, study):
    page.set_viewport_size({"width": 1920, "height": 1080})
    visit(page, study, "pages/gallery-tiny.html")
    ends = page.eval_on_selector_all(".gallery > div", "all => all.map(e => e.getBoundingClientRect().right)")
    window = page.locator(".gallery").bounding_box()
    assert len(ends) == 9 and max(ends) <= window["x"] + window["width"] <= 1920


def test_the_overview_shows_the_balance_that_the_summary_has(page, study):
    visit(page, study, "index.html")
    rows = sl.Results(study.results).summary.query("metric == 'n_letters' and model == 'tiny'")
    shown = page.locator("#balance tbody td:last-child").all_inner_texts()
    assert [float(cell.replace("−", "-")) for cell in shown] == pytest.approx(list(rows.hedges_g), abs=6e-4)


def test_a_notebooks_linked_and_pasted_images_lists_and_plain_tables_show_as_in_jupyterlab(page, study):
    visit(page, study, "pages/02_profiles.html")
    assert page.eval_on_selector_all("main img", "all => all.map(image => image.naturalWidth)") == [40, 40, 1]
    expect(page.locator("li", has_text="remark")).to_have_text(["first remark", "second remark"])
    expect(page.locator("th", has_text="a plain DataFrame")).to_be_visible()


def test_the_title_leads_to_the_overview(page, study):
    visit(page, study, "pages/tables.html")
    page.locator(".sidebar-title a").click()
    expect(page.locator("h1.title")).to_have_text("Is a phrase more than its words?")


def test_printing_draws_the_figures_that_were_never_in_view(page, study):
    visit(page, study, "pages/plots.html")
    figures = page.locator(".plot").count()
    assert page.locator(".plot:has(.point)").count() < figures
    page.pdf()
    assert page.locator(".plot:has(.point)").count() == figures > 10


def test_a_gallerys_panel_downloads_and_leads_to_its_phrase_in_the_explorer(page, study):
    visit(page, study, "pages/gallery-tiny.html")
    page.locator(".gallery button").first.click()
    with page.expect_download() as download:
        page.get_by_role("button", name="SVG").click()
    assert download.value.path().read_text().startswith("<svg")
    page.locator("dialog .point").first.click(force=True)
    expect(page.locator("[name=phrase] option:checked")).to_have_text(PHRASE)
    expect(page.locator("[name=config] option:checked")).to_have_text("tiny · medial · geo")
    expect(page.locator("synergy-phrase .key")).to_contain_text("under tiny")


def test_the_explorer_shows_the_numbers_in_the_result_files(page, study):
    record = json.loads((study.results / "tiny__medial__geo/literal.json").read_text())[1]
    visit(page, study, "pages/explorer.html#" + urlencode({"group": "literal", "phrase": record["phrase"]}))
    expect(page.locator(".synergy-values output").first).to_have_text(f"{record['ratio_u_idiom']:.3f}")


def test_a_render_spares_the_users_files_and_a_failed_one_the_whole_site(study, tmp_path):
    root = shutil.copytree(study.root, tmp_path / "a copy")
    good = {path: path.read_bytes() for path in (root / "_site").rglob("*") if path.is_file()}
    assert {name: good[root / "_site" / name].decode() for name in THEIRS} == THEIRS
    for path in root.glob("site/*.py"):
        path.unlink()
    write(root / "site/extra.py", "# %%\n1 / 0\n")
    with pytest.raises(sl.SynergyError, match="site/extra.py failed: ZeroDivisionError"):
        site.render(root)
    assert {path: path.read_bytes() for path in (root / "_site").rglob("*") if path.is_file()} == good


def test_a_site_from_before_the_ledger_is_replaced_around_the_users_files(tmp_path, monkeypatch):
    old = {"index.html": '<script defer src="assets/site.js">', "assets/site.js": "", "phrases/0-0.js": ""}
    for name, text in (old | {"about.html": "mine", "assets/logo.svg": "mine"}).items():
        write(tmp_path / "_site" / name, text)
    for name in ("index.html", "pages/plots.html", "pages/gallery-of-an-earlier-preview.html"):
        write(tmp_path / site.BUILD / name, "new")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QUARTO_PROJECT_RENDER_ALL", "1")
    monkeypatch.setenv(
        "QUARTO_PROJECT_OUTPUT_FILES", f"{site.BUILD}/index.html\n{site.BUILD}/pages/plots.html"
    )
    site.step("publish")
    left = {path.name: path.read_text() for path in tmp_path.glob("_site/**/[!.]*.*")}
    assert left == {"index.html": "new", "plots.html": "new", "about.html": "mine", "logo.svg": "mine"}


def test_quarto_render_before_any_sweep_names_the_command(new_study):
    run = quarto_render(new_study().root)
    assert run.returncode and "synergy run" in run.stderr


def test_without_quarto_the_error_says_how_to_get_it(study, monkeypatch):
    monkeypatch.setitem(os.environ, "PATH", "")
    with pytest.raises(sl.SynergyError, match="quarto.org"):
        site.render(study.root)


@pytest.fixture(scope="module")
def paper(study, library):
    write(study.root / "paper/main.tex", "mine")
    subprocess.run(["synergy", "export", "-o", "paper"], cwd=study.root, env=library, check=True)
    return study.root / "paper"


def test_the_export_has_each_figure_and_table_of_the_pages(study, paper):
    pages = [path for path in study.root.glob("_site/**/*.html") if not path.stem.startswith("gallery")]
    markup = "".join(path.read_text() for path in pages)
    assert len(list(paper.glob("tables/*.tex"))) == markup.count('<div class="synergy-table"') > 30
    for kind in ("pdf", "svg"):
        assert len(list(paper.glob(f"figures/*.{kind}"))) == markup.count('<div class="plot"') > 20
    drawing = (paper / "figures/index-headline.svg").read_text()
    assert 'width="320"' in drawing and "tiny" in drawing and "Unique-information ratio" in drawing
    assert (paper / "main.tex").read_text() == "mine"


def test_the_whole_export_compiles_as_the_manual_shows(paper):
    text = compiled(paper)
    assert "[Anonymous, n.d.]" in text and "[]" not in text and "Bonett" in text.partition("References")[2]


def test_the_report_reads_as_a_document(paper):
    text = pdf_text(paper / "report.pdf")
    assert (
        re.findall(r"(?i)\b(?:click|point at|this site|shaded|dotted|held \w{16}|CSV ?LaTeX)\b", text) == []
    )
    for kind, files in [("Figure", "figures/*.pdf"), ("Table", "tables/*.tex")]:
        numbers = set(map(int, re.findall(rf"{kind} (\d+)\.", text)))
        assert numbers == set(range(1, len(list(paper.glob(files))) + 1))


def test_the_methods_describe_this_study_and_cite_only_what_the_references_have(study, paper):
    methods = " ".join((paper / "methods.md").read_text().split())
    assert "*literal* had 5 phrases in 10 sentences" in methods and "3 pairs of groups" in methods
    known = re.findall(r"@\w+\{(\w+),", (paper / "references.bib").read_text())
    assert {"synergyreport", "bonett2000sample"} <= set(re.findall(r"@(\w+)", methods)) <= set(known)
    params = Params(**yaml.safe_load((paper / "params.yml").read_text()))
    assert params == Params(**yaml.safe_load((study.root / "params/default.yml").read_text()))
