"""Scored stimuli made up for tests, with no model behind them."""

import pandas as pd
from hypothesis import strategies as st

LOGP = st.floats(-2000, -0.01)
POOL = st.lists(LOGP, min_size=1, max_size=4)
CONTEXTS = st.lists(st.tuples(LOGP, POOL, POOL), min_size=1, max_size=6)


def scored(contexts, phrase="x", group="idiom", n_scored=1):
    """`contexts` holds (log p, the head pool's log scores, the noun pool's) for each context."""
    rows = [
        {"row": row, "condition": condition, "filler": f"{condition}{i}", "logp": float(logp)}
        for row, (target, head, noun) in enumerate(contexts)
        for condition, pool in [("idiom", [target]), ("head", head), ("noun", noun)]
        for i, logp in enumerate(pool)
    ]
    text = {"left": "a ", "slot": phrase, "right": " b", "medial": True}
    return pd.DataFrame(rows).assign(group=group, phrase=phrase, n_scored=n_scored, set="own", **text)
