# %% [markdown]
# # Reading the magnitudes

# %%
import numpy as np
from _parts import group_key, listed, needs, select

import synergy_lib as sl
from synergy_lib.report.display import config_name, number, say, term, text

results = sl.Results()
needs(results.has_sentences, "a dataset with sentences")
first = results.configs[0]
rows = select(results.summary, **first._asdict())


def by_group(key: str, reading) -> str:
    """Each group's mean of a metric, in the words of the function `reading`."""
    row = select(rows, metric=key).iloc[0]
    return listed([f"{reading(row[f'mean_{g}'])} for {group_key(results, g)}" for g in results.groups])


say(f"The examples on this page come from {config_name(first)}.")

# %% [markdown]
# ## Nats are factors

# %%
factors = by_group("h_s_log_idiom", lambda mean: f"{number(mean)} (a factor of {np.exp(mean):,.2f})")
say(
    f"{term('h_s_log_idiom')} is a natural logarithm: a lead of $s$ nats is a score $e^s$ times the better "
    f"pool’s. Per {'token' if first.reduction == 'geo' else 'sentence'}, its mean is {factors}. "
    "Sentences in which the phrase loses count as a factor of 1."
)

# %% [markdown]
# ## The ratio is a percentage

# %%
shares = by_group("ratio_u_idiom", lambda mean: f"{number(mean)} ({mean - 1:.1%} more)")
say(
    f"{term('ratio_u_idiom')} says how much surprisal is added when the better pool stands in for the phrase "
    f"wherever it scores worse. Its mean is {shares}. The denominator covers the whole sentence, so longer "
    "sentences pull the ratio towards 1."
)

# %% [markdown]
# ## A ratio above 1 is not yet a finding

# %%
wins = by_group("syn_frac_idiom", lambda mean: f"{mean:.0%}")
say(
    "Wins count and losses do not, so chance alone lifts the ratio above 1. Any phrase also has an advantage "
    "in a sentence that was written for it. The mean share of contexts in which a phrase beats both pools "
    f"is {wins}. Judge phrases by their distance from other phrases, not from 1."
)

# %% [markdown]
# ## Compare within a config
#
# [`geo`](01_scoring.ipynb#term-geo) values are per token and [`joint`](01_scoring.ipynb#term-joint) values
# per sentence, and models cut sentences into different tokens.

# %%
contrasts = select(rows, metric="ratio_u_idiom").dropna(subset="hedges_g")
if len(contrasts):
    sizes = listed(
        [
            f"{number(row.hedges_g, True)} for {text(row.group)} against {text(row.versus)}"
            for row in contrasts.itertuples()
        ]
    )
    say(
        "To compare configs, use Hedges’ $g$: the gap in units of the spread between phrases. For the "
        f"headline ratio it is {sizes}. The [controls page](controls.ipynb#inference) has it for every "
        "config."
    )

# %% [markdown]
# ## Two metrics run backwards

# %%
say(
    f"{term('h_s_idiom')} and {term('h_s_reg_idiom')} are surprisals of the excess, so more synergy makes "
    f"them smaller. Both also contain {term('entropy_idiom')}, and move with it."
)
