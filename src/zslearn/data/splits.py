"""Drawing a few examples of each class."""

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.errors import InputError
from zslearn.core.types import Array


def draw_shots(y: ArrayLike, shots: int, seed: int | None = None) -> Array:
    """The sorted row numbers of `shots` random rows of each class, or of all that it has.

    The draw does not depend on what the classes are called, and under one seed a smaller draw is
    part of a larger one.

    >>> len(draw_shots(["a", "a", "a", "b"], shots=2, seed=0))
    3
    """
    if shots < 1:
        raise InputError(f"The number of examples a class must be at least 1, not {shots}.")
    classes = np.unique(np.ravel(y), return_inverse=True)[1]
    return np.flatnonzero(random_ranks(classes, np.random.default_rng(seed)) < shots)


def random_ranks(y: Array, rng: np.random.Generator) -> Array:
    return ranks_within_class(y, rng.random(len(y)))


def ranks_within_class(y: Array, keys: Array) -> Array:
    """Each row's place among its class's rows, by increasing key and from 0."""
    order = np.lexsort((keys, y))
    ranks = np.empty(len(y), dtype=np.int64)
    ranks[order] = np.arange(len(y)) - np.searchsorted(y[order], y[order])
    return ranks
