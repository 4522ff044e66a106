"""Prose, tables and figures as Markdown, which reads the same in JupyterLab, on the site and in a PDF.

Nothing here is `text/html`: one such output makes Quarto load scripts from another server.
"""

import html
import json
import math
import re
from collections.abc import Callable
from importlib.resources import files
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
lazy from IPython.display import display
lazy from plotly.graph_objects import Figure

from ..languages.en.types import TYPES
from ..metrics import METRICS
from ..storage.output import csv_text
from .rows import CONFIG, LABELS, groups_of

PLOTLY = "application/vnd.plotly.v1+json"
EXPORT = "application/vnd.synergy+json"  # what `synergy export` needs to know of an output
HEADERS = {
    "logp": r"$\log P$",
    "token_logp": "log probability",
    "n_scored": "scored tokens",
    "n_pairs": "pairs",
    "versus_model": "other model",
    "versus_metric": "other metric",
    "difference": "difference",
    "versus_rho": r"the other’s $\rho$",
    "n_shared": "n with surprisal",
    "rho_shared": r"$\rho$ on those",
    "rho_surprisal": r"surprisal’s $\rho$",
    "log_p": r"$\log p$",
    "log_m": r"$\log m$",
    "log_u": r"$\log U$",
    "log_excess": r"$\log S$",
    "s": "$s$",
    "delta": r"gap $\Delta$",
    "significant": "clear of 0",
    "hedges_g": "Hedges’ $g$",
    "paired_delta": "paired gap",
    "delta_r": r"$\Delta R$",
    "synergy_share": "synergy’s share",
    "synergy_share_reverse": "synergy’s share, other order",
    "base_share": "$H(p)$’s share",
    "beta_raw": r"$\beta$ alone",
    "beta": r"$\beta$ adjusted",
    "se": "s.e.",
    "se_clustered": "clustered s.e.",
    "p_clustered": "clustered p",
    "beta_p": r"p of $\beta$",
    "gamma": r"$\gamma$",
    "gamma_p": r"p of $\gamma$",
    "corr": "correlation",
    "rho": r"Spearman’s $\rho$",
    "rho_partial": r"$\rho$ at equal surprisal",
    "advantage": r"$\vert\rho\vert$ less surprisal’s",
    "contexts_needed": "contexts for 0.8",
}
PER_GROUP = {"mean": "mean", "finite": "finite", "h": "$H(p)$", "s": r"$H_s^{\log}$", "ratio": "$H_u/H(p)$"}
FORMATS = (
    dict.fromkeys(["synergy_share", "synergy_share_reverse", "base_share", "shrink"], "z.0%")
    | dict.fromkeys(["n", "n_shared", "n_pairs", "contexts_needed", "rank_head", "rank_noun"], ".0f")
    | dict.fromkeys(["p", "beta_p", "p_clustered", "gamma_p", "probability"], ".2g")
    | {"contexts": ".4g"}
)

LATEX = str.maketrans(
    {c: "\\" + c for c in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "`": r"\textasciigrave{}", "[": "{[}", "*": "{*}"}
    | {"∞": r"$\infty$", "−": "$-$", "≥": r"$\geq$", "✓": r"$\surd$", "\u200b": r"\hspace{0pt}"}
    | dict.fromkeys([*map(chr, range(32)), "\x7f", "\ufffd"], "?")  # as a token may be part of a character
)
TEXT_WIDTH, LETTER, GUTTER = 345, 4.4, 6  # points: an article's text, a letter at 8 pt, between columns
WRAP, PAGE_LINES = 24, 48  # letters in a line of a cell, and lines in a part


def text(value: object) -> str:
    """Anything a user typed, as Markdown that shows it literally."""
    marks = r"(?!,|\.\d)[!-/:-@\[-`{-~]"
    escaped = re.sub(marks, lambda mark: f"&#{ord(mark[0])};", " ".join(str(value).split()))
    # JupyterLab looks for maths after it has decoded the entities.
    return f'<span class="mathjax_ignore">{escaped}</span>' if re.search(r"[$\\]", str(value)) else escaped


