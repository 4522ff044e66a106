"""Make a study folder from the files that the package carries, or bring one up to date."""

import shutil
from pathlib import Path

from ..errors import SynergyError
from ..storage.files import file_digest, read_json, write_json
from ..storage.publish import book_of, ledger, publish
from . import pairing

_PACKAGE = Path(__file__).parents[1]
# A wheel carries them in `study_files/`. In a checkout they stand beside the package.
SOURCE = _PACKAGE / "study_files" if (_PACKAGE / "study_files").is_dir() else _PACKAGE.parent
PROGRAM = ["_quarto.yml", "notebooks/*.py", "site/**/*.*"]
EXAMPLES = ["params/*.yml", "data/*.tsv", "data/README.md"]


def _shipped(patterns: list[str]) -> list[str]:
    paths = (path for pattern in patterns for path in SOURCE.glob(pattern))
    return sorted(p.relative_to(SOURCE).as_posix() for p in paths if p.suffix not in (".ipynb", ".pyc"))


def require_current(root: Path) -> None:
    """Refuse a study folder whose notebooks and pages were written for an older library."""
    if (root / "notebooks/01_scoring.py").exists() and not (root / "notebooks/07_readouts.py").exists():
        raise SynergyError(
            f"{root} was made by an older version. Run `synergy init --update` in it, which keeps a copy "
            "of each file that you have edited."
        )


def init(folder: Path) -> list[Path]:
    """Copy in the notebooks, data, params and site sources. Returns the files that were there and stay."""
    if folder.is_file():
        raise SynergyError(f"{folder} is a file. Name a folder for the study.")
    require_current(folder)
    kept, written = [], ledger(folder, "init")
    for name in _shipped(PROGRAM + EXAMPLES):
        target = folder / name
        if target.exists() or target.is_symlink():
            kept.append(target)
        else:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(SOURCE / name, target)
            written[name] = [file_digest(target)]
    write_json(book_of(folder, "init"), written)
    pairing.sync(folder)
    return kept


def update(root: Path) -> Path | None:
    """Replace the notebooks and pages. Returns the folder with a copy of each that had been edited.

    Data and params are the user's. Of those, only shipped params that are still unedited are replaced.
    """
    pairing.sync(root)
    ours = ledger(root, "init") or read_json(pairing.RELEASED)["files"]
    unedited = {name for name in ours if (root / name).is_file() and file_digest(root / name) in ours[name]}
    renewed = [name for name in _shipped(["params/*.yml"]) if name in unedited]
    program = {name: ours[name] for name in ours if not name.startswith(("params/", "data/"))}
    write_json(book_of(root, "init"), program | {name: ours[name] for name in renewed})
    kept = publish(SOURCE, root, "init", names=_shipped(PROGRAM) + renewed, earlier=root / "earlier")
    pairing.sync(root)
    return kept
