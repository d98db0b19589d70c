"""The pooled within-class scatter, which adds up across tasks and shards."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, qr, solve_triangular
from scipy.linalg.blas import sgemm

from zslearn.core.types import Array, Arrays

_LEAST_SHRINKAGE = 1e-4
_LEAST_FLOAT32_SHRINKAGE = 0.01
_FEW_ROWS = 64


@dataclass(frozen=True, eq=False)
class Scatter:
    """The sum of the residuals' outer products. The covariance is that sum over `degrees`.

    While that is smaller, `values` is a factor `F` of the sum `F.T @ F`. A square `values` is the
    sum itself.
    """

    values: Array
    degrees: int

    @classmethod
    def of(cls, residuals: Array, degrees: int) -> "Scatter":
        """`degrees` is the number of rows less the number of means that were subtracted."""
        rows = np.asarray(residuals, dtype=np.float32)
        return cls(rows if 2 * len(rows) < rows.shape[1] else rows.T @ rows, int(degrees))

    @classmethod
    def empty(cls, width: int, degrees: int = 0) -> "Scatter":
        return cls.of(np.zeros((0, width)), degrees)

    @property
    def width(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_factor(self) -> bool:
        return len(self.values) < self.width

    @property
    def dense(self) -> Array:
        return self.values.T @ self.values if self.is_factor else self.values

    @property
    def variances(self) -> Array:
        """The diagonal of the covariance."""
        values = self.values
        squares = np.einsum("ij,ij->j", values, values) if self.is_factor else values.diagonal()
        return np.asarray(squares.astype(np.float64) / max(self.degrees, 1))

    @property
    def _trace(self) -> float:
        return float(self.variances.sum()) * max(self.degrees, 1)

    def __add__(self, other: "Scatter") -> "Scatter":
        degrees = self.degrees + other.degrees
        if not len(self.values) and not other.is_factor:
            return Scatter(other.values, degrees)
        if self.is_factor and other.is_factor:
            return Scatter.of(np.vstack([self.values, other.values]), degrees)
        if self.is_factor or other.is_factor:
            factor, square = (self, other) if self.is_factor else (other, self)
            return Scatter(_plus_products(square.values, factor.values, 1), degrees)
        return Scatter(self.values + other.values, degrees)

    def without(self, other: "Scatter", exact: bool = True) -> "Scatter":
        """`other` is a part of this one, or unless `exact` near one. Its own directions are erased."""
        degrees = self.degrees - other.degrees
        if exact and 2 * degrees >= self.width and 2 * other._trace < self._trace:
            if other.is_factor:
                return Scatter(_plus_products(self.dense, other.values, -1), degrees)
            return Scatter(self.dense - other.dense, degrees)
        # Rounding leaves small variances of either sign, so the principal axes alone are kept.
        basis = qr(self.values.T.astype(np.float64), mode="economic")[0]
        variances, axes = np.linalg.eigh(basis.T @ (self.dense - other.dense) @ basis)
        kept = slice(max(len(variances) - degrees, 0), None)
        return Scatter.of((basis @ axes[:, kept] * np.sqrt(variances[kept].clip(0))).T, degrees)

    def times(self, factor: float, degrees: int) -> "Scatter":
        return Scatter(self.values * np.float32(factor**0.5 if self.is_factor else factor), degrees)

    def narrowed(self, width: int) -> "Scatter":
        """Of the first columns."""
        if self.is_factor:
            return Scatter.of(self.values[:, :width], self.degrees)
        return Scatter(self.values[:width, :width], self.degrees)

    def rescaled(self, spread: Array) -> "Scatter":
        """The scatter of the residuals divided by one spread a column."""
        scale = (1 / spread).astype(np.float32)
        values = self.values * scale
        if not self.is_factor:
            values *= scale[:, None]
        return Scatter(values, self.degrees)

    def whitener(self, shrinkage: float, level: float | None = None) -> "Whitener":
        """For `(1 - s) C + s level I`, with C the covariance; the identity if `level` is zero.

        By default `level` is the mean of C's diagonal.
        """
        level = float(self.variances.mean()) if level is None else level
        shrinkage = max(float(shrinkage), _LEAST_SHRINKAGE)
        if level == 0 or not len(self.values):
            return Whitener(np.zeros((0, 0)), np.zeros((0, self.width)), 1, level * shrinkage or 1, 0)
        dtype = np.float32 if shrinkage >= _LEAST_FLOAT32_SHRINKAGE else np.float64
        weight = (1 - shrinkage) / (max(self.degrees, 1) * level)
        values: Array = self.values.astype(dtype, copy=False)
        factor = values * weight**0.5 if self.is_factor else None
        matrix = values * weight if factor is None else factor @ factor.T
        matrix[np.diag_indices_from(matrix)] += shrinkage
        lower = cholesky(matrix.T, lower=True, overwrite_a=True, check_finite=False)
        return Whitener(lower, factor, shrinkage, level, weight * level)

    def solve(self, rhs: Array, shrinkage: float) -> Array:
        """The inverse of the shrunk covariance, times `rhs` of shape (width, k)."""
        whitener = self.whitener(shrinkage)
        return whitener.pull_back(whitener(rhs.T)).T

    def draw(self, n: int, rng: np.random.Generator) -> Array:
        """Zero-mean Gaussian rows with this covariance."""
        spread = np.sqrt(self.variances)
        if self.is_factor or not spread.any():
            factor = self.values / max(self.degrees, 1) ** 0.5
        else:
            whitener = self.rescaled(np.where(spread > 0, spread, 1)).whitener(0)
            factor = whitener.lower.T * (spread * whitener.level**0.5)
        return np.asarray(rng.standard_normal((n, len(factor)), np.float32) @ factor.astype(np.float32))

    def anonymised(self) -> "Scatter":
        """A factor is turned to its principal axes, so that it holds no real row's residual."""
        if not self.is_factor:
            return self
        factor = self.values.astype(np.float64)
        axes = np.linalg.eigh(factor @ factor.T).eigenvectors
        return Scatter((axes.T @ factor).astype(np.float32), self.degrees)

    def pack(self) -> Arrays:
        sizes = {"sizes": np.array([self.width, self.degrees])}
        if self.is_factor:
            return sizes | {"factor": self.values}
        return sizes | {"triangle": self.values[np.tri(self.width, dtype=bool)]}

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Scatter":
        width, degrees = arrays["sizes"].tolist()
        if "factor" in arrays:
            return cls(arrays["factor"], degrees)
        values, lower = np.empty((width, width), np.float32), np.tri(width, dtype=bool)
        values[lower] = values.T[lower] = arrays["triangle"]
        return cls(values, degrees)


