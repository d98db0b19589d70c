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
    _, classes, counts = np.unique(np.ravel(y), return_inverse=True, return_counts=True)
    order = np.lexsort((np.random.default_rng(seed).random(len(classes)), classes))
    rank_in_class = np.arange(len(order)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.sort(order[rank_in_class < shots])
