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
# # Confounds and controls
#
# A high ratio need not mean that a phrase fits its contexts. This page takes up two other explanations: that
# the ratio only reflects $H(p)$, and that the phrase is only a common pair of words. It follows one config.
#
# ## Is the ratio just H(p)?
#
# By [the identity](03_entropies.ipynb#term-identity), the headline ratio is
#
# $$\frac{H_u}{H(p)} = 1 + \frac{H_s^{\log}}{H(p)}.$$
#
# So there are two ways for one group to score above another. Its phrases may have more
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
import pandas as pd

import synergy_lib as sl
from synergy_lib.confound import confound
from synergy_lib.contrasts import contrasts
from synergy_lib.controls import controls, slot_split
from synergy_lib.entropies import phrase_table, reliability
from synergy_lib.metrics import METRICS, SENSITIVITY
from synergy_lib.phrases.slots import cut
from synergy_lib.report import figures, verdicts
from synergy_lib.report.display import config_name, number, say, show, table, text, verdict
from synergy_lib.report.rows import gaps, of_phrase
from synergy_lib.sweep.collect import join_phrases

study = sl.Study(params, model, mode, reduction, sweep)
config = study.config._asdict()
entropies = phrase_table(study.contexts(), study.params.epsilon)
phrases = join_phrases(study.expressions, entropies).assign(**config)

# %% [markdown]
# ### Dividing is not controlling
#
# It is tempting to think that a ratio has taken care of $H(p)$. It has not. Watch what happens to one phrase
# if we leave its synergy alone and change only the denominator.

# %%
one = phrases.loc[phrases.h_s_log_idiom.idxmax()]
say(
    f"Under {config_name(study.config)}, **{text(one.phrase)}** gains {one.h_s_log_idiom:.3f} nats at "
    f"H(p) = {one.entropy_idiom:.3f}, for a ratio of {one.ratio_u_idiom:.3f}. With the same gain at half "
    f"that H(p), its ratio would be {1 + 2 * one.h_s_log_idiom / one.entropy_idiom:.3f}."
)

# %% [markdown]
# To control for $H(p)$ is to compare phrases that have the *same* $H(p)$. In the figure, that means comparing
# the groups vertically.

# %%
show(figures.confound(phrases), "confound", "Each phrase, and a line for each group at their common slope.")

# %% [markdown]
# ### Method A: hold H(p) fixed
#
# <span id="term-ancova"></span>An analysis of covariance (ANCOVA) fits two parallel lines by least squares,
# one to each of the two groups that are compared. For phrase $j$, write $Y_j$
# for its $H_s^{\log}$ and $H_j$ for its $H(p)$, and let $D_j$ be 1 in the first group and 0 in the other:
#
# $$Y_j = \alpha + \beta D_j + \gamma H_j + \epsilon_j.$$
#
# The slope of the lines is $\gamma$. The distance between them is $\beta$: the first group's extra synergy at
# equal $H(p)$. Fitted without $H_j$, $\beta$ is the plain gap between the groups. How far it *shrinks* when
# $H_j$ comes in is how much of the gap $H(p)$ accounts for. The interval for $\beta$ uses the larger of two
# standard errors, the ordinary one and the jackknife's, so that it holds when the groups differ in spread.

# %%
fit = confound(study.with_covariates(phrases), study.covariates)
study.save(confound=fit)
if study.covariates:
    say(f"The params also hold these equal: {text(', '.join(study.covariates))}.")
if len(study.groups) > 1:
    columns = ["beta", "beta_low", "beta_high", "level", "beta_p", "beta_raw", "shrink", "gamma", "gamma_p"]
    table(fit[["group", "versus", *columns]], "ancova", "The gap in synergy, at equal $H(p)$ and alone.")

