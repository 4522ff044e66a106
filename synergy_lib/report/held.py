"""A page's bulk (figures' data, downloads and styles) is held back from Quarto, which reads it slowly."""

import json
import re
from functools import cache
from pathlib import Path

from ..storage.files import digest, read_json

FOLDER = "pages/held"
BULK = re.compile(
    r'<style>\.?synergy-[^<]*</style>|<script type="application/json">[^<]*</script>'
    r'|<div class="downloads">.*?</div>|<div class="mathjax_ignore"><synergy-.*?</div>'
)
MARK = re.compile(r"<!--held (\w+) (\d+)-->")


def hold(texts: list[str], root: Path) -> list[str]:
    """One page's texts, with a comment in place of each bulky piece. The pieces go to a file under `root`."""
    name, pieces = digest(texts)[:16], dict[str, int]()
    light = [
        BULK.sub(lambda m: f"<!--held {name} {pieces.setdefault(m[0], len(pieces))}-->", t) for t in texts
    ]
    (root / FOLDER / f"{name}.json").write_text(json.dumps(list(pieces)))
    return light


def restore(markup: str, root: Path) -> str:
    pieces = cache(lambda name: read_json(root / FOLDER / f"{name}.json"))
    return MARK.sub(lambda mark: pieces(mark[1])[int(mark[2])], markup)
