"""What a paper needs from a sweep. It is taken from the site's pages, so it follows any edit to them."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import yaml

from ..storage.files import read_json
from ..storage.publish import publish, refuse_taken
from . import display, site
from .prepare import ORDER, OVERVIEW, prepare, write_notebook
from .results import Results
from .static import draw

COLUMN, SCALE = 400, 0.8  # CSS pixels, shrunk to 240 pt with 8 pt labels
TALLEST = 640  # 512 pt, which leaves room for a caption on an article's page
ON_SCREEN_ONLY = ("explorer", "gallery-")


def export(results: str | Path | None, out: Path, study: str | Path = ".") -> Path:
    """Write a sweep's figures, tables, methods, references, pinned params and whole report into `out`."""
    sweep = Results(results)
    refuse_taken(
        Path(out), "export", ["methods.md", "methods.tex", "references.bib", "report.pdf", "params.yml"]
    )
    with site.project(study) as root, tempfile.TemporaryDirectory() as scratch:
        stage = Path(scratch)
        prepare(root, sweep)
        pages = _pages(root)
        _save_outputs(pages, stage)
        shutil.copyfile(root / "site/references.bib", stage / "references.bib")
        _save_report(root, pages, stage)
        params = yaml.safe_dump(sweep.pinned_params(), sort_keys=False, allow_unicode=True)
        (stage / "params.yml").write_text(params)
        publish(stage, Path(out), "export")
    return Path(out)


def _pages(root: Path) -> dict[str, Any]:
    """The pages that can be printed, in reading order."""
    paths = [
        root / OVERVIEW,
        *(path for name in ["0*", *ORDER, "*"] for path in sorted(root.glob(f"pages/{name}.ipynb"))),
    ]
    return {path.stem: read_json(path) for path in paths if not path.stem.startswith(ON_SCREEN_ONLY)}


def _save_outputs(pages: dict[str, Any], stage: Path) -> None:
    """Each figure as PDF and SVG, each table as LaTeX, and the cell tagged `methods`."""
    figures: dict[Path, Any] = {}
    for folder in ("figures", "tables"):
        (stage / folder).mkdir()
    for page, notebook in pages.items():
        for cell in notebook["cells"]:
            for data in (output.get("data", {}) for output in cell.get("outputs", [])):
                item = data.get(display.EXPORT, {})
                name = f"{page}-{item.get('name', cell['id'])}"
                if display.PLOTLY in data:
                    figures |= {
                        stage / f"figures/{name}.{end}": data[display.PLOTLY] for end in ("pdf", "svg")
                    }
                elif "latex" in item:
                    (stage / f"tables/{name}.tex").write_text(item["latex"])
                elif "methods" in cell["metadata"].get("tags", []):
                    (stage / "methods.md").write_text("".join(data["text/markdown"]))
                    site.quarto("pandoc", "methods.md", "--natbib", "-o", "methods.tex", cwd=stage)
                    site.quarto("pandoc", "methods.md", "-t", "markdown-smart", "-o", "methods.md", cwd=stage)
    draw(figures, COLUMN, TALLEST, SCALE)


def _save_report(root: Path, pages: dict[str, Any], stage: Path) -> None:
    """Join the pages into one notebook, and have Quarto set it with Typst, which needs no TeX."""
    settings = yaml.safe_load((root / "_quarto.yml").read_text())
    options = {
        "title": settings["website"]["title"],
        "from": settings["from"],
        "filters": [str(root / name) for name in settings["filters"]],
    }
    options |= yaml.safe_load((root / "site/assets/report.yml").read_text())
    cells = [cell for notebook in pages.values() for cell in notebook["cells"][1:]]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        shutil.copy(stage / "references.bib", folder)
        write_notebook(folder / "report.ipynb", options, cells)
        site.quarto("render", "report.ipynb", "--to", "typst", cwd=folder, SYNERGY_STUDY=str(root))
        shutil.copy(folder / "report.pdf", stage)
