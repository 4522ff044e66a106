# %% [markdown]
# # Against people's ratings
#
# Does a measure put phrases in the order that people do? Spearman's $\rho$ is their rank correlation, over
# the rated phrases of all groups together. Its sign depends on which way the rating scale runs.
#
# A measure earns its keep only if it tells more than how surprising the phrase is. So each also gets its
# correlation *at equal surprisal*, and its *advantage*: how much larger its $\rho$ is than surprisal's,
# whatever their signs.

# %%
import pandas as pd
from _parts import listed, measured, needs, seen, select

import synergy_lib as sl
from synergy_lib.metrics import CONFIG, ESTIMATES
from synergy_lib.ratings import differences, disagreements
from synergy_lib.report import verdicts
from synergy_lib.report.display import config_name, on_screen, say, show, table, term, text, verdict
from synergy_lib.report.rows import rows_for

results = sl.Results()
needs(len(results.ratings), "`ratings` in the params")
main = measured(results, ["opacity", "ratio_u_idiom", "s_specific"])
baselines = measured(results, ["surprisal", "phrase_surprisal"])

if unmatched := results.manifest["ratings_unmatched"]:
    more = f", and {len(unmatched) - 10} more" if unmatched[10:] else ""
    say(f"Rated, but in no dataset: {text(', '.join(unmatched[:10]))}{more}.")

# %%
LABELS = ["metric", *CONFIG]
ALONE_COLUMNS = ["rho", "ci_low", "ci_high", "n"]
BESIDE_COLUMNS = ["n_shared", "rho_shared", "rho_surprisal", "advantage", "advantage_low", "advantage_high"]
BESIDE_COLUMNS += ["rho_partial", "partial_low", "partial_high"]


def stacked(rows: pd.DataFrame, keys: list[str], *others: str) -> pd.DataFrame:
    """Each metric's rows, once for each config that can change it or the `others`."""
    every = pd.concat([rows_for(rows, key, *others) for key in keys])
    return every.fillna(dict.fromkeys(every.filter(CONFIG), ""))


for number, (rating, rows) in enumerate(results.ratings.groupby("rating", sort=False), start=1):
    name = f"ratings-{number}"
    say(f"## {text(rating)} {{#{name}}}")
    tested = rows.dropna(subset="rho")
    estimates = tested[tested.metric.isin(ESTIMATES)]
    best = list(estimates.sort_values("rho", key=abs).metric[-1:])
    keys = [key for key in best + main if key in set(tested.metric)]
    paragraphs = [verdicts.ratings(rows, key) for key in keys]
    verdict("\n\n".join(paragraphs + [verdicts.agreement(rows, key) for key in baselines]))
    if best:
        say(f"Of the estimates, {term(best[0])} agrees best.")
    if rows.metric.isin(ESTIMATES).any() and (flattered := seen(results)):
        say(f"{flattered} Those phrases are left out of the estimates’ agreement.")
    for key in [key for key in main[:2] if key in keys]:
        caption = f"Each phrase’s rating and its {term(key)}. {on_screen('Point at one for its name.')}"
        show(results.figure("ratings", key, rating=rating), f"{name}-{key}", caption)
    caption = "Every measure’s correlation. A point is filled if its 95% interval excludes 0."
    show(results.figure("correlations", keys[0] if keys else None, rating=rating), name, caption)
    table(
        stacked(rows, rows.metric.unique()).filter(LABELS + ALONE_COLUMNS), name, "Every measure’s agreement."
    )
    if keys:
        held = stacked(rows, keys, "surprisal").dropna(subset="rho_partial").filter(LABELS + BESIDE_COLUMNS)
        about = "Beside surprisal under the same model, on the phrases that have both."
        table(held, f"{name}-surprisal", about)
    if keys[1:]:
        under = listed([f"{term(key)} under {config_name(results.config_with(key))}" for key in keys])
        about = f"The size of one measure’s ρ less another’s, on the phrases that have both: {under}."
        table(differences(results.by_phrase, results.rated[rating], keys), f"{name}-differences", about)

    for model, phrases in results.phrases.drop_duplicates(["model", "expression"]).groupby(
        "model", sort=False
    ):
        own = select(tested, model=model)
        if key := next((key for key in keys if key in set(own.metric)), None):
            about = f"Where people and {term(key)} under {text(model)} disagree most. "
            about += "Rank 1 is the lowest rating."
            table(disagreements(phrases, results.rated[rating], key), f"{name}-{model}-disagreements", about)
    if rating in set(results.layers.get("rating", [])):
        caption = "A [readout](07_readouts.ipynb) of each single layer, cross-validated on these ratings."
        show(results.figure("layers", rating=rating), f"{name}-layers", caption)
