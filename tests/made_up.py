"""The tables of a sweep, from per-phrase numbers drawn at random."""

from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd

from synergy_lib.confound import confound
from synergy_lib.contrasts import compare_models, contrasts
from synergy_lib.ratings import correlate


def by(phrases, columns, compute):
    groups = phrases.groupby(columns, sort=False)
    return pd.concat([compute(rows).assign(**dict(zip(columns, key, strict=True))) for key, rows in groups])


def sweep(shifts, n=8, models=("small",), reductions=("geo",), noise=1.0):
    """`shifts` has each group's mean, or its mean under each model. With `noise=0` every phrase ties."""
    rng, tables = np.random.default_rng(0), []
    for (m, model), (g, (group, shift)) in product(enumerate(models), enumerate(shifts.items())):
        mean = np.broadcast_to(shift, len(models))[m]
        names = {"phrase": [f"{group} {i}" for i in range(n)], "expression": g * n + np.arange(n)}
        once = {key: mean + noise * rng.normal(size=n) for key in ("opacity", "s_slot", "surprisal")}
        for reduction in reductions:
            keys = ["ratio_u_idiom", "ratio_u_max", "h_s_log_idiom", "entropy_idiom"]
            each = {key: 9 + mean + noise * rng.normal(size=n) for key in keys}
            config = {"model": model, "mode": "medial", "reduction": reduction}
            tables.append(pd.DataFrame(config | {"group": group, "verb": range(n)} | names | once | each))
    phrases, config = pd.concat(tables, ignore_index=True), ["model", "mode", "reduction"]
    first = phrases.drop_duplicates("phrase").set_index("phrase")
    rated = pd.DataFrame({"literalness": -first.opacity})
    return SimpleNamespace(
        phrases=phrases,
        summary=by(phrases, config, contrasts),
        confound=by(phrases, config, confound),
        ratings=by(phrases, config, lambda rows: correlate(rows, rated)),
        comparisons=by(phrases, config[1:], compare_models) if len(models) > 1 else pd.DataFrame(),
        layers=pd.DataFrame(
            [(model, "literalness", layer, layer / 2, 0.3 * layer) for model in models for layer in (1, 2)],
            columns=["model", "rating", "layer", "depth", "rho"],
        ),
        rated=rated,
        numbers={model: 10.0**m for m, model in enumerate(models)},
        number_name="training step",
        headline="ratio_u_idiom",
        has_sentences=True,
    )
