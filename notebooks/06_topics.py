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
# # Synergy over topics
#
# An idiom is about things that neither of its words is about. The sentence measures test this on a few
# sentences, and so mostly see how common the pair of words is. Here the model gives the *whole* distribution
# of a phrase's topics. That needs no sentences and no alternatives, only the phrase.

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
from synergy_lib.measures.frames import Asker, fill
from synergy_lib.report import figures
from synergy_lib.report.display import quoted, say, show, table, text
from synergy_lib.report.rows import of_phrase

study = sl.Study(params, model, mode, reduction, sweep, alone=True)
frames = study.setup.frames
topics = study.topics()
study.save(topics=topics)
measured = topics.dropna(subset="opacity").assign(model=study.config.model)
if len(lost := topics.phrase.drop(measured.index)):
    say(
        f"**No value for {text(', '.join(lost))}.** A phrase needs two parts, and frames in its language. "
        "The params can name other `frames` and `reference` words under `topics`."
    )

# %% [markdown]
# ## Asking for a topic
#
# <span id="term-frame"></span>A **frame** is a text that ends where a topic would come next. We put an
# expression $e$ into it and read the model's distribution $T(e)$ over the next token. Doing so for a phrase
# and for each of its words gives
#
# $$p = T(\text{phrase}), \qquad q = T(\text{first word}), \qquad r = T(\text{second word}).$$
#
# As a yardstick, $\pi$ is the mean of $T(w)$ over a fixed list of ordinary words. The list does not come
# from the study, so a phrase's value does not depend on the other phrases. Here is one phrase, by hand.

# %%
if len(measured):
    phrase = measured.phrase.iloc[0]  # try another
    phrase = study.pick(phrase, measured.phrase)
    one = of_phrase(measured, phrase).iloc[0]
    asker, n = Asker(study.scorer, frames), len(frames.topics)
    first, second = asker.cues(study.readings[one.name])
    log_p, log_q, log_r = asker.read([fill(frames.topics, cue) for cue in (one.scored, first, second)])
    log_pi = asker.log_pi[:n]
    for prompt in fill(frames.topics, one.scored):
        say(quoted(prompt))

# %%
if len(measured):
    likeliest = np.argsort(-log_p[-1])[:8]
    named = {f"p: {one.scored}": log_p, f"q: {first}": log_q, f"r: {second}": log_r, "any word": log_pi}
    chances = pd.DataFrame({name: np.exp(logs[-1, likeliest], dtype=float) for name, logs in named.items()})
    chances.insert(0, "next token", [study.scorer.tokenizer.decode([token]) for token in likeliest])
    about = f"The phrase’s likeliest tokens after the last prompt, under {text(study.config.model)}."
    table(chances, "likeliest-topics", about)

# %% [markdown]
# ## What the words leave out
#
# <span id="term-s-topic"></span>The Kullback–Leibler divergence says how many nats are lost if we expect a
# word's topics and meet the phrase's. We average it over the frames. **Synergy over topics** is what is lost
# even with the better word:
#
# $$\mathrm{KL}(p \Vert q) = \mathbb E_p[\log p - \log q],$$
#
# $$s_\text{topic} = \min\{\mathrm{KL}(p \Vert q),\, \mathrm{KL}(p \Vert r)\}.$$
#
# <span id="term-topic-shift"></span>A phrase with narrow topics is far from *every* word, so we divide by its
# divergence from $\pi$. A word's **shift** is then 0 if it has exactly the phrase's topics, 1 if it says no
# more about them than a word picked at random, and above 1 if it misleads. The phrase's `topic_shift` is the
# mean for its two words.
#
# $$\text{shift}_\text{first} = \mathrm{KL}(p \Vert q) \,/\, \mathrm{KL}(p \Vert \pi)$$

# %%
if len(measured):
    kl = np.array([(np.exp(log_p) * (log_p - other)).sum(axis=1).mean() for other in (log_q, log_r, log_pi)])
    shifts = kl[:2] / kl[2]
    say(
        f"**{text(phrase)}** is {kl[0]:.4f} nats from *{text(first)}*, {kl[1]:.4f} from *{text(second)}* "
        f"and {kl[2]:.4f} from π. So its synergy is {kl[:2].min():.4f} nats, and its words' shifts are "
        f"{shifts[0]:.3f} and {shifts[1]:.3f}. Topics that it has and they lack: "
        f"{text(one.topics or 'none')}."
    )

# %% [markdown]
# ## Opacity
#
# <span id="term-metaphoricity"></span>A model may have seen a phrase called a metaphor without learning what
# it means, and then gives it its words' topics. So one more frame asks what the phrase *is*. Its
# **metaphoricity** $\mu$ is the log of how much likelier a label such as *metaphor* or *slang* is for the
# phrase than for the ordinary words. Frames that do not ask this leave $\mu = 0$.
#
# <span id="term-opacity"></span>A word's **opacity** joins the two signs, and the phrase's is the mean
# for its two words. The cube root lets the two factors vary about equally from phrase to phrase.
#
# $$\text{opacity}_\text{first} = \text{shift}_\text{first} \cdot e^{\mu/3}$$

# %%
if len(measured):
    mu = 0
    if frames.metaphor:
        [prompt] = fill([frames.metaphor], one.scored)
        [log_label] = study.scorer.next_logp([prompt])
        own, usual = (np.exp(logs[asker.labels]).sum() for logs in (log_label, asker.log_pi[n]))
        mu = np.log(own / usual)
        say(f"{quoted(prompt)}\n\nThe labels are {text(', '.join(frames.labels))}.")
        say(f"One follows this phrase with probability {own:.4g}, and an ordinary word with {usual:.4g}.")
    steps = f"{shifts.mean():.4f} × {np.exp(mu / 3):.4f} = {shifts.mean() * np.exp(mu / 3):.2f}"
    say(rf"So μ = {mu:.3f}. The opacity is the mean shift times $e^{{\mu/3}}$, or {steps}.")
    say(f"The library gives {one.opacity:.2f}.")

# %% [markdown]
# <span id="term-phrase-surprisal"></span>Beside these we keep a baseline that needs no sentence either: the
# phrase's own surprisal after a few neutral words.
#
# ## Every phrase

# %%
if len(measured):
    show(figures.by_phrase(measured, "opacity"), "opacity", "Each phrase, sorted within its group.")
    columns = ["group", "phrase", "opacity", "opacity_first", "opacity_second", "s_topic", "topics"]
    most = measured.sort_values("opacity", ascending=False).groupby("group").head(5)[columns]
    table(
        most, "most-opaque", "The most opaque phrases of each group, with the topics that their words lack."
    )

# %% [markdown]
# ## Where it misleads
#
# - It reports what the *model* knows. An idiom that a small model has not learnt is read literally.
# - A word is asked for alone, in its commonest sense, so a plain compound of an ambiguous word looks opaque.
# - Verb phrases are called metaphors more readily than compounds are. Compare groups of one type, or use
#   `topic_shift`, which rests on the topics alone.
# - Values from two models are not on one scale. Compare their rankings and their gaps.
