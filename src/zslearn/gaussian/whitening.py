"""The seen classes in coordinates where the shrunk within-class covariance is the identity."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import qr

from zslearn.core.types import Array
from zslearn.fitting.covariance import Scatter, Whitener
from zslearn.gaussian.descriptions import Descriptions
from zslearn.gaussian.names import total_variance
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.statistics import Statistics

_LEAST_SPREAD = 1e-17  # squares must not vanish in float32
_LEAST_RELATIVE_SPREAD = 1e-13
_TINY = 1e-30
_PRIOR_WITHIN, _PRIOR_DEGREES = 0.65, 2  # of the total variance
_NAME_COVARIANCE, _HALF_TRUSTED_NAMES = 0.1, 10


class Columns:
    """The statistics of `(scaled rows - centre) / spread`. A constant column has infinite spread.

    The columns' mean variance is 1, shared among the views by their weights. `within` is the part
    of it that lies within classes.
    """

    def __init__(
        self, statistics: Statistics, descriptions: Descriptions, settings: Hyperparameters
    ) -> None:
        self.moments = moments = statistics.moments[settings.scaling]
        self.names, self.counts, self.centre = (
            descriptions.names,
            statistics.counts,
            moments.means.mean(0),
        )
        total, width = moments.variances, len(self.centre)
        varies = total > np.square(_LEAST_SPREAD + _LEAST_RELATIVE_SPREAD * np.abs(self.centre))
        self.spread = np.where(varies, total ** (settings.standardise / 2), np.inf)
        weights = np.array(settings.view_weights or [1] * len(descriptions.views))
        for view, share in zip(descriptions.views, weights / weights.sum(), strict=True):
            found = np.sum(total[view.columns] / self.spread[view.columns] ** 2) or 1
            self.spread[view.columns] *= np.sqrt(found / (share * width)) if share else np.inf
        self._scale = scale = (1 / self.spread).astype(np.float32)
        self.means = self.scaled(moments.means)
        self.scatter = moments.scatter.rescaled(self.spread)
        self._statistics, self._scaling = statistics, settings.scaling
        degrees, measured = self.scatter.degrees, float(self.scatter.variances.mean())
        self.within = (degrees * measured + _PRIOR_DEGREES * _PRIOR_WITHIN) / (degrees + _PRIOR_DEGREES)

        priors = self.names.parts if self.names else descriptions.as_wide_as(width)
        self.prior_means = [
            ((part - part[: len(self.counts)].mean(0)) * scale).astype(np.float32) for part in priors
        ]
        if self.names:  # each part is given the variance that the rows have in its view
            variance = float((total * scale**2)[self.names.view.columns].sum())
            for part in self.prior_means:
                part *= (variance / (total_variance(part) or 1)) ** 0.5

    def scaled(self, rows: Array) -> Array:
        scaled = np.subtract(rows, self.centre, out=np.empty(rows.shape, np.float32))
        return np.asarray(np.multiply(scaled, self._scale, out=scaled))

    def unscaled(self, rows: Array) -> Array:
        return np.asarray(rows * np.nan_to_num(self.spread, posinf=0) + self.centre)

    @cached_property
    def squares(self) -> Array:
        return np.asarray(self.moments.squares * self._scale * self._scale)

    @cached_property
    def plain_draws(self) -> Array:
        return self._statistics.draws(self._scaling)

    @cached_property
    def draws(self) -> Array:
        return np.asarray(self.plain_draws * self._scale)

    def whitener(self, shrinkage: float) -> Whitener:
        """Few rows are shrunk further than `shrinkage`."""
        degrees = self._widened_scatter.degrees
        return self._widened_scatter.whitener(
            1 - (1 - shrinkage) * degrees / (degrees + _PRIOR_DEGREES), self.within
        )

    @cached_property
    def _widened_scatter(self) -> Scatter:
        """Rows also vary in the directions in which names do, which few rows cannot show."""
        if not self.names:
            return self.scatter
        names, degrees = np.mean(self.prior_means, axis=0), self.scatter.degrees + 1
        weight = _NAME_COVARIANCE * (degrees + _PRIOR_DEGREES) / (len(names) + _HALF_TRUSTED_NAMES)
        return self.scatter + Scatter.of((names - names.mean(0)) * weight**0.5, 1)

    @cached_property
    def name_length(self) -> float:
        """The typical length of a scaled row in the names' view."""
        assert self.names
        squares = self.moments.variances + self.centre**2
        return float(squares[self.names.view.columns].sum() ** 0.5) or 1.0

    @cached_property
    def name_weights(self) -> Array:
        """From scaled rows to the names' logits."""
        assert self.names
        return self.names.logit_weights(self.name_length)

    @cached_property
    def name_logits(self) -> Array:
        """Of the stand-in rows."""
        return self.stand_in_products(self.name_weights)

    def stand_in_products(self, weights: Array) -> Array:
        """Scaled stand-in rows times `weights`, of shape (probed classes, rows of each, columns)."""
        draws = self.plain_draws
        along = (draws.reshape(-1, draws.shape[2]) @ weights).reshape(*draws.shape[:2], -1)
        means = (self.moments.means[: len(draws)] @ weights).astype(np.float32)
        return np.asarray(means[:, None] + self.row_scale[..., None] * twice(along))

    @cached_property
    def row_scale(self) -> Array:
        """A class of n rows with mean m has, for each draw e, the stand-in rows `m + row_scale e`.

        That is sqrt((n - 1) / n), of either sign, so they are distributed like its real rows.
        """
        probed, each, _ = self.draws.shape
        return np.outer(np.sqrt(1 - 1 / self.counts[:probed]), np.repeat([1, -1], each)).astype(
            np.float32
        )


