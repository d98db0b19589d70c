"""Each class's own column variances, predicted from its description: a naive Bayes model."""

from dataclasses import dataclass

import numpy as np

from zslearn.core.types import Array
from zslearn.gaussian.prototypes import MeanModel
from zslearn.gaussian.regression import NO_CLASSES, Prediction

_PRIOR_DEGREES = 2.0
_PREDICTION_DEGREES = 8.0
_LEAST_VARIANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Diagonals:
    """Gaussians with these `means`, and variances `exp(logs)`."""

    means: Array
    logs: Array

    def coefficients(self) -> tuple[Array, Array, Array]:
        """Log-densities are `rows**2 @ squares + rows @ weight + bias`."""
        precisions = np.exp(-self.logs)
        weight = self.means * precisions
        bias = -(np.vecdot(weight, self.means) + self.logs.sum(1)) / 2
        return (-0.5 * precisions).T, weight.T, bias

    def paired(self, rows: Array) -> Array:
        """The log-density of each row under the Gaussian in the same position."""
        return np.asarray(-(np.square(rows - self.means) * np.exp(-self.logs) + self.logs).sum(-1) / 2)


class VarianceModel:
    """A description may tell which columns a class disturbs, even if not in which direction.

    So an unseen class lies at the median of the seen ones, and the regression predicts how far its
    rows stray from there. Rows then give a class its own mean and variances.
    """

    def __init__(self, mean_model: MeanModel) -> None:
        self._columns = columns = mean_model.space.columns
        self._mean_weight = mean_model.own_weight[:, None]
        self._degrees = (columns.counts[:, None] - 1).astype(np.float32)
        self._variance_weight = self._degrees / (self._degrees + _PREDICTION_DEGREES)
        self._pooled = np.maximum(columns.scatter.variances, _LEAST_VARIANCE).astype(np.float32)
        self._median = np.median(columns.means, axis=0)
        self._own_logs = self._logs(columns.squares, self._degrees)
        strays = np.log(np.exp(self._own_logs) + np.square(columns.means - self._median))
        self._typical, self._range = strays.mean(0), (strays.min(0), strays.max(0))
        self._prediction = Prediction(mean_model.regression, strays - self._typical)

    def diagonals(self, held: Array = NO_CLASSES) -> Diagonals:
        """As if the `held` classes had no rows."""
        logs = (self._prediction.without(held) + self._typical).clip(*self._range)
        means, kept = (
            np.tile(self._median, (len(logs), 1)),
            np.delete(np.arange(len(self._degrees)), held),
        )
        means[kept] += self._mean_weight[kept] * (self._columns.means[kept] - self._median)
        logs[kept] += self._variance_weight[kept] * (self._own_logs[kept] - logs[kept])
        return Diagonals(means, logs)

    def without_draws(
        self, diagonals: Diagonals, classes: Array, draws: Array, mean_shift: Array
    ) -> Diagonals:
        """For each of the classes' draws, its class as if it lacked that draw."""
        squares, degrees = self._columns.squares[classes, None], self._degrees[classes, None]
        lost = self._own_logs[classes, None] - self._logs(
            np.maximum(squares - draws**2, 0), degrees - 1
        )
        return Diagonals(
            diagonals.means[classes, None]
            + (self._mean_weight[classes] * mean_shift)[..., None] * draws,
            diagonals.logs[classes, None] - self._variance_weight[classes, None] * lost,
        )

    def _logs(self, squares: Array, degrees: Array) -> Array:
        return np.asarray(
            np.log((squares + _PRIOR_DEGREES * self._pooled) / (degrees + _PRIOR_DEGREES))
        )
