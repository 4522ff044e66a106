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
# # From sentences to profiles
#
# Does a phrase fit its sentences better than either of its words can explain alone? To find out, we keep one
# word, swap the other, and see how far the [sentence's score](01_scoring.ipynb#term-sentence) falls.

# %% tags=["parameters"]
params = "params/default.yml"
model = None  # the first in the params; or name another, or any Hugging Face id
mode = "medial"  # or "full"
reduction = "geo"  # or "joint"
sweep = None  # the sweep's folder, set by `synergy run`

# %%
import numpy as np
import pandas as pd

import synergy_lib as sl
from synergy_lib.phrases.slots import cut
from synergy_lib.profiles import profiles
from synergy_lib.report import explorer, figures
from synergy_lib.report.display import config_name, number, pool_names, say, show, table, text
from synergy_lib.report.rows import of_phrase

study = sl.Study(params, model, mode, reduction, sweep)
scored = study.scores()

# %% [markdown]
# ## Contexts
#
# <span id="term-context"></span>Write a target phrase as $x = w_1 w_2$. Its two *parts* may be a verb and its
# noun, a modifier and its head, or a verb and its particle. A sentence that uses it has the shape
# $c_l\,x\,c_r$. Take the phrase out, and what remains is a *context* $c = (c_l, c_r)$ with a slot in it. A
# slot may stand in pieces, as in *[gave] him [the slip]*; the words between them belong to the context. The
# contexts that the data gives for a phrase are its *support*, $\mathcal X$.
#
# <span id="term-mode"></span>A context is *medial* if a word follows the slot, and *final* if only
# punctuation does. The *mode* says which are used: `medial` keeps the medial ones, where the model reads on
# after the phrase, and `full` keeps them all.

# %%
phrase = scored.phrase.iloc[0]  # try another
phrase = study.pick(phrase, scored.phrase)
one = of_phrase(scored, phrase)
say(f"We follow one phrase through this page: **{text(phrase)}**, under {config_name(study.config)}.")
marked = [cut(row.sentence, row.spans).marked for row in one[one.role == "target"].itertuples()]
table(pd.DataFrame({"context, with its slot in brackets": marked}), "contexts", "The phrase’s contexts.")

# %% [markdown]
# ## Two pools of alternatives
#
# The *first pool* $E_1$ keeps the phrase's first part and gives it other, literal partners. The *second pool*
# $E_2$ does the same for its second part. (The result files call them `head` and `noun`.) Every member goes
# into every context, in the form that the target has there. An ungrammatical filler would score badly and
# pass for synergy, so one that cannot be made to fit is left out.

# %%
names = pool_names(one.type.iloc[0])
members = one[one.role != "target"].groupby("role").filler.unique()
say("\n".join(f"- **{names[role]}:** {text(', '.join(fillers))}" for role, fillers in members.items()))

# %% [markdown]
# ## Three profiles
#
# <span id="term-score"></span>Let $g(e \mid c)$ be the score of the sentence $c_l\,e\,c_r$, by
# [`geo`](01_scoring.ipynb#term-geo) or by [`joint`](01_scoring.ipynb#term-joint). A pool's score is the mean
# over its members:
#
# $$\bar g(c \mid E) = \frac{1}{|E|} \sum_{e \in E} g(e \mid c).$$
#
# <span id="term-profiles"></span>That gives three numbers for each context. Read across the contexts, they
# are the phrase's *profiles*.
#
# | Profile | Definition | How well the context goes with |
# |---|---|---|
# | $p(c)$ | $g(x \mid c)$ | the phrase itself |
# | $q(c)$ | $\bar g(c \mid E_1)$ | its first part, used literally |
# | $r(c)$ | $\bar g(c \mid E_2)$ | its second part, used literally |
#
# The profiles are not rescaled to sum to 1. We are about to compare them context by context, and that needs
# one common scale. For the same reason a pool is averaged, not summed: it then stands for one typical phrase.
#
# Let us work them out by hand for one context. These are the scores of its sentences.

# %%
here = one[one.context == one.context[one.logp.idxmax()]]
g = np.exp(here.logp / here.n_scored if reduction == "geo" else here.logp)
scores = {"sentence": here.sentence, "filler": here.role.map(names), "score g": g.map("{:.4g}".format)}
table(pd.DataFrame(scores), "one-context", "The sentences of one context.")

# %%
p, q, r = (g[here.role == role].mean() for role in ("target", "first", "second"))
say(
    f"The phrase's own score is p = {p:.4g}. The mean of the rows marked “{names['first']}” is "
    f"q = {q:.4g}, and that of the rows marked “{names['second']}” is r = {r:.4g}."
)

# %% [markdown]
# ## What one word can explain
#
# <span id="term-m"></span>Suppose that we knew just one of the two words, and were always lucky enough to
# know the more useful one. Our score would be the *best-atom profile*
#
# $$m(c) = \max\{q(c),\, r(c)\}.$$
#
# <span id="term-split"></span>It divides $p(c)$ in two. The *covered part* $U$ is what one word accounts for,
# which cannot be more than $p$ itself. The *excess* $S$ is the rest.
#
# $$U(c) = \min\{p(c),\, m(c)\}$$
#
# $$S(c) = \max\{0,\; p(c) - m(c)\}$$
#
# So $U + S = p$ in every context. On a log scale the same comparison is the *log-synergy*
#
# $$s(c) = \log p(c) - \log m(c).$$
#
# We call a context *synergistic* when $s(c) > 0$, which is when it has an excess. The idea comes from partial
# information decomposition, but this measure is not one of that theory's published forms.

# %%
m = max(q, r)
s = np.log(p) - np.log(m)
say(
    f"In our context the better pool gives m = {m:.4g}. So U = {min(p, m):.4g}, S = {max(0, p - m):.4g}, "
    f"and s = log({p:.4g} / {m:.4g}) = {number(s, sign=True)}."
)

# %% [markdown]
# `profiles` does the same for every context, in logs throughout. In the figure, the line from $m$ to $p$ has
# length $s$. The context that we worked is among the rows.

# %%
example = profiles(one, reduction)
show(
    figures.profiles(example.assign(**study.config._asdict())),
    "profiles",
    "The phrase and its two pools, context by context.",
)
table(
    example[["sentence", "log_p", "log_m", "log_u", "log_excess", "s"]],
    "split",
    "The covered part and the excess.",
)
say(f"**{text(phrase)}** is synergistic in {(example.s > 0).sum()} of its {len(example)} contexts.")

# %% [markdown]
# Behind each of those numbers are sentences. <span class="on-screen">Here they are, ranked, with each token
# coloured by its surprisal.</span> To see them for a phrase of your own in JupyterLab, call `sl.explore`.

# %%
explorer.view(one, reduction, study.model.name)

# %% [markdown]
# ## Every phrase
#
# The same sums now run over every phrase of the study.

# %%
contexts = profiles(scored, reduction)
study.save(contexts=contexts)
shares = np.exp(contexts.log_u - contexts.log_p) + np.exp(contexts.log_excess - contexts.log_p)
by_group = contexts.assign(synergistic=contexts.s > 0).groupby("group", sort=False)
counts = by_group.agg(contexts=("s", "size"), synergistic=("synergistic", "sum"), mean_s=("s", "mean"))
table(counts.rename(columns={"mean_s": "mean s"}), "groups", "Synergistic contexts in each group.")
say(f"Over all {len(contexts):,} contexts, (U + S)/p is within {abs(shares - 1).max():.1g} of 1.")

# %% [markdown]
# [The next page](03_entropies.ipynb) averages over contexts, to give each phrase one number.
