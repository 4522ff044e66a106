# %% [markdown]
# # Comparing models
#
# That one model's interval excludes 0 and another's does not is no evidence that the two differ. Both
# measured the same phrases, so each phrase's value under one is taken from its value under the other, and the
# interval is computed on those differences. It is not widened for the number of pairs of models.

# %%
from _parts import gap_is, needs

import synergy_lib as sl
from synergy_lib.metrics import METRICS
from synergy_lib.report import verdicts
from synergy_lib.report.display import say, show, table, term, text, verdict
from synergy_lib.report.rows import rows_for

results = sl.Results()
needs(len(results.comparisons), "two models or more with the same measures")
groups, numbered = results.groups, len(set(results.numbers) & set(results.models))
what = "gap" if groups[1:] else "mean"
say(f"{gap_is(results)} Models cut text into different tokens, so a difference may come from that too.")

# %%
for key in [key for key in ("ratio_u_idiom", "opacity") if key in set(results.comparisons.metric)]:
    say(f"## {METRICS[key].name}")
    if numbered > 1:
        caption = f"The {what} in {term(key)} against {text(results.number_name)}, with its interval."
        show(results.figure("curve", key), f"{key}-curve", caption)
    verdict(verdicts.comparisons(results.comparisons, key))
    caption = f"One model’s {what} less the other’s. A point is filled if its interval excludes 0."
    show(results.figure("comparisons", key), f"{key}-models", caption)
    rows = rows_for(results.comparisons, key)
    labels = [
        "model",
        "versus_model",
        "mode",
        "reduction",
        "metric",
        *(["group", "versus"] if groups[2:] else []),
    ]
    gap = ["delta", "ci_low", "ci_high", "level", "significant"]
    mean = [f"mean_{groups[0]}", f"{groups[0]}_low", f"{groups[0]}_high"]
    named = {"delta": "difference", mean[0]: "difference"}
    shown = rows.filter(labels + (gap if groups[1:] else mean)).rename(columns=named)
    table(shown, f"{key}-models", f"The {what} under the first model, less that under the other.")

if numbered < 2:
    say("Give each model a `number` in the params, such as its size or training step, to get a curve.")
