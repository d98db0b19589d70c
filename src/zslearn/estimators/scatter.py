"""The pooled within-class scatter, which adds up across tasks and shards."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from zslearn.core.types import Array, Arrays

_LEAST_SHRINKAGE = 1e-6
_LEAST_FLOAT32_SHRINKAGE = 0.01


@dataclass(frozen=True, eq=False)
class Scatter:
    """The sum of the residuals' outer products. The covariance is that sum over `degrees`.

    With fewer rows than columns, `values` is a factor `F` of the sum `F.T @ F`. A square `values`
    is the sum itself.
    """

    values: Array
    degrees: int

    @classmethod
    def of(cls, residuals: Array, degrees: int) -> "Scatter":
        """`degrees` is the number of rows less the number of means that were subtracted."""
        rows = np.asarray(residuals, dtype=np.float32)
        return cls(rows if len(rows) < rows.shape[1] else rows.T @ rows, int(degrees))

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

    def __add__(self, other: "Scatter") -> "Scatter":
        degrees = self.degrees + other.degrees
        if self.is_factor and other.is_factor:
            return Scatter.of(np.vstack([self.values, other.values]), degrees)
        return Scatter(self.dense + other.dense, degrees)

    def solve(self, rhs: Array, shrinkage: float) -> Array:
        """`((1 - s) C + s mean(diag C) I)^-1 rhs` for the covariance C; `rhs` itself if C is zero."""
        level = float(self.variances.mean())
        if level == 0:
            return rhs
        shrinkage = max(float(shrinkage), _LEAST_SHRINKAGE)
        dtype = np.float32 if shrinkage >= _LEAST_FLOAT32_SHRINKAGE else np.float64
        values, rhs = self.values.astype(dtype, copy=False), rhs.astype(dtype, copy=False)
        weight = (1 - shrinkage) / (max(self.degrees, 1) * level)
        if not self.is_factor:
            return _ridge_solve(values * weight, shrinkage, rhs) / level
        factor = values * weight**0.5
        explained = factor.T @ _ridge_solve(factor @ factor.T, shrinkage, factor @ rhs)
        return np.asarray((rhs - explained) / (shrinkage * level))

    def pack(self) -> Arrays:
        """A factor is turned to its principal axes, so that it holds no real row."""
        sizes = {"sizes": np.array([self.width, self.degrees])}
        if not self.is_factor:
            return sizes | {"triangle": self.values[np.tri(self.width, dtype=bool)]}
        factor = self.values.astype(np.float64)
        axes = np.linalg.eigh(factor @ factor.T).eigenvectors
        return sizes | {"factor": (axes.T @ factor).astype(np.float32)}

    @classmethod
    def unpack(cls, arrays: Arrays) -> "Scatter":
        width, degrees = arrays["sizes"].tolist()
        if "factor" in arrays:
            return cls(arrays["factor"], degrees)
        values, lower = np.empty((width, width), np.float32), np.tri(width, dtype=bool)
        values[lower] = values.T[lower] = arrays["triangle"]
        return cls(values, degrees)


def _ridge_solve(matrix: Array, ridge: float, rhs: Array) -> Array:
    """Overwrites `matrix`."""
    matrix[np.diag_indices_from(matrix)] += ridge
    cholesky = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(cholesky, rhs, check_finite=False))
