"""Keep each notebook's `.py` and `.ipynb` in agreement, by content. Timestamps mislead after a pull."""

import base64
import mimetypes
import re
from pathlib import Path
from typing import Any

from yaml import YAMLError
lazy import jupytext
lazy from jupytext.combine import combine_inputs_with_outputs

from ..errors import SynergyError
from ..storage.files import atomic, digest, file_digest, open_text, read_json, write_json, write_text

CONFLICT = re.compile("^(<{7}|>{7}) ", re.MULTILINE)
AGREED = ".synergy-pairs.json"  # for each pair: its two files and its cells when they last agreed
RELEASED = Path(__file__).with_name("released.json")  # digests of the files of folders that have no ledger


def cells_digest(notebook: Any) -> str:
    return digest([(c.cell_type, c.source.strip(), c.metadata.get("tags", [])) for c in notebook.cells])


def _read(path: Path) -> Any:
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


def _save_pasted(text: Any, notebook: Any, folder: Path) -> bool:
    """A script cannot hold a pasted image. Save each as a file, and point the cells of `text` at it."""
    before = cells_digest(text)
    for cell in text.cells:  # Two cells may each have an image.png, so a cell's own comes first.
        for twin in sorted(notebook.cells, key=lambda twin: twin.source != cell.source):
            for name, kinds in twin.get("attachments", {}).items():
                if f"attachment:{name}" in cell.source:
                    kind, data = next(iter(kinds.items()))
                    file = f"pasted/{digest(data)[:12]}{mimetypes.guess_extension(kind)}"
                    with atomic(folder / file) as scratch:
                        scratch.write_bytes(base64.b64decode(data))
                    cell.source = cell.source.replace(f"attachment:{name}", file)
    return cells_digest(text) != before


def _reconcile(script: Path, twin: Path, agreed: str | None) -> str:
    """Carry the changes of one side to the other, and return the digest of the cells."""
    text = _read(script)
    notebook = _read(twin) if twin.exists() else None
    folder, script, twin = script.parent, script.resolve(), twin.resolve()  # a link stays a link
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
    if notebook is not None and _save_pasted(text, notebook, folder):
        write_text(twin, jupytext.writes(combine_inputs_with_outputs(text, notebook), "ipynb"))
        write_text(script, jupytext.writes(text, "py:percent"))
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
