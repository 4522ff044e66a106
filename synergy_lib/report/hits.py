"""The hits of `find` in their sentences, for a terminal and for a notebook."""

import html
import re
from collections.abc import Iterator

import pandas as pd

from ..storage.files import tidy

AROUND = 80  # characters on either side of a hit
SHOWN = 200  # sentences in a notebook
KEYS = ["text", "file", "line", "sentence_start", "sentence"]
BOLD, PLAIN = "\033[1m", "\033[0m"


def _pieces(hits: pd.DataFrame) -> Iterator[tuple[str, float | None]]:
    """One sentence in pieces, with their probabilities if they are hits. Of two that overlap, the first."""
    sentence, at, done = hits.sentence.iloc[0], hits.sentence_start.iloc[0], 0
    for start, end, p in zip(hits.start - at, hits.end - at, hits.p_figurative, strict=True):
        if start >= done:
            yield sentence[done:start], None
            yield sentence[start:end], p
            done = end
    yield sentence[done:], None


def in_brackets(hits: pd.DataFrame, bold: bool) -> list[str]:
    """A line for each hit."""
    lines = []
    for hit in hits.itertuples():
        start, end = hit.start - hit.sentence_start, hit.end - hit.sentence_start
        before, after = hit.sentence[:start], hit.sentence[end:]
        before = "…" + re.sub(r"^\S*", "", before[-AROUND:]) if before[AROUND:] else before
        after = re.sub(r"\S*$", "", after[:AROUND]) + "…" if after[AROUND:] else after
        place = f"{hit.file}:{hit.line}" if hit.file else ""
        line = tidy(f"{place} {before}\ue000[{hit.words}]\ue001{after}")  # which drops any escape codes
        line = line.replace("\ue000", BOLD if bold else "").replace("\ue001", PLAIN if bold else "")
        lines.append(f"{hit.p_figurative:.2f}  {line}")
    return lines


class Hits(pd.DataFrame):
    """A table that a notebook shows as highlighted text. Whatever is made from it is an ordinary one."""

    def _repr_html_(self) -> str | None:
        if self.empty or not {*KEYS, "start", "end", "p_figurative"} <= set(self.columns):
            return super()._repr_html_()
        sentences = self.groupby(KEYS, sort=False)
        lines: list[str] = []
        for (number, file, line, *_), hits in sentences:
            if len(lines) == SHOWN:
                lines.append(f"<p>{sentences.ngroups - SHOWN:,} more sentences have hits.</p>")
                break
            markup = f"<small>{html.escape(f'{file}:{line}' if file else f'text {number}')}</small> "
            for piece, p in _pieces(hits):
                if p is None:
                    markup += html.escape(piece)
                else:
                    style = f"color:inherit;background:rgb(255 176 0 / {0.7 * p:.2f});outline:1px dotted #c80"
                    markup += f'<mark style="{style}">{html.escape(piece)}</mark><sub>{p:.2f}</sub>'
            lines.append(f"<p>{markup}</p>")
        return f'<div class="mathjax_ignore tex2jax_ignore">{"".join(lines)}</div>'