@dataclass(frozen=True, eq=False)
class Whitener:
    """A matrix `W`, never formed, such that `W @ W.T` is the inverse of a shrunk covariance.

    `lower` is the Cholesky factor of the covariance over `level`. Given a `factor`, it is that of
    the smaller Gram matrix, and `W` is the square root of the Woodbury identity.
    `row_weight` is the weight of one residual's outer product in the covariance.
    """

    lower: Array
    factor: Array | None
    shrinkage: float
    level: float
    row_weight: float

    def __call__(self, rows: Array) -> Array:
        """`rows @ W`."""
        if self.factor is None:
            return _divide(self.lower, rows) / self.level**0.5
        return self._less_explained(rows, self.lower, self._raised)

    def pull_back(self, rows: Array) -> Array:
        """`rows @ W.T`, which turns weights on whitened rows into weights on plain ones."""
        if self.factor is None:
            return _divide(self.lower, rows, "T") / self.level**0.5
        return self._less_explained(rows, self._raised, self.lower)

    def restore(self, whitened: Array) -> Array:
        """`whitened @ inv(W)`."""
        if self.factor is None:
            return np.asarray(whitened @ self.lower.T * self.level**0.5)
        rows = self.pull_back(whitened)
        return np.asarray((rows @ self.factor.T @ self.factor + self.shrinkage * rows) * self.level)

    @cached_property
    def _raised(self) -> Array:
        return self.lower + self.shrinkage**0.5 * np.eye(len(self.lower), dtype=self.lower.dtype)

    def _less_explained(self, rows: Array, first: Array, second: Array) -> Array:
        assert self.factor is not None
        if not len(self.factor):
            return np.asarray(rows / self.level**0.5)
        rows = rows.astype(self.factor.dtype, copy=False)
        explained = _divide(second, _divide(first, rows @ self.factor.T), "T") @ self.factor
        return np.asarray((rows - explained) / (self.shrinkage * self.level) ** 0.5)


def _plus_products(square: Array, factor: Array, sign: int) -> Array:
    """`square + sign * factor.T @ factor`. For a few rows numpy would spend its time on mirroring."""
    if len(factor) > _FEW_ROWS:
        return np.asarray(square + sign * (factor.T @ factor))
    if not len(factor):
        return square
    return np.asarray(sgemm(sign, factor, factor, 1, square.T, trans_a=True).T)


def _divide(lower: Array, rows: Array, trans: str = "N") -> Array:
    columns = rows.astype(lower.dtype, copy=False).T
    return np.asarray(solve_triangular(lower, columns, trans, lower=True, check_finite=False).T)
