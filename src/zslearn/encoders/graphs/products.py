"""Linear layers as graph nodes, in 8 bits or in float32.

Rows are rounded to 8 bits by steps that are fixed, or that each row sets for itself. Either way an
input's vector does not depend on the others in its batch.
"""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from zslearn.core.graph import Graph
from zslearn.core.types import Array
from zslearn.encoders.graphs.tracing import Linear, Norm

Weights: TypeAlias = Literal["int8", "uint8", "float32"]
"""The two 8-bit kinds give the same sums. Only uint8 is safe on every processor, and it is slower."""

_MIDDLE, _LEVELS = 128, 127
_GELU_ZERO, _GELU_LEAST = 20, -0.17
_LEAST_WEIGHT_SHARE = 0.2
_TINY = 1e-6


@dataclass(frozen=True, eq=False)
class Smoothing:
    """Layers read `(x - centre) / scale`, which shares outlying columns between x and their weights.

    That is SmoothQuant (Xiao et al., 2023). The step before them takes it into its own weights. The
    traced rows, so changed, lie within 1 of 0.
    """

    centre: Array
    scale: Array

    @classmethod
    def of(cls, *readers: Linear, fixed_steps: bool = False) -> "Smoothing":
        low, high = readers[0].low, readers[0].high
        centre = (low + high) / 2 if fixed_steps else readers[0].mean
        reach = np.maximum(high - centre, centre - low)
        reach = np.maximum(reach, np.median(reach) + _TINY)
        sizes = np.sqrt(np.square(np.hstack([reader.weight for reader in readers])).mean(1))
        scale = np.cbrt(reach**2 / np.maximum(sizes, _LEAST_WEIGHT_SHARE * sizes.mean() + _TINY))
        return cls(centre, scale * (reach / scale).max())

    def after_norm(self, norm: Norm) -> Norm:
        return Norm(norm.gain / self.scale, (norm.bias - self.centre) / self.scale, norm.epsilon)

    def after(self, layer: Linear) -> Linear:
        return layer.shifted(-self.centre).times(1 / self.scale)

    def before(self, layer: Linear) -> Linear:
        inputs = ((each - self.centre) / self.scale for each in (layer.mean, layer.low, layer.high))
        return Linear(
            layer.weight * self.scale[:, None], layer.bias + self.centre @ layer.weight, *inputs
        )


@dataclass(frozen=True)
class Operand:
    """Rows that are ready to be multiplied. In 8 bits they stand for `(rows - zero) * steps`."""

    rows: str
    steps: str = ""
    zero: int = _MIDDLE
    has_fixed_steps: bool = False


class Products:
    def __init__(self, graph: Graph, weights: Weights) -> None:
        self._graph, self._weights = graph, weights
        self._zeros: dict[int, str] = {}

    def operand(self, rows: str, fixed_steps: bool = False, after_gelu: bool = False) -> Operand:
        """Fixed steps are faster, and clip at 1. They suit smoothed rows that hold no surprise."""
        graph = self._graph
        if self._weights == "float32":
            return Operand(rows)
        if fixed_steps:
            step = graph.constant(np.float32(1 / _LEVELS))
            return Operand(
                graph.add("QuantizeLinear", rows, step, np.uint8(_MIDDLE)), step, _MIDDLE, True
            )
        zero = _GELU_ZERO if after_gelu else _MIDDLE  # GELU leaves little below 0
        largest = graph.add(
            "ReduceMax", rows if after_gelu else graph.add("Abs", rows), [1], keepdims=0
        )
        steps = graph.add("Mul", largest, np.float32(1 / (255 - zero)))
        if after_gelu:
            steps = graph.add("Max", steps, np.float32(-_GELU_LEAST / zero))
        if zero not in self._zeros:
            self._zeros[zero] = graph.add("Expand", np.uint8(zero), graph.add("Shape", steps))
        levels = graph.add("QuantizeLinear", rows, steps, self._zeros[zero], axis=0)
        return Operand(levels, graph.add("Unsqueeze", steps, [1]), zero)

    def forget_row_count(self) -> None:
        self._zeros = {}

    def linear(self, operand: Operand, layer: Linear) -> str:
        graph, bias = self._graph, layer.bias
        if not operand.steps:
            product = graph.add("MatMul", operand.rows, layer.weight)
        else:
            steps = np.maximum(np.abs(layer.weight).max(0) / _LEVELS, np.finfo(np.float32).tiny)
            levels = np.rint(layer.weight / steps)
            bias = bias + layer.mean @ (layer.weight - levels * steps)  # what rounding adds on average
            zero = np.array(_MIDDLE * (self._weights == "uint8"), self._weights)
            inputs = operand.rows, (levels + zero).astype(self._weights), operand.steps, steps
            fused_bias = [bias] if operand.has_fixed_steps else []
            product = graph.add_fused(
                "MatMulIntegerToFloat", *inputs, np.uint8(operand.zero), zero, *fused_bias
            )
        return (
            graph.add("Add", product, bias)
            if layer.bias.any() and not operand.has_fixed_steps
            else product
        )
