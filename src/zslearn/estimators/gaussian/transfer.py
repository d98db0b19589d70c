"""From seen classes' means to a prototype for every class, and the metric they are scored in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from zslearn.core.types import Array
from zslearn.estimators.gaussian.choice import Choice
from zslearn.estimators.gaussian.regression import NOBODY, Forecast, regression
from zslearn.estimators.gaussian.space import Space
from zslearn.estimators.scatter import Scatter, Whitener

_ROWS_WORTH_UNMEASURED = 2.0
_MOST_ROWS_WORTH = 20.0


def rows_worth(errors: Array, within: float, counts: Array) -> float:
    """How many rows a prediction is worth: the variance of a row over that of the prediction.

    `errors` are predictions less means of `counts` rows, so they hold those means' noise too.
    """
    if within == 0:
        return _ROWS_WORTH_UNMEASURED
    excess = np.vecdot(errors, errors) - within / counts
    variance = np.average(excess, weights=np.square(counts / (counts + _ROWS_WORTH_UNMEASURED)))
    return within / max(float(variance), within / _MOST_ROWS_WORTH)


def blend(forecast: Forecast, trust: Array, held: Array = NOBODY) -> tuple[Array, Array]:
    """Predictions moved toward the targets by `trust`, and the errors of the classes not held."""
    rows, kept = forecast.without(held), np.delete(np.arange(len(trust)), held)
    errors = forecast.targets[kept] - rows[kept]
    rows[kept] += trust[kept, None] * errors
    return rows, errors


@dataclass(frozen=True, eq=False)
class Prototypes:
    """`points` lie in a space that `metric`, times `scale`, has whitened once more.

    A row's score is its log-density around a point whose length has been levelled toward the
    `typical` squared length. `offsets` are added to that.
    """

    points: Array
    metric: Whitener
    scale: float
    typical: float
    levelling: float
    offsets: Array

    def place(self, rows: Array) -> Array:
        return self.metric(rows).astype(np.float32, copy=False) * self.scale

    def slope_and_bias(self, squared_lengths: Array) -> tuple[Array, Array]:
        """Score = slope x (row . point) + bias."""
        squared_lengths = np.maximum(squared_lengths, 1e-4 * self.typical)
        slope = (self.typical / squared_lengths) ** (self.levelling / 2)
        return slope, -np.square(slope) * squared_lengths / 2


class Transfer:
    """The regression of means on descriptions. `trust` is each seen class's weight on its own mean."""

    def __init__(self, space: Space, points: Array, choice: Choice) -> None:
        self.space, self.choice = space, choice
        counts, means = space.columns.counts, space.means
        # A mean of few rows is a noisy target. Before the fit, guess that it explains half.
        noise = 1 + 2 * rows_worth(means, space.within, counts) / counts
        self.regression = regression(points, choice.gamma, choice.noise * noise / np.median(noise))
        self.whitened = self.forecast(means, space.guesses)
        errors = means - self.whitened.without()[: len(means)]
        worth = choice.pull * rows_worth(errors, space.within, counts)
        self.trust = (counts / (counts + worth)).astype(np.float32)

    def forecast(self, means: Array, guesses: list[Array]) -> Forecast:
        """Of the means in any linear coordinates, given the guesses in the same ones."""
        prior = np.tensordot(self._guess_weights, guesses, 1) if guesses else None
        return Forecast(self.regression, means, prior)

    def prototypes(self, held: Array = NOBODY) -> Prototypes:
        """As if the `held` classes had no rows."""
        points, errors = blend(self.whitened, self.trust, held)
        # I + r E'E / n, written as a shrunk covariance times a constant.
        scatter, share = Scatter.of(errors, len(errors)), self.choice.residual_share
        level = float(scatter.variances.mean())
        if share * level == 0:
            metric, scale = Scatter.of(errors[:0], 0).whitener(1), 1.0
        else:
            metric, scale = scatter.whitener(1 / (1 + share * level)), (share + 1 / level) ** -0.5
        points = metric(points).astype(np.float32, copy=False) * scale
        kept = np.delete(np.arange(len(self.trust)), held)
        typical = float(np.linalg.norm(points[kept], axis=1).mean()) ** 2 or 1.0
        # A class with few rows is nearly unseen, so it gets part of the seen margin back.
        offsets = np.zeros(len(points), np.float32)
        offsets[kept] = self.choice.head_start * (1 - self.trust[kept] / np.median(self.trust))
        return Prototypes(points, metric, scale, typical, self.choice.levelling, offsets)

    @cached_property
    def _guess_weights(self) -> Array:
        """Least squares on what the regression cannot predict of the means and of the guesses."""
        means = self.space.means
        guesses = np.array(
            [self.regression.errors(g[: len(means)]).ravel() for g in self.space.guesses]
        )
        overlap = guesses @ self.regression.errors(means).ravel()
        return np.asarray(np.linalg.lstsq(guesses @ guesses.T, overlap)[0], np.float32)
