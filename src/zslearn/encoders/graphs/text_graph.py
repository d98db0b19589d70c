"""A text encoder of BERT's family as a graph, from token numbers to a vector and its other views."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np

from zslearn.core.graph import End, Graph
from zslearn.core.types import Array, Json
from zslearn.encoders.graphs.attention import Packing
from zslearn.encoders.graphs.products import Weights
from zslearn.encoders.graphs.tracing import Unsupported, tracing, values
from zslearn.encoders.graphs.transformer import Transformer
from zslearn.encoders.pooling import OPENING_LENGTH, OPENING_TOKENS, WORDS_LENGTH
from zslearn.encoders.tokens import Tokens, padded
from zslearn.encoders.torch_texts import TorchTextEncoder

_SAMPLES = (
    "Yes",
    "parking permit",
    "Where is the nearest station?",
    "turn the kitchen lights off at ten",
    "I can't believe they cancelled it again, what a joke!",
    "Who built the first bridge over the river, and in which year?",
    "My knee has been swollen since Tuesday and it hurts to climb stairs.",
    "Stainless steel kettle 1.7 L, 2200 W, model KX-450 (black)",
    "Thanks so much, you have been a great help :)",
    "Shares fell 4% after the company said that its profits would be lower than expected.",
    "Das Paket ist noch nicht angekommen. ¿Dónde está mi pedido?",
    "Когда откроется магазин? 明天会下雨吗？",
    "The function returns an empty list when the file is missing, so callers need no special case; "
    "older versions raised an error instead, which broke the nightly report more than once.",
)
_PROBES = (
    "no",
    "late delivery",
    "How tall can an oak tree grow?",
    "please remind me to water the plants on sunday",
    "Ugh. That was the WORST film I've seen all year...",
    "Wool socks, 3 pairs, sizes 39-42",
    "The committee met twice last spring, but it could not agree on who should pay for the repairs.",
    "Je voudrais changer mon adresse.",
)
_RANDOM_TEXTS = ((16, 2), (24, 8), (12, 24), (2, 120))  # how many, and of how many tokens


class TextGraph:
    """`probes` are inputs of the graph, and `expected` holds the torch model's own vectors of them."""

    INPUTS: ClassVar[dict[str, End]] = dict.fromkeys(
        ("input_ids", "attention_mask"), (np.int64, ["texts", "tokens"])
    )
    ROUNDING: ClassVar[float] = 1e-3

    def __init__(self, model: TorchTextEncoder) -> None:
        self._model, self._config, tokenizer = model, model.network.config, model.tokenizer
        plain = tokenizer.without_transformers()
        if not plain or model.pooling.modes not in (["mean"], ["cls"]) or model.pooling.has_dense:
            raise Unsupported
        self.tokenizer = plain
        samples, probes = tokenizer.tokens(_SAMPLES), tokenizer.tokens(_PROBES)
        if samples != self.tokenizer.tokens(_SAMPLES):
            raise Unsupported
        with tracing(model.network.model, self._config.num_hidden_layers) as self._trace:
            for texts in (*map(tokenizer.pieces, samples), *self._random_texts(samples[0])):
                model.rows(texts, False)
        pieces = [tokenizer.pieces(text)[0] for text in probes]
        self.expected, self.probes = model.rows(pieces, False), [padded(pieces)]

    @property
    def facts(self) -> Json:
        return {"width": self._model.width, "framing": asdict(self._model.tokenizer.framing)}

    def write(self, graph: Graph, weights: Weights, views: bool = True) -> str:
        add, config, trace = graph.add, self._config, self._trace
        heads, activation = (
            config.num_attention_heads,
            getattr(config, "hidden_act", "") or config.activation,
        )
        packing = Packing(graph, "attention_mask", heads, config.hidden_size)
        places = add("Sub", add("CumSum", "attention_mask", np.int64(1)), np.int64(1))
        words, positions = self._tables(np.float32 if weights == "float32" else np.float16)
        rows = graph.cast(add("Gather", words, packing.packed("input_ids")))
        rows = add("Add", rows, add("Gather", positions, packing.packed(places)))
        stack = Transformer(graph, weights, heads, activation, packing.attend, fixed_steps=True)
        first, last = map(packing.padded, stack.post_norm(rows, trace.blocks, trace.norms))
        return self._pooled(graph, first, last, places, views)

    def _pooled(self, graph: Graph, first: str, last: str, places: str, views: bool) -> str:
        """`Pooling` and `other_views` in graph nodes."""
        add, model, framing = graph.add, self._model, self._model.tokenizer.framing
        ends, real = add("ReduceSum", "attention_mask", [1]), graph.cast("attention_mask", np.bool_)

        def mean(states: str, start: int, stop: Any) -> str:
            begun = add("And", real, add("GreaterOrEqual", places, np.int64(start)))
            marks = add("Unsqueeze", graph.cast(add("And", begun, add("Less", places, stop))), [1])
            counts = add("Max", add("ReduceSum", marks, [2]), np.float32(1))
            return add("Flatten", add("MatMul", add("Div", marks, counts), states))

        def view(states: str, stop: str, share: float) -> str:
            length = add("Mul", graph.lengths(own), np.float32(share))
            return add("Mul", graph.unit(mean(states, framing.opening, stop)), length)

        pooled = (0, np.int64(1)) if "cls" in model.pooling.modes else (model.unpooled, ends)
        own = graph.unit(mean(last, *pooled)) if model.pooling.normalises else mean(last, *pooled)
        kept = graph.columns(own, 0, model.width)
        if not views:
            return kept
        stop = add("Sub", ends, np.int64(framing.closing))
        opened = add("Min", stop, np.int64(framing.opening + OPENING_TOKENS))
        others = view(first, stop, WORDS_LENGTH), view(last, opened, OPENING_LENGTH)
        return add("Concat", kept, *others, axis=1)

    def _tables(self, precision: type[np.floating]) -> tuple[Array, Array]:
        """The vector of each token, and that of each position."""
        tables = self._model.network.model.embeddings
        skipped = tables.position_embeddings.padding_idx  # RoBERTa counts from after its padding
        positions = values(tables.position_embeddings.weight)[0 if skipped is None else skipped + 1 :]
        if types := getattr(tables, "token_type_embeddings", None):
            positions = positions + values(types.weight)[0]
        return values(tables.word_embeddings.weight).astype(precision), positions

    def _random_texts(self, framed: Tokens) -> Iterator[list[Tokens]]:
        """They reach values that a few sentences do not. Vocabularies list common tokens early."""
        rng, framing = np.random.default_rng(0), self._model.tokenizer.framing
        opening, closing = framed[: framing.opening], framed[len(framed) - framing.closing :]
        for count, length in _RANDOM_TEXTS:
            length = min(length, framing.longest - len(opening) - len(closing))
            bodies = (self._config.vocab_size * rng.random((count, length)) ** 2).astype(int)
            yield [opening + body + closing for body in bodies.tolist()]
