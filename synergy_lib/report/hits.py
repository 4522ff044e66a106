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


def _marked(hits: pd.DataFrame) -> Iterator[str]:
    """One sentence with its hits shaded. It comes again for any that overlap those."""
    sentence, at = hits.sentence.iloc[0], hits.sentence_start.iloc[0]
    waiting = sorted(zip(hits.start - at, hits.end - at, hits.p_figurative, strict=True))
    while waiting:
        markup, done, later = "", 0, []
        for start, end, p in waiting:
            if start < done:
                later.append((start, end, p))
                continue
            style = f"color:inherit;background:rgb(255 176 0 / {0.7 * p:.2f});outline:1px dotted #c80"
            markup += html.escape(sentence[done:start])
            markup += f'<mark style="{style}">{html.escape(sentence[start:end])}</mark><sub>{p:.2f}</sub>'
            done = end
        yield markup + html.escape(sentence[done:])
        waiting = later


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
            place = html.escape(f"{file}:{line}" if file else f"text {number}")
            lines.append(f"<p><small>{place}</small> {'<br>'.join(_marked(hits))}</p>")
        return f'<div class="mathjax_ignore tex2jax_ignore">{"".join(lines)}</div>'
