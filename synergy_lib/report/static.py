"""Figures as PDF and SVG files, drawn by Kaleido in the Chrome or Chromium that is on the machine."""

import json
import re
import sys
from pathlib import Path
from typing import Any

import kaleido
from kaleido.errors import ChromeNotFoundError

from ..errors import SynergyError
from . import held

MARGINS, SMALLEST = 150, 5  # pixels around a figure's rows, and of the smallest name
# The width and greatest height in CSS pixels, and the scale. A column's is 240 by 512 pt with 8 pt labels.
PAGE, COLUMN = (720, 900, 1), (400, 640, 0.8)


def _fitted(figure: dict[str, Any], tallest: int) -> dict[str, Any]:
    """A figure no taller than this. Its rows' names shrink with it, and go when they could not be read."""
    height = figure.get("layout", {}).get("height", 0)
    if height <= tallest:
        return figure
    size = min(12, 17 * (tallest - MARGINS) / (height - MARGINS))
    data = []
    for trace in figure["data"]:
        if trace.get("mode") != "text":
            data.append(trace | {"marker": trace.get("marker", {}) | {"size": max(2, min(8, size / 2))}})
        elif size >= SMALLEST:
            data.append(trace | {"textfont": {"size": size}})
    layout = figure["layout"] | {"height": tallest}
    if len(data) < len(figure["data"]):
        layout["margin"] = layout.get("margin", {}) | {"l": 10}
    return {"data": data, "layout": layout}


def job(figure: dict[str, Any], path: Path, in_column: bool = False) -> dict[str, Any]:
    """A figure to save in the format of its path: as wide as a page's text, or for a paper's column."""
    width, tallest, scale = COLUMN if in_column else PAGE
    figure = figure | {"data": [t for t in figure["data"] if not (in_column and t.get("meta") == "wide")]}
    return {"fig": _fitted(figure, tallest), "path": path, "opts": {"width": width, "scale": scale}}


def draw(jobs: list[dict[str, Any]]) -> None:
    try:
        kaleido.write_fig_from_object_sync(jobs, kopts={"mathjax": False}, cancel_on_error=True)
    except ChromeNotFoundError:
        raise SynergyError(
            "Figures are drawn with Chrome or Chromium, and neither was found. Install one, or run "
            "`kaleido_get_chrome`, which downloads a copy for this purpose."
        ) from None


def draw_piped() -> None:
    """Draw for the site's Pandoc filter, which sends the study folder and each path's `<script>` as JSON."""
    root, scripts = json.load(sys.stdin.buffer)
    texts = {Path(path): held.restore(script, Path(root)) for path, script in scripts.items()}
    draw([job(json.loads(re.sub("</?script[^>]*>", "", text)), path) for path, text in texts.items()])