def quoted(lines: str) -> str:
    """A prompt as a block quotation, with its line breaks."""
    return "> " + "  \n> ".join(text(line) or "&nbsp;" for line in lines.split("\n"))


def number(value: float, sign: bool = False) -> str:
    """Three decimals, or two digits where those would hide a small value. Rounding error is 0."""
    if math.isnan(value):
        return "–"
    value = round(value, 12)
    style = "z.3f" if value == 0 or abs(value) >= 0.001 else ".2g"
    return format(value, ("+" if sign and value else "") + style).replace("inf", "∞").replace("-", "−")


def interval(low: float, high: float) -> str:
    return "–" if math.isnan(low) else f"[{number(low)}, {number(high)}]"


def level(rows: pd.DataFrame) -> str:
    """The confidence level of a table's contrasts, which is above 95% if they share the 5% among them."""
    return f"{100 * rows['level'].max():.3g}%" if "level" in rows and rows["level"].count() else "95%"


def term(key: str) -> str:
    """A metric's symbol, linked to its definition."""
    metric = METRICS[key]
    symbol = metric.label if metric.symbol == rf"\text{{{metric.label}}}" else f"${metric.symbol}$"
    return f"[{symbol}]({metric.anchor.replace('#', '.ipynb#')})" if metric.anchor else symbol


def config_name(config: Any) -> str:
    """A Config, or a row with some of its columns, as Markdown."""
    parts = config if isinstance(config, tuple) else [config[c] for c in CONFIG if c in config]
    return text(" · ".join(filter(None, parts)))


def pool_names(kind: str) -> dict[str, str]:
    """What to call the phrase and its two pools, for one type of expression."""
    first, second = TYPES[kind].PARTS
    return {"target": "the phrase", "first": f"same {first}", "second": f"same {second}"}


def shown_as(column: str, value: Any) -> str:
    """A value as tables show it in this column."""
    if isinstance(value, bool):
        return "✓" if value else "" if column == "significant" else "no"
    if not isinstance(value, float):
        return "–" if value is None else str(value)
    if math.isfinite(value) and column in FORMATS:
        return format(value, FORMATS[column]).replace("-", "−")
    return number(value)


def _layout(
    frame: pd.DataFrame, escape: Callable[[str], str], symbol: Callable[[str], str]
) -> tuple[str, pd.DataFrame, list[bool]]:
    """A caption, the cells under their headers, and which columns hold numbers, in Markdown or LaTeX.

    The columns that name a row become one, less what all rows share, which is the caption. The two ends
    of an interval become one column, and so do a finite and a total count.
    """

    def cells(column: str) -> list[str]:
        is_key = frame[column].isin(METRICS) & column.endswith("metric")
        values = zip(frame[column].tolist(), is_key, strict=True)
        return [symbol(value) if key else escape(shown_as(column, value)) for value, key in values]

    def header(column: str) -> str:
        stem, _, group = column.partition("_")
        if column in METRICS:
            return symbol(column)
        if column not in HEADERS and stem in PER_GROUP and group:
            return f"{PER_GROUP[stem]}, {escape(group)}"
        return HEADERS.get(column) or escape(column.replace("_", " "))

    if "group" in frame and "versus" in frame and frame.versus.notna().all():
        frame = frame.assign(group=frame.group + " − " + frame.versus).drop(columns="versus")
        frame = frame.rename(columns={"group": "contrast"})
    labels = [c for c in LABELS if c in frame]
    filled = [c for c in labels if any(cells(c))]
    names = [c for c in labels if frame[c].nunique() > 1] or filled[-1:]
    caption = " · ".join(filter(None, (cell for c in labels if c not in names for cell in cells(c)[:1])))
    joined = [" · ".join(filter(None, row)) for row in zip(*map(cells, names), strict=True)]
    columns = [(" · ".join(map(header, names)), joined, False)] if names else []
    intervals = {c[:-4] for c in frame if c.endswith("_low") and f"{c[:-4]}_high" in frame}
    counted = {g for g in groups_of(frame) if f"n_{g}" in frame}
    merged = {"level", *labels, *(f"{stem}_high" for stem in intervals), *(f"n_{g}" for g in counted)}
    for column in (c for c in frame if c not in merged):
        if (stem := column.removesuffix("_low")) != column and stem in intervals:
            ends = map(interval, frame[column], frame[f"{stem}_high"], strict=True)
            title = "percentile" if stem.startswith("percentile") else level(frame)
            columns.append((escape(f"{title} interval"), list(map(escape, ends)), True))
        elif column.removeprefix("finite_") in counted:
            counts = zip(frame[column], frame[column.replace("finite", "n", 1)], strict=True)
            columns.append((header(column), [f"{k}/{n}" for k, n in counts], True))
        else:
            columns.append((header(column), cells(column), pd.api.types.is_numeric_dtype(frame[column])))
    headers, body, numeric = zip(*columns, strict=True)
    return caption, pd.DataFrame(body, index=headers).T, list(numeric)