def twice(by_draw: Array) -> Array:
    """One copy for each sign."""
    return np.concatenate([by_draw, by_draw], axis=1)


@dataclass(frozen=True, eq=False)
class Whitened:
    """`means`, `prior_means` and `draws` of `columns`, whitened.

    Each draw is whitened as if the scatter had never held it, and so behaves like a new row's
    residual. `lengths` are the draws' squared lengths in that same sense, and `within` is what to
    expect of a new row's: zero if no class has two rows.
    """

    columns: Columns
    whitener: Whitener
    means: Array
    prior_means: list[Array]
    draws: Array
    lengths: Array
    within: float

    @classmethod
    def of(cls, columns: Columns, shrinkage: float, within: float | None = None) -> "Whitened":
        """Given `within` it leaves the draws out, and serves for a head alone."""
        whitener = columns.whitener(shrinkage)

        def whitened(rows: Array) -> Array:
            flat = whitener(rows.reshape(-1, rows.shape[-1]))
            return flat.astype(np.float32, copy=False).reshape(rows.shape)

        means, priors = whitened(columns.means), [whitened(prior) for prior in columns.prior_means]
        if within is not None:
            return cls(columns, whitener, means, priors, np.empty(0), np.empty(0), within)
        draws = whitened(columns.draws)
        lengths = np.vecdot(draws, draws)
        # Sherman-Morrison, for taking the draw's own outer product out of the scatter.
        # A draw that copies have inflated would take out too much, but the ridge always remains.
        under_ridge = np.vecdot(columns.draws, columns.draws) / (whitener.shrinkage * whitener.level)
        gain = 1 / np.maximum(
            1 - whitener.row_weight * lengths, (lengths + _TINY) / (under_ridge + _TINY)
        )
        lengths *= gain
        degrees = np.minimum(columns.counts[: len(lengths)] - 1, lengths.shape[1])
        within = float(lengths.mean(1) @ degrees / max(degrees.sum(), 1))
        return cls(columns, whitener, means, priors, draws * gain[..., None], lengths, within)

    def narrowed(self) -> "Whitened":
        """Only the span of the means and prior means, in which every prototype lies."""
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
