"""Every figure, as a plain Plotly dictionary. `plotly.graph_objects.Figure(figure)` makes one editable.

Dictionaries, because a site has hundreds of figures and Plotly's classes take 20 ms to build each.
"""

import html
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from ..metrics import METRICS
from .display import GROUPS, interval, number, scripts

Figure = dict[str, Any]

CONFIG = ["model", "mode", "reduction"]
# Okabe and Ito's palette. The first pair means idiom and literal everywhere, and nothing else.
COLOURS = {"idiom": "#d55e00", "nonidiom": "#0072b2"}
SYMBOLS = {"idiom": "circle", "nonidiom": "square"}
INK, GREY, GRID, GREEN, PURPLE = "#22272e", "#8b939c", "#eceef1", "#009e73", "#b0609a"
SHAPES = ["diamond", "triangle-up", "x", "star", "cross", "triangle-down", "hourglass", "bowtie"]  # models


def plain(value: object, width: int = 200) -> str:
    """A user's text as a label of at most `width` characters, in which Plotly finds no tags or TeX."""
    label = str(value) if len(str(value)) <= width else str(value)[: width - 1] + "…"
    return html.escape(label, quote=False).replace("$", "&#36;")


def _values(values: Iterable[float]) -> list[float | None]:
    return [float(f"{value:.6g}") if np.isfinite(value) else None for value in values]


def _label(key: str) -> str:
    return scripts(METRICS[key].label)


def _axis(title: str = "", **more: Any) -> Figure:
    style = {"automargin": True, "zeroline": False, "gridcolor": GRID, "fixedrange": True}
    style |= {"exponentformat": "e"}
    return style | {"title": {"text": title, "standoff": 8}} | more


