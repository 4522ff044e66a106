"""Run a page's notebook in this process. A kernel would take longer to start than most pages take to run."""

import base64
import io
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any

import jupytext
from IPython.core.displaypub import CapturingDisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from IPython.display import display
from traitlets.config import Config

from ..errors import SynergyError
from ..storage.files import open_text


class _Printed(io.TextIOBase):
    """What a cell prints, in its place among the things that it shows."""

    def __init__(self, shown: list[dict[str, Any]]) -> None:
        self.shown = shown

    def write(self, text: str) -> int:
        if not self.shown or "text" not in self.shown[-1]:
            self.shown.append({"output_type": "stream", "name": "stdout", "text": ""})
        self.shown[-1]["text"] += text
        return len(text)


def _output(shown: dict[str, Any]) -> dict[str, Any]:
    if "text" in shown:
        return shown
    data = {
        kind: base64.b64encode(x).decode() if isinstance(x, bytes) else x for kind, x in shown["data"].items()
    }
    return {"output_type": "display_data", "data": data, "metadata": shown["metadata"] or {}}


def executed(script: Path, parameters: dict[str, str]) -> list[dict[str, Any]]:
    """The cells of a jupytext script with their outputs, or none if it raises `SystemExit`."""
    settings = Config(HistoryManager={"enabled": False})
    shell = InteractiveShell.instance(config=settings, display_pub_class=CapturingDisplayPublisher)
    shell.reset()
    shell.display_trap.hook = lambda value: value is None or display(value)
    with open_text(script) as file:
        cells = jupytext.reads(file.read(), fmt="py:percent").cells
    for cell in (cell for cell in cells if cell.cell_type == "code"):
        shown = shell.display_pub.outputs = []
        source = f"{cell.source}\nNone" if cell.source.rstrip().endswith(";") else cell.source
        with redirect_stdout(_Printed(shown)), redirect_stderr(io.StringIO()):
            result = shell.run_cell(source)
        if isinstance(error := result.error_before_exec or result.error_in_exec, SystemExit):
            return []
        if error:
            kind = "" if isinstance(error, SynergyError) else f"{type(error).__name__}: "
            raise SynergyError(f"site/{script.name} failed: {kind}{error}")
        cell.outputs = list(map(_output, shown))
        if "parameters" in cell.metadata.get("tags", []):
            shell.user_ns.update(parameters)
    return cells
