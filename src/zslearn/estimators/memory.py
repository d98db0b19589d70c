"""Which real rows a method with an episodic memory keeps for later tasks."""

from typing import Literal, TypeAlias

import numpy as np

from zslearn.core.arrays import nest, section
from zslearn.core.types import Array, Arrays
from zslearn.data.splits import ranks_within_class

Memory: TypeAlias = Literal["replay", "reservoir", "ring", "mean", "none"]
KEEPS_ROWS = ("reservoir", "ring", "mean")


def stored_rows(arrays: Arrays, width: int) -> Arrays:
    """The rows `X` in order of arrival, their classes `y`, and their reservoir `lots`."""
    empty: Arrays = {
        "X": np.empty((0, width), np.float32),
        "y": np.empty(0, np.int64),
        "lots": np.empty(0),
    }
    return section("memory", arrays) or empty


def memorise(
    policy: Memory,
    rows_per_class: int,
    arrays: Arrays,
    X: Array,
    y: Array,
    means: Array,
    rng: np.random.Generator,
) -> Arrays:
    """The memory in `arrays` after a task. `means` holds the running mean of every described class.

    "reservoir" is a uniform sample of all rows so far, with room for `rows_per_class` of each
    described class; "ring" keeps each class's latest rows, and "mean" those closest to its mean.
    """
    arriving = {"X": X, "y": y, "lots": rng.random(len(y))}
    pool = {n: np.concatenate([old, arriving[n]]) for n, old in stored_rows(arrays, X.shape[1]).items()}
    if policy == "reservoir":
        keep = np.argsort(np.argsort(pool["lots"])) < rows_per_class * len(means)
    elif policy == "ring":
        keep = ranks_within_class(pool["y"], -np.arange(len(pool["y"]))) < rows_per_class
    else:
        distances = np.linalg.norm(pool["X"] - means[pool["y"]], axis=1)
        keep = ranks_within_class(pool["y"], distances) < rows_per_class
    return nest("memory", {name: column[keep] for name, column in pool.items()})
