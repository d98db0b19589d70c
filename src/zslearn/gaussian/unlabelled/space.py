"""A sample of the pile along its principal axes, and the graph of its nearest neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array, diags_array

from zslearn.core.features import row_chunks
from zslearn.core.types import Array
from zslearn.fitting.views import View
from zslearn.gaussian.names import UNIT
from zslearn.gaussian.settings import Hyperparameters

_MOST_AXES = 320
_LEAST_VARIANCE = 1e-6  # of an axis, beside the first one's
_LEAST_RELATIVE_SPREAD = 1e-6
_GRAPH_WHITENING = 0.1
_NEIGHBOURS = 10


@dataclass(frozen=True, eq=False)
class PileSpace:
    """`points` is `(rows - centre) @ axes`. The columns' mean variance is 1 before the rotation."""

    centre: Array
    axes: Array
    points: Array

    @classmethod
    def of(
        cls, rows: Array, class_means: Array, views: tuple[View, ...], settings: Hyperparameters
    ) -> "PileSpace":
        """The labelled classes' means join the rows, so that the axes span them too."""
        joined = np.vstack([rows, class_means], dtype=np.float64)
        centre = joined.mean(0)
        scale = _column_scale(joined.var(0), centre, views, settings)
        scaled = ((joined - centre) * scale).astype(np.float32)
        axes = _principal_axes(scaled)
        return cls(centre, axes * scale[:, None], scaled[: len(rows)] @ axes)

    def project(self, sums: Array, weights: Array) -> Array:
        """Weighted sums of rows, as the same sums of their points."""
        return np.asarray((sums - weights[:, None] * self.centre) @ self.axes, np.float32)

    def neighbours(self, rows_a_class: float) -> csr_array:
        """Symmetric links that fade with a neighbour's rank, scaled to sum to 1 for each row."""
        directions = UNIT(self.points / np.sqrt(1 + _GRAPH_WHITENING * self.points.var(0)))
        n, reach = len(directions), min(_NEIGHBOURS, rows_a_class + 1)
        k = min(int(1.5 * reach) + 1, n - 1)
        nearest = np.empty((n, k), np.intp)
        for chunk in row_chunks(n, n):
            distances = -directions[chunk] @ directions.T
            np.fill_diagonal(distances[:, chunk], np.inf)
            best = np.argpartition(distances, k - 1, axis=1)[:, :k]
            order = np.take_along_axis(distances, best, axis=1).argsort(axis=1)
            nearest[chunk] = np.take_along_axis(best, order, axis=1)
        weights = np.exp(-2 * np.arange(k) / reach).astype(np.float32)
        links = csr_array((np.tile(weights, n), nearest.ravel(), np.arange(n + 1) * k), (n, n))
        links = links + links.T
        return diags_array(1 / links.sum(1)) @ links


def _column_scale(
    variances: Array, centre: Array, views: tuple[View, ...], settings: Hyperparameters
) -> Array:
    """The columns are standardised, and the views weighed, as in the model without the pile."""
    varies = variances > np.square(_LEAST_RELATIVE_SPREAD * centre)
    scale = varies / np.where(varies, variances, 1) ** (settings.standardise / 2)
    weights = np.array(settings.view_weights or [1] * len(views))
    for view, share in zip(views, weights / weights.sum(), strict=True):
        found = variances[view.columns] @ scale[view.columns] ** 2
        scale[view.columns] *= np.sqrt(share * len(scale) / (found or 1))
    return np.asarray(scale)


def _principal_axes(rows: Array) -> Array:
    """Unit columns, from the smaller of the two Gram matrices."""
    wide = len(rows) < rows.shape[1]
    variances, vectors = eigh(rows @ rows.T if wide else rows.T @ rows, driver="evd")
    kept = np.flatnonzero(variances > _LEAST_VARIANCE * variances[-1])[-_MOST_AXES:]
    return np.asarray(rows.T @ vectors[:, kept] / variances[kept] ** 0.5 if wide else vectors[:, kept])
