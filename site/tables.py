# %% [markdown]
# # Tables

# %%
from _parts import counted, failures, gap_is, measured, seen

import synergy_lib as sl
from synergy_lib.metrics import ALONE, CONFIG, ESTIMATES, METRICS, REPORTED
from synergy_lib.report import verdicts
from synergy_lib.report.display import on_screen, say, table, term, verdict
from synergy_lib.report.rows import gaps

results = sl.Results()
summary = results.summary

say(
    f"{gap_is(results)} Every conclusion rests on the [$t$ interval](05_figures.ipynb#term-interval). "
    "With fewer than five phrases in a group, there is none."
)
if results.groups[1:]:
    say(on_screen("A row is shaded and ticked when that interval excludes 0."))
failures(results)

# %%
DIRECTIONS = {1: "It rises with synergy.", -1: "It falls as synergy grows.", 0: ""}
for key in measured(results, [*REPORTED, *ALONE]):
    metric = METRICS[key]
    direction = DIRECTIONS[metric.direction] if key in REPORTED else ""
    say(f"## {metric.name} {{#{key}}}\n\n{term(key)}: {metric.meaning} {direction}")
    if results.phrases[key].eq(float("inf")).any():
        say(
            "Phrases with an infinite value are left out, so these means describe the rest and not the "
            "groups."
        )
    if lacking := results.phrases.groupby("expression")[key].count().eq(0).sum():
        say(f"It has no value for {counted(lacking, 'phrase')}, so these means describe the rest.")
    if key in ESTIMATES:
        say(seen(results))
    verdict(verdicts.gap(summary, key))
    table(
        gaps(summary, key), key, "The means, and the gap between them." if results.groups[1:] else "The mean."
    )

# %%
if results.has_sentences and results.groups[1:]:
    say(
        "## The report’s intervals\n\nThe report “Synergy over idiom contexts” gives a *percentile "
        f"interval*: the middle 95% of {results.manifest['params']['resamples']:,} "
        "[bootstrap](05_figures.ipynb#term-bootstrap) resamples of the phrases. It is too narrow for small "
        "groups, and no conclusion here rests on it."
    )
    rows = gaps(summary.query("mode != ''"), REPORTED, ["percentile_low", "percentile_high"])
    columns = ["metric", *CONFIG, "group", "versus", "delta", "percentile_low", "percentile_high"]
    table(rows.filter(columns), "percentile-intervals", "Each gap with its percentile interval.")
