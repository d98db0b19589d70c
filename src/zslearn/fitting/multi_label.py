"""One yes-or-no classifier a label, in closed form, with its name's vector as the prior.

Ridge regression predicts each label from the rows. Its leave-one-out predictions, which cost one
more product, then train a small logistic model that all labels share: it learns how far to believe
the regression and the name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from zslearn.core.types import Array

Solver: TypeAlias = Callable[[Array, float], Array]

_PENALTIES = np.geomspace(0.1, 10, 5)  # for rows whose mean squared length is 1
_PRIOR_BLANK_ROWS = 5  # so that a label of the only row is not taken for a label of every row
_ROWS_OF_A_HALF_SHARE = 8  # the regression on fewer rows yields to the names
_CORRECTION_ODDS, _CORRECTION_PENALTY = 12.0, 1.0
_MOST_PAIRS = 200_000
# Log-odds before any row: for the regression's prediction of the label, its prediction of the name's
# standard score, that score, and a constant. A label with no examples has only the last two.
_PRIOR = np.array([7.0, -0.7, 1.5, -4.5])
_NAME_PRIOR = np.array([1.5, -4.5])
_SPREADS, _NAME_SPREADS = np.array([3.0, 0.7, 1.0, 2.0]), np.array([0.2, 0.4])  # around those
_PRIOR_F1, _PRIOR_ROWS = 0.4, 30


@dataclass(frozen=True, eq=False)
class LabelModel:
    """Log-odds are `rows @ weight + bias`."""

    weight: Array
    bias: Array
    thresholds: Array


def fit_labels(X: Array, Y: Array, names: Array, name_spread: float) -> LabelModel:
    """`Y` marks each row's labels. `X @ names` scores the names, with about this spread; zero if none.

    A label that no row has is taken to be unmarked rather than absent, and is left to its name.
    """
    count, seen = len(X), np.asarray(Y.any(axis=0))
    centre = X.sum(axis=0) / max(count, 1)
    rows, degrees = X - centre, max(count - 1, 0)
    squares = np.square(rows @ names).sum() / len(seen) + _PRIOR_ROWS * name_spread**2
    names = names / np.sqrt(squares / (degrees + _PRIOR_ROWS))
    # The mean of a few rows says more of their labels than of the names' bias.
    name_bias = -centre @ names * count / (count + _PRIOR_ROWS)
    by_name, Y = (X @ names + name_bias)[:, seen], Y[:, seen]

    scored = np.random.default_rng(0).permutation(count)[: _MOST_PAIRS // len(seen) + 1]
    pairs = Y.sum(axis=0) > Y[scored]  # a label that only this row has would not be seen without it
    marks, name_scores = Y[scored][pairs], by_name[scored][pairs]
    (slope, name_offset), threshold = _logistic(
        np.c_[name_scores, np.ones(len(marks))], marks, _NAME_PRIOR, _NAME_SPREADS
    )
    model = LabelModel(slope * names, slope * name_bias + name_offset, np.full(len(seen), threshold))
    if not seen.any():
        return model

    weight, bias, held_out, solve = _ridge(rows, Y, by_name, scored)
    terms = np.c_[held_out[0][pairs], held_out[1][pairs], name_scores, np.ones(len(marks))]
    coefficients, cut = _logistic(terms, marks, _PRIOR, _SPREADS)
    share = count**2 / (count**2 + _ROWS_OF_A_HALF_SHARE**2)
    *slopes, offset = share * coefficients + (1 - share) * np.array([0, 0, slope, name_offset])
    model.weight[:, seen] = np.stack([*weight, names[:, seen]], axis=-1) @ slopes
    model.bias[seen] = np.stack([*(bias - centre @ weight), name_bias[seen]], axis=-1) @ slopes + offset
    name_errors = Y - expit(slope * by_name + name_offset)
    correction = (1 - share) * _CORRECTION_ODDS * solve(name_errors, _CORRECTION_PENALTY)
    model.weight[:, seen] += correction
    model.bias[seen] -= centre @ correction
    model.thresholds[seen] = share * cut + (1 - share) * threshold
    return model


def _ridge(rows: Array, Y: Array, by_name: Array, scored: Array) -> tuple[Array, Array, Array, Solver]:
    """Weights and biases for both targets, and their predictions for each scored row without it.

    Last comes a function from another target and a penalty to its weights.
    """
    values, axes = np.linalg.eigh(rows.T @ rows)
    targets = np.stack([Y, by_name]).astype(np.float64)
    mean_leverage = 1 / (len(rows) + _PRIOR_BLANK_ROWS)
    means = targets.sum(axis=1) * mean_leverage
    moments, points = axes.T @ (rows.T @ targets), rows[scored] @ axes
    unit = values.sum() / len(rows) or 1

    def solve(target: Array, penalty: float) -> Array:
        return np.asarray(axes / (values.clip(0) + penalty * unit) @ (axes.T @ (rows.T @ target)))

    def solved(penalty: float) -> tuple[Array, Array]:
        gains = 1 / (values.clip(0) + penalty * unit)
        errors = targets[:, scored] - means[:, None] - (points * gains) @ moments
        return gains, errors / (1 - mean_leverage - np.square(points) @ gains)[:, None]

    gains, errors = min(map(solved, _PENALTIES), key=lambda each: np.square(each[1][0]).sum())
    return (axes * gains) @ moments, means, targets[:, scored] - errors, solve


def _logistic(terms: Array, marks: Array, prior: Array, spreads: Array) -> tuple[Array, float]:
    """The likeliest coefficients under a Gaussian prior, and the threshold for the best F1."""

    def loss(coefficients: Array) -> tuple[float, Array]:
        odds, gap = terms @ coefficients, (coefficients - prior) / spreads**2
        value = np.logaddexp(0, odds).sum() - odds @ marks + gap @ (coefficients - prior) / 2
        return value, (expit(odds) - marks) @ terms + gap

    coefficients = minimize(loss, prior, jac=True, method="L-BFGS-B").x
    # Calibrated probabilities give the best F1 when cut at half of it (Lipton et al. 2014).
    hits = marks[np.argsort(-terms @ coefficients)].cumsum()
    answers = np.arange(1, len(hits) + 1) + marks.sum()
    f1 = (2 * hits + _PRIOR_ROWS * _PRIOR_F1) / (answers + _PRIOR_ROWS)
    return coefficients, float(f1.max() if len(f1) else _PRIOR_F1) / 2
