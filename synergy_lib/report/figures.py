"""Every figure, as a plotly Figure that names its metric and its config."""

import html
import re
import textwrap
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..contrasts import group_names
from ..errors import SynergyError
from ..metrics import METRICS, SENSITIVITY
from .display import interval, level, number, pool_names
from .rows import CONFIG, estimates, groups_of, rows_for, varying

INK, GREY, GRID, GREEN, PURPLE = "#22272e", "#8b939c", "#eceef1", "#009e73", "#b0609a"
COLOURS = ["#d55e00", "#0072b2", GREEN, PURPLE, "#e69f00", "#56b4e9", INK]  # Okabe and Ito's, by group
SYMBOLS = ["circle", "square", "diamond", "triangle-up", "x", "star", "cross", "triangle-down"]
AXIS: dict[str, Any] = {
    "automargin": True,
    "zeroline": False,
    "gridcolor": GRID,
    "fixedrange": True,
    "exponentformat": "e",
}
AXIS["title"] = {"standoff": 8, "font": {"size": 13}}
DASHED = {"type": "line", "line": {"color": GREY, "dash": "4px", "width": 1}}
MOST_NAMED = 60
STYLE = {
    "template": {},
    "xaxis": AXIS,
    "yaxis": AXIS,
    "title": {"font": {"size": 14}, "x": 0, "y": 1, "yanchor": "top", "pad": {"t": 18, "l": 4}},
    "font": {"family": "Segoe UI, Helvetica, Arial, sans-serif", "size": 13, "color": INK},
    "legend": {"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
    "margin": {"l": 10, "r": 14, "b": 10},
    "dragmode": False,
}


def plain(value: object, width: int = 60) -> str:
    """A user's text in lines of at most `width` characters, in which plotly finds no tags or TeX."""
    lines = (html.escape(line, quote=False) for line in textwrap.wrap(str(value), width))
    return "<br>".join(lines).replace("$", "&#36;")


def colours(groups: Iterable[str]) -> dict[str, str]:
    return dict(zip(groups, cycle(COLOURS)))


def _styles(groups: list[str]) -> dict[str, dict[str, Any]]:
    looks = zip(groups, cycle(COLOURS), cycle(SYMBOLS))
    return {group: {"name": plain(group), "color": colour, "symbol": mark} for group, colour, mark in looks}


def _label(key: str) -> str:
    label = METRICS[key].label.replace("ᵤ", "<sub>u</sub>").replace("ₛ", "<sub>s</sub>")
    return re.sub(r"^([sf]) (.+)", r"\1<sub>\2</sub>", re.sub(r"> (log|reg)", r"><sup>\1</sup>", label))


def _shared(rows: pd.DataFrame) -> dict[str, str]:
    return {c: rows[c].iloc[0] for c in CONFIG if c in rows and rows[c].nunique() == 1 and rows[c].iloc[0]}


def _names(rows: pd.DataFrame) -> list[str]:
    """A name for each row, from the config columns that tell the rows apart."""
    varied = [c for c in CONFIG if c in rows and rows[c].nunique() > 1]
    return [" · ".join(filter(None, row)) for row in rows[varied].to_numpy()]


def _no_synergy(key: str) -> float | None:
    return 1 if key.startswith("ratio_u") else 0 if key.startswith(("s_", "h_s_log", "ratio_s_log")) else None


def _figure(
    data: list[Any], title: str, rows: pd.DataFrame, rules: tuple, height: int = 380, **layout: Any
) -> go.Figure:
    """A figure under its title and the config of its `rows`. `rules` are the x and y of dashed lines."""
    about = list(_shared(rows).values())
    if len(models := list(rows.get("model", pd.Series()).unique())) > 1:
        about.insert(0, ", ".join(models) if len(models) <= 5 else f"{len(models)} models, from {models[0]}")
    subtitle = plain(" · ".join(about), 54)
    heading = f'<b>{plain(title, 42)}</b><br><span style="font-size:12px">{subtitle}</span>'
    top = 30 + 18 * heading.count("<br>")
    shapes = [
        DASHED | {f"{a}0": at, f"{a}1": at, f"{b}0": 0, f"{b}1": 1, f"{b}ref": "paper"}
        for (a, b), at in zip([("x", "y"), ("y", "x")], rules, strict=True)
        if at is not None
    ]
    place = {"title_text": heading, "margin_t": top, "height": height + top, "shapes": shapes}
    return go.Figure(data, STYLE | place | layout)


def restyle(figure: go.Figure, title: str, config: Any = None, rules: tuple = (None, None)) -> go.Figure:
    """A figure from plotly express in the style of the others, under a title and the name of a Config."""
    styled = _figure(list(figure.data), title, pd.DataFrame([config] if config else []), rules)
    layout = figure.layout.to_plotly_json()
    return styled.update_layout({key: layout.get(key) for key in ("xaxis", "yaxis", "barmode")})


def _listing(
    data: list[Any], labels: list[str], title: str, rows: pd.DataFrame, axis: str, rule: Any, step: int = 24
) -> go.Figure:
    """A figure with a row per label from the top down, as tall as they need."""
    step = max([step, *(24 + 16 * label.count("<br>") for label in labels)])
    ticks = {"tickvals": list(range(len(labels))), "ticktext": labels, "ticklabelstandoff": 6}
    yaxis = AXIS | ticks | {"range": [len(labels) - 0.4, -0.6], "tickfont_size": 12}
    return _figure(
        data, title, rows, (rule, None), 100 + step * len(labels), yaxis=yaxis, xaxis_title_text=axis
    )


def _points(x: Any, y: Any, hover: Iterable[str], name: str = "", **marker: Any) -> go.Scatter:
    marks = {"mode": "markers", "marker": {"size": 8, "color": INK} | marker, "hoverinfo": "text"}
    return go.Scatter(marks, x=list(x), y=list(y), name=name, showlegend=bool(name), hovertext=list(hover))


def _line(x: Any, y: Any, **line: Any) -> go.Scatter:
    return go.Scatter(x=list(x), y=list(y), mode="lines", line=line, hoverinfo="skip", showlegend=False)


def _whiskers(rows: pd.DataFrame, colour: str) -> dict[str, Any]:
    lengths = {"array": list(rows.high - rows.value), "arrayminus": list(rows.value - rows.low)}
    return lengths | {"width": 0, "thickness": 1.6, "color": colour}


def _marks(rows: pd.DataFrame, at: pd.Series, axis: str = "x", series: Any = None) -> list[go.Scatter]:
    """`estimates` along an axis, with a colour for each group that they describe, or else for each `series`.

    A gap's point is filled if its interval excludes 0.
    """
    facts = zip(_names(rows), rows.value, rows.low, rows.high, strict=True)
    hover = np.array([f"{plain(name)} {number(value)} {interval(*ends)}" for name, value, *ends in facts])
    are_means, traces = "versus" not in rows, []
    names = rows.group if are_means else pd.Series("" if series is None else series, rows.index)
    styles = _styles(list(names.unique())) if are_means or names.nunique() > 1 else {}
    for name, part in rows.groupby(names, sort=False):
        style = styles.get(name, {})
        if not are_means:
            style = style | {"symbol": ["circle" if abs(side) == 1 else "circle-open" for side in part.side]}
        x, y = (part.value, at[part.index]) if axis == "x" else (at[part.index], part.value)
        traces.append(_points(x, y, hover[part.index].tolist(), **style))
        traces[-1][f"error_{axis}"] = _whiskers(part, style.get("color", INK))
    return traces


def _series(rows: pd.DataFrame, line: Any) -> pd.Series:
    """What tells apart the rows that share a line."""
    named = rows.filter(CONFIG)
    if "versus" in rows and rows.versus.count():
        named = named.assign(contrast=rows.group + " − " + rows.versus)
    varied = [column for column in named if named[column].groupby(line).nunique().max() > 1]
    return pd.Series([" · ".join(row) for row in named[varied].to_numpy()], rows.index)


def _forest(rows: pd.DataFrame, names: Iterable[str], title: str, axis: str, rule: Any = 0) -> go.Figure:
    """`estimates` on a line for each name. Those that share a name are spread around its line."""
    line, labels = pd.factorize(pd.Series(list(names)))
    peers, series = rows.groupby(line).value, _series(rows, line)
    at = line + 0.7 * ((peers.cumcount() + 0.5) / peers.transform("size") - 0.5)
    step = max(16 + 10 * peers.size().max(), (80 + 12 * series.nunique()) // len(labels))
    marks = _marks(rows, at, series=series)
    return _listing(marks, [plain(name, 22) for name in labels], title, rows, axis, rule, step)


def _contrast(rows: pd.DataFrame, key: str) -> str:
    first, *others = groups_of(rows)
    if not others:
        return f"mean {_label(key)}"
    pair = "" if others[1:] else "<br>" + plain(f"{first} − {others[0]}", 32)
    return f"gap in {_label(key)}, {level(rows)} interval{pair}"


def forest(summary: pd.DataFrame, key: str) -> go.Figure:
    """Each gap and its interval. A filled point's interval excludes 0."""
    rows = estimates(rows_for(summary, key))
    return _forest(rows, _names(rows), METRICS[key].name, _contrast(rows, key))


def gap_by_model(summary: pd.DataFrame, key: str) -> go.Figure:
    """Each model's gaps, with a point per config and contrast."""
    rows = estimates(rows_for(summary, key))
    return _forest(rows, rows.model, METRICS[key].name, _contrast(rows, key))


def paired(summary: pd.DataFrame, key: str) -> go.Figure:
    """The mean gap between phrases that share their first part."""
    rows = estimates(rows_for(summary, key), "paired_delta", "paired")
    return _forest(rows, _names(rows), f"{METRICS[key].name}, within pairs", _contrast(rows, key))


def variants(summary: pd.DataFrame, key: str = "ratio_u_idiom") -> go.Figure:
    """The gap under each variant of the headline ratio, with a point per config and contrast."""
    if key != "ratio_u_idiom":
        raise SynergyError(f"Only ratio_u_idiom has variants, and {key!r} has none.")
    rows = estimates(summary[summary.metric.isin([key, *SENSITIVITY])]).dropna(subset="value")
    names = [METRICS[variant].label.partition(", ")[2] or "as defined" for variant in rows.metric]
    return _forest(rows, names, f"{METRICS[key].name}: variants", _contrast(rows, key))


def comparisons(table: pd.DataFrame, key: str) -> go.Figure:
    """The difference between each two models' gaps, with its interval paired by phrase."""
    rows = estimates(rows_for(table, key))
    names, title = rows.model + " − " + rows.versus_model, f"{METRICS[key].name}: one model less another"
    return _forest(rows.drop(columns="model"), names, title, f"difference in the<br>{_contrast(rows, key)}")


def correlations(ratings: pd.DataFrame) -> go.Figure:
    """Each metric's rank correlation with one column of ratings, in one config."""
    rows = estimates(ratings, "rho", "ci").assign(versus="")
    labels, title = list(map(_label, rows.metric)), f"Correlations with {rows.rating[0]}"
    return _listing(_marks(rows, rows.index.to_series()), labels, title, rows, "Spearman’s ρ", 0)


def curve(summary: pd.DataFrame, key: str, numbers: dict[str, float], number_name: str) -> go.Figure:
    """Each contrast's gap against a number that each model has, such as its size."""
    rows = estimates(rows_for(summary, key))
    rows = rows.assign(x=rows.model.map(numbers)).dropna(subset="x").sort_values("x", ignore_index=True)
    marks = _marks(rows, rows.x, "y", _series(rows, rows.model))
    data = [trace.update(mode="lines+markers", line_color=trace.marker.color) for trace in marks]
    scale = "log" if 0 < 20 * rows.x.min() < rows.x.max() else "linear"
    axes: dict[str, Any] = {
        "xaxis_title_text": plain(number_name),
        "xaxis_type": scale,
        "yaxis_title_text": _contrast(rows, key),
    }
    return _figure(data, METRICS[key].name, rows, (None, 0 if rows.versus.count() else None), **axes)


def means(summary: pd.DataFrame, key: str) -> go.Figure:
    """Each group's mean and its 95% interval, in each config."""
    rows = rows_for(summary.drop(columns=["group", "versus"]), key)  # Each row has every group's mean.
    rows = pd.concat(
        [estimates(rows, f"mean_{g}", g).assign(group=g) for g in groups_of(rows)], ignore_index=True
    )
    return _forest(rows, _names(rows), METRICS[key].name, f"mean {_label(key)}", _no_synergy(key))


def _phrase_points(rows: pd.DataFrame, key: str, x: Any, y: Any, **style: Any) -> go.Scatter:
    """A point per phrase of one group. On the site, `meta` and `customdata` lead to the explorer."""
    hover = [f"{plain(name)}: {number(value)}" for name, value in zip(rows.phrase, rows[key], strict=True)]
    trace = _points(x, y, hover, **style)
    trace.meta, trace.customdata = _shared(rows) | {"group": rows.group.iloc[0]}, list(rows.phrase)
    return trace


def _per_phrase(phrases: pd.DataFrame, key: str) -> pd.DataFrame:
    """Each phrase's mean over the models given, if it is finite."""
    averages = phrases.groupby(["group", "phrase"], as_index=False, sort=False)[key].mean()
    return averages[np.isfinite(averages[key])].assign(**_shared(phrases))


def strip(phrases: pd.DataFrame, key: str) -> go.Figure:
    """A point per phrase, averaged over the models given, with a bar at each group's mean."""
    groups, data, config = group_names(phrases), [], varying(phrases, key)
    averaged = "model" in config and config.model.nunique() > 1
    for group, rows in _per_phrase(phrases, key).groupby("group", sort=False):
        y, style = groups.index(group), _styles(groups)[group] | {"name": "", "opacity": 0.8}
        jitter = 0.5 * (np.arange(len(rows)) * 0.618 % 1 - 0.5)  # golden steps spread the points evenly
        data.append(_phrase_points(rows, key, rows[key], y + jitter, **style))
        if averaged:
            data[-1].meta |= {"averaged": "yes"}
        data.append(_line([rows[key].mean()] * 2, [y - 0.36, y + 0.36], color=INK, width=2))
    labels, axis = [plain(g, 14) for g in groups], _label(key) + (", mean of the models" if averaged else "")
    return _listing(data, labels, METRICS[key].name, config, axis, _no_synergy(key), 80)


def by_phrase(phrases: pd.DataFrame, key: str) -> go.Figure:
    """The phrases in order within their groups: a point per model, or one model's interval over contexts."""
    styles, data = _styles(group_names(phrases)), []
    order = _per_phrase(phrases, key).sort_values(key, ascending=False)
    order = pd.concat(order[order.group == group] for group in styles)
    stem = key.removesuffix("_idiom")
    rows = phrases.filter([*CONFIG, "group", "phrase", key, f"{stem}_low", f"{stem}_high"])
    rows = rows.merge(order[["group", "phrase"]].assign(place=range(len(order))))
    models = varying(rows, key).get("model", pd.Series("", rows.index))
    symbols = dict(zip(models.unique(), cycle(SYMBOLS)))
    for (group, model), part in rows.groupby([rows.group, models], sort=False):
        several = {"symbol": symbols[model], "name": plain(f"{group} · {model}"), "opacity": 0.7}
        style = styles[group] | (several if len(symbols) > 1 else {})
        data.append(_phrase_points(part, key, part[key], part.place, **style))
        if len(symbols) == 1 and f"{stem}_low" in part:
            data[-1].error_x = _whiskers(estimates(part, key, stem), styles[group]["color"])
    # The labels are a text trace, since plotly's time grows with the square of an axis's ticks.
    labels = [p if len(p) <= 27 else f"{p[:13]}…{p[-13:]}" for p in order.phrase]
    names = {"mode": "text", "text": [f"{plain(label)}\u00a0\u00a0" for label in labels], "textfont_size": 12}
    place = {"x": [0] * len(labels), "y0": 0, "xaxis": "x2", "textposition": "middle left"}
    data.append(go.Scatter(**names, **place, cliponaxis=False, showlegend=False, hoverinfo="skip"))
    lines = {"dtick": 1, "showgrid": True, "gridcolor": GRID}
    layout = {
        "margin_l": 20 + 6.2 * max(map(len, labels), default=0),
        "xaxis_title_text": _label(key),
        "xaxis2": {"overlaying": "x", "range": [0, 1], "visible": False},
        "yaxis": AXIS | {"range": [len(labels) - 0.4, -0.6], "tickvals": [], "ticktext": [], "minor": lines},
    }
    height = 70 + 18 * (len(labels) + len(data))
    return _figure(data, METRICS[key].name, varying(rows, key), (_no_synergy(key), None), height, **layout)


def scatter(phrases: pd.DataFrame, x: str | pd.Series, y: str) -> go.Figure:
    """A metric against another, or against ratings by phrase, in one config."""
    if isinstance(x, str):
        values, config = phrases[x], varying(phrases, x, y)
        name, axis, rule = METRICS[x].name.lower(), _label(x), _no_synergy(x)
    else:
        values, config = phrases.phrase.map(x), varying(phrases, y)
        name, axis, rule = "the ratings", plain(x.name), None
    styles = _styles(group_names(phrases))
    data = [
        _phrase_points(rows, y, values[rows.index], rows[y], opacity=0.85, **styles[group])
        for group, rows in phrases.groupby("group", sort=False)
    ]
    title = f"{METRICS[y].name} against {name}"
    return _figure(
        data, title, config, (rule, _no_synergy(y)), xaxis_title_text=axis, yaxis_title_text=_label(y)
    )


def _with_room(places: np.ndarray, widths: np.ndarray, named: list[int]) -> list[int]:
    """Which more points can have a name to their right, clear of all points and names. All run 0 to 1."""
    taken, more = places, []
    for i in [*named, *np.argsort(-places.sum(axis=1))[:MOST_NAMED]]:
        across, up = (taken - places[i]).T
        is_clear = not ((across > 0) & (across < widths[i]) & (abs(up) < 0.045)).any()
        if i in named or (is_clear and places[i, 0] + widths[i] < 1.25):
            more.append(i)
            taken = np.vstack([taken, places[i] + np.outer(np.linspace(0.01, widths[i], 8), [1, 0])])
    return [i for i in more if i not in named]


def overview(phrases: pd.DataFrame, x: str, y: str, configs: dict[str, Any]) -> go.Figure:
    """Two metrics of every phrase, each under its own Config. A phrase is named if its name has room."""
    figure = scatter(phrases.drop(columns=CONFIG), x, y)
    rows = phrases[np.isfinite(phrases[[x, y]]).all(axis=1)]
    places = ((rows[[x, y]] - rows[[x, y]].min()) / np.ptp(rows[[x, y]], axis=0).clip(1e-9)).to_numpy()
    shown: list[int] = []
    for screen, letter in [("any", 0.026), ("wide", 0.011)]:  # a narrow figure leaves out the second trace
        more = _with_room(places, letter * rows.phrase.str.len().to_numpy(), shown)
        names, shown = rows.iloc[more], shown + more
        look = {"mode": "text", "textposition": "middle right", "textfont_size": 10, "hoverinfo": "skip"}
        text = [f"\u00a0\u00a0{plain(name)}" for name in names.phrase]
        figure.add_scatter(
            x=list(names[x]), y=list(names[y]), text=text, meta=screen, showlegend=False, **look
        )
    for axis, key in [(figure.layout.xaxis, x), (figure.layout.yaxis, y)]:
        under = " · ".join(filter(None, configs[key][: len(METRICS[key].varies_with)]))
        axis.title.text = f"{_label(key)}, under {plain(under)}"
    low, high = rows[x].min(), rows[x].max()
    span = [low - 0.04 * (high - low), high + 0.25 * (high - low)]
    return figure.update_layout(title_text="<b>Every phrase</b>", margin_t=40, height=400, xaxis_range=span)


def layers(table: pd.DataFrame) -> go.Figure:
    """How well a readout of each single layer predicts one column of ratings, for each model."""
    data = []
    for model, style in _styles(list(table.model.unique())).items():
        rows = table[table.model == model]
        hover = [f"layer {row.layer}: {number(row.rho)}" for row in rows.itertuples()]
        trace = _points(rows.depth, rows.rho, hover, **style)
        data.append(trace.update(mode="lines+markers", line_color=style["color"]))
    axes: dict[str, Any] = {
        "xaxis_title_text": "layer, as a share of the model’s depth",
        "yaxis_title_text": "cross-validated ρ",
    }
    return _figure(data, f"Where {table.rating.iloc[0]} can be read", table, (None, 0), **axes)


def confound(phrases: pd.DataFrame) -> go.Figure:
    """H_s^log against H(p) in one config, with a line for each group at their common slope."""
    x, y = "entropy_idiom", "h_s_log_idiom"
    figure = scatter(phrases, x, y)
    centred = phrases[[x, y]] - phrases.groupby("group")[[x, y]].transform("mean")
    if spread := (centred[x] ** 2).sum():
        slope = (centred[x] * centred[y]).sum() / spread
        for group, colour in colours(group_names(phrases)).items():
            rows = phrases[phrases.group == group]
            ends = np.array([rows[x].min(), rows[x].max()])
            figure.add_trace(_line(ends, rows[y].mean() + slope * (ends - rows[x].mean()), color=colour))
    return figure


def profiles(contexts: pd.DataFrame) -> go.Figure:
    """log p, log q and log r in each context of one phrase. The line from m to p has length s."""
    y, pools = np.arange(len(contexts)), pool_names(contexts["type"].iloc[0]).values()
    ends = np.column_stack([contexts.log_m, contexts.log_p, np.full(len(y), np.nan)])
    data = [_line(ends.ravel(), y.repeat(3), color=GREY, width=2)]
    looks = [(INK, "circle"), (GREEN, "diamond"), (PURPLE, "triangle-up")]
    for letter, name, (colour, symbol) in zip("pqr", pools, looks, strict=True):
        logs = contexts[f"log_{letter}"]
        hover = contexts.sentence.map(plain) + f"<br>log {letter} = " + logs.map(number)
        data.append(_points(logs, y, hover, f"{letter}: {name}", color=colour, symbol=symbol, size=10))
    labels = [plain(s if len(s) <= 44 else f"{s[:43]}…", 26) for s in contexts.sentence]
    return _listing(
        data, labels, f"Profiles of “{contexts.phrase.iloc[0]}”", contexts, "log score (nats)", None
    )
