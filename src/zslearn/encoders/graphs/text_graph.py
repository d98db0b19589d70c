"""A text encoder of BERT's family as a graph, from token numbers to a vector and its other views."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np

from zslearn.core.graph import End, Graph
from zslearn.core.types import Array, Arrays, Json
from zslearn.encoders.graphs.products import Weights
from zslearn.encoders.graphs.tracing import Unsupported, tracing, values
from zslearn.encoders.graphs.transformer import Transformer
from zslearn.encoders.pooling import OPENING_LENGTH, OPENING_TOKENS, WORDS_LENGTH
from zslearn.encoders.tokens import Tokens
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

    INPUTS: ClassVar[dict[str, End]] = {"input_ids": (np.int64, ["texts", "tokens"])}
    ROUNDING: ClassVar[float] = 1e-3
    MASK: ClassVar[dict[str, End]] = {"attention_mask": (np.int64, ["texts", "tokens"])}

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
        batches = [tokenizer.pieces(text)[:1] for text in probes]
        self.expected = np.vstack([model.rows(batch, False) for batch in batches])
        self.probes: list[Arrays] = [{"input_ids": np.array(batch)} for batch in batches]

    @property
    def facts(self) -> Json:
        return {"width": self._model.width, "framing": asdict(self._model.tokenizer.framing)}

    def write(self, graph: Graph, weights: Weights, views: bool = True, padded: bool = False) -> str:
        """`padded` texts come with the input `attention_mask`. Others all have the same length."""
        add, config, trace = graph.add, self._config, self._trace
        shape = add("Shape", "input_ids")
        mask = "attention_mask" if padded else add("Expand", np.int64(1), shape)
        places = add("Sub", add("CumSum", mask, np.int64(1)), np.int64(1))
        width = len(trace.norms[0].bias)
        batch_shape = add("Concat", add("Gather", shape, [0]), [-1, width], axis=0)
        words, positions = self._tables(np.float32 if weights == "float32" else np.float16)
        rows = graph.cast(add("Gather", words, "input_ids"))
        rows = add("Flatten", add("Add", rows, add("Gather", positions, places)), axis=2)
        gelu = getattr(config, "hidden_act", None) or config.activation
        real = graph.cast(mask, np.int32) if padded else ""
        stack = Transformer(graph, weights, config.num_attention_heads, gelu, batch_shape, real, True)
        first, last = (
            add("Reshape", states, batch_shape)
            for states in stack.post_norm(rows, trace.blocks, trace.norms)
        )
        return self._pooled(graph, first, last, mask, places, views)

    def _pooled(self, graph: Graph, first: str, last: str, mask: str, places: str, views: bool) -> str:
        """`Pooling` and `other_views` in graph nodes."""
        add, model, framing = graph.add, self._model, self._model.tokenizer.framing
        ends = add("ReduceSum", mask, [1])
        real = graph.cast(mask, np.bool_)  # padding repeats the last place

        def mean(states: str, start: int, stop: Any) -> str:
            inside = add(
                "And", add("GreaterOrEqual", places, np.int64(start)), add("Less", places, stop)
            )
            shares = add("Unsqueeze", graph.cast(add("And", inside, real)), [1])
            counts = add("Max", add("ReduceSum", shares, [2]), np.float32(1))
            return add("Flatten", add("MatMul", add("Div", shares, counts), states))

        own = (
            mean(last, 0, np.int64(1))
            if "cls" in model.pooling.modes
            else mean(last, model.unpooled, ends)
        )
        own = graph.unit(own) if model.pooling.normalises else own
        kept = graph.columns(own, 0, model.width)
        if not views:
            return kept
        stop, length = add("Sub", ends, np.int64(framing.closing)), graph.lengths(own)
        opened = add("Min", stop, np.int64(framing.opening + OPENING_TOKENS))
        others = [
            add(
                "Mul",
                graph.unit(mean(states, framing.opening, end)),
                add("Mul", length, np.float32(share)),
            )
            for states, end, share in ((first, stop, WORDS_LENGTH), (last, opened, OPENING_LENGTH))
        ]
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
