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


def draw(figures: dict[Path, dict[str, Any]], width: int, tallest: int = 960, scale: float = 1) -> None:
    """Lay each figure out `width` CSS pixels wide, and save it at `scale` in the format of its path."""
    jobs = [
        {"fig": _fitted(figure, tallest), "path": path, "opts": {"width": width, "scale": scale}}
        for path, figure in figures.items()
    ]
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
    draw({path: json.loads(re.sub("</?script[^>]*>", "", text)) for path, text in texts.items()}, width=720)
