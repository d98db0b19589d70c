"""Gaussian-process regression from descriptions to one row a class, with closed-form hold-outs."""

from abc import ABC, abstractmethod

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

    diagonal: Array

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
    """`noise` has an entry for each seen class."""
    return (_Exact if len(noise) <= LANDMARKS else _Nystrom)(points, gamma, noise + _JITTER)


class _Exact(Regression):
    def __init__(self, points: Array, gamma: float, noise: Array) -> None:
        covariance = kernel(points, points[: len(noise)], gamma)
        covariance, self._cross = covariance[: len(noise)] + np.diag(noise), covariance[len(noise) :]
        self._precision = inv(covariance, overwrite_a=True, check_finite=False)
        self.diagonal = self._precision.diagonal()

    def times(self, rows: Array) -> Array:
        return np.asarray(self._precision @ rows)

    def columns(self, classes: Array) -> Array:
        return np.asarray(self._precision[:, classes])

    def extend(self, coefficients: Array) -> Array:
        return np.asarray(self._cross @ coefficients)


class _Nystrom(Regression):
    """The kernel through the first classes only: `P = diag(1 / noise) - F @ F.T`."""

    def __init__(self, points: Array, gamma: float, noise: Array) -> None:
        cross = kernel(points, points[:LANDMARKS], gamma)
        inner = cross[:LANDMARKS] + _JITTER * np.eye(LANDMARKS)
        features = _divided(cross, cholesky(inner, lower=True))
        seen = features[: len(noise)]
        seen /= np.sqrt(noise)[:, None]
        lower = cholesky(seen.T @ seen + np.eye(LANDMARKS), lower=True)
        self._unseen = features[len(noise) :] @ lower
        self._factor = _divided(seen, lower)
        self._factor /= np.sqrt(noise)[:, None]
        self._noise = noise[:, None]
        self.diagonal = 1 / noise - np.vecdot(self._factor, self._factor)

    def times(self, rows: Array) -> Array:
        return np.asarray(rows / self._noise - self._factor @ (self._factor.T @ rows))

    def columns(self, classes: Array) -> Array:
        columns = -(self._factor @ self._factor[classes].T)
        columns[classes, np.arange(len(classes))] = self.diagonal[classes]
        return np.asarray(columns)

    def extend(self, coefficients: Array) -> Array:
        return np.asarray(self._unseen @ (self._factor.T @ (coefficients * self._noise)))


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