def _rows(labels: list[str]) -> Figure:
    """A y axis that lists labels from the top down."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels, "ticklabelstandoff": 6}
    return _axis(range=[len(labels) - 0.4, -0.6], tickfont={"size": 12}) | ticks


def _rule(axis: str, at: float) -> Figure:
    other = "y" if axis == "x" else "x"
    ends = {f"{axis}0": at, f"{axis}1": at, f"{other}0": 0, f"{other}1": 1, f"{other}ref": f"{other} domain"}
    return {"type": "line", "line": {"color": GREY, "width": 1, "dash": "dash"}} | ends


def _baseline(key: str, axis: str) -> list[Figure]:
    """A line where the metric shows no synergy, if it has such a value."""
    if key.startswith("ratio_u"):
        return [_rule(axis, 1)]
    return [_rule(axis, 0)] if key.startswith(("s_", "h_s_log", "ratio_s_log")) else []


def _figure(data: list[Figure], xaxis: Figure, yaxis: Figure, height: int = 380, **more: Any) -> Figure:
    layout = {
        "xaxis": xaxis,
        "yaxis": yaxis,
        "height": height,
        "margin": {"l": 10, "r": 14, "t": 10, "b": 10},
        "font": {"family": "Segoe UI, Helvetica, Arial, sans-serif", "size": 13, "color": INK},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
        "hovermode": "closest",
        "dragmode": False,
    }
    return {"data": data, "layout": layout | more}


def _listing(data: list[Figure], labels: list[str], title: str, step: int = 24, **more: Any) -> Figure:
    """A figure with a row per label, as tall as they need."""
    return _figure(data, _axis(title), _rows(labels), 110 + step * len(labels), **more)


def _long_listing(data: list[Figure], labels: list[str], title: str, **more: Any) -> Figure:
    """A listing whose labels are a text trace, since Plotly's time grows with the square of an axis's ticks.

    The few longest labels are also ticks, unseen, so that the margin fits them.
    """
    names: Figure = {"type": "scatter", "mode": "text", "text": [f"{label}\u00a0\u00a0" for label in labels]}
    names |= {"xaxis": "x2", "x": [0] * len(labels), "textposition": "middle left", "cliponaxis": False}
    names |= {"y": list(range(len(labels))), "textfont": {"size": 12}, "hoverinfo": "skip"}
    edge = _axis(overlaying="x", range=[0, 1], visible=False)
    figure = _listing([*data, names | {"showlegend": False}], labels, title, 18, xaxis2=edge, **more)
    longest = sorted(labels, key=lambda label: len(label.encode()))[-20:]
    figure["layout"]["yaxis"] |= {
        "tickvals": list(range(len(longest))),
        "ticktext": longest,
        "tickfont": {"size": 12, "color": "rgba(0,0,0,0)"},
        "minor": {"dtick": 1, "showgrid": True, "gridcolor": GRID},
    }
    return figure


def _points(x: Iterable[float], y: Iterable[float], hover: Iterable[str], name: str, **marker: Any) -> Figure:
    return {
        "type": "scatter",
        "mode": "markers",
        "x": _values(x),
        "y": _values(y),
        "name": name,
        "hovertext": list(hover),
        "hoverinfo": "text",
        "showlegend": bool(name),
        "marker": {"size": 8, "color": INK} | marker,
    }


def _line(x: Iterable[float], y: Iterable[float], name: str = "", **line: Any) -> Figure:
    ends = {"x": _values(x), "y": _values(y), "name": name, "showlegend": bool(name), "line": line}
    return {"type": "scatter", "mode": "lines", "hoverinfo": "skip"} | ends


def _whiskers(middle: pd.Series, low: pd.Series, high: pd.Series, colour: str) -> Figure:
    lengths = {"array": _values(high - middle), "arrayminus": _values(middle - low)}
    return {"type": "data", "symmetric": False, "width": 0, "thickness": 1.6, "color": colour} | lengths


def _style(group: str) -> dict[str, Any]:
    return {"name": GROUPS[group], "color": COLOURS[group], "symbol": SYMBOLS[group]}


def _phrase_points(rows: pd.DataFrame, key: str, x: Any, y: Any, **marker: Any) -> Figure:
    """A point per phrase of one group. On the site, `meta` and `customdata` lead to the explorer."""
    first = rows.iloc[0]
    hover = [
        f"{plain(p)}<br>{_label(key)} = {number(v)}" for p, v in zip(rows.phrase, rows[key], strict=True)
    ]
    link = {"meta": {c: first[c] for c in [*CONFIG, "group"] if c in rows}, "customdata": list(rows.phrase)}
    return _points(x, y, hover, **(_style(first.group) | marker)) | link


def _per_phrase(phrases: pd.DataFrame, key: str) -> pd.DataFrame:
    """A row per phrase with a finite value, averaged over whatever configs there are."""
    first = {c: "first" for c in CONFIG if c in phrases}
    means = phrases.groupby(["group", "phrase"], as_index=False, sort=False).agg({key: "mean"} | first)
    return means[np.isfinite(means[key])]


def _configs(frame: pd.DataFrame) -> list[str]:
    """A label per row, from the columns that tell the rows apart."""
    present = [c for c in CONFIG if c in frame]
    columns = [c for c in present if frame[c].nunique() > 1] or present
    return [" · ".join(plain(part, 18) for part in row) or "all phrases" for row in frame[columns].to_numpy()]


def _estimates(rows: pd.DataFrame, columns: list[str], y: Any, **marker: Any) -> Figure:
    """Points with horizontal intervals, from the columns that hold the estimate and its two ends."""
    middle, low, high = (rows[c] for c in columns)
    hover = [f"{number(m)} {interval(lo, hi)}" for m, lo, hi in zip(middle, low, high, strict=True)]
    trace = _points(middle, y, hover, **({"name": ""} | marker))
    return trace | {"error_x": _whiskers(middle, low, high, trace["marker"]["color"])}


def _forest(rows: pd.DataFrame, columns: list[str], labels: list[str], title: str) -> Figure:
    clear = (rows[columns[1]] > 0) | (rows[columns[2]] < 0)
    trace = _estimates(
        rows, columns, range(len(rows)), symbol=["circle" if c else "circle-open" for c in clear]
    )
    return _listing([trace], labels, title, shapes=[_rule("x", 0)])


def forest(summary: pd.DataFrame, key: str) -> Figure:
    """The idiom − literal gap and its interval in each config. A filled point's interval excludes 0."""
    rows = summary[summary.metric == key]
    return _forest(rows, ["delta", "ci_low", "ci_high"], _configs(rows), f"gap in {_label(key)}")


def correlations(ratings: pd.DataFrame) -> Figure:
    """Each metric's rank correlation with the ratings, in one config."""
    return _forest(ratings, ["rho", "ci_low", "ci_high"], list(map(_label, ratings.metric)), "Spearman ρ")


def variants(summary: pd.DataFrame, keys: list[str]) -> Figure:
    """The gap under each variant of the headline ratio: a row per variant, a point per config."""
    rows = summary[summary.metric.isin(keys)]
    spread = rows.groupby("metric").cumcount() / rows.groupby("metric").metric.transform("size")
    y = rows.metric.map(keys.index) + 0.7 * (spread - spread.mean())
    symbols = ["circle" if clear else "circle-open" for clear in rows.significant]
    trace = _estimates(rows, ["delta", "ci_low", "ci_high"], y, symbol=symbols, size=6)
    trace["hovertext"] = [f"{c}<br>{h}" for c, h in zip(_configs(rows), trace["hovertext"], strict=True)]
    trace["error_x"] |= {"thickness": 1, "color": GREY}
    labels = [METRICS[key].label.partition(", ")[2] or "as defined" for key in keys]
    step = 44 + 3 * len(rows) // len(keys)
    return _listing([trace], labels, f"gap in {_label(keys[0])}", step, shapes=[_rule("x", 0)])


