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
# # Entropies and their estimators
#
# A phrase now has a [profile](02_profiles.ipynb#term-profiles) over its contexts. This page averages it into
# the metrics that the results report, and shows how they are tied to one another.

# %% tags=["parameters"]
params = "params/default.yml"
model = None  # the first in the params; or name another, or any Hugging Face id
mode = "medial"  # or "full"
reduction = "geo"  # or "joint"
sweep = None  # the sweep's folder, set by `synergy run`

# %%
import numpy as np
import pandas as pd
import plotly.express as px

import synergy_lib as sl
from synergy_lib.entropies import phrase_table, reliability
from synergy_lib.metrics import METRICS, REPORTED
from synergy_lib.profiles import phi
from synergy_lib.report import figures
from synergy_lib.report.display import config_name, say, show, table, text
from synergy_lib.report.rows import of_phrase

study = sl.Study(params, model, mode, reduction, sweep)
contexts = study.contexts()

# %% [markdown]
# ## Estimates from a few contexts
#
# <span id="term-estimator"></span>Each metric is an expectation over all the contexts in which a phrase might
# be used. We have only $n$ of them, so we treat those as an independent sample $c_1, \dots, c_n \sim p$ and
# take the mean. A hat marks such an estimate:
#
# $$H = \mathbb E_{c \sim p}[f(c)], \qquad \hat H = \frac1n \sum_{i=1}^{n} f(c_i).$$
#
# The mean is unbiased if the sample is fair, but with few contexts it is noisy. Every number in a table or
# figure is an estimate of this kind, so we leave the hats off there.
#
# ## The headline
#
# <span id="term-h-p"></span>The **base entropy** is the mean surprisal of the phrase's own sentences. It is
# small when the model finds them easy to predict.
#
# $$H(p) = \mathbb E[-\log p(c)]$$
#
# <span id="term-h-u"></span>The **unique-information entropy** is the same mean for the
# [covered part](02_profiles.ipynb#term-split) $U = \min\{p, m\}$: the surprisal that is left to someone who
# knows only the better word.
#
# $$H_u = \mathbb E[-\log U(c)]$$
#
# <span id="term-ratio-u"></span>As $U \le p$, we always have $H_u \ge H(p)$. Their **ratio** is the headline:
#
# $$r_u = H_u / H(p) \ge 1.$$
#
# It is exactly 1 if one word does as well as the phrase in every context, and it has no upper limit. The
# prediction is that literal phrases stay near 1 and idioms rise above it. Here is one phrase, by hand.

# %%
phrase = contexts.phrase.iloc[0]  # try another
phrase = study.pick(phrase, contexts.phrase)
one = of_phrase(contexts, phrase)
h_p, h_u = -one.log_p.mean(), -one.log_u.mean()
table(one[["sentence", "log_p", "log_u", "s"]], "one-phrase", "One phrase’s contexts.")
say(
    f"Under {config_name(study.config)}, **{text(phrase)}** has $H(p)$ = {h_p:.3f} nats "
    f"and $H_u$ = {h_u:.3f}, so its ratio is {h_u / h_p:.3f}."
)

# %% [markdown]
# ## Four ways to measure the excess
#
# <span id="term-h-s"></span>The **synergy entropy** is the surprisal of the
# [excess](02_profiles.ipynb#term-split) $S$. It *falls* as synergy grows, and one context with $S = 0$ makes
# it infinite. Group means leave such phrases out, and say how many are left.
#
# $$H_s = \mathbb E[-\log S(c)]$$
#
# <span id="term-h-s-log"></span>The **log-space synergy** is the number of nats that the phrase gains over
# its better word, with a loss counted as 0. It *rises* with synergy and is always finite. Its *signed* form,
# $\bar s = \mathbb E[s(c)]$, counts the losses too.
#
# $$H_s^{\log} = \mathbb E[\max\{0, s(c)\}]$$
#
# <span id="term-h-s-reg"></span>The **regularised synergy entropy** puts a floor of $\varepsilon p$ under the
# excess. A context without synergy then costs $\log(1/\varepsilon)$ extra nats instead of infinitely many.
#
# $$H_s^\text{reg} = \mathbb E[-\log \max\{S(c),\, \varepsilon\, p(c)\}]$$
#
# <span id="term-f-syn"></span>The **synergistic fraction** $f_\text{syn}$ is the share of contexts with
# $s(c) > 0$. So $H_s$ is finite exactly when $f_\text{syn} = 1$.
#
# Each of the three entropies is also reported as a ratio to $H(p)$. Now we compute them all, for every
# phrase.

# %%
phrases = phrase_table(contexts, study.params.epsilon)
study.save(phrases=phrases, reliability=reliability(contexts))
first = phrases.groupby("group").head(3)[["group", "phrase", *REPORTED[:4], "h_s_log_idiom"]]
table(first, "first-phrases", f"The first of {len(phrases):,} phrases, with ε = {study.params.epsilon:g}.")