def _width(cell: str) -> int:
    """About how many letters wide a piece of LaTeX is. A symbol counts as two."""
    return len(re.sub(r"\\[a-zA-Z]+", "xx", re.sub(r"\\(mathrm|textrm|hspace\{0pt\})|[{}$^_]", "", cell)))


def latex(frame: pd.DataFrame) -> str:
    """A table no wider than an article's text. Cells wrap, and surplus rows and columns make more parts."""

    def escape(cell: str) -> str:
        breakable = re.sub(r"[^\s\d-]{14}", "\\g<0>\u200b", " ".join(cell.split()))
        return re.sub(r"\bρ\b", r"$\\rho$", breakable.translate(LATEX))

    def symbol(key: str) -> str:
        return f"${METRICS[key].symbol}$".replace(r"\text{", r"\textrm{")  # which needs no amsmath

    caption, cells, numeric = _layout(frame.drop(columns="significant", errors="ignore"), escape, symbol)
    words = [re.findall(r"\$.*?\$\S*|\S+", header) for header in cells.columns]
    letters = [max(map(_width, [*a, *b]), default=1) for a, b in zip(words, cells.T.to_numpy(), strict=True)]
    widths = [round(LETTER * (min(n, WRAP) + 1)) for n in letters]
    is_interval = [header.endswith(" interval") for header in cells.columns]
    parts = [[0]]
    for index, width in enumerate(widths[1:], start=1):
        if is_interval[index + 1 : index + 2] == [True]:  # An estimate and its interval stay together.
            width += GUTTER + widths[index + 1]
        if sum(widths[i] + GUTTER for i in parts[-1]) + width > TEXT_WIDTH and not is_interval[index]:
            parts.append([0])
        parts[-1].append(index)
    blocks = [caption] if caption else []
    for part in parts:
        sides = [r"\raggedleft" if numeric[i] else r"\raggedright" for i in part]
        spec = "".join(
            rf">{{{s}\arraybackslash}}p{{{widths[i]}pt}}" for s, i in zip(sides, part, strict=True)
        )
        lines = np.ceil(cells.iloc[:, part].map(_width).to_numpy(int).max(axis=1, initial=1) / WRAP)
        for _, rows in cells.iloc[:, part].groupby((lines.cumsum() - 1) // PAGE_LINES):
            head, *body = (" & ".join(row) + r" \\" for row in [rows.columns, *rows.to_numpy()])
            ruled = [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
            blocks.append(
                "\n".join([rf"\begin{{tabular}}{{@{{}}{spec}@{{}}}}", *ruled, r"\end{tabular}", ""])
            )
    opening = rf"{{\centering\fontsize{{8}}{{10}}\selectfont\setlength{{\tabcolsep}}{{{GUTTER // 2}pt}}"
    tabulars = "\\par\\medskip\n".join(blocks)
    return f"% Needs \\usepackage{{array,booktabs}}\n{opening}\n{tabulars}\\par}}\n"


def table_markdown(frame: pd.DataFrame, name: str, latex: str, about: str = "") -> str:
    """A table with links that download it."""
    caption, cells, numeric = _layout(frame, text, term)
    caption = " ".join(filter(None, [about, caption and f"({caption})" if about else caption]))
    cells = cells.replace("✓", "<mark>✓</mark>") if "significant" in frame else cells  # shades the row
    rule = ["--:" if right else ":----" for right in numeric]  # Pandoc reads the dashes as widths
    rows = "\n".join(f"| {' | '.join(row)} |" for row in [cells.columns, rule, *cells.to_numpy()])
    link = '<a download="{}" href="data:text/plain;charset=utf-8,{}">{}</a>'.format
    links = link(html.escape(f"{name}.csv"), quote(csv_text(frame)), "CSV")
    links += link(html.escape(f"{name}.tex"), quote(latex), "LaTeX")
    return (
        f"<style>{asset('table.css')}</style>\n\n"
        f'<div class="synergy-table" data-name="{html.escape(name)}">\n\n{caption}\n\n'
        f'<div class="scroll" tabindex="0">\n\n{rows}\n\n</div>\n'
        f'<div class="downloads">{links}</div>\n</div>'
    )


def asset(name: str) -> str:
    """A style sheet or script that notebooks and the site share."""
    return (files("synergy_lib.report") / "assets" / name).read_text()


def safe_json(data: Any) -> str:
    """JSON in which no text can close an element, or pass for maths or one of Quarto's shortcodes."""
    payload = json.dumps(data, separators=(",", ":"), allow_nan=False)
    return re.sub(r"\\\\|[<$`@]", lambda mark: f"\\u{ord(mark[0][0]):04x}", payload)


def plot_html(figure: Figure | dict[str, Any], name: str = "figure") -> str:
    """A figure, or its data and layout, for the site's script to draw."""
    spec = figure if isinstance(figure, dict) else json.loads(figure.to_json())
    size = f"min-height:{spec.get('layout', {}).get('height', 420)}px"
    script = f'<script type="application/json">{safe_json(spec)}</script>'
    return f'<div class="plot" data-name="{html.escape(name)}" style="{size}">{script}</div>'


def publish(markdown: str, plain: str, **more: Any) -> None:
    """Show Markdown in the running notebook, or `plain` where there is only text."""
    display({"text/markdown": markdown + "\n", "text/plain": plain} | more, raw=True)


def say(markdown: str) -> None:
    """Show computed prose. Pass any text that a user typed through `text` first."""
    publish(markdown, markdown)


def verdict(markdown: str) -> None:
    """Show a conclusion, which the site sets off from the prose around it."""
    publish(f'<div class="verdict">\n\n{markdown}\n\n</div>', markdown)


def table(frame: pd.DataFrame, name: str = "table", caption: str = "") -> None:
    """Show a table with readable headers, and links that download it as `name`.csv and `name`.tex."""
    unnamed_rows = pd.api.types.is_integer_dtype(frame.index) and frame.index.name is None
    frame = frame.reset_index(drop=unnamed_rows).rename(columns=str)
    exported = {"name": name, "latex": latex(frame)}
    publish(
        table_markdown(frame, **exported, about=caption), frame.to_string(max_rows=60), **{EXPORT: exported}
    )


def show(figure: Figure, name: str = "figure", caption: str = "") -> None:
    """Show a plotly Figure, which the site and the export offer under `name`."""
    spec = json.loads(figure.to_json())
    publish(plot_html(spec, name), "<figure>", **{PLOTLY: spec, EXPORT: {"name": name}})
    say(f'<div class="caption">\n\n{caption}\n\n</div>')


def on_screen(markdown: str) -> str:
    """Words that make no sense on paper."""
    return f'<span class="on-screen">{markdown}</span>'
