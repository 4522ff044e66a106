"""Keep each notebook's `.py` and `.ipynb` in agreement, by content. Timestamps mislead after a pull."""

import re
from pathlib import Path
from typing import Any

from yaml import YAMLError

from ..errors import SynergyError
from ..storage.files import digest, file_digest, open_text, read_json, write_json, write_text

CONFLICT = re.compile("^(<{7}|>{7}) ", re.MULTILINE)
AGREED = ".synergy-pairs.json"  # for each pair: its two files and its cells when they last agreed
RELEASED = Path(__file__).with_name("released.json")  # digests of the files of folders that have no ledger


def cells_digest(notebook: Any) -> str:
    return digest([(c.cell_type, c.source.strip(), c.metadata.get("tags", [])) for c in notebook.cells])


def _read(path: Path) -> Any:
    import jupytext

    with open_text(path) as file:
        text = file.read()
    if conflict := CONFLICT.search(text):
        line = text.count("\n", 0, conflict.start()) + 1
        raise SynergyError(
            f"{path}, line {line}: git has left a conflict here. Resolve it, and run this again."
        )
    try:
        return jupytext.reads(text, path.suffix)
    except (ValueError, YAMLError) as error:
        raise SynergyError(f"{path} is not a readable notebook: {str(error)[:200]}") from None


def _reconcile(script: Path, twin: Path, agreed: str | None) -> str:
    """Carry the changes of one side to the other, and return the digest of the cells."""
    import jupytext
    from jupytext.combine import combine_inputs_with_outputs

    text = _read(script)
    notebook = _read(twin) if twin.exists() else None
    script, twin = script.resolve(), twin.resolve()  # a link stays a link
    if notebook is None:
        write_text(twin, jupytext.writes(text, "ipynb"))
    elif cells_digest(notebook) == cells_digest(text):
        pass
    elif cells_digest(notebook) == agreed:
        write_text(twin, jupytext.writes(combine_inputs_with_outputs(text, notebook), "ipynb"))
    elif cells_digest(text) == agreed:
        write_text(script, jupytext.writes(notebook, "py:percent"))
        text = notebook
    else:
        raise SynergyError(
            f"Both {script} and {twin.name} have changed. Bring your changes into the .py file, move "
            "the .ipynb away, and run this again."
        )
    script.touch()  # JupyterLab refuses an .ipynb that is newer than its script
    return cells_digest(text)


def sync(root: Path) -> None:
    """Give each stage its `.ipynb` twin, and bring every pair up to date. Refuse if both sides changed."""
    pairs = read_json(root / AGREED) if (root / AGREED).exists() else {}
    pages = [script for script in root.glob("site/*.py") if script.with_suffix(".ipynb").exists()]
    for script in sorted([*root.glob("notebooks/0[1-7]_*.py"), *pages]):
        name, twin = script.relative_to(root).as_posix(), script.with_suffix(".ipynb")
        last = pairs.get(name) or {"cells": read_json(RELEASED)["cells"].get(name)}
        if not twin.exists() or last.get("files") != [file_digest(script), file_digest(twin)]:
            cells = _reconcile(script, twin, last["cells"])
            pairs[name] = {"cells": cells, "files": [file_digest(script), file_digest(twin)]}
            write_json(root / AGREED, pairs)
