"""Stored studies, sweeps without kernels, and the check that an export compiles as the manual shows."""

import io
import re
import subprocess
import tarfile
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

import jupytext
import pytest
from nbformat.v4 import new_output

from synergy_lib import SynergyError
from synergy_lib.cli import main
from synergy_lib.report import display
from synergy_lib.sweep import runner

TESTS = Path(__file__).parent


def execute(source, parameters):
    """A notebook, run in this process, with what it shows through `display`."""
    notebook, names, outputs = jupytext.reads(source, "py:percent"), {}, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(display, "display", lambda data, raw: outputs.append(new_output("display_data", data)))
        for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
            exec(cell.source, names)
            cell.outputs = outputs.copy()
            outputs.clear()
            if "parameters" in cell.metadata.get("tags", []):
                names.update(parameters)
    notebook.metadata.pop("jupytext", None)
    return notebook


@contextmanager
def without_kernels(root):
    """Sweeps run their notebooks here, where torch is loaded already. Gives the names of those that ran."""
    ran = []

    def run(source, output, parameters, echo):
        ran.append(f"{output.parent.name}/{output.stem}")
        try:
            notebook = execute(source, parameters)
        except Exception as error:
            raise SynergyError(f"{type(error).__name__}: {error}") from error
        output.parent.mkdir(exist_ok=True)
        jupytext.write(notebook, output)
        return []

    def in_kernels(jobs, workers, root, env):
        with pytest.MonkeyPatch.context() as patch:
            for name, value in env.items():
                patch.setenv(name, value)
            for job in jobs:
                job(SimpleNamespace(execute=run))

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        patch.setattr(runner, "in_kernels", in_kernels)
        yield ran


def sweep(study, status=0):
    """`synergy run --no-site` without kernels. Keeps what it printed, and returns the notebooks that ran."""
    printed = io.StringIO()
    with without_kernels(study.root) as ran, redirect_stdout(printed), redirect_stderr(printed):
        assert main(["run", "--no-site"]) == status, printed.getvalue()
    study.output = printed.getvalue()
    return ran


def stored_study(version, folder):
    """The study that the release of this results format made and ran, without its tiny model."""
    with tarfile.open(TESTS / f"format{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "study"


def example(page, language):
    """The first block of code in a language on a page of the manual."""
    return re.search(rf"(?s)```{language}\n(.*?)```", (TESTS.parent / "docs" / page).read_text())[1]


def pdf_text(path):
    return " ".join(subprocess.check_output(["pdftotext", path, "-"], text=True).split())


def compiled(paper):
    """The text of the manual's document, with its lines for a figure and a table repeated for every one."""
    source = example("export.md", "latex")
    for pattern, files in [("figures/", "figures/*.pdf"), ("tables/", "tables/*.tex")]:
        [line] = [line for line in source.splitlines() if pattern in line]
        before, name, after = re.split(rf"({pattern}[^}}]+)", line)
        names = [pattern + path.stem for path in sorted(paper.glob(files))]
        assert name in names
        source = source.replace(line, "\n".join(rf"{before}{name}{after}\clearpage" for name in names))
    (paper / "paper.tex").write_text(source)
    [commands] = re.findall(r"`(pdflatex paper.*?)`", (TESTS.parent / "docs/export.md").read_text())
    done = subprocess.run(commands, shell=True, cwd=paper, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]
    log = (paper / "paper.log").read_text(errors="replace") + (paper / "paper.blg").read_text()
    assert re.findall(r"(?:Float too large|Overfull \\vbox|.*undefined|Warning--|Missing char).*", log) == []
    assert re.findall(r"Overfull \\hbox.*(?:alignment|\n.*\[\])", log) == []
    return pdf_text(paper / "paper.pdf")
