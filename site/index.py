# %% [markdown]
# # Is a phrase more than its words?

# %%
import pandas as pd
from _parts import counted, failures, gap_is, group_key, listed, measured, origin, select

import synergy_lib as sl
from synergy_lib.metrics import CONTROLS, MATCHED, METRICS, SENSITIVITY
from synergy_lib.report import figures, verdicts
from synergy_lib.report.display import number, on_screen, say, show, table, term, text, verdict

results = sl.Results()
summary, datasets, headline = results.summary, results.manifest["datasets"], results.headline
compared, has_topics = len(results.groups) > 1, bool(measured(results, ["opacity"]))

# %%
sizes = [f"{group_key(results, group)} ({datasets[group]['phrases']:,})" for group in results.groups]
models = listed([f"[{text(model)}](gallery-{model}.ipynb)" for model in results.models])
say(
    "An idiom means more than its words do. This study asks the language "
    f"model{'s' if results.models[1:] else ''} {models} about {counted(len(results.expressions), 'phrase')}, "
    f"in the group{'s' if compared else ''} {listed(sizes)}."
)
failures(results)

# %%
QUESTIONS = {  # metric: the question that it answers, what to call it, and what it tracks
    "opacity": ("Is a phrase about something other than its words?", "opacity", "idiomatic meaning"),
    "ratio_u_idiom": (
        "Does it fit its sentences better than its words explain?",
        "the ratio $H_u/H(p)$",
        "how fixed and common a phrase is, more than its meaning",
    ),
}
keys = measured(results, QUESTIONS)
answers = [
    f"**{question}** {verdicts.plainly(summary, key, name)} This measure tracks {tracks}."
    for key, (question, name, tracks) in QUESTIONS.items()
    if key in keys
]
verdict("\n\n".join(answers) or verdicts.gap(summary, headline))
hint = on_screen("Point at one for its name, or click it to see what lies behind it.")
if keys[1:]:
    under = {key: results.config_with(key) for key in keys}
    drawn = figures.overview(results.by_phrase, headline, "opacity", under)
    show(drawn, "every-phrase", f"Every phrase, by both measures. {hint}")
else:
    show(results.figure("phrases", headline), "every-phrase", f"Every phrase, and each group’s mean. {hint}")

# %% [markdown]
# ## The result in detail

# %%
MODES = {"medial": "only sentences that go on after the phrase", "full": "all sentences"}
REDUCTIONS = {"geo": "probability per token", "joint": "probability of the whole sentence"}
say(gap_is(results))
if has_topics:
    say(
        "The model is asked what topics go with the phrase, and with each word. The phrase’s "
        f"{term('opacity')} is near 0 if its words have the same topics. It grows as they differ, and with "
        "how readily the model calls the phrase a metaphor."
    )
    verdict(verdicts.gap(summary, "opacity"))
if results.has_sentences:
    configs = pd.DataFrame([config for config in results.configs if config.mode])
    modes = [f"[`{m}`](02_profiles.ipynb#term-mode), {MODES[m]}" for m in configs["mode"].unique()]
    scores = [f"[`{r}`](01_scoring.ipynb#term-{r}), {REDUCTIONS[r]}" for r in configs.reduction.unique()]
    say(
        "Each phrase is scored in its own sentences, and so are alternatives that keep one of its parts. Its "
        f"lead over them is called *synergy*. The ratio {term(headline)} is 1 if it has none, and grows with "
        f"it. It is measured in {counted(len(configs), 'config')}. A *config* is a model, a choice of "
        f"sentences ({'; or '.join(modes)}) and a score ({'; or '.join(scores)})."
    )
    verdict(verdicts.gap(summary, headline))
show(
    results.figure("means", headline),
    "headline",
    f"The mean {term(headline)} with its 95% [interval](05_figures.ipynb#term-interval).",
)

# %%
if results.has_sentences and compared:
    answer = verdicts.confound(results.confound, brief=True)
    say(f"**[Is it only the denominator?](controls.ipynb#confound)** {answer}")
if results.has_sentences:
    answer = verdicts.context(summary) or "The controls’ page has each part of the phrases’ lead."
    if not measured(results, CONTROLS):
        answer = "This sweep ran without the controls, so it cannot say."
    say(f"**[Is it context or collocation?](controls.ipynb#collocation)** {answer}")
if len(results.ratings):
    say("**[Does it agree with people?](ratings.ipynb)**")
    for _, rated in results.ratings.groupby("rating", sort=False):
        say(verdicts.agreement(rated, "opacity" if has_topics else headline))

# %% [markdown]
# ## Which measure to use

# %%
uses = {
    "p_idiom": "and the other estimates are learnt from people’s judgements. Use them to **choose and match "
    "items**, but not to test a claim about those judgements.",
    "opacity": "tracks whether a phrase is about what its words are about, and rests on no human data. "
    "Use it to ask **how idiomatic** a phrase is. It needs a model that knows the phrase, and a small one "
    "reads many idioms literally.",
    "opacity_first": f"and {term('opacity_second')} say the same of each word. Use them to ask "
    "**which word is literal**.",
    "topic_shift": "is opacity without the question about metaphor, which favours verb phrases. Use it to "
    "**compare phrases of different types**.",
    "ratio_u_idiom": "tracks how much likelier a sentence is with the phrase than with its alternatives. "
    "Much of that is how common the word pair is, so a plain collocation scores high too. Use it to ask "
    "**how fixed** a phrase is, or to follow the report “Synergy over idiom contexts”, which defined it. "
    "It is no measure of idiomatic meaning.",
    "s_specific": "is the part of that lead which the phrase has only in its own sentences. Use it to ask "
    "**how far the context calls for the phrase**, with frequency taken out.",
    "surprisal": "is how unexpected the phrase is where it stands. It is the **baseline** that the others "
    "have to improve on.",
}
say("\n".join(f"- {term(key)} {uses[key]}" for key in measured(results, uses)))
if not has_topics:
    say(
        "This sweep has no topic measures, which are the ones to use for how idiomatic a phrase is. They "
        "need `topics` in the params, and frames in the phrases’ language."
    )

