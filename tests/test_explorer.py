import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import jupytext
import pytest
from ipykernel.kernelspec import get_kernel_dict
from markdown_it import MarkdownIt
from playwright.sync_api import expect, sync_playwright

import synergy_lib as sl
from synergy_lib.report import display, explorer
from synergy_lib.sweep.kernels import Kernel, in_kernels

SENTENCE = "The thief [gave] him [the slip] near <b>$1 and $2."
POOLS = {"head": ["give the book", "give the key"], "noun": ["hand the slip"]}


@pytest.fixture(scope="module")
def slip(tiny_model):
    return sl.explore("give the slip", SENTENCE, model=tiny_model, **POOLS)


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()


def open_markdown(page, markdown, path, fragment=""):
    markup = MarkdownIt("commonmark").enable("table").render(markdown)
    path.write_text(f'<meta charset="utf-8">{markup}')
    page.goto("about:blank")
    page.goto(path.as_uri() + fragment)


def test_explore_gives_a_value_that_prints_its_numbers(slip):
    assert f"{slip.metrics.entropy_idiom.item():.3f}" in repr(slip) and "<style>" not in repr(slip)


def test_an_uncached_explore_leaves_nothing_but_its_answer_in_the_notebook(tiny_model, tmp_path):
    source = (
        "# %%\nimport synergy_lib as sl\nfrom synergy_lib.storage import progress\nprogress.DELAY = 0\n"
        f"sl.explore('give the slip', {SENTENCE!r}, model={tiny_model!r}, **{POOLS!r})"
    )
    job = partial(Kernel.execute, source=source, output=tmp_path / "a.ipynb", parameters={}, echo=False)
    in_kernels([job], 1, tmp_path, {"SYNERGY_CACHE": str(tmp_path / "cache")})
    *bars, answer = jupytext.read(tmp_path / "a.ipynb").cells[-1].outputs
    assert "<synergy-phrase" in answer.data["text/markdown"] and any(tmp_path.glob("cache/**/*.arrow"))
    assert bars and [(bar.output_type, bar.get("data")) for bar in bars] == [("display_data", {})] * len(bars)


def test_explore_names_the_argument_and_the_item_that_it_cannot_use(tiny_model):
    found = sl.explore(
        "give the slip", SENTENCE, ["give the key", "giv the door"], "hand the slip", tiny_model
    )
    assert "Left out: `head`, 'giv the door': " in repr(found)
    with pytest.raises(sl.SynergyError, match="`noun`, 'give the book': .*'slip'") as error:
        sl.explore("give the slip", SENTENCE, head=POOLS["noun"], noun=POOLS["head"])
    assert "row" not in str(error.value)


def test_a_split_slot_is_bold_in_its_pieces_and_surprisal_needs_no_mouse(page, slip, tmp_path):
    open_markdown(page, slip._repr_markdown_(), tmp_path / "a.html")
    assert page.text_content("summary .sentence") == "The thief gave him the slip near <b>$1 and $2."
    assert "".join(page.locator("summary .slot").all_text_contents()) == "gavethe slip"
    expect(page.locator("li .first")).to_have_text(["same verb"] * 2)
    expect(page.locator(".key")).to_contain_text("tiny")
    page.get_by_label("Show the nats").press("Space")
    shown = page.eval_on_selector(
        "summary [data-nats]", "token => getComputedStyle(token, '::after').content"
    )
    assert float(shown.strip('"')) == pytest.approx(-slip.scores.token_logp[0][0], abs=0.06)


def test_the_explorer_says_so_when_it_cannot_show_what_a_link_asks_for(page, slip, tmp_path, monkeypatch):
    phrases = slip.metrics.assign(model="m", mode="full", group="g", expression=0, opacity=0.625, s_slot=2.5)
    phrases = phrases.assign(
        first="give", second="slip", topics="escape", topics_first="gift", topics_second=""
    )
    results = SimpleNamespace(phrases=phrases, expressions=phrases, scores=lambda model: slip.scores)
    vars(results).update(models=["m"], configs=[("m", "full", "geo")], sentence_models=["m"])
    shown = []
    monkeypatch.setattr(display, "publish", lambda markdown, plain: shown.append(markdown))
    explorer.browse(results)

    def follow(fragment, notice, opacity):
        open_markdown(page, shown[0], tmp_path / "a.html", fragment)
        expect(page.locator(".notice")).to_contain_text(notice)
        expect(page.locator("output").last).to_have_text(opacity)

    follow("", "could not be loaded", "–")
    explorer.write_data(results, tmp_path / "phrases")
    follow("#phrase=call+the+police", "no phrase “call the police”", "–")
    follow("#model=other", "no config “other”", "–")
    follow("#phrase=give+the+slip&averaged=yes", "a mean over the models", "0.625")
    expect(page.locator("output").nth(-2)).to_have_text("2.500")  # a control, whose points lead here too
    expect(page.locator(".synergy-topics li").nth(1)).to_have_text("Topics of “give”: gift")


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[1].glob("notebooks/*.py")), ids=lambda p: p.stem
)
def test_saving_an_unchanged_notebook_leaves_its_script_alone(path):
    notebook = jupytext.read(path)
    notebook.metadata.kernelspec.display_name = get_kernel_dict()["display_name"]  # as JupyterLab saves it
    notebook.metadata.language_info = {"name": "python", "version": "3"}
    assert jupytext.writes(notebook, "py:percent") == path.read_text()
