"""A predictor as an ONNX graph."""

import json
from itertools import pairwise
from typing import Any

import numpy as np

from zslearn.core.encoder_id import encoder_to_json
from zslearn.core.extras import missing_extra
from zslearn.core.files import PathLike, replacing
from zslearn.core.limits import require_within
from zslearn.model.explain import as_predictor
from zslearn.model.head import Head
from zslearn.model.multi_label import MultiLabelPredictor
from zslearn.model.predictor import Among

_OPSET, _IR_VERSION = 18, 8
_LOG_ODDS_TOLERANCE = 1e-3
_LARGEST_FILE = 2**31 - 2**24  # protobuf's limit, less room for the class names


def export_onnx(model: Any, path: PathLike, among: Among = "all") -> None:
    """Write a fitted estimator or a `Predictor` as ONNX, once onnxruntime gives the same scores.

    The input is `features` (rows x width, float32; float64 for a model whose columns sit far from
    zero). The outputs are `label`, and `probabilities` and `scores` with a column a class. The
    metadata lists those classes and names the encoder, which is not part of the graph. For a
    multi-label model each label has its own probability, and `label` is the likeliest.

    Parameters
    ----------
    model : fitted estimator or Predictor
        The model to write.
    path : path
        The ``.onnx`` file.
    among : {"all", "seen", "unseen"} or list of names, default="all"
        The classes to keep.
    """
    predictor = as_predictor(model)
    try:
        import onnx
        import onnxruntime
    except ImportError:
        raise missing_extra("onnx", "Export to ONNX") from None
    candidates = predictor.candidates(among)
    head, labels = predictor.calibrated_head.take(candidates), predictor.classes_[candidates]
    size = sum(array.nbytes for array in head.pack()[1].values())
    require_within(size, _LARGEST_FILE, "bytes of weights", "Export fewer classes with among.")

    graph = _Graph(onnx.helper, onnx.numpy_helper)
    temperature = predictor.calibration.temperature
    real = _input_type(head, temperature)
    scores = graph.add("Identity", _scores(graph, head, real), name="scores")
    logits = graph.add("Div", scores, np.float32(temperature))
    if isinstance(predictor, MultiLabelPredictor):
        graph.add("Sigmoid", logits, name="probabilities")
    else:
        graph.add("Softmax", logits, axis=1, name="probabilities")
    labels = labels.astype(np.int64 if labels.dtype.kind in "iu" else object)
    graph.add("Gather", labels, graph.add("ArgMax", scores, axis=1, keepdims=0), name="label")

    table = (np.dtype(np.float32), ["rows", len(labels)])
    proto = graph.model(
        inputs={"features": (np.dtype(real), ["rows", head.width])},
        outputs={"label": (labels.dtype, ["rows"]), "probabilities": table, "scores": table},
    )
    metadata = {"classes": labels.tolist(), "encoder": encoder_to_json(predictor.encoder)}
    onnx.helper.set_model_props(proto, {key: json.dumps(value) for key, value in metadata.items()})
    content = proto.SerializeToString()

    probe = np.random.default_rng(0).normal(size=(16, head.width)).astype(real)
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    found, expected = session.run(["scores"], {"features": probe})[0], head(probe)
    if not np.allclose(found, expected, rtol=1e-3, atol=1e-3 * np.abs(expected).max()):
        raise RuntimeError(f"onnxruntime's scores differ from the model's, so {path} was not written.")
    with replacing(path) as scratch:
        scratch.write_bytes(content)


class _Graph:
    def __init__(self, helper: Any, numpy_helper: Any) -> None:
        self._helper, self._tensor = helper, numpy_helper.from_array
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Add a node, and return its output's name. An input is such a name or an array."""
        name = name or f"{operator}{len(self._nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(self._helper.make_node(operator, names, [name], **attributes))
        return name

    def as_float32(self, value: str) -> str:
        return self.add("Cast", value, to=self._helper.np_dtype_to_tensor_dtype(np.dtype(np.float32)))

    def model(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> Any:
        """Each input and output is given by its dtype and shape."""
        helper = self._helper
        ends = [
            [
                helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(dtype), shape)
                for name, (dtype, shape) in end.items()
            ]
            for end in (inputs, outputs)
        ]
        return helper.make_model(
            helper.make_graph(self._nodes, "predictor", *ends, self._constants),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
            producer_name="zslearn",
        )

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(self._tensor(np.asarray(value), name))
        return name


def _scores(graph: _Graph, head: Head, real: type[np.floating]) -> str:
    """`Head.__call__` in ONNX operators."""
    rows = "features"
    if head.scaling.root:
        rows = graph.add("Mul", graph.add("Sign", rows), graph.add("Sqrt", graph.add("Abs", rows)))
    if starts := head.scaling.view_starts:
        cuts = (np.array([[start], [stop], [1]]) for start, stop in pairwise((*starts, head.width)))
        views = (_unit(graph, graph.add("Slice", rows, *cut), real) for cut in cuts)
        rows = graph.add("Concat", *views, axis=1)
    if head.scaling.unit:
        rows = _unit(graph, rows, real)
    if head.centre is not None:
        rows = graph.as_float32(graph.add("Sub", rows, head.centre.astype(real)))
    first, *later = head.layers
    scores = graph.add("Gemm", rows, *first)
    if head.squares is not None:
        scores = graph.add("Gemm", graph.add("Mul", rows, rows), head.squares, scores)
    for layer in later:
        scores = graph.add("Gemm", graph.add("Relu", scores), *layer)
    return scores


def _unit(graph: _Graph, rows: str, real: type[np.floating]) -> str:
    lengths = graph.add("Sqrt", graph.add("ReduceSumSquare", rows, np.array([1])))
    return graph.add("Div", rows, graph.add("Max", lengths, np.finfo(real).tiny))


def _input_type(head: Head, temperature: float) -> type[np.floating]:
    """float32, unless rounding the features to it would move the probabilities."""
    if head.centre is None:
        return np.float32
    rounding = np.finfo(np.float32).eps * np.abs(head.centre) @ np.abs(head.layers[0][0])
    return np.float32 if rounding.max() < _LOG_ODDS_TOLERANCE * temperature else np.float64
