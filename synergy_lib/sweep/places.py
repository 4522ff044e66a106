"""Where a sweep's results are."""

import os
from pathlib import Path

from ..errors import SynergyError
from ..storage.places import in_study, study_root

LATEST = "results/latest.txt"
CHOSEN = "SYNERGY_RESULTS"  # set for the pages of a render
ADVICE = "Run `synergy run` (or `make report`) first."


def results_folder(given: str | Path | None = None, root: Path | None = None) -> Path:
    """A results folder by its path or its name, or else that of the last sweep in the study `root`."""
    if not (given := given or os.environ.get(CHOSEN)):
        latest = (root or study_root()) / LATEST
        if not latest.is_file():
            raise SynergyError(f"There are no results yet. {ADVICE}")
        given = latest.with_name(latest.read_text().strip())
    for place in (in_study(given), in_study(Path("results", given))):
        if (place / "manifest.json").is_file():
            return place.absolute()
    raise SynergyError(f"{given} holds no finished sweep. {ADVICE}")
