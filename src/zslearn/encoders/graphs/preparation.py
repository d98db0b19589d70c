"""An encoder's graph in the fewest bits that still give its torch model's vectors."""

import json
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import onnx

from zslearn.core.encoder_id import EncoderId
from zslearn.core.graph import Graph, open_session
from zslearn.encoders.graphs.image_graph import ImageGraph
from zslearn.encoders.graphs.products import Weights
from zslearn.encoders.graphs.store import FACTS, GRAPH, OVERFLOW_TEST, TOKENIZER, overflows
from zslearn.encoders.graphs.text_graph import TextGraph
from zslearn.encoders.graphs.tracing import Unsupported
from zslearn.encoders.torch_images import TorchImageEncoder
from zslearn.encoders.torch_models import load_with_torch

Source: TypeAlias = TextGraph | ImageGraph

_MOST_8_BIT_ERROR = 0.15
_LARGEST_GRAPH = 2**31  # protobuf's limit, in bytes


def write_prepared(encoder: EncoderId, exact: bool, folder: Path) -> None:
    """Raises `Unsupported` if no graph gives this encoder's vectors."""
    test = _overflow_test()
    source, weights, model = faithful_graph(
        encoder, None if exact else "uint8" if overflows(test) else "int8"
    )
    onnx.save(model, folder / GRAPH, save_as_external_data=True, location="weights")
    if weights == "int8":
        (folder / OVERFLOW_TEST).write_bytes(test)
    if isinstance(source, TextGraph):
        source.tokenizer.backend.save(str(folder / TOKENIZER), pretty=False)
    (folder / FACTS).write_text(json.dumps(source.facts | {"weights": weights}), "utf-8")


def faithful_graph(encoder: EncoderId, eight_bits: Weights | None) -> tuple[Source, Weights, Any]:
    """With `eight_bits` if that is close enough, and otherwise in float32."""
    model = load_with_torch(encoder, "cpu", exact=True)
    if sum(weight.nbytes for weight in model.network.model.parameters()) >= _LARGEST_GRAPH:
        raise Unsupported
    source = ImageGraph(model) if isinstance(model, TorchImageEncoder) else TextGraph(model)
    graph = _written(source, "float32")
    if _error(source, graph) > source.ROUNDING:
        raise Unsupported
    if eight_bits and _error(source, smaller := _written(source, eight_bits)) <= _MOST_8_BIT_ERROR:
        return source, eight_bits, smaller
    return source, "float32", graph


def _written(source: Source, weights: Weights) -> Any:
    graph = Graph()
    graph.add("Identity", source.write(graph, weights), name="vectors")
    return graph.model(source.INPUTS, {"vectors": (np.float32, ["inputs", "columns"])})


def _error(source: Source, graph: Any) -> float:
    """The mean error on the probes, over their vectors' mean distance from their own centre."""
    session, expected = open_session(graph.SerializeToString()), source.expected
    found = np.vstack([session.run(None, probe)[0][:, : expected.shape[1]] for probe in source.probes])
    error, spread = (
        np.linalg.norm(expected - each, axis=1).mean() for each in (found, expected.mean(0))
    )
    return float(error / spread) if spread and np.isfinite(error) else np.inf


def _overflow_test() -> bytes:
    graph = Graph()
    graph.add("MatMulInteger", "levels", np.full((16, 16), 127, np.int8), name="sums")
    model = graph.model({"levels": (np.uint8, [16, 16])}, {"sums": (np.int32, [16, 16])})
    return bytes(model.SerializeToString())
