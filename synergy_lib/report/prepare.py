"""Quarto's inputs: the sweep's executed notebooks, and those of `site/` run on its results."""

import gc
import json
import multiprocessing
import os
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from importlib.resources import files
from pathlib import Path
from typing import Any

import plotly.io
import yaml

from ..errors import SynergyError
from ..storage.files import file_digest, read_json
from ..storage.publish import publish
from ..sweep import pairing
from ..sweep.places import CHOSEN
from . import display, explorer, held
from .results import Results
from .running import executed

OVERVIEW = "index.ipynb"  # beside _quarto.yml, where Quarto looks for a site's first page
ORDER = ["plots", "tables", "controls", "ratings", "models", "magnitudes", "replication", "provenance"]
INTERACTIVE = ("explorer", "gallery")
HIDDEN = {"parameters", "injected-parameters"}
# A forked worker starts with the libraries loaded, which take longer to import than most pages take to run.
START = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
CITATION = re.compile(r"(?<![\w.])@\w")


def prepare(root: Path, results: Results, always: bool = True) -> None:
    """Bring `index.ipynb` and `pages/` up to date. Unless `always`, only if a source or the sweep is new."""
    pairing.sync(root)
    sources = [*sorted(root.glob("site/*.py")), results.folder / "manifest.json"]
    stamp, stamp_file = json.dumps([file_digest(path) for path in sources]), "pages/sources.json"
    if not always and (root / stamp_file).is_file() and (root / stamp_file).read_text() == stamp:
        return
    with tempfile.TemporaryDirectory() as scratch:
        write_pages(root, results, Path(scratch))
        Path(scratch, stamp_file).write_text(stamp)
        publish(Path(scratch), root, "pages", earlier=root / "_site.earlier")


def write_pages(root: Path, results: Results, stage: Path, on_paper: bool = False) -> None:
    """Every page as an executed notebook, and what its scripts load. On paper there are no scripts."""
    if not results.configs:
        raise SynergyError(f"No config of {results.folder} finished, so there is nothing to show.")
    pages = [page for page in _pages(root, results) if not (on_paper and page[0].stem in INTERACTIVE)]
    (stage / held.FOLDER).mkdir(parents=True)
    with ProcessPoolExecutor(2, START, _enter, (root, results.folder)) as workers:
        jobs = [workers.submit(_run_page, stage, *page) for page in pages]
        if not on_paper:
            plotly = files("plotly") / "package_data/plotly.min.js"
            (stage / "pages/plotly.min.js").write_bytes(plotly.read_bytes())
            explorer.write_data(results, stage / "pages/phrases")
        for script in root.glob("notebooks/0*.py"):
            if path := results.notebook(script.stem):
                _save_page(stage, script.stem, read_json(path)["cells"], {"echo": True})
        for job in jobs:
            job.result()


def _enter(root: Path, results: Path) -> None:
    """Put a worker where a notebook of `site/` would be in JupyterLab."""
    gc.freeze()  # Collecting after each page would copy all the memory that the fork shares.
    os.chdir(root / "site")
    sys.path[:0] = [str(root / "site"), str(root / "notebooks")]
    os.environ[CHOSEN], os.environ["MPLBACKEND"] = str(results), "module://matplotlib_inline.backend_inline"
    plotly.io.renderers.default = "plotly_mimetype"


def _pages(root: Path, results: Results) -> list[tuple[Path, str, dict[str, str], dict[str, Any]]]:
    """Each page's script, name, parameters and options. The galleries, which take longest, come first."""
    pages: list[tuple[Path, str, dict[str, str], dict[str, Any]]] = []
    for script in sorted(root.glob("site/[!_]*.py"), key=lambda path: (path.stem != "gallery", path)):
        if script.stem != "gallery":
            place = {"order": ORDER.index(script.stem)} if script.stem in ORDER else {}
            pages.append((script, script.stem, {}, place))
            continue
        for order, model in enumerate(results.models):
            options = {"title": display.text(model), "order": order, "toc": False, "page-layout": "full"}
            pages.append((script, f"gallery-{model}", {"model": model}, options))
    return pages


def _run_page(
    stage: Path, script: Path, name: str, parameters: dict[str, str], options: dict[str, Any]
) -> None:
    _save_page(stage, name, executed(script, parameters), {"echo": False} | options)


def _save_page(stage: Path, name: str, cells: list[dict[str, Any]], options: dict[str, Any]) -> None:
    """Keep what a reader needs, under Quarto's `options`. A notebook that exits early makes no page."""
    if not cells or any(out["output_type"] == "error" for cell in cells for out in cell.get("outputs", [])):
        return
    cells = [cell for cell in cells if not HIDDEN.intersection(cell["metadata"].get("tags", []))]
    shown = []
    for cell in cells:
        cell["metadata"].pop("papermill", None)
        cell["metadata"].pop("execution", None)
        if cell["cell_type"] == "code":
            cell["outputs"] = [_offline(out) for out in cell["outputs"] if out.get("name") != "stderr"]
            shown += [out["data"] for out in cell["outputs"] if "text/markdown" in out.get("data", {})]
        cell["source"] = "".join(cell["source"]).splitlines(keepends=True)
    texts = held.hold(["".join(data["text/markdown"]) for data in shown], stage)
    for data, text in zip(shown, texts, strict=True):
        data |= {"text/markdown": text.splitlines(keepends=True), "text/plain": []}
    # Reading the bibliography takes a third of a plain page's time.
    cites = any(map(CITATION.search, [*texts, *(line for cell in cells for line in cell["source"])]))
    path = stage / (OVERVIEW if name == "index" else f"pages/{name}.ipynb")
    write_notebook(path, options | {"format": {"html": {"citeproc": cites}}}, cells)


def write_notebook(path: Path, options: dict[str, Any], cells: list[dict[str, Any]]) -> None:
    """The same cells always give the same bytes, so that `quarto preview` renders only what has changed."""
    source = f"---\n{yaml.safe_dump(options)}---\n".splitlines(keepends=True)
    cells = [{"cell_type": "raw", "metadata": {}, "source": source}, *cells]
    numbered = [cell | {"id": f"cell-{number}"} for number, cell in enumerate(cells)]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    path.write_text(json.dumps({"cells": numbered, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}))


def _offline(output: dict[str, Any]) -> dict[str, Any]:
    """Add Markdown to a plain figure, which Quarto cannot show, and put it in place of HTML.

    For a page with any HTML output, even a DataFrame, Quarto would load scripts from another server.
    """
    if "text" in output:
        output["text"] = "".join(output["text"]).splitlines(keepends=True)
    data = output.get("data", {})
    if "text/plain" in data:
        data["text/plain"] = "".join(data["text/plain"]).splitlines(keepends=True)
    markup = "".join(data.pop("text/html", ""))
    if display.PLOTLY in data:
        data.setdefault("text/markdown", display.plot_html(data[display.PLOTLY]))
    elif markup:
        data.setdefault("text/markdown", f"``````{{=html}}\n{markup}\n``````\n")
    return output
