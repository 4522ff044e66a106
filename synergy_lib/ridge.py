"""A linear readout: ridge regression from hidden states and a few other numbers to people's judgements.

There are far more states than phrases, so it is solved in its dual form, over the phrases' inner products.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.special import expit

# In units of the number of states, and how much each of the other numbers counts beside all the states.
PENALTIES = (0.125, 0.25, 0.5, 1, 2, 4, 16, 64)
WEIGHTS = (0.001, 0.01, 3)
FOLDS = 10
SMALLEST_SPREAD = 1e-6


class Fit(NamedTuple):
    """An estimate is `slope` × (the inner products with the fitted phrases @ `dual`) + `bias`."""

    weight: float
    dual: np.ndarray
    slope: float
    bias: float


def _logistic(values: np.ndarray, labels: np.ndarray) -> tuple[float, float]:
    """The slope and bias that turn `values` into log-odds: Platt's scaling, by Newton's method."""
    ones = labels.sum()
    targets = np.where(labels == 1, (ones + 1) / (ones + 2), 1 / (len(labels) - ones + 2))
    design, line = np.column_stack([values, np.ones(len(values))]), np.zeros(2)
    for _ in range(25):
        p = expit(design @ line)
        line += np.linalg.lstsq(design.T * (p * (1 - p)) @ design, design.T @ (targets - p), rcond=None)[0]
    return line[0], line[1]


class Ridge:
    """`states` is [phrases, many] and `numbers` [phrases, few]. With `labels`, estimates are log-odds."""

    def __init__(self, states: np.ndarray, numbers: np.ndarray, labels: bool = False) -> None:
        self.labels = labels
        self.means = states.mean(0), numbers.mean(0)
        spreads = [np.where(x.std(0) > SMALLEST_SPREAD, x.std(0), np.inf) for x in (states, numbers)]
        self.units = spreads[0] * states.shape[1] ** 0.5, spreads[1]
        self.blocks = (states - self.means[0]) / self.units[0], (numbers - self.means[1]) / self.units[1]
        self.products = [(block @ block.T).astype(float) for block in self.blocks]

    def _kernel(self, weight: float, rows: np.ndarray, fitted: np.ndarray) -> np.ndarray:
        of_states, of_numbers = (products[np.ix_(rows, fitted)] for products in self.products)
        return of_states + weight * of_numbers

    def _fit(self, rows: np.ndarray, y: np.ndarray) -> Fit:
        """The weight and penalty are those that best predict each of these rows from the others."""
        centred, tried = y - y.mean(), []
        for weight in WEIGHTS if self.blocks[1].size else WEIGHTS[:1]:
            sizes, axes = np.linalg.eigh(self._kernel(weight, rows, rows) + 1)  # the 1 is an intercept
            for penalty in PENALTIES:
                dual = axes @ (axes.T @ centred / (sizes + penalty))
                errors = dual / (axes**2 @ (1 / (sizes + penalty)))
                tried.append((np.mean(errors**2), weight, dual, centred - errors))
        _, weight, dual, left_out = min(tried, key=lambda each: each[0])
        slope, bias = _logistic(left_out, y) if self.labels else (1, y.mean())
        return Fit(weight, dual, slope, bias + slope * dual.sum())

    def cross_validated(self, y: np.ndarray) -> np.ndarray:
        """Each phrase's estimate from a fit, and a choice of penalty, in which its fold played no part."""
        order = np.lexsort((np.random.default_rng(0).random(len(y)), y))  # so that the folds are alike
        estimates = np.empty(len(y))
        for fold in range(FOLDS):
            held = order[fold::FOLDS]
            rest = np.setdiff1d(order, held)
            fit = self._fit(rest, y[rest])
            estimates[held] = fit.slope * self._kernel(fit.weight, held, rest) @ fit.dual + fit.bias
        return estimates

    def weights(self, y: np.ndarray) -> dict[str, np.ndarray]:
        """The fit to every phrase, for raw inputs: states @ "states" + numbers @ "numbers" + "bias"."""
        fit = self._fit(np.arange(len(y)), y)
        states = (fit.slope * fit.dual @ self.blocks[0] / self.units[0]).astype(np.float32)
        numbers = fit.slope * fit.weight * fit.dual @ self.blocks[1] / self.units[1]
        bias = fit.bias - self.means[0].astype(float) @ states - self.means[1] @ numbers
        return {"states": states, "numbers": numbers, "bias": np.array([bias])}