# %% [markdown]
# <span id="term-baselines"></span>Two plain baselines are kept beside them: the surprisal of the phrase's own
# tokens given the words before it, and the number of those tokens. A mined dataset adds each phrase's
# frequency, its length and the pointwise mutual information (PMI) of its words.
#
# ## The identity
#
# <span id="term-identity"></span>The gap between the two entropies of the headline is the log-space synergy:
#
# $$H_u = H(p) + H_s^{\log}.$$
#
# *Proof.* Take any one context. The smaller of two probabilities has the larger surprisal, so
#
# $$-\log U = \max\{-\log p,\, -\log m\}.$$
#
# Take $-\log p$ out of both arguments. The first becomes 0 and the second $\log p - \log m = s$:
#
# $$-\log U = -\log p + \max\{0, s\}.$$
#
# This holds in each context, so it holds for their expectation and for any sample mean. ∎
#
# Dividing by $H(p)$ gives $r_u = 1 + H_s^{\log}/H(p)$. The headline therefore depends on $H(p)$ as well as on
# synergy, and [the next page](04_confound.ipynb) pulls the two apart.

# %%
error = (phrases.h_u_idiom - phrases.entropy_idiom - phrases.h_s_log_idiom).abs().max()
say(f"In this data, the two sides differ by at most {error:.1g} nats.")

# %% [markdown]
# ## How the two synergy entropies are related
#
# <span id="term-phi"></span>In a synergistic context, $m = p\,e^{-s}$, and so $S = p\,(1 - e^{-s})$. Taking
# logs gives a change of variables:
#
# $$-\log S = -\log p + \varphi(s),$$
#
# $$\varphi(s) = -\log(1 - e^{-s}).$$
#
# Both entropies are thus means over the same $s$. One averages $s$ itself. The other averages $\varphi(s)$
# and adds $H(p)$. That explains the three oddities of $H_s$: it runs backwards because $\varphi$ decreases,
# it becomes infinite because $\varphi$ has a pole at 0, and it mixes predictability with synergy because it
# contains $H(p)$. Context by context, either can be recovered from the other. Phrase by phrase they cannot,
# unless $s$ is the same in all contexts.
#
# <span id="term-bound"></span>Probabilities add up, $U + S = p$, but surprisals do not. What they obey is a
# bound. A geometric mean never exceeds the arithmetic mean (AM–GM), so $US \le p^2/4$ in every context, and
#
# $$H_u + H_s \ge 2H(p) + 2\log 2.$$
#
# By the identity this is $H_s + H_s^{\log} \ge H(p) + 2\log 2$, or for one context
# $s + \varphi(s) \ge 2\log 2$. The two sides meet at $s = \log 2$, where one word covers exactly half of $p$.

# %%
s = np.geomspace(0.02, 3, 80)
curves = pd.DataFrame({"s": s, "φ(s)": phi(s), "s + φ(s)": s + phi(s)}, index=s)
figure = px.line(curves, range_y=[0, 4], color_discrete_sequence=[figures.GREEN, figures.PURPLE, figures.INK])
figure.update_layout(xaxis_title="log-synergy s", yaxis_title="nats", legend_title="")
figure = figures.restyle(figure, "What one context adds to each entropy", rules=(np.log(2), None))
show(figure, "phi", r"The sum is least at the dashed line, $s = \log 2$.")

# %% [markdown]
# Here is where the contexts of this study lie. Any context at or below $s = 0$ makes its phrase's $H_s$
# infinite.

# %%
named = contexts.assign(group=contexts.group.map(figures.plain))
figure = px.histogram(named, x="s", color="group", barmode="overlay", color_discrete_sequence=figures.COLOURS)
width = np.ptp([*contexts.s, 0]) / 24 or 1
figure.update_traces(xbins={"size": width, "start": width * (contexts.s.min() // width)})  # bins meet at 0
figure.update_layout(xaxis_title="log-synergy s", yaxis_title="contexts", legend_title="")
figure = figures.restyle(figure, "Log-synergy in each context", study.config, rules=(0, None))
show(figure, "contexts-by-s", "The contexts to the right of the dashed line are synergistic.")

# %%
phrases["finite"] = np.isfinite(phrases.h_s_idiom)
mean_phi = contexts.assign(phi=phi(contexts.s)).groupby("expression", sort=False).phi.mean()
agrees = np.isclose(phrases.h_s_idiom, phrases.entropy_idiom + mean_phi.to_numpy())
by_group = phrases.groupby("group", sort=False)
table(
    by_group.agg(phrases=("finite", "size"), finite=("finite", "sum")),
    "finite-counts",
    "Phrases with a finite $H_s$.",
)
say(
    f"The change of variables reproduces $H_s$ for {agrees.sum()} of {len(phrases)} phrases, "
    f"and the bound holds for {phrases.bound_ok.sum()}."
)

# %% [markdown]
# ## Quick reference
#
# The key is the metric's name in the result files. Each phrase's JSON record also has `bound_ok`, its numbers
# of contexts, and the profiles themselves (`p_ctx`, `q_ctx`, `r_ctx`), from which all of these can be
# recomputed.

# %%
reference = pd.DataFrame([METRICS[key] for key in [*REPORTED, "h_s_log_signed_idiom"]])
reference["with synergy"] = reference.direction.map({1: "rises", -1: "falls", 0: "–"})
reference["metric"] = reference.key
table(reference[["metric", "key", "range", "with synergy", "meaning"]], "metrics", "The report’s metrics.")
