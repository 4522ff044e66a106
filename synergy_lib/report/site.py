"""Render a sweep with Quarto. It builds in a scratch folder, and only a whole site is copied to `_site/`."""

import os
import re
import shutil
import subprocess
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ..errors import SynergyError
from ..storage.places import study_around
from ..storage.publish import ledger, publish
from ..sweep.places import CHOSEN, results_folder
from ..sweep.scaffold import init, require_current
from . import held
lazy from .prepare import prepare
lazy from .results import Results
lazy from .static import draw_piped

BUILD = ".quarto/site"  # which Quarto empties, so nothing of the user's must be there
OTHER_FORMATS = "_site.build"
WHOLE = "QUARTO_PROJECT_RENDER_ALL"  # set unless Quarto renders only some pages
# A browser refuses modules to a page opened from a disk. We use nothing that Quarto's provide.
MODULES = re.compile(r'<script src="[./]*site_libs/[^"]*" type="module"></script>')


def missing_tools() -> str | None:
    """How to get what the site needs, or None if it is all here."""
    if shutil.which("quarto"):
        return None
    return (
        "The site needs Quarto, which is not on your PATH. Get it from https://quarto.org "
        "or with `conda install -c conda-forge quarto`, then run `quarto render` in the study folder."
    )


def quarto(*arguments: str, cwd: Path, **env: str) -> None:
    """Run Quarto where it finds this installation's `synergy`."""
    if message := missing_tools():
        raise SynergyError(message)
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    env = os.environ | env | {"PATH": path, "NO_COLOR": "1"}
    command = [str(shutil.which("quarto")), *arguments]
    run = subprocess.run(command, cwd=cwd, env=env, capture_output=True, errors="replace")
    if run.returncode:
        raise SynergyError(f"Quarto failed:\n{run.stderr.partition('Stack trace')[0][-2000:].strip()}")


@contextmanager
def project(folder: str | Path) -> Iterator[Path]:
    """The study around `folder`, for one render at a time. If there is none, a new one for the moment."""
    if root := study_around(Path(folder).absolute()):
        require_current(root)
        with FileLock(root / ".quarto/synergy.lock"):
            yield root
    else:
        with tempfile.TemporaryDirectory() as scratch:
            init(Path(scratch))
            yield Path(scratch)


def render(study: str | Path, results: str | Path | None = None) -> Path:
    """Build the site of a results folder, by default the study's last sweep. Returns the site's folder."""
    home = study_around(Path(study).absolute()) or Path(study).absolute()
    folder = results_folder(results, home)
    with project(home) as root:
        quarto("render", cwd=root, **{CHOSEN: str(folder)})
        if root != home:
            _publish(root / BUILD, home / "_site")
    return home / "_site"


def step(name: str) -> None:
    """What `_quarto.yml` has Quarto call before and after a render, and its filter for static figures."""
    if name == "prepare":
        prepare(Path.cwd(), Results(), always=WHOLE in os.environ)
    elif name == "draw":
        draw_piped()
    else:
        _finish(Path.cwd(), set(map(Path, os.environ.get("QUARTO_PROJECT_OUTPUT_FILES", "").splitlines())))


def _finish(root: Path, rendered: set[Path]) -> None:
    """Give the pages back their bulk, and publish a whole site or any files of other formats."""
    for page in (path for path in rendered if path.suffix == ".html"):
        markup = MODULES.sub("", page.read_text())
        page.write_text(held.restore(markup, root))
    if WHOLE in os.environ and Path(BUILD, "index.html") in rendered:
        for page in {*Path(BUILD).glob("pages/*.html")} - rendered:  # a preview leaves another sweep's pages
            page.unlink()
        _publish(root / BUILD, root / "_site")
        print("Site: _site/index.html")
    elif names := [path.relative_to(BUILD).as_posix() for path in rendered if path.suffix != ".html"]:
        earlier = [name for name in ledger(root / OTHER_FORMATS, "pdf") if Path(BUILD, name).is_file()]
        publish(root / BUILD, root / OTHER_FORMATS, "pdf", names={*names, *earlier})
        print(f"Copied to {OTHER_FORMATS}/")


def _publish(built: Path, site: Path) -> None:
    publish(built, site, "site", inherited=_unlisted(site))


def _unlisted(site: Path) -> list[str]:
    """The files of a site that we wrote before sites had a ledger."""
    if ledger(site, "site") or not (site / "assets/site.js").is_file():
        return []
    pages = [page for page in site.glob("*.html") if b'src="assets/site.js"' in page.read_bytes()]
    patterns = ["site_libs/**/*.*", "phrases/[0-9]*-[0-9]*.js", "assets/site.*", "assets/explorer.*"]
    others = [
        path for pattern in [*patterns, "assets/table.css", "assets/plotly.*"] for path in site.glob(pattern)
    ]
    return [path.relative_to(site).as_posix() for path in [*pages, *others]]
