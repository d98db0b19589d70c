"""A model's classes and knowledge after some number of tasks."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array
from zslearn.estimators.task import Learned


@dataclass(frozen=True, eq=False)
class Course:
    """`table` and `counts` are in the user's order; `ids` gives each class's stable row number.

    Methods see the stable order: by arrival, then by name. So reordering a table changes nothing,
    and adding classes renumbers none.
    """

    table: ClassTable
    ids: Array
    counts: Array
    learned: Learned
    tasks: int
    seed: int

    @classmethod
    def start(cls, table: ClassTable, seed: int) -> "Course":
        return cls(table, _ranks(table.names), np.zeros(len(table), np.int64), Learned(), 0, seed)

    def widened(self, more: ClassTable) -> "Course":
        table = self.table.merged(more)
        new_ids = len(self.ids) + _ranks(table.names[len(self.ids) :])
        return replace(
            self,
            table=table,
            ids=np.concatenate([self.ids, new_ids]),
            counts=np.pad(self.counts, (0, len(new_ids))),
        )

    def after_task(self, counts: Array, learned: Learned) -> "Course":
        return replace(self, counts=counts, learned=learned, tasks=self.tasks + 1)

    @cached_property
    def stable_table(self) -> ClassTable:
        return self.table.take(np.argsort(self.ids))

    @property
    def stable_counts(self) -> Array:
        return self.counts[np.argsort(self.ids)]


def _ranks(names: tuple[str, ...]) -> Array:
    return np.argsort(np.argsort(np.array(names, dtype=str)))
