"""Drawing a few examples of each class, and holding rows and classes out."""

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.errors import InputError
from zslearn.core.types import Array

HELD_OUT_SHARE = 0.2


def draw_shots(y: ArrayLike, shots: int, seed: int | None = None) -> Array:
    """Draw a few random rows of each class.

    The draw does not depend on what the classes are called, and under one seed a smaller draw is
    part of a larger one.

    Parameters
    ----------
    y : array-like of shape (n_rows,)
        Each row's class.
    shots : int
        The rows to draw of each class. A class with fewer gives all that it has.
    seed : int, optional
        Makes the draw repeat.

    Returns
    -------
    ndarray
        Sorted row numbers.

    Examples
    --------
    >>> len(draw_shots(["a", "a", "a", "b"], shots=2, seed=0))
    3
    """
    if shots < 1:
        raise InputError(f"The number of examples a class must be at least 1, not {shots}.")
    classes = np.unique(np.ravel(y), return_inverse=True)[1]
    return np.flatnonzero(random_ranks(classes, np.random.default_rng(seed)) < shots)


def classes_to_hold_out(classes: int) -> int:
    """At least two where possible, since choosing among one tests nothing. Two always stay."""
    return max(0, min(max(2, round(HELD_OUT_SHARE * classes)), classes - 2))


def rows_to_hold_out(counts: Array) -> Array:
    """Every class keeps a row, and gives one if it has two."""
    return np.asarray(np.minimum(np.maximum(np.round(HELD_OUT_SHARE * counts), 1), counts - 1))


def random_ranks(y: Array, rng: np.random.Generator) -> Array:
    return ranks_within_class(y, rng.random(len(y)))


def ranks_within_class(y: Array, keys: Array) -> Array:
    """Each row's place among its class's rows, by increasing key and from 0."""
    order = np.lexsort((keys, y))
    ranks = np.empty(len(y), dtype=np.int64)
    ranks[order] = np.arange(len(y)) - np.searchsorted(y[order], y[order])
    return ranks
