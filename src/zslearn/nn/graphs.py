"""CUDA graphs. A small step's kernels take far less time to run than Python takes to launch them."""

from collections.abc import Callable, Hashable
from functools import cache
from typing import Generic, TypeVar

import torch
from torch import Tensor

Kind = TypeVar("Kind", bound=type)
Result = TypeVar("Result")

_RECORDABLE: set[type] = set()


def recordable(objective: Kind) -> Kind:
    """Promise that this objective's steps differ only in the values of tensors on the device.

    A replay runs no Python, so a subclass does not inherit the promise.
    """
    _RECORDABLE.add(objective)
    return objective


def is_recordable(objective: object) -> bool:
    return type(objective) in _RECORDABLE


class Recording(Generic[Result]):
    """Runs work as written once, then records its kernels and launches them as one."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._key: Hashable = None
        self._recorded: tuple[torch.cuda.CUDAGraph, Result] | None = None

    def run(self, key: Hashable, work: Callable[[Tensor], Result], given: Tensor) -> Result:
        """`work` on a copy of `given`. The next call overwrites the tensors in the result.

        Calls with the same `key` must bring the same work and the same shape.
        """
        stream = _side_stream(self._device)
        if key != self._key:
            self._key, self._recorded, self._input = key, None, given.to(self._device)
            # Libraries set themselves up on first use of a stream, which cannot be recorded.
            torch.cuda.synchronize(self._device)
            with torch.cuda.stream(stream):
                result = work(self._input)
            stream.synchronize()
            return result
        self._input.copy_(given)
        if not self._recorded:
            graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
                self._recorded = graph, work(self._input)
        graph, result = self._recorded
        graph.replay()
        return result


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    """One a device, because cuBLAS keeps a workspace for every stream that it has met."""
    return torch.cuda.Stream(device)