# %% [markdown]
# When a sweep has several models, a *pooled* fit gives each its own $\alpha$. Its rows are the same phrases
# seen again and again, so ordinary standard errors would be too small. Conclusions from that fit use errors
# that count each phrase once.
#
# ### Method B: split the gap exactly
#
# <span id="term-decomposition"></span>Take the means $\bar Y$ and $\bar H$ of the first group (1) and of the
# other (2), and compare their ratios:
#
# $$\Delta R = \frac{\bar Y_1}{\bar H_1} - \frac{\bar Y_2}{\bar H_2}.$$
#
# This is a gap between ratios of means, so it is close to the headline's gap between means of ratios, but not
# equal to it. We can get from one group to the other in two steps, changing one thing at a time:
#
# $$\Delta R = \underbrace{\frac{\bar Y_1 - \bar Y_2}{\bar H_1}}_\text{synergy}
# + \underbrace{\bar Y_2 \left(\frac{1}{\bar H_1} - \frac{1}{\bar H_2}\right)}_{H(p)}.$$
#
# Each term's share of $\Delta R$ is the part that it explains. The steps could as well come in the other
# order, which puts $\bar H_2$ under the first term and $\bar Y_1$ before the second. Neither order is the
# true one, so we give both. A share passes 100% when the other term pulls the opposite way.

# %%
means = [f"{short}_{group}" for short in ("h", "s") for group in study.groups]
split = ["group", "versus", "delta_r", "synergy_share", "synergy_share_reverse", *means]
table(fit[split if len(study.groups) > 1 else means], "decomposition", "The gap, split in two.")

# %% [markdown]
# ### A caveat: H(p) may be a mediator
#
# <span id="term-mediator"></span>Method A treats $H(p)$ as a nuisance. But being an idiom may be the very
# thing that makes a sentence predictable. In that case $H(p)$ lies on the path from cause to effect, and
# holding it fixed removes part of the effect that we want. The data cannot tell these two stories apart, so
# read the two values of $\beta$ as the answers under each.

# %%
verdict(verdicts.confound(fit.assign(**config)))

# %% [markdown]
# ## Is it context or collocation?
#
# A sentence's score includes the probability of the phrase itself. Two words that often occur together will
# therefore beat their alternatives in almost any sentence, whatever it is about. That is collocation, and the
# headline ratio cannot tell it from a real fit between phrase and context. The *controls* try to. Each is
# shown on one phrase, and then for the groups, with the [interval](05_figures.ipynb#term-interval) of a gap.

# %%
scored = study.scores(controls=study.params.controls)
if study.params.controls:
    measured = controls(scored, reduction, study.params.seed)  # a row per phrase
    study.save(controls=measured)
    phrases = phrases.merge(measured, on="expression")
else:
    verdict("**The controls were skipped.** The params say `controls: false`.")
summary = contrasts(phrases).assign(**config)

# %%
phrase = scored.phrase.iloc[0]  # try another
phrase = study.pick(phrase, scored.phrase)
sentences = of_phrase(scored, phrase)
it = phrases.set_index("expression").loc[sentences.expression.iloc[0]]
done = set(phrases.dropna(axis=1, how="all"))

# %% [markdown]
# ### Inside the slot, or after it?
#
# <span id="term-slot"></span>A model reads from left to right, so under
# [`joint`](01_scoring.ipynb#term-joint) the [lead](02_profiles.ipynb#term-split) $s$ splits exactly in two.
# With $E$ the pool that gives [$m$](02_profiles.ipynb#term-m),
#
# $$s_\text{slot} = \log \frac{P(x \mid c_l)}{\operatorname{mean}_{e \in E} P(e \mid c_l)},$$
#
# $$s_\text{cont} = s - s_\text{slot}.$$
#
# The first part says how much more the model expects the phrase than its alternatives, up to the end of the
# slot's last piece. It mixes the phrase's frequency with any cue in the words before it. The second says how
# much better the phrase predicts its continuation. Making the phrase more frequent, and changing nothing
# else, would leave the second part alone.

# %%
targets = sentences[sentences.role == "target"].drop_duplicates("set")
quotes = {row.set: text(cut(row.sentence, row.spans).marked) for row in targets.itertuples()}
split = slot_split(sentences[sentences.set == "own"]).iloc[0]
say(
    f"> {quotes['own']}\n\n"
    f"Under `joint`, in nats per sentence, the lead of **{text(phrase)}** over its better pool here is "
    f"{number(split.s, True)}. By the last bracket it stands at {number(split.s_slot, True)}, "
    f"and what follows changes it by {number(split.s_continuation, True)}."
)

# %%
if "s_slot" in done:
    show(figures.scatter(phrases, "s_slot", "s_continuation"), "slot-split", "Each phrase’s two parts.")
    verdict(verdicts.gap(summary, "s_continuation") + "\n\n" + verdicts.gap(summary, "s_slot"))

