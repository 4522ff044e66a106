"""What a paper needs from a sweep. It is taken from the site's pages, so it follows any edit to them."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import yaml

from ..storage.files import read_json
from ..storage.publish import publish, refuse_taken
from ..sweep.pairing import sync
from . import display, site
from .prepare import ORDER, OVERVIEW, write_notebook, write_pages
from .results import Results
from .static import draw, job

IMAGE = '```{{=typst}}\n#block(sticky: true, image("{}.svg", width: 100%))\n```\n'  # kept with its caption
ALWAYS = ["methods.md", "methods.tex", "references.bib", "report.pdf", "params.yml"]


def export(results: str | Path | None, out: Path, study: str | Path = ".") -> Path:
    """Write a sweep's figures, tables, methods, references, pinned params and whole report into `out`."""
    sweep = Results(results)
    refuse_taken(Path(out), "export", ALWAYS)
    with site.project(study) as root, tempfile.TemporaryDirectory() as scratch:
        stage, work = Path(scratch, "paper"), Path(scratch, "report")
        sync(root)
        write_pages(root, sweep, work, on_paper=True)
        pages = _pages(work)
        _save_outputs(pages, stage, work)
        for folder in (stage, work):
            shutil.copyfile(root / "site/references.bib", folder / "references.bib")
        _write_report(root, pages, work)
        shutil.copy(work / "report.pdf", stage)
        params = yaml.safe_dump(sweep.pinned_params(), sort_keys=False, allow_unicode=True)
        (stage / "params.yml").write_text(params)
        publish(stage, Path(out), "export")
    return Path(out)


def _pages(work: Path) -> dict[str, Any]:
    """The pages in reading order."""
    others = [path for name in ["0*", *ORDER, "*"] for path in sorted(work.glob(f"pages/{name}.ipynb"))]
    return {path.stem: read_json(path) for path in [work / OVERVIEW, *others]}


def _save_outputs(pages: dict[str, Any], stage: Path, work: Path) -> None:
    """Each figure as PDF and SVG, each table as LaTeX, and the cell tagged `methods`.

    In the pages, a figure gives way to a wider drawing of it, which is saved in `work`.
    """
    jobs = []
    for folder in ("figures", "tables"):
        (stage / folder).mkdir(parents=True)
    for page, notebook in pages.items():
        for cell in notebook["cells"]:
            for data in (output.get("data", {}) for output in cell.get("outputs", [])):
                item = data.get(display.EXPORT, {})
                name = f"{page}-{item.get('name', cell['id'])}"
                if figure := data.pop(display.PLOTLY, None):
                    jobs += [job(figure, stage / f"figures/{name}.{end}", True) for end in ("pdf", "svg")]
                    data["text/markdown"] = [IMAGE.format(len(jobs))]
                    jobs.append(job(figure, work / f"{len(jobs)}.svg"))
                elif "latex" in item:
                    (stage / f"tables/{name}.tex").write_text(item["latex"])
                elif "methods" in cell["metadata"].get("tags", []):
                    (stage / "methods.md").write_text("".join(data["text/markdown"]))
                    site.quarto("pandoc", "methods.md", "--natbib", "-o", "methods.tex", cwd=stage)
                    site.quarto("pandoc", "methods.md", "-t", "markdown-smart", "-o", "methods.md", cwd=stage)
    draw(jobs)


def _write_report(root: Path, pages: dict[str, Any], work: Path) -> None:
    """Join the pages into one notebook, and have Quarto set it with Typst, which needs no TeX."""
    settings = yaml.safe_load((root / "_quarto.yml").read_text())
    options = {
        "title": settings["website"]["title"],
        "from": settings["from"],
        "filters": [str(root / name) for name in settings["filters"]],
    }
    options |= yaml.safe_load((root / "site/assets/report.yml").read_text())
    cells = [cell for notebook in pages.values() for cell in notebook["cells"][1:]]
    write_notebook(work / "report.ipynb", options, cells)
    site.quarto("render", "report.ipynb", "--to", "typst", cwd=work, SYNERGY_STUDY=str(root))
