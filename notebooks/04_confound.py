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
# # Is the ratio just H(p)?
#
# By [the identity](03_entropies.ipynb#term-identity), the headline ratio is
#
# $$\frac{H_u}{H(p)} = 1 + \frac{H_s^{\log}}{H(p)}.$$
#
# So there are two ways for idioms to score above literal phrases. They may have more
# [synergy](03_entropies.ipynb#term-h-s-log), in the numerator. Or their sentences may simply be easier to
# predict, which gives a smaller [base entropy](03_entropies.ipynb#term-h-p) in the denominator. Only the
# first is the claim under test.

# %% tags=["parameters"]
params = "params/default.yml"
model = None  # the first in the params; or name another, or any Hugging Face id
mode = "medial"  # or "full"
reduction = "geo"  # or "joint"
sweep = None  # the sweep's folder, set by `synergy run`

# %%
import synergy_lib as sl
from synergy_lib.confound import confound
from synergy_lib.report import figures, verdicts
from synergy_lib.report.display import say, show, table, text

study = sl.Study(params, model, mode, reduction, sweep)
phrases = study.phrases()

# %% [markdown]
# ## Dividing is not controlling
#
# It is tempting to think that a ratio has taken care of $H(p)$. It has not. Watch what happens to one phrase
# if we leave its synergy alone and change only the denominator.

# %%
one = phrases.loc[phrases.h_s_log_idiom.idxmax()]
say(
    f"Under {text(' · '.join(study.config))}, **{text(one.phrase)}** gains {one.h_s_log_idiom:.3f} nats at "
    f"H(p) = {one.entropy_idiom:.3f}, for a ratio of {one.ratio_u_idiom:.3f}. With the same gain at half "
    f"that H(p), its ratio would be {1 + 2 * one.h_s_log_idiom / one.entropy_idiom:.3f}."
)

# %% [markdown]
# To control for $H(p)$ is to compare phrases that have the *same* $H(p)$. In the figure, that means comparing
# the two groups vertically.

# %%
show(figures.confound(phrases))

# %% [markdown]
# ## Method A: hold H(p) fixed
#
# <span id="term-ancova"></span>An analysis of covariance (ANCOVA) fits two parallel lines to those points by
# least squares. For phrase $j$, write $S_j$ for its $H_s^{\log}$ and $H_j$ for its $H(p)$, and let $D_j$ be 1
# for an idiom and 0 for a literal phrase:
#
# $$S_j = \alpha + \beta D_j + \gamma H_j + \epsilon_j.$$
#
# The slope of the lines is $\gamma$. The distance between them is $\beta$: the idioms' extra synergy at equal
# $H(p)$. We test $\beta = 0$ with $t = \hat\beta / \text{se}(\hat\beta)$, on three degrees of freedom fewer
# than there are phrases. Fitted without $H_j$, $\beta$ is the plain gap between the groups. How far it
# *shrinks* when $H_j$ comes in is how much of the gap $H(p)$ accounts for.

# %%
fit = confound(phrases)
study.save(confound=fit)
columns = ["beta_raw", "beta", "beta_low", "beta_high", "p", "shrink", "gamma", "gamma_p", "corr"]
table(fit[columns].rename(columns={"p": "p_value"}), "ancova")

# %% [markdown]
# When a sweep has several models, a *pooled* fit gives each its own $\alpha$. Its rows are the same phrases
# seen again and again, so ordinary standard errors would be too small. Conclusions from that fit use errors
# clustered by phrase.
#
# ## Method B: split the gap exactly
#
# <span id="term-decomposition"></span>Take the group means $\bar S$ and $\bar H$ of the idioms ($i$) and of
# the literal phrases ($n$), and compare their ratios:
#
# $$\Delta R = \frac{\bar S_i}{\bar H_i} - \frac{\bar S_n}{\bar H_n}.$$
#
# This is a gap between ratios of means, so it is close to the headline's gap between means of ratios, but not
# equal to it. We can get from one group to the other in two steps, changing one thing at a time:
#
# $$\Delta R = \underbrace{\frac{\bar S_i - \bar S_n}{\bar H_i}}_\text{synergy}
# + \underbrace{\bar S_n \left(\frac{1}{\bar H_i} - \frac{1}{\bar H_n}\right)}_{H(p)}.$$
#
# Each term's share of $\Delta R$ is the part that it explains. The steps could as well come in the other
# order, which puts $\bar H_n$ under the first term and $\bar S_i$ before the second. Neither order is the
# true one, so we give both. A share passes 100% when the other term pulls the opposite way.

# %%
means = ["h_idiom", "h_nonidiom", "s_idiom", "s_nonidiom"]
table(fit[[*means, "delta_r", "synergy_share", "synergy_share_reverse"]], "decomposition")

# %% [markdown]
# ## A caveat: H(p) may be a mediator
#
# <span id="term-mediator"></span>Method A treats $H(p)$ as a nuisance. But being an idiom may be the very
# thing that makes a sentence predictable. In that case $H(p)$ lies on the path from cause to effect, and
# holding it fixed removes part of the effect that we want. The data cannot tell these two stories apart, so
# read the two values of $\beta$ as the answers under each.
#
# ## Verdict for this config

# %%
say(verdicts.confound(fit.assign(**study.config._asdict())))

# %% [markdown]
# [Comparing the groups](05_figures.ipynb) puts an interval around the gap in each metric.
