"""Training rows on a device, and the batches cut from them."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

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
    def of(cls, table: Tensor, classes: Array, shared: bool = True) -> "Descriptions":
        distinct, rows = classes, np.arange(len(classes))
        if shared:
            distinct, rows = np.unique(classes, return_inverse=True)
            # Each new matrix shape costs a kernel compilation, so sizes are rounded up.
            distinct = np.resize(distinct, -(-len(distinct) // _SIZE_STEP) * _SIZE_STEP)
        picked, *indices = (torch.tensor(i, device=table.device) for i in (distinct, rows, classes))
        return cls(table.index_select(0, picked), *indices)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def per_row(self) -> Tensor:
        return self.vectors.index_select(0, self.rows)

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

    def batch(self, index: Array, shared: bool) -> Batch:
        classes = self.classes[index]
        return Batch(
            self.x.index_select(0, torch.tensor(index, device=self.x.device)),
            Descriptions.of(self.descriptions, classes, shared),
            torch.tensor(self.seen.cumsum()[classes] - 1, device=self.x.device),
        )