# %% [markdown]
# ## The data

# %%
lines = []
for group, dataset in datasets.items():
    sentences = f" in {counted(dataset['contexts'], 'sentence')}" if dataset["contexts"] else ""
    types = results.expressions[results.expressions.group == group].type.dropna().unique()
    kinds = f" ({listed([text(kind) for kind in types])})" if any(types) else ""
    size = f"{counted(dataset['phrases'], 'phrase')}{kinds}{sentences}"
    lines.append(f"- {group_key(results, group)}: {size}, from {origin(results, group)}.")
say("\n".join(lines))
say(
    "[Methods and provenance](provenance.ipynb) has the details, and the [plots](plots.ipynb) and "
    "[tables](tables.ipynb) have all the results. "
    + on_screen("The [explorer](explorer.ipynb) shows what lies behind a phrase’s numbers.")
)

# %%
matched = measured(results, MATCHED)
if matched and compared:
    balance = select(summary, **results.configs[0]._asdict())
    balance = balance[balance.metric.isin(matched)]
    largest = balance.hedges_g.abs().max()
    say(
        "### Are the groups matched? {#balance}\n\nHedges’ $g$ is the gap in standard deviations. "
        "Groups are usually called balanced if it stays under 0.25 in size. "
        + (
            "These groups are too small to give it."
            if pd.isna(largest)
            else f"The largest here is {number(largest)}."
        )
    )
    table(
        balance[["metric", "group", "versus", *(f"mean_{g}" for g in results.groups), "hedges_g"]],
        "balance",
        "The groups’ balance.",
    )

# %% [markdown]
# ## What is still open

# %%
caveats = ["**The sample.** The intervals treat the phrases as a random sample, which a chosen list is not."]
if results.has_sentences and results.configs[1:]:
    caveats.append(
        "**Configs are not replications.** They reuse the same phrases, and no interval is widened for the "
        "number of configs or measures."
    )
if has_topics:
    caveats.append(
        "**The frames.** A topic is one token, read after a few fixed questions. "
        "Other questions would give other numbers."
    )
if results.has_sentences:
    fewest, most = results.phrases.n_idiom_ctx.agg(["min", "max"]).astype(int)
    contexts = f"{fewest} to {most} sentences" if most > fewest else counted(most, "sentence")
    caveats += [
        "**Frequency.** A sentence’s score includes the phrase’s own probability, so a common word pair "
        "gains synergy in any sentence. "
        + (
            "The [balance table](#balance) shows how alike the groups are."
            if "log_frequency" in matched and compared
            else "Nothing here holds frequency equal between phrases."
        ),
        f"**The sentences.** Each phrase’s value rests on {contexts}, and is only as good as they are.",
        "**The pools are a choice.** Other alternatives would give other "
        "[profiles](02_profiles.ipynb#term-profiles). One that makes no sense in a sentence, or is not "
        "grammatical there, flatters the phrase.",
    ]
caveats.append(
    "**The measures.** They borrow their idea from partial information decomposition, but are none of that "
    "theory’s published measures. They describe language models, not speakers."
)
say("\n".join(f"- {caveat}" for caveat in caveats))

# %% [markdown]
# ## Notation
#
# <span class="on-screen">A dotted underline, here or on any page, leads to a definition.</span>

# %%
symbols = {
    r"[$y$, $\log P$](01_scoring.ipynb#term-sentence)": "A sentence and its log-probability.",
    "[$x$, $c$](02_profiles.ipynb#term-context)": "A phrase, and the words around it.",
    r"[$g(e \mid c)$](02_profiles.ipynb#term-score)": "The score of context $c$ with $e$ in its slot.",
    "[$p$, $q$, $r$](02_profiles.ipynb#term-profiles)": "The scores of the phrase, of the pool that keeps "
    "its first part, and of the pool that keeps its second.",
    "[$m$](02_profiles.ipynb#term-m)": "The greater of $q$ and $r$.",
    "[$U$, $S$, $s$](02_profiles.ipynb#term-split)": "The part of $p$ that $m$ covers, the excess, and "
    r"$\log p - \log m$.",
    r"[$\hat H$](03_entropies.ipynb#term-estimator)": "An estimate from the sampled contexts.",
    r"[$\varphi(s)$](03_entropies.ipynb#term-phi)": "The function that links the two forms of synergy.",
}
symbols = symbols if results.has_sentences else {}
for key in measured(results, [key for key in METRICS if key not in SENSITIVITY]):
    metric = METRICS[key]
    is_named = metric.label.lower() == metric.name.lower()
    symbols[term(key)] = metric.meaning if is_named else f"{metric.name}. {metric.meaning}"
say("| Symbol | Meaning |\n|---|--------|\n" + "\n".join(f"| {s} | {m} |" for s, m in symbols.items()))
