"""Stored studies, and the check that an export compiles as the manual shows."""

import re
import subprocess
import tarfile
from pathlib import Path

TESTS = Path(__file__).parent


def stored_study(version, folder):
    """The study that the release of this results format made and ran, without its tiny model."""
    with tarfile.open(TESTS / f"format{version}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "study"


def example(page, language):
    """The first block of code in a language on a page of the manual."""
    return re.search(rf"(?s)```{language}\n(.*?)```", (TESTS.parent / "docs" / page).read_text("utf-8"))[1]


def pdf_text(path):
    return " ".join(subprocess.check_output(["pdftotext", path, "-"], encoding="utf-8").split())


def compiled(paper):
    """The text of the manual's document, with its lines for a figure and a table repeated for every one."""
    source = example("export.md", "latex")
    for pattern, files in [("figures/", "figures/*.pdf"), ("tables/", "tables/*.tex")]:
        [line] = [line for line in source.splitlines() if pattern in line]
        before, name, after = re.split(rf"({pattern}[^}}]+)", line)
        names = [pattern + path.stem for path in sorted(paper.glob(files))]
        assert name in names
        source = source.replace(line, "\n".join(rf"{before}{name}{after}\clearpage" for name in names))
    (paper / "paper.tex").write_text(source, encoding="utf-8")
    [commands] = re.findall(r"`(pdflatex paper.*?)`", (TESTS.parent / "docs/export.md").read_text("utf-8"))
    done = subprocess.run(commands, shell=True, cwd=paper, stdin=subprocess.DEVNULL, capture_output=True)
    assert done.returncode == 0, done.stdout[-2000:]
    log = (paper / "paper.log").read_text(errors="replace") + (paper / "paper.blg").read_text()
    assert re.findall(r"(?:Float too large|Overfull \\vbox|.*undefined|Warning--|Missing char).*", log) == []
    assert re.findall(r"Overfull \\hbox.*(?:alignment|\n.*\[\])", log) == []
    return pdf_text(paper / "paper.pdf")
