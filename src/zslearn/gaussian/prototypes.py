"""From seen classes' means to a prototype for every class, and the metric they are scored in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from zslearn.core.types import Array
from zslearn.gaussian.regression import NO_CLASSES, Prediction, regression
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.whitening import Whitened

_ROWS_WORTH_UNMEASURED = 2.0
_MOST_ROWS_WORTH = 20.0
_AMPLE_SKILL = 0.2
_SHORTEST = 0.01
_JITTER = 1e-12


def rows_worth(errors: Array, within: float, counts: Array) -> float:
    """How many rows a prediction is worth: the variance of a row over that of the prediction.

    `errors` are predictions less means of `counts` rows, so they hold those means' noise too.
    """
    if within == 0:
        return _ROWS_WORTH_UNMEASURED
    excess = np.vecdot(errors, errors) - within / counts
    variance = np.average(excess, weights=np.square(counts / (counts + _ROWS_WORTH_UNMEASURED)))
    return within / max(float(variance), within / _MOST_ROWS_WORTH)


def shrinkage_weights(
    targets: Array, errors: Array, within: float, counts: Array, pull: float = 1
) -> Array:
    """Each class's weight on its own centred target, against a prediction with these `errors`."""
    unexplained = float(np.vdot(errors, targets)) / (float(np.vdot(targets, targets)) or 1)
    worth = pull * rows_worth(errors, within, counts)
    if within == 0:  # then only its skill speaks for a prediction
        worth *= min(max((1 - unexplained) / _AMPLE_SKILL, 0), 1)
    # Among few classes, a prediction from the others points at them. Leaning on it would swap means.
    return np.asarray(1 - worth / (counts + worth) / max(unexplained, 1) ** 2, np.float32)


def blend(prediction: Prediction, own_weight: Array, held: Array = NO_CLASSES) -> tuple[Array, Array]:
    """Predictions moved toward the targets by `own_weight`, and the errors of the classes not held."""
    rows, kept = prediction.without(held), np.delete(np.arange(len(own_weight)), held)
    errors = prediction.targets[kept] - rows[kept]
    rows[kept] += own_weight[kept, None] * errors
    return rows, errors


@dataclass(frozen=True, eq=False)
class Prototypes:
    """Scores of whitened rows are `rows @ weights.T + bias`.

    That is the log-density around each point times its `slope`, in a metric widened by the `errors`.
    """

    weights: Array
    bias: Array
    slope: Array
    errors: Array


class MeanModel:
    """The regression of means on descriptions. `own_weight` is a seen class's on its own mean."""

    def __init__(self, space: Whitened, points: Array, settings: Hyperparameters) -> None:
        self.space, self.settings = space, settings
        counts, means = space.columns.counts, space.means
        # A mean of fewer rows is a noisier target. The kernel's unit is the variance of the means.
        extra = rows_worth(means, space.within, counts) * (1 / counts - 1 / counts.max())
        self.regression = regression(points, settings.gamma, settings.noise + extra)
        self.whitened = self.prediction(means, space.prior_means)
        errors = means - self.whitened.without()[: len(means)]
        self.own_weight = shrinkage_weights(means, errors, space.within, counts, settings.pull)

    def prediction(self, means: Array, prior_means: list[Array]) -> Prediction:
        """Of the means in any linear coordinates, given the prior_means in the same ones."""
        prior = np.tensordot(self._prior_weights, prior_means, 1) if prior_means else None
        return Prediction(self.regression, means, prior)

    def prototypes(self, held: Array = NO_CLASSES) -> Prototypes:
        """As if the `held` classes had no rows."""
        points, errors = blend(self.whitened, self.own_weight, held)
        weights = _solve_widened(points, errors * (self.settings.residual_share / len(errors)) ** 0.5)
        kept = np.delete(np.arange(len(self.own_weight)), held)
        lengths = np.sqrt(np.maximum(np.vecdot(points, weights), 0))
        typical = float(lengths[kept].mean()) or 1.0
        slope = (typical / np.maximum(lengths, _SHORTEST * typical)) ** self.settings.levelling
        return Prototypes(weights * slope[:, None], -np.square(slope * lengths) / 2, slope, errors)

    def influence(self, prototypes: Prototypes, classes: Array, held: Array) -> Array:
        """The share of each of these classes' means in every class's weights, before its slope."""
        units = np.equal.outer(np.arange(len(self.own_weight)), classes).astype(np.float32)
        in_points, in_errors = blend(Prediction(self.regression, units), self.own_weight, held)
        in_metric = prototypes.weights @ (prototypes.errors.T @ in_errors) / prototypes.slope[:, None]
        return np.asarray(in_points - self.settings.residual_share / len(in_errors) * in_metric)

    @cached_property
    def _prior_weights(self) -> Array:
        """Least squares on what the regression cannot predict of the means and of the prior_means."""
        means = self.space.means
        prior_means = np.array(
            [self.regression.errors(g[: len(means)]).ravel() for g in self.space.prior_means]
        )
        overlap = prior_means @ self.regression.errors(means).ravel()
        return np.asarray(np.linalg.lstsq(prior_means @ prior_means.T, overlap)[0], np.float32)


def _solve_widened(points: Array, factor: Array) -> Array:
    """`points @ inv(I + F.T @ F)`, solved in the smaller side of the factor `F`."""
    if not factor.any():
        return points
    factor, wide = factor.astype(np.float64), len(factor) < 0.75 * factor.shape[1]
    gram = factor @ factor.T if wide else factor.T @ factor
    gram[np.diag_indices_from(gram)] += 1 + _JITTER * gram.trace()
    lower = cho_factor(gram, check_finite=False)
    if wide:
        solved = points - cho_solve(lower, factor @ points.T, check_finite=False).T @ factor
    else:
        solved = cho_solve(lower, points.T, check_finite=False).T
    return np.asarray(solved, np.float32)
