# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: kernelspec,jupytext,-jupytext.text_representation
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Comparing the groups
#
# Each phrase now has its [metrics](03_entropies.ipynb#term-estimator). What remains is to ask whether the
# idioms differ from the literal phrases by more than the choice of phrases could explain.

# %% tags=["parameters"]
params = "params/default.yml"
model = None  # the first in the params; or name another, or any Hugging Face id
mode = "medial"  # or "full"
reduction = "geo"  # or "joint"
sweep = None  # the sweep's folder, set by `synergy run`

# %%
import synergy_lib as sl
from synergy_lib.bootstrap import summarize
from synergy_lib.metrics import REPORTED
from synergy_lib.report import figures, verdicts
from synergy_lib.report.display import say, show, table, text

study = sl.Study(params, model, mode, reduction, sweep)
phrases = study.phrases()

# %% [markdown]
# ## Every phrase first
#
# A mean can hide a good deal, so we begin with the [headline ratio](03_entropies.ipynb#term-ratio-u) of each
# phrase.

# %%
key = "ratio_u_idiom"  # try another from the quick reference
say(f"This page shows one config: {text(' · '.join(study.config))}.")
show(figures.by_phrase(phrases.assign(**study.config._asdict()), key))

# %% [markdown]
# ## The gap and its interval
#
# <span id="term-bootstrap"></span>The *gap* $\Delta$ is the idioms' mean less the literal phrases' mean.
# Other phrases would have given another gap, and the *bootstrap* estimates how different it could be. We draw
# a new set of idioms from ours, with replacement, do the same for the literal phrases, and take the gap
# again. After many such draws, the middle 95% of the gaps is the interval.
#
# It is phrases that are drawn, not sentences, since the sentences of one phrase are not independent evidence
# about idioms in general.

# %%
summary = summarize(phrases, study.params.resamples, study.params.seed)
study.save(summary=summary)
summary = summary.assign(**study.config._asdict())
say(f"{verdicts.gap(summary, key)} The interval comes from {study.params.resamples:,} draws.")
show(figures.forest(summary, key))

# %% [markdown]
# ## All ten metrics
#
# A marked row has an interval that excludes 0. Infinite values are left out, and *fin/N* says how many
# phrases remain. With fewer than five in either group, we give no interval. Hedges' $g$ is the gap in
# standard deviations, which lets metrics with different units be compared.
#
# The rows are different views of the same scores, and no correction is made for their number. Count them as
# one test, that of the headline.

# %%
groups = ["mean_idiom", "finite_idiom", "n_idiom", "mean_nonidiom", "finite_nonidiom", "n_nonidiom"]
gaps = ["delta", "ci_low", "ci_high", "significant", "hedges_g"]
table(summary[summary.metric.isin(REPORTED)][["metric", *groups, *gaps]], "summary")
