"""Training rows on a device, and the batches cut from them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zslearn.core.types import Array

_SIZE_STEP = 16


@dataclass(frozen=True, eq=False)
class Descriptions:
    """The description of row `i` is `vectors[rows[i]]`, and its class number is `classes[i]`.

    Rows of one class share a vector, so a layer projects it once for all of them.
    """

    vectors: Tensor
    rows: Tensor
    classes: Tensor

    @classmethod
    def of(cls, table: Tensor, classes: Tensor, shared: bool = True) -> "Descriptions":
        """On a GPU nothing is shared: finding the distinct classes would cost more than it saves."""
        if shared and classes.is_cpu:
            distinct, rows = classes.unique(return_inverse=True)
            # Each new matrix shape costs a kernel compilation, so sizes are rounded up.
            distinct = F.pad(distinct, (0, -len(distinct) % _SIZE_STEP))
        else:
            distinct, rows = classes, torch.arange(len(classes), device=classes.device)
        return cls(table.index_select(0, distinct), rows, classes)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def per_row(self) -> Tensor:
        return self.to_rows(self.vectors)

    def to_rows(self, per_vector: Tensor) -> Tensor:
        # On a GPU, only an embedding sums its gradients in a fixed order. On a CPU it sums coarsely.
        if per_vector.is_cpu:
            return per_vector.index_select(0, self.rows)
        return F.embedding(self.rows, per_vector)

    def repeat(self, times: int) -> "Descriptions":
        return replace(self, rows=self.rows.repeat(times), classes=self.classes.repeat(times))

    def take(self, rows: Tensor) -> "Descriptions":
        return replace(self, rows=self.rows[rows], classes=self.classes[rows])


@dataclass(frozen=True, eq=False)
class Batch:
    """Features `x`, descriptions `a`, and `y`: each row's class, counting seen classes only."""

    x: Tensor
    a: Descriptions
    y: Tensor


@dataclass(frozen=True, eq=False)
class Rows:
    """A training set. `classes` numbers rows of `descriptions`; `seen` marks the seen ones."""

    x: Tensor
    classes: Array
    descriptions: Tensor
    seen: Array

    def to(self, device: torch.device, dtype: torch.dtype) -> "Rows":
        return replace(
            self, x=self.x.to(device, dtype), descriptions=self.descriptions.to(device, dtype)
        )

    def batch(self, index: Tensor, shared: bool) -> Batch:
        classes, y = self._labels.index_select(1, index)
        a = Descriptions.of(self.descriptions, classes, shared)
        return Batch(self.x.index_select(0, index), a, y)

    @cached_property
    def _labels(self) -> Tensor:
        labels = np.stack([self.classes, self.seen.cumsum()[self.classes] - 1])
        return torch.tensor(labels, dtype=torch.int64, device=self.x.device)
