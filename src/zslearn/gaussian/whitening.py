"""The seen classes in coordinates where the shrunk within-class covariance is the identity."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import qr

from zslearn.core.types import Array
from zslearn.fitting.covariance import Whitener
from zslearn.gaussian.descriptions import Descriptions
from zslearn.gaussian.statistics import Statistics

_LEAST_SPREAD = 1e-17  # squares must not vanish in float32
_LEAST_RELATIVE_SPREAD = 1e-13
_MOST_LEVERAGE = 0.999


class Columns:
    """The statistics of `(scaled rows - centre) / spread`. A constant column has infinite spread."""

    def __init__(
        self, statistics: Statistics, descriptions: Descriptions, scaling: str, standardise: float
    ) -> None:
        moments = statistics.moments[scaling]
        self.counts, self.centre = statistics.counts, moments.means.mean(0)
        total = moments.variances
        varies = total > np.square(_LEAST_SPREAD + _LEAST_RELATIVE_SPREAD * np.abs(self.centre))
        spread = np.where(varies, total ** (standardise / 2), np.inf)
        self.spread = spread * (np.sqrt(np.mean(total / spread**2)) or 1)
        scale = (1 / self.spread).astype(np.float32)
        self.means = (moments.means - self.centre).astype(np.float32) * scale
        self.squares = moments.squares * scale * scale
        self.scatter = moments.scatter.rescaled(self.spread)
        self.draws = statistics.draws(scaling) * scale
        self.prior_means = [
            (part * scale).astype(np.float32) for part in descriptions.as_wide_as(len(scale))
        ]
        # Repeated rows share their weights, which inflates the draws of their class.
        probed = len(self.draws)
        wanted = self.squares[:probed].sum(1) / np.maximum(self.counts[:probed] - 1, 1)
        found = np.vecdot(self.draws, self.draws).mean(1)
        self.draw_scale = np.sqrt(wanted / np.where(found > 0, found, 1)).astype(np.float32)[:, None]


@dataclass(frozen=True, eq=False)
class Whitened:
    """`means`, `prior_means` and `draws` of `columns`, whitened.

    Each draw is whitened as if the scatter had never held it, and so behaves like a new row's
    residual. `lengths` are the draws' squared lengths in that same sense.
    """

    columns: Columns
    whitener: Whitener
    means: Array
    prior_means: list[Array]
    draws: Array
    lengths: Array

    @classmethod
    def of(cls, columns: Columns, shrinkage: float) -> "Whitened":
        whitener = columns.scatter.whitener(shrinkage)

        def whitened(rows: Array) -> Array:
            flat = whitener(rows.reshape(-1, rows.shape[-1]))
            return flat.astype(np.float32, copy=False).reshape(rows.shape)

        draws = whitened(columns.draws)
        lengths = np.vecdot(draws, draws)
        # Sherman-Morrison, for taking the draw's own outer product out of the scatter.
        gain = columns.draw_scale / (1 - np.minimum(whitener.row_weight * lengths, _MOST_LEVERAGE))
        return cls(
            columns,
            whitener,
            whitened(columns.means),
            [whitened(prior) for prior in columns.prior_means],
            draws * gain[..., None],
            lengths * gain * columns.draw_scale,
        )

    @property
    def within(self) -> float:
        """The expected squared length of a new row's residual; zero if no class has two rows."""
        degrees = np.minimum(self.columns.counts[: len(self.lengths)] - 1, self.lengths.shape[1])
        return float(self.lengths.mean(1) @ degrees / max(degrees.sum(), 1))

    def narrowed(self) -> "Whitened":
        """Only the span of the means and prior_means, in which every prototype lies."""
        spanning = np.vstack([self.means, *self.prior_means])
        if len(spanning) > 0.75 * spanning.shape[1]:
            return self
        basis = qr(spanning.T, mode="economic", check_finite=False)[0]
        draws = self.draws.reshape(-1, len(basis)) @ basis
        return replace(
            self,
            means=self.means @ basis,
            prior_means=[prior @ basis for prior in self.prior_means],
            draws=draws.reshape(*self.lengths.shape, -1),
        )
