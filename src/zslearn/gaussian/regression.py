"""Gaussian-process regression from descriptions to one row a class, with closed-form hold-outs."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy.linalg import cholesky, inv, solve_triangular

from zslearn.core.types import Array

LANDMARKS = 2000
NO_CLASSES = np.zeros(0, dtype=np.intp)
_INTERCEPT_VARIANCE = 30.0
_JITTER = 1e-6


def kernel(a: Array, b: Array, gamma: float) -> Array:
    """`exp(-gamma |a - b|^2 / 2) / gamma` plus a constant. It turns linear as gamma falls."""
    values = a @ b.T
    values -= np.vecdot(a, a)[:, None] / 2
    values -= np.vecdot(b, b) / 2
    values *= gamma
    np.exp(np.minimum(values, 0, out=values), out=values)
    values /= gamma
    values += _INTERCEPT_VARIANCE
    return np.asarray(values)


class Regression(ABC):
    """The precision matrix `P = (K + diag(noise))^-1` of the seen classes, which come first."""

    def __init__(self, points: Array, gamma: float, noise: Array) -> None:
        self._points, self._gamma, self._noise = points, gamma, noise

    @property
    @abstractmethod
    def diagonal(self) -> Array:
        """Of `P`."""

    @abstractmethod
    def times(self, rows: Array) -> Array:
        """`P @ rows`."""

    @abstractmethod
    def columns(self, classes: Array) -> Array:
        """`P[:, classes]`."""

    @abstractmethod
    def extend(self, coefficients: Array) -> Array:
        """The kernel between unseen and seen classes, times `coefficients`."""

    def errors(self, targets: Array) -> Array:
        """Each seen class's target less its prediction from all the others."""
        return np.asarray(self.times(targets) / self.diagonal[:, None])


def regression(points: Array, gamma: float, noise: Array) -> Regression:
    """`noise` has an entry for each seen class. Nothing is computed before it is needed."""
    return (_Exact if len(noise) <= LANDMARKS else _Nystrom)(points, gamma, noise + _JITTER)


class _Exact(Regression):
    @property
    def diagonal(self) -> Array:
        return self._precision.diagonal()

    def times(self, rows: Array) -> Array:
        return np.asarray(self._precision @ rows)

    def columns(self, classes: Array) -> Array:
        return np.asarray(self._precision[:, classes])

    def extend(self, coefficients: Array) -> Array:
        return np.asarray(self._kernel[len(self._noise) :] @ coefficients)

    @cached_property
    def _kernel(self) -> Array:
        return kernel(self._points, self._points[: len(self._noise)], self._gamma)

    @cached_property
    def _precision(self) -> Array:
        covariance = self._kernel[: len(self._noise)] + np.diag(self._noise)
        return np.asarray(inv(covariance, overwrite_a=True, check_finite=False))


class _Nystrom(Regression):
    """The kernel through the first classes only: `P = diag(1 / noise) - F @ F.T`."""

    @cached_property
    def diagonal(self) -> Array:
        factor, _ = self._factors
        return np.asarray(1 / self._noise - np.vecdot(factor, factor))

    def times(self, rows: Array) -> Array:
        factor, _ = self._factors
        return np.asarray(rows / self._noise[:, None] - factor @ (factor.T @ rows))

    def columns(self, classes: Array) -> Array:
        factor, _ = self._factors
        columns = -(factor @ factor[classes].T)
        columns[classes, np.arange(len(classes))] = self.diagonal[classes]
        return np.asarray(columns)

    def extend(self, coefficients: Array) -> Array:
        factor, unseen = self._factors
        return np.asarray(unseen @ (factor.T @ (coefficients * self._noise[:, None])))

    @cached_property
    def _factors(self) -> tuple[Array, Array]:
        """`F`, and its like for the unseen classes."""
        cross = kernel(self._points, self._points[:LANDMARKS], self._gamma)
        inner, spread = cross[:LANDMARKS] + _JITTER * np.eye(LANDMARKS), np.sqrt(self._noise)[:, None]
        features = _divided(cross, cholesky(inner, lower=True))
        seen = features[: len(spread)]
        seen /= spread
        lower = cholesky(seen.T @ seen + np.eye(LANDMARKS), lower=True)
        unseen = features[len(spread) :] @ lower
        factor = _divided(seen, lower)
        factor /= spread
        return factor, unseen


def _divided(rows: Array, lower: Array) -> Array:
    """`rows @ inv(lower).T`, in place."""
    return np.asarray(
        solve_triangular(lower, rows.T, lower=True, overwrite_b=True, check_finite=False).T
    )


class Prediction:
    """Predictions of `targets`, the seen classes' rows, around a `prior` row for every class."""

    def __init__(self, regression: Regression, targets: Array, prior: Array | None = None) -> None:
        self.targets, self._regression, self._prior = targets, regression, prior
        self._coefficients = regression.times(
            targets if prior is None else targets - prior[: len(targets)]
        )

    def without(self, held: Array = NO_CLASSES) -> Array:
        """A row for every class, predicted from neither its own target nor those of `held`."""
        return self._without(held) if len(held) else self._rows.copy()

    @cached_property
    def _rows(self) -> Array:
        return self._without(NO_CLASSES)

    def _without(self, held: Array) -> Array:
        columns = self._regression.columns(held)
        block = np.linalg.inv(columns[held])
        held_errors = block @ self._coefficients[held]
        coefficients = self._coefficients - columns @ held_errors
        diagonal = self._regression.diagonal - np.vecdot(columns @ block, columns)
        diagonal[held] = 1
        errors = coefficients / diagonal[:, None]
        errors[held] = held_errors
        unseen = self._regression.extend(coefficients)
        if self._prior is not None:
            unseen += self._prior[len(errors) :]
        return np.concatenate([self.targets - errors, unseen], dtype=np.float32)


class KnownPrediction(Prediction):
    """`rows` that were predicted from slightly older `targets`. No class can be held out of them."""

    def __init__(self, targets: Array, rows: Array) -> None:
        self.targets, self._rows = targets, rows