# %% [markdown]
# ### In other phrases' sentences
#
# <span id="term-foreign"></span>Each phrase and its pools are put into sentences drawn from all groups,
# leaving out those of phrases that share a word with it. Its mean lead there, $s_\text{foreign}$, owes
# nothing to its own sentences. What they add is
#
# $$s_\text{specific} = \bar s - s_\text{foreign},$$
#
# where [$\bar s$](03_entropies.ipynb#term-h-s-log) is its mean lead in its own sentences. Frequency raises
# both terms alike, and so drops out: exactly under `joint`, and roughly under `geo`.

# %%
unit = f"Under `{reduction}`, in nats per {'token' if reduction == 'geo' else 'sentence'}"
if pd.notna(it.get("s_foreign")):
    say(
        f"> {quotes['foreign']}\n\n"
        f"{unit}, the lead of **{text(phrase)}** is {number(it.s_foreign, True)} in such sentences, against "
        f"{number(it.h_s_log_signed_idiom, True)} in its own. So {number(it.s_specific, True)} is specific."
    )

# %%
if "s_specific" in done:
    about = "Each phrase’s lead in others’ sentences, and what its own add."
    show(figures.scatter(phrases, "s_foreign", "s_specific"), "foreign-contexts", about)
    verdict(verdicts.gap(summary, "s_specific") + "\n\n" + verdicts.level(summary, "s_specific"))
elif study.params.controls:
    verdict("**This control was skipped.** No phrase that shares neither word has a sentence that fits.")

# %% [markdown]
# ### Each alternative in its own sentence
#
# <span id="term-alternatives"></span>The phrase plays at home and its alternatives play away. So an
# alternative that has a sentence of its own is scored there as the target, against a *panel* drawn from the
# rest of its pool. This is a literal baseline that shares a word with the phrase. $s_\text{over}$ is the
# phrase's lead over the panel less the mean lead of those alternatives, averaged over the two pools. A *rank*
# of 1 means that the phrase's lead is greater than any alternative's.

# %%
if pd.notna(it.get("rank_head")):
    say(
        f"{unit}, the lead of **{text(phrase)}** over its first pool's panel is "
        f"{number(it.s_head_pool, True)}. An alternative's at home is {number(it.s_head_alternatives, True)} "
        f"on average, and among them the phrase ranks number {it.rank_head:.0f}."
    )

# %%
if "s_over_alternatives" in done:
    show(figures.strip(phrases, "s_over_alternatives"), "alternatives", "A bar marks a group’s mean.")
    ranks = phrases.groupby("group", sort=False)[["rank_head", "rank_noun"]]
    firsts = ranks.agg(lambda rank: f"{rank.eq(1).sum()} of {rank.count()}" if rank.count() else "–")
    firsts.columns = ["rank 1 in the first pool", "rank 1 in the second pool"]
    table(firsts, "ranks", "Phrases that lead by more than any of their alternatives.")
    verdict(verdicts.gap(summary, "s_over_alternatives"))
elif study.params.controls:
    verdict("**This control was skipped.** No alternative has both its own sentence and a rival in its pool.")

# %% [markdown]
# ### Other ways to build the score
#
# <span id="term-sensitivity"></span>The headline averages each pool's scores, takes pools as large as they
# come, and under `geo` divides each sentence by its own number of tokens. Each *variant* changes one such
# choice, and computes the ratio again from the same scores.

# %%
if variants := [key for key in SENSITIVITY if key in done]:
    say("\n".join(f"- **{METRICS[key].name}.** {METRICS[key].meaning}" for key in variants))
    table(gaps(summary, ["ratio_u_idiom", *variants]), "variants", "The headline and its variants.")
if variants and len(study.groups) > 1:
    verdict(verdicts.sensitivity(summary))

# %% [markdown]
# ## Can single phrases be ranked?
#
# <span id="term-reliability"></span>A group's mean pools many sentences, but a phrase's value rests on its
# own few. The lines below are 95% intervals over a phrase's contexts. *Reliability* is the share of the
# variation between a group's phrases that is not such sampling noise. A ranking is usually trusted from 0.8.

# %%
show(figures.by_phrase(phrases, "h_s_log_idiom"), "phrase-intervals", "Each phrase, with its interval.")
verdict(verdicts.reliability(reliability(study.contexts())))

# %% [markdown]
# [Comparing the groups](05_figures.ipynb) puts an interval around the gap in each metric.
