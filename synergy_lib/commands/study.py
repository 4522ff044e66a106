"""The commands for a study folder. Each imports what it needs, as Quarto calls `site` twice a render."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..errors import SynergyError
from ..storage.places import study_root
from .options import Out
lazy from ..datasets.check import check as check_files
lazy from ..report import site as website
lazy from ..report import verdicts
lazy from ..report.export import export as export_study
lazy from ..report.results import Results
lazy from ..sweep import pairing, runner, scaffold

LINES_SHOWN = 10


def _print_some(label: str, lines: list[str]) -> None:
    for line in lines[:LINES_SHOWN]:
        print(f"{label}: {line}")
    if len(lines) > LINES_SHOWN:
        print(f"{label}: {len(lines) - LINES_SHOWN} more, which the results' manifest.json lists")


def run(
    params: Path = Path("params/default.yml"), /, *, site: bool = True, scheduler: str | None = None
) -> int:
    """
    Args:
        site: Whether to render it, or to write the results only.
        scheduler: The address of a Dask cluster to score on.
    """
    results = Results(runner.run(params, scheduler))
    manifest = results.manifest
    left_out = [(data["path"], row) for data in manifest["datasets"].values() for row in data["left_out"]]
    _print_some("Left out", [f"{path}, row {row['row']}: {row['cause']}" for path, row in left_out])
    _print_some("Warning", manifest["warnings"])
    _print_some("Rated, but in no dataset", manifest["ratings_unmatched"])
    for control, why in manifest["skipped"].items():
        print(f"Skipped ({control}): {why}")
    if manifest["failures"]:
        print(runner.explain(manifest["failures"], results.folder), file=sys.stderr)
    print(f"\n{verdicts.headline(results)}\nResults: {results.folder}", flush=True)
    if site:
        print(
            website.missing_tools() or f"Site: {website.render(results.folder.parent.parent) / 'index.html'}"
        )
    return 1 if manifest["failures"] else 0


def site(results: Path | None = None, /, *, step: Annotated[str, Parameter(show=False)] = "") -> None:
    """
    Args:
        results: A results folder. By default, the last sweep's.
    """
    if step:  # Quarto is calling back.
        website.step(step)
    else:
        print(f"Site: {website.render(Path.cwd(), results) / 'index.html'}")


def export(results: Path | None = None, /, *, out: Out) -> str:
    """
    Args:
        results: A results folder. By default, the last sweep's.
        out: The folder to write into. Your own files there stay.
    """
    return f"Wrote {export_study(results, out, study=Path.cwd())}"


def check(
    files: list[Path],
    /,
    *,
    write: Path | None = None,
    stimuli: Path | None = None,
    language: str | None = None,
    phrase: str | None = None,
    condition: str | None = None,
    sentence: str | None = None,
) -> int:
    """
    Args:
        write: Save a copy with slots and forms marked.
        stimuli: Save every sentence that would be scored.
        language: An ISO 639-1 code. The default is en.
        phrase: This column, by header or number, like the next two.
    """
    named = {"phrase": phrase, "condition": condition, "sentence": sentence}
    report, ok = check_files(
        files, write, stimuli, language, {key: name for key, name in named.items() if name}
    )
    print(report)
    return 0 if ok else 1


def init(folder: Path | None = None, /, *, update: bool = False) -> str:
    """
    Args:
        update: Renew the folder's notebooks and pages, keeping your edits aside.
    """
    if update:
        lines = ["The notebooks and pages are up to date."]
        if kept := scaffold.update(study_root(folder or ".")):
            lines.append(f"The files that you had edited are kept in {kept}")
        return "\n".join(lines)
    if not folder:
        raise SynergyError("Name a folder for the study: `synergy init DIR`.")
    lines = [f"Kept your {path}" for path in scaffold.init(folder)]
    steps = f"  cd {shlex.quote(str(folder.absolute()))}\n  synergy run"
    return "\n".join([*lines, "The study folder is ready. Next:", steps])


def sync() -> None:
    pairing.sync(study_root())
