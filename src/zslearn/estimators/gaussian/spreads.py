"""Each class's own column variances, predicted from its description: a naive Bayes model."""

from dataclasses import dataclass

import numpy as np

from zslearn.core.types import Array
from zslearn.estimators.gaussian.regression import NOBODY, Forecast
from zslearn.estimators.gaussian.transfer import Transfer, blend, trust_in_rows

_PRIOR_DEGREES = 2.0
_LEAST_VARIANCE = 1e-6
_LOG_VARIANCE_NOISE = 2.0  # the variance of a log sample variance, times its degrees of freedom


@dataclass(frozen=True, eq=False)
class Diagonals:
    """Gaussians with these `means`, and variances `exp(logs) + doubt`."""

    means: Array
    logs: Array
    doubt: Array

    @property
    def variances(self) -> Array:
        return np.asarray(np.exp(self.logs) + self.doubt)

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


class Spreads:
    def __init__(self, transfer: Transfer) -> None:
        columns = transfer.space.columns
        self._transfer, self._degrees = transfer, (columns.counts - 1).astype(np.float32)
        self._pooled = np.maximum(columns.scatter.variances, _LEAST_VARIANCE).astype(np.float32)
        logs = self._logs(columns.squares, self._degrees[:, None])
        self._typical, self._range = logs.mean(0), (logs.min(0), logs.max(0))
        self._means = transfer.forecast(columns.means, columns.guesses)
        self._forecast = Forecast(transfer.regression, logs - self._typical)
        errors = self._forecast.targets - self._forecast.without()[: len(logs)]
        noise = _LOG_VARIANCE_NOISE * logs.shape[1]
        self._trust = trust_in_rows(self._forecast.targets, errors, noise, columns.counts)
        self._trust *= self._degrees > 0

    def diagonals(self, held: Array = NOBODY) -> Diagonals:
        """As if the `held` classes had no rows."""
        trust = self._transfer.trust
        means, errors = blend(self._means, trust, held)
        logs = blend(self._forecast, self._trust, held)[0] + self._typical
        unsure = np.ones(len(means), np.float32)
        unsure[: len(trust)] = 1 - trust
        unsure[held] = 1
        doubt = unsure[:, None] * np.median(np.square(errors), axis=0)
        return Diagonals(means, logs.clip(*self._range), doubt)

    def without_draws(
        self, diagonals: Diagonals, classes: Array, draws: Array, recoil: Array
    ) -> Diagonals:
        """For each of the classes' draws, its class as if it lacked that draw."""
        squares = self._transfer.space.columns.squares[classes, None]
        degrees = self._degrees[classes, None, None]
        lost = self._logs(squares, degrees) - self._logs(np.maximum(squares - draws**2, 0), degrees - 1)
        moved = (self._transfer.trust[classes, None] * recoil)[..., None] * draws
        return Diagonals(
            diagonals.means[classes, None] + moved,
            diagonals.logs[classes, None] - self._trust[classes, None, None] * lost,
            diagonals.doubt[classes, None],
        )

    def _logs(self, squares: Array, degrees: Array) -> Array:
        return np.asarray(
            np.log((squares + _PRIOR_DEGREES * self._pooled) / (degrees + _PRIOR_DEGREES))
        )
