# %% [markdown]
# # Replicating the report
#
# The sentence measures come from the report "Synergy over idiom contexts". Neither its sentences nor its
# literal phrases are published with it, so only the idioms' side can be compared, and on other sentences.
#
# ## The idioms under gpt2

# %%
from pathlib import Path

import pandas as pd
from _parts import PUBLIC, SHIPPED, counted, gpt2_in, needs, replications, select

import synergy_lib as sl
from synergy_lib.report.display import say, table, text, verdict
from synergy_lib.report.verdicts import span

results = sl.Results()
sweeps = replications(results)
needs(sweeps, "a sweep of gpt2 on the idioms that come with the software, or on the public ones")

# As the report prints them: three means, and the number of phrases with a finite value of the last.
KEYS = ["entropy_idiom", "h_s_log_idiom", "ratio_u_idiom", "h_s_idiom"]
PUBLISHED = {
    ("medial", "geo"): (4.405, 0.597, 1.143, 15),
    ("medial", "joint"): (53.784, 5.423, 1.105, 10),
    ("full", "geo"): (4.748, 0.507, 1.110, 5),
    ("full", "joint"): (56.326, 4.097, 1.075, 4),
}
COLUMNS = {SHIPPED: "here, on other sentences", PUBLIC: "here, on the public set"}

# %%
rows = []
for (mode, reduction), values in PUBLISHED.items():
    for key, value in zip(KEYS, values, strict=True):
        statistic = "finite" if key == "h_s_idiom" else "mean"
        ours = {}
        for source, sweep in sweeps.items():
            found = select(sweep.summary, model=gpt2_in(sweep), mode=mode, reduction=reduction, metric=key)
            ours[COLUMNS[source]] = next(iter(found[f"{statistic}_{sweep.groups[0]}"]), None)
        if any(value is not None for value in ours.values()):
            labels = {"mode": mode, "reduction": reduction, "metric": key}
            rows.append(labels | {"published in the report": value} | ours)

for source, sweep in sweeps.items():
    dataset = sweep.manifest["datasets"][sweep.groups[0]]
    say(
        f"The column *{COLUMNS[source]}* comes from the sweep {text(sweep.folder.name)}: "
        f"{counted(dataset['phrases'], 'idiom')} in {counted(dataset['contexts'], 'sentence')}, from "
        f"{source}."
    )
say("The published column is quoted from the report, and is no result of ours.")
compared = pd.DataFrame(rows, dtype="object")
ratios = select(compared, metric="ratio_u_idiom")
for column in (COLUMNS[source] for source in sweeps):
    ours, theirs = ratios[column].astype(float), ratios["published in the report"].astype(float)
    shares = (ours - 1) / (theirs - 1)
    verdict(
        f"**{column.capitalize()}, the idioms’ ratio is within {(ours - theirs).abs().max():.3f} of the "
        f"report’s in every config.** It is {span(ours, sign=False)}, against {span(theirs, sign=False)}. "
        f"Its distance from 1, which is what counts, is {span(shares, percent=True)} of the report’s."
    )
about = "The idioms’ means under gpt2. For $H_s$ it is the number of phrases with a finite value."
table(compared, "replication", about)

# %% [markdown]
# Exact agreement is not to be expected. Besides the sentences, the scoring differs: here they keep their
# capitals and final punctuation, and every alternative is inflected to fit.
#
# ## The public set
#
# A public set of 18 idioms has the report's design, and is probably a version of its idiom set
# [@socolof2025idiom]. It states no licence, so you need a copy of your own. Take
# `prosody_stickiness_scores.csv` from the GitHub repository `michaelasocolof/idiom_processing`, put it in
# `data/`, and run this in the study folder:

# %%
in_checkout = Path("../Makefile").is_file()
say(f"```sh\n{'make report PARAMS=' if in_checkout else 'synergy run '}params/replication.yml\n```")
