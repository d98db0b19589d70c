"""Changes of precision into memory that is kept: fresh memory would fault its pages in every step."""

from typing import TypeAlias

import torch
from torch import Tensor

Weights: TypeAlias = dict[str, Tensor]


class Buffers:
    def __init__(self, dtype: torch.dtype, requires_grad: bool = False) -> None:
        self._dtype, self._requires_grad, self._kept = dtype, requires_grad, Weights()

    @torch.no_grad()
    def holding(self, tensors: Weights) -> Weights:
        """The tensors in this precision, until the next call. One that has it already is not copied."""
        others = {name: tensor for name, tensor in tensors.items() if tensor.dtype != self._dtype}
        for name in others.keys() - self._kept.keys():
            self._kept[name] = others[name].new_empty(
                others[name].shape, dtype=self._dtype, requires_grad=self._requires_grad
            )
        copies = {name: self._kept[name] for name in others}
        if copies:
            torch._foreach_copy_(list(copies.values()), list(others.values()))
        return tensors | copies
