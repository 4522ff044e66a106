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
# # Scoring a sentence
#
# The study asks a language model one thing only: how probable is this sentence? This page says exactly what
# that number is, checks it by a second route, and then collects it for every sentence in the study.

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
from synergy_lib.report.display import number, pool_names, say, table, text

study = sl.Study(params, model, mode, reduction, sweep)
scorer = study.scorer

# %% [markdown]
# ## One token at a time
#
# <span id="term-sentence"></span>A tokenizer cuts a sentence $y$ into tokens $y_1, \dots, y_N$. A causal
# language model reads them from the left and gives each a *transition probability*,
# $p_i = P(y_i \mid y_{<i})$. The first token has nothing before it, so it is taken as given, and $N - 1$
# tokens are scored:
#
# $$\log P = \sum_{i=2}^{N} \log p_i.$$
#
# Here is a small sentence, token by token. Logs are natural throughout, so the unit is the *nat*.

# %%
sentence = "The cat sat on the mat."
cat = scorer.score([sentence]).iloc[0]
tokens = [sentence[start:end] for start, end in zip(cat.token_start, cat.token_end, strict=True)]
steps = {"token": tokens, "probability": np.exp(cat.token_logp), "token_logp": cat.token_logp}
table(pd.DataFrame(steps), "tokens", "One sentence, token by token.")

# %% [markdown]
# Some tokenizers put a beginning-of-sequence token (BOS) in front of the text. The BOS is then $y_1$, and the
# first word is scored too. We do as each model's tokenizer does, since a model that was trained with a BOS
# can fall apart without one. Sentences are scored as written, with their capitals and punctuation.

# %%
say(f"The model on this page is **{text(study.model.name)}**. For it, {text(scorer.describe()['bos'])}.")

# %% [markdown]
# ## Two reductions
#
# A *reduction* turns the transition probabilities into one score, $g$.
#
# <span id="term-joint"></span>**`joint`** multiplies them, which gives the probability of the sentence. Every
# extra token lowers it, so it favours whichever wording has fewer tokens.
#
# $$g_\text{joint} = \prod_{i=2}^{N} p_i = e^{\log P}$$
#
# <span id="term-geo"></span>**`geo`** takes their geometric mean: the probability of a typical token. It does
# not shrink with length, and it is the default. Its reciprocal is the sentence's perplexity.
#
# $$g_\text{geo} = e^{\log P / (N-1)} = g_\text{joint}^{\,1/(N-1)}$$

# %%
say(
    f"For our sentence, log P = {number(cat.logp)} over {cat.n_scored} tokens. "
    f"So `joint` is {cat.joint:.3e}, `geo` is {cat.geo:.3e}, and the perplexity is {1 / cat.geo:.1f}."
)

# %% [markdown]
# ## A second route to the same number
#
# Our scorer saves time by running the shared beginnings of sentences only once. That could hide a mistake, so
# here is a check that owes nothing to it. Given a sentence as its own label, a Hugging Face model returns its
# training loss $\mathcal L$, the mean surprisal of the scored tokens. If both are right,
# $\log P = -\mathcal L\,(N-1)$ and $g_\text{geo} = e^{-\mathcal L}$.

# %%
loss = scorer.reference_loss(sentence)
say(
    f"The loss is {loss:.4f}, which makes log P = {number(-loss * cat.n_scored)}. "
    f"The two routes are {abs(cat.logp + loss * cat.n_scored):.2g} nats apart."
)

# %% [markdown]
# Three cases need care.
#
# - **One token.** There is nothing to predict, so the scorer refuses the text.
# - **A phrase that opens its sentence.** Without a BOS its first word would go unscored, and that is one of
#   the two things that we vary. There, the model's end-of-text token is put in front.
# - **Long sentences.** A `joint` score can be too small for a computer to hold, so all the arithmetic on the
#   following pages is done on logs.
#
# ## The study's sentences
#
# Each sentence in the data has a slot that holds a phrase. We score it as it stands, and again with each of
# the phrase's literal alternatives in the slot. These are the best-scoring versions of the first sentence.

# %%
scored = study.scores()  # on the first run, this is where the time goes
first = scored[scored.context == scored.context.iloc[0]]
best = first.assign(filler=first.role.map(pool_names(first.type.iloc[0]))).nlargest(6, "logp")
table(best[["sentence", "filler", "logp", "n_scored"]], "sentences", "The best-scoring fillers of one slot.")

# %%
say(
    f"In [`{mode}` mode](02_profiles.ipynb#term-mode) that makes {len(scored):,} sentences, "
    f"with {scored.n_scored.mean():.1f} scored tokens each on average."
)

# %% [markdown]
# [The next page](02_profiles.ipynb) sets each phrase against its alternatives.