def means(summary: pd.DataFrame, key: str) -> Figure:
    """Each group's mean and its interval in each config."""
    rows = summary[summary.metric == key]
    data = [
        _estimates(rows, [f"mean_{g}", f"{g}_low", f"{g}_high"], np.arange(len(rows)) + shift, **_style(g))
        for g, shift in zip(GROUPS, (-0.14, 0.14), strict=True)
    ]
    return _listing(data, _configs(rows), f"mean {_label(key)}", 30, shapes=_baseline(key, "x"))


def gap_by_model(summary: pd.DataFrame, key: str) -> Figure:
    """Each model's gap, averaged over its configs, which are the points."""
    rows = summary[summary.metric == key]
    gaps = rows.groupby("model", sort=False).delta.mean()
    bars = {"type": "bar", "orientation": "h", "x": _values(gaps), "y": list(range(len(gaps))), "width": 0.6}
    bars |= {"name": "mean", "marker": {"color": "#c9ced4"}, "hoverinfo": "x"}
    hover = [f"{config}: {number(gap)}" for config, gap in zip(_configs(rows), rows.delta, strict=True)]
    points = _points(rows.delta, gaps.index.get_indexer(rows.model), hover, "config", size=6)
    labels = [plain(model, 24) for model in gaps.index]
    return _listing([bars, points], labels, f"gap in {_label(key)}", 36, shapes=[_rule("x", 0)])


def _by_group(data: list[Figure], key: str) -> Figure:
    ticks = _axis(tickvals=[0, 1], ticktext=list(GROUPS.values()), range=[-0.6, 1.6], showgrid=False)
    return _figure(data, ticks, _axis(_label(key)), showlegend=False, shapes=_baseline(key, "y"))


def strip(phrases: pd.DataFrame, key: str) -> Figure:
    """A point per phrase, averaged over the configs given, with a bar at each group's mean."""
    data = []
    for group, rows in _per_phrase(phrases, key).groupby("group"):
        x = list(GROUPS).index(group)
        # Steps of the golden ratio spread the points evenly, and the same way each time.
        jitter = 0.5 * (np.arange(len(rows)) * 0.618 % 1 - 0.5)
        data.append(_phrase_points(rows, key, x + jitter, rows[key], opacity=0.8))
        data.append(_line([x - 0.36, x + 0.36], [rows[key].mean()] * 2, color=INK, width=2))
    return _by_group(data, key)


def group_means(summary: pd.DataFrame, key: str) -> Figure:
    """The two groups' means and their intervals, in one config."""
    rows, data = summary[summary.metric == key], []
    for x, g in enumerate(GROUPS):
        if np.isfinite(rows[f"mean_{g}"]).all():
            trace = _estimates(rows, [f"mean_{g}", f"{g}_low", f"{g}_high"], [x], size=11, **_style(g))
            trace["x"], trace["y"], trace["error_y"] = trace["y"], trace["x"], trace.pop("error_x")
            data.append(trace)
    return _by_group(data, key)


def by_phrase(phrases: pd.DataFrame, key: str) -> Figure:
    """A row per phrase, sorted within its group by its mean over models, with a point per model.

    One model's points carry their intervals over contexts, where the metric has them.
    """
    order = _per_phrase(phrases, key).sort_values(["group", key], ascending=[True, False])
    places = order[["group", "phrase"]].assign(place=range(len(order)))
    rows = phrases[np.isfinite(phrases[key])].merge(places)
    rows = rows if "model" in rows else rows.assign(model="")
    shapes, data = dict(zip(rows.model.unique(), cycle(SHAPES))), []
    for (group, model), part in rows.groupby(["group", "model"], sort=False):
        if len(shapes) > 1:
            data.append(_phrase_points(part, key, part[key], part.place, symbol=shapes[model], opacity=0.7))
            data[-1] |= {
                "showlegend": False,
                "hovertext": [f"{h}<br>{plain(model)}" for h in data[-1]["hovertext"]],
            }
            continue
        data.append(_phrase_points(part, key, part[key], part.place))
        if (stem := key.removesuffix("_idiom")) + "_low" in part:
            data[-1]["error_x"] = _whiskers(
                part[key], part[f"{stem}_low"], part[f"{stem}_high"], COLOURS[group]
            )
    if len(shapes) > 1:
        data += [_points([np.nan], [np.nan], [""], **_style(group)) for group in GROUPS]
        data += [
            _points([np.nan], [np.nan], [""], plain(m, 24), symbol=s, color=GREY) for m, s in shapes.items()
        ]
    labels = [plain(phrase, 26) for phrase in order.phrase]
    return _long_listing(data, labels, _label(key), shapes=_baseline(key, "x"))


