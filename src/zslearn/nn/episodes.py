"""Tasks for meta-learning: support rows of some classes, and query rows of others."""

from dataclasses import dataclass

import numpy as np

from zslearn.core.types import Array


@dataclass(frozen=True, eq=False)
class Episode:
    """Row numbers."""

    support: Array
    query: Array

    @classmethod
    def pool(cls, episodes: list["Episode"]) -> "Episode":
        return cls(
            np.concatenate([episode.support for episode in episodes]),
            np.concatenate([episode.query for episode in episodes]),
        )


class Episodes:
    """Draws episodes, shrunk to the classes and rows that exist.

    With `disjoint`, no query class is a support class, unless there is only one class. Without
    it they are the same classes, and the query takes other rows where there are enough.
    """

    def __init__(
        self, classes: Array, ways: int, support_shots: int, query_shots: int, disjoint: bool
    ) -> None:
        order = np.argsort(classes, kind="stable")
        self._rows_of = np.split(order, np.flatnonzero(np.diff(classes[order])) + 1)
        self.disjoint = disjoint and len(self._rows_of) > 1
        self.ways = min(ways, max(1, len(self._rows_of) // 2))
        self.support_shots, self.query_shots = support_shots, query_shots

    def draw(self, tasks: int, rng: np.random.Generator) -> list[Episode]:
        """The classes are halved once for all tasks, so that pooled tasks are disjoint too."""
        halves = np.array_split(rng.permutation(len(self._rows_of)), 2)
        return [self._episode(halves, rng) for _ in range(tasks)]

    def _episode(self, halves: list[Array], rng: np.random.Generator) -> Episode:
        sides = halves if self.disjoint else halves[:1]
        chosen = np.concatenate([rng.choice(side, self.ways, replace=False) for side in sides])
        picks = [self._pick(self._rows_of[position], rng) for position in chosen]
        return Episode(
            np.concatenate([rows[: self.support_shots] for rows in picks[: self.ways]]),
            np.concatenate([rows[-self.query_shots :] for rows in picks[-self.ways :]]),
        )

    def _pick(self, rows: Array, rng: np.random.Generator) -> Array:
        wanted = min(len(rows), self.support_shots + self.query_shots)
        return rows[rng.choice(len(rows), wanted, replace=False)]
