# %%
import html

import numpy as np
from _parts import group_key, listed, select

import synergy_lib as sl
from synergy_lib.metrics import ALONE, METRICS, REPORTED
from synergy_lib.report import figures
from synergy_lib.report.display import plot_html, say, term

results = sl.Results()
MARKS = {1: "↑ with synergy", -1: "↓ with synergy", 0: ""}


def grid(config, keys: list[str]) -> None:
    """A column for each metric, with three kinds of figure."""
    phrases, summary = (select(table, **config._asdict()) for table in (results.phrases, results.summary))
    columns = []
    for key in keys:
        mark = MARKS[METRICS[key].direction] if key in REPORTED else ""
        parts = [f'<div class="heading">\n\n{term(key)} <small>{mark}</small>\n\n</div>']
        if np.isfinite(phrases[key]).any():
            name = "__".join([*filter(None, config), key])
            parts += [
                plot_html(figures.strip(phrases, key), f"{name}__phrases"),
                plot_html(figures.means(summary, key), f"{name}__means"),
                plot_html(figures.by_phrase(phrases, key), f"{name}__ranking"),
            ]
        else:
            parts.append('<div class="empty">no finite values</div>')
        columns.append(f'<div title="{html.escape(METRICS[key].name)}">\n{"".join(parts)}\n</div>')
    say(f'<div class="gallery">\n{"".join(columns)}\n</div>')


say(
    f"Each metric is drawn three ways for {listed([group_key(results, g) for g in results.groups])}: a point "
    "per phrase, the mean with its 95% interval, and the phrases in rank order. Infinite values are left "
    "out. Click a panel to enlarge it."
)

# %% tags=["parameters"]
model = results.models[0]  # the site has this page once for each model

# %%
configs = [config for config in results.configs if config.model == model]
for config in configs if model in results.sentence_models else []:
    say(f"## {config.mode} · {config.reduction}")
    grid(config, [key for key in REPORTED if key != "entropy_idiom"])

own = select(results.phrases, model=model).dropna(axis=1, how="all")
if keys := [key for key in ALONE if key in own]:
    say("## The phrase alone")
    grid(configs[0], keys)
