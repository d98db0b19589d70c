"""A sample of the pile along its principal axes, and the graph of its nearest neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.sparse import csr_array, diags_array

from zslearn.core.features import row_chunks
from zslearn.core.types import Array
from zslearn.fitting.covariance import Scatter
from zslearn.fitting.views import View
from zslearn.gaussian.names import UNIT
from zslearn.gaussian.settings import Hyperparameters

_MOST_AXES, _AXES_OF_NEIGHBOURS = 1024, 320
_LEAST_VARIANCE = 1e-6  # of an axis, beside the first one's
_LEAST_RELATIVE_SPREAD = 1e-6
_LABELLED_ROW_WORTH = 2  # unlabelled ones, for the covariance
_NEIGHBOURS = 10


@dataclass(frozen=True, eq=False)
class PileSpace:
    """`points` is `(rows - centre) @ axes`. The columns' mean variance is 1 before the rotation.

    The points and the labelled rows' residuals have a diagonal covariance, worth `degrees` rows.
    """

    centre: Array
    axes: Array
    points: Array
    variances: Array
    degrees: float

    @classmethod
    def of(
        cls,
        rows: Array,
        class_means: Array,
        scatter: Scatter,
        views: tuple[View, ...],
        settings: Hyperparameters,
    ) -> "PileSpace":
        """The labelled classes' means and scatter join the rows, so that the axes span them too."""
        joined = np.vstack([rows, class_means], dtype=np.float64)
        centre = joined.mean(0)
        scale = _column_scale(joined.var(0), centre, views, settings)
        scaled = ((joined - centre) * scale).astype(np.float32)
        # However many the labelled rows are, they never outweigh the pile.
        worth = 1 / (1 / _LABELLED_ROW_WORTH + scatter.degrees / len(rows))
        spread = np.divide(worth**-0.5, scale, out=np.full_like(scale, np.inf), where=scale > 0)
        scatter = scatter.rescaled(spread)
        axes = _principal_axes(scaled, scatter)
        points, degrees = scaled[: len(rows)] @ axes, len(rows) + worth * scatter.degrees
        along, centred = scatter.values @ axes, points - points.mean(0)
        covariance = centred.T @ centred + (along if scatter.is_factor else axes).T @ along
        variances, turn = eigh(covariance / np.float32(degrees), driver="evd")
        return cls(centre, axes @ turn * scale[:, None], points @ turn, variances.clip(0), degrees)

    def project(self, sums: Array, weights: Array) -> Array:
        """Weighted sums of rows, as the same sums of their points."""
        return np.asarray((sums - weights[:, None] * self.centre) @ self.axes, np.float32)

    def neighbours(self, rows_a_class: float) -> csr_array:
        """Symmetric links that fade with a neighbour's rank, scaled to sum to 1 for each row."""
        widest = self.points[:, -_AXES_OF_NEIGHBOURS:]
        directions = UNIT(widest / np.sqrt(1 + widest.var(0)))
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


def _principal_axes(rows: Array, scatter: Scatter) -> Array:
    """Unit columns, from the smaller of the two Gram matrices."""
    if wide := len(rows) + len(scatter.values) < rows.shape[1]:
        rows = np.vstack([rows, scatter.values])
    variances, vectors = eigh(rows @ rows.T if wide else rows.T @ rows + scatter.dense, driver="evd")
    kept = np.flatnonzero(variances > _LEAST_VARIANCE * variances[-1])[-_MOST_AXES:]
    return np.asarray(rows.T @ vectors[:, kept] / variances[kept] ** 0.5 if wide else vectors[:, kept])
