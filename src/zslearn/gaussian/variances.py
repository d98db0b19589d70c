"""Each class's own column variances, predicted from its description: a naive Bayes model."""

from dataclasses import dataclass

import numpy as np

from zslearn.core.types import Array
from zslearn.gaussian.prototypes import MeanModel, blend, shrinkage_weights
from zslearn.gaussian.regression import NO_CLASSES, Prediction

_PRIOR_DEGREES = 2.0
_LEAST_VARIANCE = 1e-6
_LOG_VARIANCE_NOISE = 2.0  # the variance of a log sample variance, times its degrees of freedom


@dataclass(frozen=True, eq=False)
class Diagonals:
    """Gaussians with these `means`, and variances `exp(logs) + mean_variance`."""

    means: Array
    logs: Array
    mean_variance: Array

    @property
    def variances(self) -> Array:
        return np.asarray(np.exp(self.logs) + self.mean_variance)

    def coefficients(self) -> tuple[Array, Array, Array]:
        """Log-densities are `rows**2 @ squares + rows @ weight + bias`."""
        variances = self.variances
        weight = self.means / variances
        bias = -(np.vecdot(weight, self.means) + np.log(variances).sum(1)) / 2
        return (-0.5 / variances).T, weight.T, bias

    def paired(self, rows: Array) -> Array:
        """The log-density of each row under the Gaussian in the same position."""
        variances = self.variances
        return np.asarray(-(np.square(rows - self.means) / variances + np.log(variances)).sum(-1) / 2)


class VarianceModel:
    def __init__(self, mean_model: MeanModel) -> None:
        columns = mean_model.space.columns
        self._mean_model, self._degrees = mean_model, (columns.counts - 1).astype(np.float32)
        self._pooled = np.maximum(columns.scatter.variances, _LEAST_VARIANCE).astype(np.float32)
        logs = self._logs(columns.squares, self._degrees[:, None])
        self._typical, self._range = logs.mean(0), (logs.min(0), logs.max(0))
        self._means = mean_model.prediction(columns.means, columns.prior_means)
        self._prediction = Prediction(mean_model.regression, logs - self._typical)
        errors = self._prediction.targets - self._prediction.without()[: len(logs)]
        noise = _LOG_VARIANCE_NOISE * logs.shape[1]
        self._own_weight = shrinkage_weights(self._prediction.targets, errors, noise, columns.counts)
        self._own_weight *= self._degrees > 0

    def diagonals(self, held: Array = NO_CLASSES) -> Diagonals:
        """As if the `held` classes had no rows."""
        own_weight = self._mean_model.own_weight
        means, errors = blend(self._means, own_weight, held)
        logs = blend(self._prediction, self._own_weight, held)[0] + self._typical
        unsure = np.ones(len(means), np.float32)
        unsure[: len(own_weight)] = 1 - own_weight
        unsure[held] = 1
        mean_variance = unsure[:, None] * np.median(np.square(errors), axis=0)
        return Diagonals(means, logs.clip(*self._range), mean_variance)

    def without_draws(
        self, diagonals: Diagonals, classes: Array, draws: Array, mean_shift: Array
    ) -> Diagonals:
        """For each of the classes' draws, its class as if it lacked that draw."""
        squares = self._mean_model.space.columns.squares[classes, None]
        degrees = self._degrees[classes, None, None]
        lost = self._logs(squares, degrees) - self._logs(np.maximum(squares - draws**2, 0), degrees - 1)
        moved = (self._mean_model.own_weight[classes, None] * mean_shift)[..., None] * draws
        return Diagonals(
            diagonals.means[classes, None] + moved,
            diagonals.logs[classes, None] - self._own_weight[classes, None, None] * lost,
            diagonals.mean_variance[classes, None],
        )

    def _logs(self, squares: Array, degrees: Array) -> Array:
        return np.asarray(
            np.log((squares + _PRIOR_DEGREES * self._pooled) / (degrees + _PRIOR_DEGREES))
        )
