# %% [markdown]
# # The controls in every config
#
# [The controls' own page](04_confound.ipynb) explains each control, and works it through in one config.
# This page asks whether the outcome holds across the sweep.

# %%
from _parts import failures, gap_is, measured, needs, select

import synergy_lib as sl
from synergy_lib.metrics import CONFIG, METRICS, SENSITIVITY
from synergy_lib.report import verdicts
from synergy_lib.report.display import say, show, table, term, text, verdict
from synergy_lib.report.rows import gaps

results = sl.Results()
needs(results.has_sentences, "a dataset with sentences")
summary, groups, params = results.summary.query("mode != ''"), results.groups, results.manifest["params"]
labels = [*CONFIG, "group", "versus"] if groups[2:] else list(CONFIG)
say(gap_is(results))
failures(results)


def ran(control: str, keys: list[str]) -> list[str]:
    """Those of a control's metrics that the sweep has. If there are none, it says why."""
    if not (found := measured(results, keys)):
        cause = results.manifest["skipped"].get(control, "The data are too few for it.")
        cause = text(cause) if params["controls"] else "The params say `controls: false`."
        verdict(f"**This control was skipped.** {cause}")
    return found


# %%
if groups[1:]:
    fits = results.confound.assign(base_share=1 - results.confound.synergy_share)
    say("## Is it only the denominator? {#confound}")
    verdict(verdicts.confound(fits))
    held = ", ".join([term("entropy_idiom"), *map(text, results.manifest["covariates"])])
    say(
        rf"The regression gives $\beta$, the gap in {term('h_s_log_idiom')}, alone and with {held} held "
        "equal."
    )
    columns = ["beta", "beta_low", "beta_high", "level", "beta_raw", "shrink", "gamma", "gamma_p", "corr"]
    table(fits[labels + columns], "ancova", "The gap in synergy, adjusted and alone.")
    if len(pooled := select(fits, model="pooled")):
        say(
            "A pooled fit gives each model its own intercept. It sees each phrase once per model, and "
            "ordinary standard errors count those as independent. The intervals above use errors clustered "
            "by phrase."
        )
        table(
            pooled[[*labels, "n", "beta", "se", "p", "se_clustered", "p_clustered"]],
            "pooled-errors",
            "Both kinds of standard error.",
        )
    say(
        r"The decomposition splits $\Delta R$, a gap between ratios of means, which is close to the "
        "headline’s."
    )
    means = [f"{kind}_{group}" for kind in ("h", "s") for group in groups]
    shares = ["delta_r", "synergy_share", "base_share", "synergy_share_reverse"]
    table(fits[labels + shares + means], "decomposition", "The gap, split in two.")

# %% [markdown]
# ## Is it context or collocation? {#collocation}
#
# A sentence's score includes the probability of the phrase itself. Two words that often occur together will
# therefore beat their alternatives in almost any sentence, whatever it is about.

# %%
if outcome := verdicts.context(summary):
    verdict(outcome)
for title, control, keys in [
    ("Inside the slot, or after it?", "slot", ["s_continuation", "s_slot"]),
    ("In other phrases’ sentences", "foreign", ["s_specific", "s_foreign"]),
    ("Each alternative in its own sentence", "alternative", ["s_over_alternatives"]),
]:
    say(f"### {title}")
    for key in ran(control, keys):
        say(f"{term(key)}: {METRICS[key].meaning}")
        verdict(verdicts.gap(summary, key))
        table(gaps(summary, key), key, "The gap in each config.")

# %% [markdown]
# ## Other ways to build the score
#
# Each [variant](04_confound.ipynb#term-sensitivity) changes one thing, and recomputes the headline ratio.

# %%
if variants := ran("sensitivity", SENSITIVITY):
    if groups[1:]:
        verdict(verdicts.sensitivity(summary))
        caption = "The gap and its interval in each config. A point is filled if its interval excludes 0."
        show(results.figure("variants"), "sensitivity", caption)
    table(gaps(summary, variants), "sensitivity", "The gap under each variant.")

# %%
if groups[1:]:
    key = results.headline
    say(
        "## Effect size and matched pairs {#inference}\n\nHedges’ $g$ is the headline gap in standard "
        "deviations between phrases. Phrases of two groups that share their first part can also be compared "
        "in pairs, which removes the differences between those parts."
    )
    verdict(verdicts.paired(summary, key))
    rows = select(summary, metric=key)
    columns = ["metric", "delta", "ci_low", "ci_high", "level", "hedges_g"]
    if rows.paired_delta.notna().any():
        show(results.figure("paired", key), "paired", "The mean gap within a pair, and its interval.")
        columns += ["n_pairs", "paired_delta", "paired_low", "paired_high"]
    table(rows[labels + columns], "effect-sizes", "Effect sizes, and gaps within pairs.")

# %% [markdown]
# ## Can single phrases be ranked?

# %%
say(
    "A group’s mean pools many sentences, but a phrase’s value rests on its own few. *Reliability* is the "
    f"share of the variation in {term('h_s_log_idiom')} between a group’s phrases that is not sampling "
    "noise. A ranking is usually trusted from about 0.8."
)
verdict(verdicts.reliability(results.reliability))
table(results.reliability, "reliability", "The reliability of a ranking within each group.")
