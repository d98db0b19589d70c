"""Attention between rows of queries, keys and values, as graph nodes."""

import numpy as np

from zslearn.core.graph import Graph

_BARRED = -1e30


def attend_in_one_input(graph: Graph, heads: int, queries: str, keys: str, values: str) -> str:
    """All the rows are tokens of one input. The queries are already divided by their root width."""
    parts = [graph.add("Unsqueeze", part, [0]) for part in (queries, keys, values)]
    mixed = graph.add_fused("MultiHeadAttention", *parts, num_heads=heads, scale=1.0)
    return graph.add("Flatten", mixed, axis=2)


class Packing:
    """The real tokens of a padded batch as rows. Only attention lays them out by input again.

    `mask` has shape (inputs, length), and is 1 at the real tokens.
    """

    def __init__(self, graph: Graph, mask: str, heads: int, width: int) -> None:
        add, one, each_head = graph.add, np.int64(1), np.arange(heads)
        self._graph, self._head_width = graph, width // heads
        flat, length = add("Reshape", mask, [-1]), add("Shape", mask, start=1)
        self._real = add("Squeeze", add("NonZero", flat), [0])
        # Padding repeats the row before it.
        self._rows = add(
            "Reshape", add("Sub", add("CumSum", flat, np.int64(0)), one), add("Shape", mask)
        )
        firsts = add("Mul", add("Unsqueeze", self._rows, [1]), np.int64(heads))
        self._by_head = add("Add", firsts, each_head[:, None])
        inputs, places = (
            add("Unsqueeze", add(part, self._real, length), [1]) for part in ("Div", "Mod")
        )
        planes = add("Add", add("Mul", inputs, np.int64(heads)), each_head)
        self._by_row = add("Add", add("Mul", planes, length), places)
        barred = add("Mul", graph.cast(add("Sub", one, mask)), np.float32(_BARRED))
        self._barred = add("Unsqueeze", barred, [1, 2])

    def packed(self, numbers: str) -> str:
        return self._graph.add("Gather", self._graph.add("Reshape", numbers, [-1]), self._real)

    def padded(self, rows: str) -> str:
        return self._graph.add("Gather", rows, self._rows)

    def attend(self, queries: str, keys: str, values: str) -> str:
        """The queries are already divided by their root width."""
        graph = self._graph
        queries, keys, values = (self._moved(part, self._by_head) for part in (queries, keys, values))
        scores = graph.add("Add", graph.add_fused("FusedMatMul", queries, keys, transB=1), self._barred)
        mixed = graph.add("MatMul", graph.add("Softmax", scores), values)
        return graph.add("Flatten", self._moved(mixed, self._by_row))

    def _moved(self, values: str, places: str) -> str:
        return self._graph.add(
            "Gather", self._graph.add("Reshape", values, [-1, self._head_width]), places
        )
