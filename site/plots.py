# %% [markdown]
# # Plots

# %%
from _parts import failures, gap_is, measured, seen

import synergy_lib as sl
from synergy_lib.report import figures, verdicts
from synergy_lib.report.display import on_screen, say, show, table, term, verdict
from synergy_lib.report.rows import gaps

results = sl.Results()
summary, compared = results.summary, len(results.groups) > 1


def averaged(key: str) -> str:
    return ", averaged over the models" if results.phrases.dropna(subset=key).model.nunique() > 1 else ""


def plot(kind: str, key: str, caption: str) -> None:
    """Show one of the figures that `results.figure` draws. A gap takes two groups."""
    if compared or "gap" not in kind:
        show(results.figure(kind, key), f"{key}-{kind}", caption.replace("METRIC", term(key)))


say(
    f"{gap_is(results)} A line through a point is its [interval](05_figures.ipynb#term-interval). "
    + on_screen("Click a phrase’s point to open it in the [explorer](explorer.ipynb).")
)
failures(results)

# %%
if results.has_sentences:
    key = "ratio_u_idiom"
    say("## The headline ratio")
    verdict(verdicts.gap(summary, key))
    table(gaps(summary, key), "headline", "The gap between the groups’ mean ratios.")
    plot("gaps", key, "The gap in METRIC in each config. A point is filled if its interval excludes 0.")
    plot("means", key, "The mean METRIC in each config. The ratio cannot fall below the dashed line.")
    if results.sentence_models[1:]:
        plot("gap-by-model", key, "The gaps again, model by model.")
    say("## Phrase by phrase")
    plot("phrases", key, f"Each phrase’s METRIC{averaged(key)}. A bar marks a group’s mean.")
    detail = "There is a point for each model." if averaged(key) else "Lines are 95% intervals."
    plot("ranking", key, f"Each phrase by name, sorted within its group. {detail}")

# %%
if measured(results, ["opacity"]):
    say("## Topics {#topics}")
    verdict(verdicts.gap(summary, "opacity"))
    plot("means", "opacity", "The mean METRIC under each model.")
    plot("ranking", "opacity", "Each phrase’s METRIC, sorted within its group.")
    show(
        results.figure("scatter", "opacity_second", x="opacity_first"),
        "opacity-words",
        "Which word is literal? It is the first in a phrase towards the left, and the second in one low "
        "down.",
    )
    verdict(verdicts.gap(summary, "s_topic"))
    plot("phrases", "s_topic", f"Each phrase’s METRIC{averaged('s_topic')}, in nats.")

# %%
if measured(results, ["p_idiom"]):
    say("## Idiom or plain phrase? {#estimates}")
    verdict(verdicts.gap(summary, "p_idiom"))
    plot("ranking", "p_idiom", f"Each phrase’s METRIC, sorted within its group. {seen(results)}")

# %%
if results.has_sentences:
    key = "entropy_idiom"
    say("## Base entropy")
    verdict(verdicts.gap(summary, key))
    for reduction, rows in summary.query("reduction != ''").groupby("reduction", sort=False):
        unit = "token" if reduction == "geo" else "sentence"
        caption = f"Mean {term(key)}, the ratio’s denominator, in nats per {unit} (`{reduction}`)."
        show(figures.means(rows, key), f"{key}-means-{reduction}", caption)

# %%
if results.has_sentences:
    say("## Log-space synergy")
    verdict(verdicts.gap(summary, "h_s_log_idiom"))
    plot("phrases", "h_s_log_idiom", f"Each phrase’s METRIC{averaged('h_s_log_idiom')}.")
    same = (
        "By the [identity](03_entropies.ipynb#term-identity) it is the headline gap, and no further evidence."
    )
    plot("gaps", "ratio_s_log_idiom", f"The gap in METRIC. {same}")
    plot("means", "ratio_s_log_idiom", "The mean METRIC in each config.")

# %%
if results.has_sentences:
    say("## How often a context is synergistic")
    verdict(verdicts.gap(summary, "syn_frac_idiom"))
    plot(
        "means",
        "syn_frac_idiom",
        "Mean METRIC, the share of a phrase’s contexts in which it beats both pools.",
    )
