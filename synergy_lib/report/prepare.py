"""Quarto's inputs: the sweep's executed notebooks, and those of `site/` run on its results.

Quarto starts a kernel for each page that it executes, which takes 5 s. Here the pages share a few.
"""

import json
import os
import tempfile
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from ..errors import SynergyError
from ..storage.files import file_digest, read_json
from ..storage.publish import publish
from ..sweep import pairing
from ..sweep.kernels import Kernel, in_kernels
from . import display, explorer
from .results import Results

OVERVIEW = "index.ipynb"  # beside _quarto.yml, where Quarto looks for a site's first page
ORDER = ["plots", "tables", "controls", "ratings", "models", "magnitudes", "replication", "provenance"]


def prepare(root: Path, results: Results, always: bool = True) -> None:
    """Bring `index.ipynb` and `pages/` up to date. Unless `always`, only if a source or the sweep is new."""
    if not results.configs:
        raise SynergyError(f"No config of {results.folder} finished, so there is nothing to show.")
    pairing.sync(root)
    sources = [*sorted(root.glob("site/*.py")), results.folder / "manifest.json"]
    stamp, stamp_file = json.dumps([file_digest(path) for path in sources]), "pages/sources.json"
    if not always and (root / stamp_file).is_file() and (root / stamp_file).read_text() == stamp:
        return
    with tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch)
        (stage / "pages").mkdir()
        (stage / stamp_file).write_text(stamp)
        (stage / "pages/plotly.min.js").write_bytes(
            (files("plotly") / "package_data/plotly.min.js").read_bytes()
        )
        explorer.write_data(results, stage / "pages/phrases")
        for script in root.glob("notebooks/0*.py"):
            if path := results.notebook(script.stem):
                _save_page(read_json(path), script, stage / "pages" / path.name, {"echo": True})
        _run_pages(root, results, stage)
        publish(stage, root, "pages", earlier=root / "_site.earlier")


def _run_pages(root: Path, results: Results, stage: Path) -> None:
    """Run each notebook of `site/`, and the gallery once for each model."""

    def run(
        source: Path, name: str, parameters: dict[str, str], options: dict[str, Any], kernel: Kernel
    ) -> None:
        path = stage / (name if name == OVERVIEW else f"pages/{name}")
        try:
            kernel.execute(source.read_text(encoding="utf-8-sig"), path, parameters, echo=False)
        except SynergyError as error:
            raise SynergyError(f"{source.relative_to(root)} failed: {error}") from None
        _save_page(read_json(path), source, path, {"echo": False} | options)

    jobs = []
    for source in sorted(root.glob("site/[!_]*.py")):
        if source.stem != "gallery":
            place = {"order": ORDER.index(source.stem)} if source.stem in ORDER else {}
            jobs.append(partial(run, source, f"{source.stem}.ipynb", {}, place))
            continue
        for order, model in enumerate(results.models):
            options = {"title": display.text(model), "order": order, "toc": False, "page-layout": "full"}
            jobs.append(partial(run, source, f"gallery-{model}.ipynb", {"model": model}, options))
    env = {"SYNERGY_RESULTS": str(results.folder.absolute()), "PLOTLY_RENDERER": "plotly_mimetype"}
    in_kernels(jobs, min(os.cpu_count() or 1, 2), root / "site", env)


def _with_pasted_images(source: str, script: Path) -> str:
    """A script cannot hold a pasted image, so it is taken from the same cell of the script's twin."""
    twin = script.with_suffix(".ipynb")
    cells = read_json(twin)["cells"] if "attachment:" in source and twin.exists() else []
    cells.sort(key=lambda cell: "".join(cell["source"]).strip() != source.strip())
    for name, kinds in (pasted for cell in cells for pasted in cell.get("attachments", {}).items()):
        kind, data = next(iter(kinds.items()))
        source = source.replace(f"attachment:{name}", f"data:{kind};base64,{''.join(''.join(data).split())}")
    return source


def _save_page(executed: dict[str, Any], script: Path, path: Path, options: dict[str, Any]) -> None:
    """Keep what a reader needs, under Quarto's `options`. A notebook that exits early makes no page."""
    cells = []
    for cell in executed["cells"]:
        outputs = cell.get("outputs", [])
        if any(output["output_type"] == "error" for output in outputs):
            path.unlink(missing_ok=True)
            return
        if not {"parameters", "injected-parameters"} & set(cell["metadata"].get("tags", [])):
            cell["metadata"].pop("papermill", None)
            cell["metadata"].pop("execution", None)
            outputs[:] = [_offline(output) for output in outputs if output.get("name") != "stderr"]
            if cell["cell_type"] == "markdown":
                cell["source"] = _with_pasted_images("".join(cell["source"]), script).splitlines(
                    keepends=True
                )
            cells.append(cell)
    write_notebook(path, options, cells)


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
    data = output.get("data", {})
    markup = "".join(data.pop("text/html", ""))
    if display.PLOTLY in data:
        data.setdefault("text/markdown", display.plot_html(data[display.PLOTLY]))
    elif markup:
        data.setdefault("text/markdown", f"``````{{=html}}\n{markup}\n``````\n")
    return output
