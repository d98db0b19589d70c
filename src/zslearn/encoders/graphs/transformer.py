"""A stack of transformer blocks as graph nodes. The tokens of all inputs are rows of one matrix."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from zslearn.core.graph import Graph
from zslearn.encoders.graphs.products import Products, Smoothing, Weights
from zslearn.encoders.graphs.tracing import Block, Linear, Norm, Unsupported

_GELU_FORMS = {"gelu": "none", "gelu_pytorch_tanh": "tanh", "gelu_new": "tanh"}


def normalised(graph: Graph, rows: str, norm: Norm) -> str:
    return graph.add("LayerNormalization", rows, norm.gain, norm.bias, epsilon=norm.epsilon)


def activated(graph: Graph, rows: str, activation: str) -> str:
    if activation == "quick_gelu":
        return graph.add_fused("QuickGelu", rows)
    if activation not in _GELU_FORMS:
        raise Unsupported
    return graph.add("Gelu", rows, approximate=_GELU_FORMS[activation])


@dataclass(frozen=True, eq=False)
class Transformer:
    """`attend` mixes rows of queries, keys and values.

    With `fixed_steps`, normalised rows are rounded to the range that they had in the trace.
    """

    graph: Graph
    weights: Weights
    heads: int
    activation: str
    attend: Callable[[str, str, str], str]
    fixed_steps: bool = False

    def post_norm(self, rows: str, blocks: list[Block], norms: list[Norm]) -> tuple[str, str]:
        """BERT's layout. Gives the states before the first block and after the last."""
        add, first = self.graph.add, ""
        for block, norm, second_norm in zip(blocks, norms[::2], norms[1::2], strict=False):
            smooth, smoothing = self._smoothed(rows, norm, block.query, block.key, block.value)
            rows = add("Mul", smooth, smoothing.scale)
            first = first or add("Add", rows, smoothing.centre)
            output = block.output.shifted(smoothing.centre)
            rows = add("Add", self._attention(smooth, smooth, block, smoothing, output), rows)

            smooth, smoothing = self._smoothed(rows, second_norm, block.up)
            layers = smoothing.before(block.up), block.down.shifted(smoothing.centre)
            rows = add("Add", self._feed_forward(smooth, *layers), add("Mul", smooth, smoothing.scale))
        return first, normalised(self.graph, rows, norms[2 * len(blocks)])

    def pre_norm(self, rows: str, blocks: list[Block], norms: list[Norm], first_only: bool) -> str:
        """ViT's layout, for one input. Gives the last states, or only the first token's."""
        add = self.graph.add
        for block, norm, second_norm in zip(blocks, norms[::2], norms[1::2], strict=False):
            smooth, smoothing = self._smoothed(rows, norm, block.query, block.key, block.value)
            asking = smooth
            if first_only and block is blocks[-1]:
                asking, rows = add("Gather", smooth, [0]), add("Gather", rows, [0])
            rows = add("Add", self._attention(asking, smooth, block, smoothing, block.output), rows)

            smooth, smoothing = self._smoothed(rows, second_norm, block.up)
            rows = add("Add", self._feed_forward(smooth, smoothing.before(block.up), block.down), rows)
        return normalised(self.graph, rows, norms[2 * len(blocks)])

    @cached_property
    def _products(self) -> Products:
        return Products(self.graph, self.weights)

    def _smoothed(self, rows: str, norm: Norm, *readers: Linear) -> tuple[str, Smoothing]:
        smoothing = Smoothing.of(*readers, fixed_steps=self.fixed_steps)
        return normalised(self.graph, rows, smoothing.after_norm(norm)), smoothing

    def _attention(
        self, asking: str, rows: str, block: Block, smoothing: Smoothing, output: Linear
    ) -> str:
        products = self._products
        query, key, value = map(smoothing.before, (block.query, block.key, block.value))
        # A bias costs time unless steps are fixed. The values' can wait, and the keys' cancels.
        mixing = Smoothing(output.mean if self.fixed_steps else value.bias, Smoothing.of(output).scale)
        operand = products.operand(rows, self.fixed_steps)
        keys, values = (
            products.linear(operand, each) for each in (key.shifted(-key.bias), mixing.after(value))
        )
        if asking != rows:
            products.forget_row_count()
            operand = products.operand(asking, self.fixed_steps)
        queries = products.linear(operand, query.times((self.heads / len(query.bias)) ** 0.5))
        mixed = self.attend(queries, keys, values)
        return products.linear(products.operand(mixed), mixing.before(output))

    def _feed_forward(self, rows: str, up: Linear, down: Linear) -> str:
        products = self._products
        hidden = products.linear(products.operand(rows, self.fixed_steps), up)
        hidden = activated(self.graph, hidden, self.activation)
        return products.linear(products.operand(hidden, after_gelu=True), down)
