"""A torch transformer's weights, in the order in which they run, and what their inputs look like."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from zslearn.core.types import Array

_LINEARS_A_BLOCK = 6


class Unsupported(Exception):
    """This encoder has a part that no graph here follows, so it stays with torch."""


@dataclass(frozen=True, eq=False)
class Linear:
    """`x @ weight + bias`. `mean`, `low` and `high` describe each column of the traced inputs."""

    weight: Array
    bias: Array
    mean: Array
    low: Array
    high: Array

    def shifted(self, more: Array) -> "Linear":
        return replace(self, bias=self.bias + more)

    def times(self, gains: Array | float) -> "Linear":
        return replace(self, weight=self.weight * gains, bias=self.bias * gains)


@dataclass(frozen=True, eq=False)
class Norm:
    gain: Array
    bias: Array
    epsilon: float


@dataclass(frozen=True, eq=False)
class Block:
    query: Linear
    key: Linear
    value: Linear
    output: Linear
    up: Linear
    down: Linear


@dataclass(eq=False)
class Trace:
    """`later` holds the linear layers that follow the blocks, such as a projection."""

    blocks: list[Block] = field(default_factory=list)
    norms: list[Norm] = field(default_factory=list)
    later: list[Linear] = field(default_factory=list)


def values(tensor: torch.Tensor) -> Array:
    return np.asarray(tensor.detach().numpy())


@contextmanager
def tracing(model: torch.nn.Module, depth: int) -> Iterator[Trace]:
    """The trace is filled from the runs of the model inside the `with` block, once that ends."""
    inputs: dict[str, list[Array]] = {}

    def observe(name: str, _: object, given: tuple[torch.Tensor]) -> None:
        rows = values(given[0].flatten(0, -2))
        inputs.setdefault(name, []).append(
            np.stack([rows.sum(0), rows.min(0), rows.max(0), np.full_like(rows[0], len(rows))])
        )

    with ExitStack() as hooks:
        for name, layer in model.named_modules():
            if isinstance(layer, torch.nn.Linear | torch.nn.LayerNorm):
                hooks.enter_context(layer.register_forward_pre_hook(partial(observe, name)))
        yield (trace := Trace())
    linears = []
    for name, seen in inputs.items():
        if isinstance(layer := model.get_submodule(name), torch.nn.LayerNorm):
            trace.norms.append(Norm(values(layer.weight), _bias(layer), layer.eps))
        else:
            linears.append((name.rpartition(".")[2], _linear(layer, np.array(seen))))
    if len(linears) < _LINEARS_A_BLOCK * depth or len(trace.norms) <= 2 * depth:
        raise Unsupported
    gains = iter(values(gain) for name, gain in model.named_parameters() if name.endswith("lambda1"))
    for start in range(0, _LINEARS_A_BLOCK * depth, _LINEARS_A_BLOCK):
        trace.blocks.append(_block(linears[start : start + _LINEARS_A_BLOCK], partial(next, gains, 1)))
    trace.later = [linear for _, linear in linears[_LINEARS_A_BLOCK * depth :]]


def _block(linears: list[tuple[str, Linear]], layer_scale: Callable[[], Any]) -> Block:
    """Families name the first three `query`, `q_proj` or `q_lin`, and run them in any order."""
    by_initial = {name[0]: linear for name, linear in linears[:3]}
    output, up, down = (linear for _, linear in linears[3:])
    if by_initial.keys() != set("qkv") or up.weight.shape != down.weight.shape[::-1]:
        raise Unsupported
    query, key, value = (by_initial[initial] for initial in "qkv")
    return Block(query, key, value, output.times(layer_scale()), up, down.times(layer_scale()))


def _linear(layer: Any, seen: Array) -> Linear:
    sums, lows, highs, counts = seen.swapaxes(0, 1)
    mean = sums.sum(0) / counts.sum(0)
    return Linear(values(layer.weight).T, _bias(layer), mean, lows.min(0), highs.max(0))


def _bias(layer: Any) -> Array:
    return np.zeros(len(layer.weight), np.float32) if layer.bias is None else values(layer.bias)
