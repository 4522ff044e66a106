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
# # Reading judgements from the model
#
# The other measures use only what a model *predicts*. On its way to a prediction it also builds up vectors,
# its *hidden states*, and these hold much of what people know about a phrase. A **readout** is a linear map
# from those states to a judgement that people made. This page fits one by hand.

# %% tags=["parameters"]
params = "params/default.yml"
model = None  # the first in the params that measures phrases; or name another, or any Hugging Face id
mode = "medial"  # no effect here
reduction = "geo"  # no effect here
sweep = None  # the sweep's folder, set by `synergy run`

# %%
import numpy as np
import pandas as pd

import synergy_lib as sl
from synergy_lib.measures import features, fitting
from synergy_lib.metrics import ESTIMATES
from synergy_lib.report import figures
from synergy_lib.report.display import number, say, show, table, text

study = sl.Study(params, model, mode, reduction, sweep, alone=True)
phrases = study.topics().query("problem == ''")
phrases = phrases[~phrases.scored.str.casefold().duplicated()].head(fitting.MOST_BY_LAYER)

# %% [markdown]
# ## From a phrase to a vector
#
# The phrase goes into a frame, and the model runs as far as a middle layer. We keep four of the vectors that
# this layer hands on: the mean over the phrase, and those of its last token, of the quotation mark and of the
# frame's last token. Side by side they make $x$. The judgement $y$ is people's rating if the study has one,
# and otherwise 1 for a phrase of the first group and 0 for any other.

# %%
if len(study.rated):
    judged = f"the rating *{text(study.rated.columns[0])}*"
    y = phrases.phrase.map(study.rated.iloc[:, 0]).dropna()
else:
    judged = f"membership of the group *{text(study.groups[0])}*"
    y = (phrases.group == study.groups[0]).astype(float)
can_fit = len(y) >= 10 and y.nunique() > 1 and bool(study.scorer.depth)
if can_fit:
    layer = round(0.6 * study.scorer.depth)  # try another
    layer = int(np.clip(layer, 1, study.scorer.depth))
    x = features.states(study.scorer, list(phrases.scored[y.index]), [layer])[:, 0]
    say(
        f"The first prompt is “{text(features.BEFORE + phrases.scored[y.index[0]] + features.AFTER)}”. "
        f"Layer {layer} of {text(study.model.name)} gives {x.shape[1]:,} numbers for each of {len(y):,} "
        f"phrases, from which to predict {judged}."
    )
else:
    say("A fit needs ten phrases that differ in a rating or in their group, which this study lacks.")

# %% [markdown]
# ## Ridge regression
#
# With far more numbers than phrases, any $y$ can be fitted exactly, so a perfect fit would prove nothing.
# *Ridge regression* keeps the weights small. With each column of $X$ standardised, and $d$ of them,
#
# $$w = X^\top (X X^\top + d\,I)^{-1} (y - \bar y).$$
#
# The test is *cross-validation*. We cut the phrases into ten folds, and estimate each fold from the others.

# %%
if can_fit:
    X = (x - x.mean(0)) / (x.std(0) + 1e-6)
    folds, unseen = y.rank(method="first").to_numpy() % 10, pd.Series(np.nan, y.index)
    for fold in range(10):
        rest, mean = X[folds != fold], y[folds != fold].mean()
        w = rest.T @ np.linalg.solve(rest @ rest.T + X.shape[1] * np.eye(len(rest)), y[folds != fold] - mean)
        unseen[folds == fold] = X[folds == fold] @ w + mean
    rho = unseen.corr(y, "spearman")
    say(f"On phrases that the fit had not seen, its estimates go with {judged} at ρ = {number(rho)}.")

# %% [markdown]
# `synergy learn` does the same with four layers at once. It adds how well the model predicts the phrase and
# how common its words are, and chooses the penalty within each fold.
#
# ## Layer by layer
#
# Given ratings for 30 phrases or more, the same test shows where in the model each can be read.

# %%
layers = fitting.by_layer(study.scorer, phrases.scored, study.rated.reindex(phrases.phrase))
study.save(layers=layers)
for i, (_, rows) in enumerate(layers.groupby("rating", sort=False), start=1):
    show(
        figures.layers(rows.assign(model=study.model.name)), f"layers-{i}", "A readout of each single layer."
    )
if layers.empty:
    say("This study has no such ratings.")

# %% [markdown]
# ## The readouts that come with the software
#
# <span id="term-estimates"></span>These were fitted once, to [other data](provenance.ipynb). They give each
# phrase the probability that it is an idiom, and **estimates** of people's ratings, on people's own scale. An
# estimate for a phrase that a readout was fitted on is marked `seen`, and never counts as agreement with
# people.

# %%
if readouts := [each.facts for each in study.setup.readouts]:
    rows = [(each.name, each.scores[0].name, each.scores[0].value, each.error) for each in readouts]
    about = "On phrases left out of each fit. For a probability, the error is the share called wrongly."
    table(
        pd.DataFrame(rows, columns=["metric", "statistic", "agreement", "typical error"]), "readouts", about
    )
    first = phrases.groupby("group", sort=False).head(4)[["group", "phrase", *ESTIMATES[:5], "seen"]]
    table(first.astype({"seen": bool}), "estimates", "The first phrases of each group.")
else:
    say(f"There are none for {text(study.model.name)} in this language. `synergy learn` fits one.")

# %% [markdown]
# ## Where it misleads
#
# - A readout learns whatever tells its phrases apart, their length and their grammar too.
# - The ratings were learnt from idioms. For a plain phrase they are guesses outside that range.
# - Estimates are drawn towards the mean, so they vary less than people's ratings do.
