"""The figures of a sweep, by name."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
from plotly.graph_objects import Figure

from ..errors import SynergyError
from ..metrics import METRICS
from . import figures
from .rows import CONFIG, LABELS

# Each figure's table, the columns of which it shows one value, and what draws it from rows and a metric.
FIGURES: dict[str, tuple[str, list[str], Callable[..., Figure]]] = {
    "gaps": ("summary", [], figures.forest),
    "means": ("summary", [], figures.means),
    "gap-by-model": ("summary", [], figures.gap_by_model),
    "paired": ("summary", [], figures.paired),
    "variants": ("summary", [], figures.variants),
    "curve": ("summary", CONFIG[1:], figures.curve),
    "comparisons": ("comparisons", CONFIG[1:], figures.comparisons),
    "phrases": ("phrases", CONFIG[1:], figures.strip),
    "ranking": ("phrases", CONFIG[1:], figures.by_phrase),
    "group-means": ("summary", CONFIG, figures.means),
    "scatter": ("phrases", CONFIG, lambda rows, key, x: figures.scatter(rows, x, key)),
    "ratings": ("phrases", CONFIG, lambda rows, key, rated: figures.scatter(rows, rated, key)),
    "confound": ("phrases", CONFIG, lambda rows, _: figures.confound(rows)),
    "correlations": ("ratings", [*CONFIG, "rating"], lambda rows, _: figures.correlations(rows)),
    "layers": ("layers", ["rating"], lambda rows, _: figures.layers(rows)),
}


def _choose(what: str, value: str | None, known: Iterable[str]) -> str:
    """`value` if it is known, or the first that is known if there is no `value`."""
    if not (known := list(known)) or value not in (None, *known):
        given = what if value is None else f"{what} {value!r}"
        raise SynergyError(
            f"These results have no {given}." + (f" Use: {', '.join(known)}." if known else "")
        )
    return known[0] if value is None else value


def _with_values(rows: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """The rows of the configs that have these metrics. One model may lack what another has."""
    if "expression" in rows:
        has_values = rows[keys].notna().groupby([rows[c] for c in CONFIG]).transform("any")
        return rows[has_values.all(axis=1)]
    return rows[rows.metric.isin(keys).groupby([rows[c] for c in CONFIG]).transform("any")]


def named(results: Any, name: str, metric: str | None = None, **options: str) -> Figure:
    """One of `FIGURES`. `options` choose the model, mode, reduction and rating, and a scatter plot's `x`."""
    source, single, draw = FIGURES[_choose("figure", name, FIGURES)]
    rows, metrics, more = getattr(results, source), results.summary.metric.unique(), list[Any]()
    if unknown := options.keys() - {*CONFIG, "rating", "x"}:
        raise SynergyError(
            f"Unknown option {unknown.pop()!r}. Use metric, model, mode, reduction, rating or x."
        )
    if name in ("gap-by-model", "curve", "comparisons"):
        metrics = [key for key in metrics if "model" in METRICS[key].varies_with]
    keys = [_choose("metric", metric or results.headline, metrics)]
    if name == "ratings":
        more = [results.rated[_choose("rating", options.get("rating"), results.rated)]]
    elif name == "scatter":
        usual = "entropy_idiom" if "mode" in METRICS[keys[0]].varies_with else "phrase_surprisal"
        more = [_choose("metric", options.get("x", usual), metrics)]
        keys += more
    elif name == "curve":
        _choose("model with a `number` in the params", None, results.numbers)
        more = [results.numbers, results.number_name]
    if len(rows) and name != "layers" and (metric or name != "correlations"):
        rows = _with_values(rows, keys)
    if rows.empty or (name in ("confound", "variants") and not results.has_sentences):
        raise SynergyError(f"These results have no data for the figure {name!r}.")
    if single == CONFIG[1:] and not options and METRICS[keys[0]].varies_with == ("model",):
        rows, single = rows.drop_duplicates([c for c in LABELS if c in rows and c not in single]), []
    for column in (c for c in [*CONFIG, "rating"] if c in rows and (c in options or c in single)):
        rows = rows[rows[column] == _choose(column, options.get(column), rows[column].unique())]
    return draw(rows, keys[0], *more)
