"""A new study folder, from the files that the package carries."""

import shutil
from pathlib import Path

from ..errors import SynergyError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries them in `study_files/`. In a checkout they stand beside the package.
SOURCE = _PACKAGE / "study_files" if (_PACKAGE / "study_files").is_dir() else _PACKAGE.parent
FILES = ["_quarto.yml", "notebooks/*.py", "params/*.yml", "data/*.tsv", "data/README.md", "site/**/*.*"]


def init(folder: Path) -> list[Path]:
    """Copy in the notebooks, data, params and site sources. Returns the files that were there and stay."""
    if folder.is_file():
        raise SynergyError(f"{folder} is a file. Name a folder for the study.")
    kept = []
    for source in sorted(path for pattern in FILES for path in SOURCE.glob(pattern) if path.is_file()):
        target = folder / source.relative_to(SOURCE)
        if target.exists() or target.is_symlink():
            kept.append(target)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    pair_notebooks(folder)
    return kept


def pair_notebooks(folder: Path) -> None:
    """Give each notebook script its `.ipynb` twin, which papermill needs, unless it has one."""
    for script in folder.glob("notebooks/0*.py"):
        if not script.with_suffix(".ipynb").exists():
            import jupytext

            jupytext.write(jupytext.read(script), script.with_suffix(".ipynb"))
