"""From seen classes' means to a prototype for every class, and the metric they are scored in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from zslearn.core.types import Array
from zslearn.gaussian.mixture import Agreement, Mixture
from zslearn.gaussian.names import total_variance
from zslearn.gaussian.regression import NO_CLASSES, Prediction, regression
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.whitening import Whitened

_PRIOR_ROWS_WORTH, _PRIOR_DEGREES = 2.0, 10
_NAME_DISCOUNT = 0.55  # names already speak through their own logit
_MOST_ROWS_WORTH = 20.0
_AMPLE_SKILL = 0.2
_NAME_CORRELATION, _PRIOR_CLASSES = 0.2, 3
_HALF_TRUSTED_ERRORS = 10
_SHORTEST = 0.01
_JITTER = 1e-12


def rows_worth(errors: Array, within: float, counts: Array, prior: float = _PRIOR_ROWS_WORTH) -> float:
    """How many rows a prediction is worth: the variance of a row over that of the prediction.

    `errors` are predictions less means of `counts` rows, so they hold those means' noise too.
    It takes both rows and classes to move the answer from the `prior`.
    """
    if within == 0:
        return prior
    excess = np.vecdot(errors, errors) - within / counts
    variance = float(np.average(excess, weights=np.square(counts / (counts + _PRIOR_ROWS_WORTH))))
    classes, degrees = len(counts), int(counts.sum()) - len(counts)
    evidence = degrees / (degrees + _PRIOR_DEGREES) * (classes - 1) / (classes + 1)
    return prior + evidence * (within / max(variance, within / _MOST_ROWS_WORTH) - prior)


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
    """The regression of means on descriptions. `own_weight` weighs a seen class's own mean."""

    def __init__(
        self, space: Whitened, points: Array, settings: Hyperparameters, known: Prediction | None = None
    ) -> None:
        self.space, self.settings = space, settings
        counts, means = space.columns.counts, space.means
        # A mean of fewer rows is a noisier target. The kernel's unit is the variance of the means.
        extra = rows_worth(means, space.within, counts) * (1 / counts - 1 / counts.max())
        self.regression = regression(points, settings.gamma, settings.noise + extra)
        self.whitened = known or self.prediction(means, space.prior_means)
        errors = means - self.whitened.without()[: len(means)]
        unexplained = float(np.vdot(errors, means)) / (float(np.vdot(means, means)) or 1)
        # Names are believed from the start; other descriptions only as far as they show skill.
        skill = min(max((1 - unexplained) / _AMPLE_SKILL, 0), 1)
        skill, discount = (1, _NAME_DISCOUNT) if space.columns.names else (skill, 1)
        worth = rows_worth(errors, space.within, counts, skill * _PRIOR_ROWS_WORTH)
        worth *= settings.pull * discount
        # Among few classes, a prediction from the others points at them. Trusting it would swap means.
        self.own_weight = (1 - worth / (counts + worth) / max(unexplained, 1) ** 2).astype(np.float32)

    def prediction(self, means: Array, prior_means: list[Array]) -> Prediction:
        """Of the means in any linear coordinates, given the prior means in the same ones."""
        prior = np.tensordot(self._prior_weights, prior_means, 1) if prior_means else None
        return Prediction(self.regression, means, prior)

    def prototypes(self, held: Array = NO_CLASSES) -> Prototypes:
        """As if the `held` classes had no rows."""
        points, errors = blend(self.whitened, self.own_weight, held)
        kept = np.delete(np.arange(len(self.own_weight)), held)
        centre = self.space.means[kept].mean(0)
        points -= centre
        weights = _solve_widened(points, errors * self._error_weight(held) ** 0.5)
        lengths = np.sqrt(np.maximum(np.vecdot(points, weights), 0))
        slope = np.ones_like(lengths)
        if len(kept) > 1 and (typical := float(lengths[kept].mean())):
            slope = (typical / np.maximum(lengths, _SHORTEST * typical)) ** self.settings.levelling
        weights = weights * slope[:, None]
        return Prototypes(weights, -np.square(slope * lengths) / 2 - weights @ centre, slope, errors)

    def mixture(self, held: Array = NO_CLASSES) -> Mixture | None:
        """How the names' logits join the log-densities, if there are names."""
        columns = self.space.columns
        if not columns.names:
            return None
        kept = np.isin(np.arange(len(columns.counts)), held, invert=True)
        return Mixture.of(columns, self._agreement, kept, self.settings.name_weight)

    def influence(self, prototypes: Prototypes, classes: Array, held: Array) -> Array:
        """The share of each of these classes' means in every class's weights, before its slope."""
        units = np.equal.outer(np.arange(len(self.own_weight)), classes).astype(np.float32)
        in_points, in_errors = blend(Prediction(self.regression, units), self.own_weight, held)
        in_metric = prototypes.weights @ (prototypes.errors.T @ in_errors) / prototypes.slope[:, None]
        return np.asarray(in_points - 1 / len(in_errors) - self._error_weight(held) * in_metric)

    def _error_weight(self, held: Array) -> float:
        """Beside names, errors count only as far as the prototypes still rest on predictions."""
        kept, names = np.delete(self.own_weight, held), self.space.columns.names
        predicted = 1 - float(kept.sum()) / len(names.vectors) if names else 1
        return self.settings.residual_share * predicted / (len(kept) + _HALF_TRUSTED_ERRORS)

    @cached_property
    def _agreement(self) -> Agreement:
        return Agreement.of(self.space.columns)

    @cached_property
    def _prior_weights(self) -> Array:
        """Least squares on what the regression cannot predict of the means and of the prior means.

        The weights of names have a prior of their own.
        """
        means, priors = self.space.means, self.space.prior_means
        errors = np.array([self.regression.errors(prior[: len(means)]).ravel() for prior in priors])
        gram, overlap = errors @ errors.T, errors @ self.regression.errors(means).ravel()
        if self.space.columns.names:
            ridge = _PRIOR_CLASSES * np.array([total_variance(prior) for prior in priors])
            gram, overlap = gram + np.diag(ridge), overlap + ridge * _NAME_CORRELATION / len(priors)
            overlap *= _NAME_DISCOUNT
        return np.asarray(np.linalg.lstsq(gram, overlap)[0], np.float32)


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
