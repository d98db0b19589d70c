"""Tasks for meta-learning: support rows of some classes, and query rows of others."""

import numpy as np

from zslearn.core.types import Array


class Episodes:
    """Draws episodes of one size, shrunk to the classes that exist and to the largest of them.

    A smaller class repeats its rows. With `disjoint`, no query class is a support class, unless
    there is only one class. Without it they are the same classes, and the query takes other rows
    where there are enough.
    """

    def __init__(
        self, classes: Array, ways: int, support_shots: int, query_shots: int, disjoint: bool
    ) -> None:
        self._order = np.argsort(classes, kind="stable")
        _, self._starts, self._counts = np.unique(
            classes[self._order], return_index=True, return_counts=True
        )
        self.disjoint = disjoint and len(self._counts) > 1
        self.ways = min(ways, max(1, len(self._counts) // 2))
        self.support_shots, self.query_shots = support_shots, query_shots
        self._shots = min(support_shots + query_shots, self._counts.max())

    def draw(self, tasks: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """The row numbers of each task's support, and of its query.

        The classes are halved once for all tasks, so that pooled tasks are disjoint too.
        """
        halves = np.array_split(rng.permutation(len(self._counts)), 2)
        chosen = [
            rng.permuted(np.tile(half, (tasks, 1)), axis=1)[:, : self.ways]
            for half in halves[: 1 + self.disjoint]
        ]
        rows = self._rows(np.array(chosen)[..., None], rng)
        support, query = rows[0, ..., : self.support_shots], rows[-1, ..., -self.query_shots :]
        return support.reshape(tasks, -1), query.reshape(tasks, -1)

    def _rows(self, classes: Array, rng: np.random.Generator) -> Array:
        """Each class is cut into equal parts from a random row on, and each part gives one row."""
        counts, spriorities = self._counts[classes], np.arange(self._shots)
        parts = np.minimum(counts, self._shots)
        priorities = rng.random((*classes.shape[:-1], self._shots)) + (spriorities >= parts)
        part = np.take_along_axis(priorities.argsort(), spriorities % parts, axis=-1)
        places = rng.integers(part * counts // parts, (part + 1) * counts // parts)
        return self._order[self._starts[classes] + (places + rng.integers(counts)) % counts]
