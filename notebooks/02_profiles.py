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

import synergy_lib as sl
from synergy_lib.profiles import profiles
from synergy_lib.report import explorer, figures
from synergy_lib.report.display import say, show, table, text

study = sl.Study(params, model, mode, reduction, sweep)
scored = study.scores()

# %% [markdown]
# ## Contexts
#
# <span id="term-context"></span>Write a target phrase as $x = w_1 w_2$, where $w_1$ is its verb and $w_2$ its
# noun. A sentence that uses it has the shape $c_l\,x\,c_r$. Take the phrase out, and what remains is a
# *context* $c = (c_l, c_r)$ with a slot in it. The contexts that the data gives for a phrase are its
# *support*, $\mathcal X$.
#
# <span id="term-mode"></span>A context is *medial* if a word follows the slot, and *final* if only
# punctuation does. The *mode* says which are used: `medial` keeps the medial ones, where the model reads on
# after the phrase, and `full` keeps them all.

# %%
phrase = scored.phrase.iloc[0]  # try another
one = scored[(scored.group == "idiom") & (scored.phrase == phrase)]
say(f"We follow one phrase through this page: **{text(phrase)}**, under {text(' · '.join(study.config))}.")
table(one[one.condition == "idiom"][["left", "slot", "right"]], "contexts")

# %% [markdown]
# ## Two pools of alternatives
#
# The *head pool* $E_\text{head}$ keeps the verb and gives it other, literal nouns. The *noun pool*
# $E_\text{noun}$ keeps the noun and gives it other verbs. Every member goes into every context, with its verb
# in the form that the target has there. An ungrammatical filler would score badly and pass for synergy.

# %%
members = one[one.condition != "idiom"].groupby("condition").filler.unique()
say("\n".join(f"- **{pool}:** {text(', '.join(fillers))}" for pool, fillers in members.items()))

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
# | $q(c)$ | $\bar g(c \mid E_\text{head})$ | its verb, used literally |
# | $r(c)$ | $\bar g(c \mid E_\text{noun})$ | its noun, used literally |
#
# The profiles are not rescaled to sum to 1. We are about to compare them context by context, and that needs
# one common scale. For the same reason a pool is averaged, not summed: it then stands for one typical phrase.

# %%
example = profiles(one, reduction)
show(figures.profiles(example))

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
table(example[["left", "right", "log_p", "log_m", "log_u", "log_excess", "s"]], "split")
say(f"Here **{text(phrase)}** is synergistic in {(example.s > 0).sum()} of its {len(example)} contexts.")

# %% [markdown]
# Behind each of those numbers are sentences. Here they are, ranked, with each token coloured by its
# surprisal. To see the same for a phrase of your own in JupyterLab, call `sl.explore`.

# %%
explorer.view(one, reduction)

# %% [markdown]
# ## Every phrase
#
# The same sums now run over both groups: the idioms, and the literal phrases that serve as their control.

# %%
contexts = profiles(scored, reduction)
study.save(contexts=contexts)
shares = np.exp(contexts.log_u - contexts.log_p) + np.exp(contexts.log_excess - contexts.log_p)
by_group = contexts.assign(synergistic=contexts.s > 0).groupby("group")
table(
    by_group.agg(contexts=("s", "size"), synergistic=("synergistic", "sum"), mean_s=("s", "mean")), "groups"
)
say(f"Over all {len(contexts):,} contexts, (U + S)/p is within {abs(shares - 1).max():.0e} of 1.")

# %% [markdown]
# [The next page](03_entropies.ipynb) averages over contexts, to give each phrase one number.
