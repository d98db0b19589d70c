"""A bounded sample of a pile of rows, without its repeats."""

import numpy as np

from zslearn.core.features import require_finite, row_chunks
from zslearn.core.types import Array

_DIRECTIONS, _REFERENCE_ROWS = 6, 256
_RESOLUTION = 2e-3  # in spreads: an input that is encoded twice differs in its last digits


def content_keys(X: Array) -> Array:
    """A few numbers for each row, which its repeats share. `X` is read once, and must be finite."""
    if not len(X):
        return np.zeros((0, _DIRECTIONS))
    reference = np.asarray(X[:: -(-len(X) // _REFERENCE_ROWS)], np.float64)
    directions = np.random.default_rng(0).standard_normal((X.shape[1], _DIRECTIONS))
    with np.errstate(invalid="ignore", over="ignore"):  # the loop names any bad row
        centre, spread = reference.mean(0), reference.std(0)
    # Mostly one row repeated leaves no spread to go by.
    spread = np.maximum(spread, _RESOLUTION * np.abs(centre))
    directions /= np.where(spread > 0, spread, 1)[:, None] * X.shape[1] ** 0.5 * _RESOLUTION
    keys = np.empty((len(X), _DIRECTIONS))
    for chunk in row_chunks(*X.shape):
        block = np.asarray(X[chunk])
        require_finite(block, chunk.start)
        keys[chunk] = block @ directions
    return keys.round()


def distinct_rows(X: Array) -> Array:
    """The position of each distinct row's first copy, ordered along a random direction.

    Evenly spaced positions are thus a fair sample, however the pile was sorted.
    """
    return np.asarray(np.unique(content_keys(X), axis=0, return_index=True)[1])


def evenly_spaced(positions: Array, most: int) -> Array:
    """At most this many of the positions, in rising order so that a mapped file is read forward."""
    return np.sort(positions[np.linspace(0, len(positions) - 1, min(most, len(positions)), dtype=int)])
