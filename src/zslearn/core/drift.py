"""Noticing rows that were not made as a model's own were. Bare arrays name no encoder to compare."""

from dataclasses import dataclass

import numpy as np

from zslearn.core.errors import warn
from zslearn.core.types import Array

_SAMPLE = 256
_TOLERANCE = 4


@dataclass(frozen=True)
class RowLengths:
    """The range of the training rows' Euclidean lengths. Zeros mean that it is unknown."""

    shortest: float = 0.0
    longest: float = 0.0

    def including(self, X: Array) -> "RowLengths":
        if not len(lengths := _lengths(X)):
            return self
        shortest = min(lengths.min(), self.shortest if self.longest else np.inf)
        return RowLengths(float(shortest), float(max(lengths.max(), self.longest)))

    def warn_of_drift(self, X: Array) -> None:
        if self.longest and len(lengths := _lengths(X)):
            usual = np.median(lengths)
            if usual > self.longest * _TOLERANCE or usual < self.shortest / _TOLERANCE:
                warn(
                    f"These rows have a length of about {usual:.3g}, but the training rows had "
                    f"{self.shortest:.3g} to {self.longest:.3g}. If another extractor or another "
                    "scaling made them, the answers mean nothing."
                )


def _lengths(X: Array) -> Array:
    """Of rows spread evenly through `X`. A Dask array is not read for this."""
    if not isinstance(X, np.ndarray):
        return np.empty(0)
    lengths = np.linalg.norm(X[:: max(1, len(X) // _SAMPLE)].astype(np.float64), axis=1)
    return np.asarray(lengths[np.isfinite(lengths)])
