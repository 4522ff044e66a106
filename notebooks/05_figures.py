# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: kernelspec,jupytext,-jupytext.text_representation
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Comparing the groups
#
# Each phrase now has its numbers. What remains is to ask whether the groups differ by
# more than the choice of phrases could explain.

# %% tags=["parameters"]
params = "params/default.yml"
model = None  # the first in the params; or name another, or any Hugging Face id
mode = "medial"  # or "full"
reduction = "geo"  # or "joint"
sweep = None  # the sweep's folder, set by `synergy run`

# %%
import synergy_lib as sl
from synergy_lib.bootstrap import summarize
from synergy_lib.metrics import ALONE, METRICS, REPORTED
from synergy_lib.report import figures, verdicts
from synergy_lib.report.display import config_name, say, show, table, term, verdict
from synergy_lib.report.rows import gaps

study = sl.Study(params, model, mode, reduction, sweep)
config = study.config._asdict()
phrases = study.phrases().assign(**config)

# %% [markdown]
# ## Every phrase first
#
# A mean can hide a good deal, so we begin with each phrase's own value.

# %%
key = study.headline  # try another, such as "h_s_log_idiom"
key = study.pick(key, [study.headline, *phrases.dropna(axis=1, how="all").filter(METRICS)])
say(f"This page shows {term(key)} under {config_name(study.config)}. {METRICS[key].meaning}")
show(figures.by_phrase(phrases, key), "each-phrase", "Each phrase, sorted within its group.")

# %% [markdown]
# ## The gap and its interval
#
# <span id="term-interval"></span>The *gap* $\Delta$ is one group's mean less another's. Other
# phrases would have given another gap, and its *interval* says how different it could be. In plain form it is
#
# $$\Delta \pm t \cdot \text{se}(\Delta).$$
#
# There are two standard ways to get $t$ and the standard error. Welch's lets each group have its own spread,
# but misleads when values are skewed, so we stretch it towards the long tail (Johnson 1978).
# Student's takes one spread for both, which suits a small group beside a large one, but misleads when they
# really differ. On each side we take whichever reaches *further*. A gap is *clear* when this interval
# excludes 0, and every verdict rests on it.
#
# The unit of evidence is the phrase, however often it was scored.
# With fewer than five phrases in either group we give no interval.
#
# Every two groups are compared, and each comparison is a chance of a false finding. So the 5% is shared out
# among them (Bonferroni's correction): the three pairs of three groups get a 98.3% interval each. A study of
# one group has no gap, and gets its mean with a 95% interval.

# %%
summary = summarize(phrases, study.params.resamples, study.params.seed)
study.save(summary=summary)
summary = summary.assign(**config)
show(figures.means(summary, key), "group-means", "Each group’s mean, with its 95% interval.")
verdict(verdicts.gap(summary, key))

# %% [markdown]
# ## The report's percentile interval
#
# <span id="term-bootstrap"></span>The report uses the *bootstrap* instead. It draws a new set of phrases from
# each group, with replacement, and takes the gap again. After many such draws, the middle 95% of the gaps is
# the *percentile interval*. On small groups that is too narrow, and finds gaps that are not there. We keep it
# for comparison with the report, and rest nothing on it.

# %%
if len(study.groups) > 1:
    both = ["delta", "ci_low", "ci_high", "level", "percentile_low", "percentile_high"]
    table(
        summary[summary.metric == key][["metric", *config, "group", "versus", *both]],
        "two-intervals",
        "Both intervals.",
    )
    say(f"The percentile interval comes from {study.params.resamples:,} draws.")

# %% [markdown]
# ## Every metric
#
# Infinite values are left out, and where there are any, the
# *finite* columns say how many phrases remain. Hedges' $g$ is the gap in standard deviations, which lets
# metrics with different units be compared.
#
# The rows are different views of the same phrases, and no correction is made for their number. Decide on one
# before you look.

# %%
table(gaps(summary, [*REPORTED, *ALONE], extra=["hedges_g"]), "summary", "The gap in every metric.")
