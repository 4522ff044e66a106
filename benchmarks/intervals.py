"""How often the 95% intervals hold the true value, by simulation: `python benchmarks/intervals.py`."""

import numpy as np
import pandas as pd

from synergy_lib.intervals import gap, mean_interval, paired_gap

STUDIES = 20_000
SIZES = (6, 10, 18, 50)
MEANS = {"normal": 0, "exponential": 1, "lognormal": np.exp(1 / 2)}


def draw(rng, shape, n):
    """A column for each study, with a true mean of 0."""
    return pd.DataFrame(getattr(rng, shape)(size=(n, STUDIES))) - MEANS[shape]


def intervals(rng, shape, n):
    a, b, many = (draw(rng, shape, size) for size in (n, n, 4 * n))
    yield "Mean, or paired gap with differences of this shape", mean_interval(a)
    paired = paired_gap(a - b)
    yield "Paired gap, both members of this shape", (paired.paired_low, paired.paired_high)
    others = {
        "Gap, like groups": b,
        "Gap, one group twice as spread": 2 * b,
        "Gap, one group four times as large": many,
        "Gap, the smaller group twice as spread": many / 2,
        "Gap, against a normal group": draw(rng, "normal", n),
    }
    for name, other in others.items():
        gaps = gap(a, other)
        yield name, (gaps.ci_low, gaps.ci_high)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    rows = [
        (name, shape, n, 100 * ((low < 0) & (high > 0)).mean())
        for shape in MEANS
        for n in SIZES
        for name, (low, high) in intervals(rng, shape, n)
    ]
    table = pd.DataFrame(rows, columns=["interval", "shape", "n", "covered"])
    print(table.pivot_table("covered", ["interval", "shape"], "n", sort=False).round(1).to_string())