def scatter(phrases: pd.DataFrame, x: str, y: str) -> Figure:
    """One metric against another, a point per phrase."""
    data = [_phrase_points(rows, y, rows[x], rows[y], opacity=0.85) for _, rows in phrases.groupby("group")]
    return _figure(
        data, _axis(_label(x)), _axis(_label(y)), 420, shapes=_baseline(x, "x") + _baseline(y, "y")
    )


def confound(phrases: pd.DataFrame) -> Figure:
    """H_s^log against H(p) in one config, with the ANCOVA's parallel lines: β is the height between them."""
    x, y = "entropy_idiom", "h_s_log_idiom"
    figure = scatter(phrases, x, y)
    centred = phrases[[x, y]] - phrases.groupby("group")[[x, y]].transform("mean")
    if spread := (centred[x] ** 2).sum():
        slope = (centred[x] * centred[y]).sum() / spread
        for group, rows in phrases.groupby("group"):
            ends = np.array([rows[x].min(), rows[x].max()])
            fitted = rows[y].mean() + slope * (ends - rows[x].mean())
            figure["data"].append(_line(ends, fitted, color=COLOURS[group], width=1.5))
    return figure


def profiles(contexts: pd.DataFrame) -> Figure:
    """log p, log q and log r in each context of one phrase. The line from m to p has length s."""
    y = np.arange(len(contexts))
    sides = list(zip(contexts.left, contexts.right, strict=True))
    sentences = [plain(f"{left}___{right}") for left, right in sides]
    ends = np.column_stack([contexts.log_m, contexts.log_p, np.full(len(y), np.nan)])
    data = [_line(ends.ravel(), y.repeat(3), color=GREY, width=2)]
    for column, name, colour, symbol in [
        ("log_p", "p: the phrase", INK, "circle"),
        ("log_q", "q: same verb", GREEN, "diamond"),
        ("log_r", "r: same noun", PURPLE, "triangle-up"),
    ]:
        hover = [f"{s}<br>{name}, {number(v)}" for s, v in zip(sentences, contexts[column], strict=True)]
        data.append(_points(contexts[column], y, hover, name, color=colour, symbol=symbol, size=10))
    lefts = [a if len(a) <= 22 else "…" + (a[-22:].partition(" ")[2] or a[-22:]) for a, _ in sides]
    labels = [f"{plain(a)}<br>___{plain(b, 19)}" for a, (_, b) in zip(lefts, sides, strict=True)]
    return _listing(data, labels, "log score (nats)", 38)


def change_of_variables(contexts: pd.DataFrame) -> Figure:
    """Left: s, φ(s) and their sum, which is least at s = log 2. Right: each group's contexts by s."""
    s = np.geomspace(0.02, 3, 80)
    phi = -np.log(-np.expm1(-s))
    data = [
        _line(s, s, "s", color=GREEN),
        _line(s, phi, "φ(s)", color=PURPLE),
        _line(s, s + phi, "s + φ(s)", color=INK, dash="dash"),
        _points([np.log(2)], [2 * np.log(2)], ["least at s = log 2, where it is 2 log 2"], ""),
    ]
    # Bins are closed on the right and meet at 0, so the shaded ones hold exactly the contexts with s ≤ 0.
    width = np.ptp([*contexts.s, 0]) / 24 or 1
    for group, rows in contexts.groupby("group"):
        bins, counts = np.unique(np.ceil(rows.s / width), return_counts=True)
        bars = {
            "type": "bar",
            "x": _values((bins - 0.5) * width),
            "y": counts.tolist(),
            "width": float(width),
        }
        style = {"name": GROUPS[group], "marker": {"color": COLOURS[group]}, "opacity": 0.6, "hoverinfo": "y"}
        data.append(bars | style | {"xaxis": "x2", "yaxis": "y2"})
    shade = {"type": "rect", "xref": "x2", "yref": "y2 domain", "x1": 0, "y0": 0, "y1": 1, "layer": "below"}
    shade |= {"x0": float(min(contexts.s.min(), 0) - width), "fillcolor": "#e4e7ea", "line": {"width": 0}}
    return _figure(
        data,
        _axis("log-synergy s"),
        _axis("contribution (nats)", range=[0, 4]),
        xaxis2=_axis("log-synergy s (shaded: s ≤ 0)"),
        yaxis2=_axis("contexts"),
        grid={"rows": 1, "columns": 2, "pattern": "independent", "xgap": 0.2, "ygap": 0.25},
        barmode="overlay",
        shapes=[shade],
    )
