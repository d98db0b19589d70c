"""A predictor as an ONNX graph."""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from zslearn.core.encoder_id import encoder_to_json
from zslearn.core.errors import InputError
from zslearn.core.files import PathLike, replacing
from zslearn.core.graph import End, Graph, open_session
from zslearn.core.limits import require_within
from zslearn.core.types import Array
from zslearn.model.calibration import NONE_OF_THESE
from zslearn.model.explain import as_predictor
from zslearn.model.head import Head
from zslearn.model.multi_label import NO_REJECT, MultiLabelPredictor
from zslearn.model.predictor import Among, Predictor

_PLAIN_OPSET = 18  # older runtimes can open a graph that has no encoder
_LOG_ODDS_TOLERANCE = 1e-3
_LARGEST_FILE = 2**31 - 2**24  # protobuf's limit, less room for the class names


def export_onnx(
    model: Any,
    path: PathLike,
    among: Among = "all",
    *,
    with_encoder: bool = False,
    reject: float | None = None,
) -> None:
    """Write a fitted estimator or a `Predictor` as ONNX, once onnxruntime gives the same scores.

    The input is `features` (rows x width, float32; float64 for a model whose columns sit far from
    zero). The outputs are `label`, and `probabilities` and `scores` with a column a class. The
    metadata lists those classes and names the encoder. For a multi-label model each label has its
    own probability, `label` is the likeliest, and `applies` marks those that the model gives.

    Parameters
    ----------
    model : fitted estimator or Predictor
        The model to write.
    path : path
        The ``.onnx`` file.
    among : {"all", "seen", "unseen"} or list of names, default="all"
        The classes to keep.
    with_encoder : bool, default=False
        Put the encoder in the graph, so that `features` becomes an output. The input is then one
        `picture` (height x width x 3, uint8), or the `input_ids` and `attention_mask` of texts, whose
        tokenizer is written beside `path` with the ending ``.tokenizer.json``.
    reject : float, optional
        Answer `NONE_OF_THESE` where no class fits, wrongly so for about this share of inputs. Labels
        are then strings, and the output `rejected` marks those inputs.
    """
    predictor = as_predictor(model)
    candidates = predictor.candidates(among)
    head = predictor.calibrated_head.take(candidates)
    graph, encoder = Graph() if with_encoder else Graph(_PLAIN_OPSET), None
    real = np.float32 if with_encoder else _input_type(head, predictor.calibration.temperature)
    inputs: dict[str, End] = {"features": (real, ["rows", head.width])}
    probe = {"features": np.random.default_rng(0).normal(size=(16, head.width)).astype(real)}
    if with_encoder:
        if not predictor.encoder:
            raise InputError(
                "This model was fitted on feature vectors, so it has no encoder to export."
            )
        from zslearn.encoders.graphs.export import write_encoder

        encoder = write_encoder(graph, predictor.encoder)
    outputs = _answers(graph, predictor, candidates, real, reject)
    if encoder:
        outputs, inputs, probe = outputs | inputs, encoder.inputs, encoder.probe
    require_within(graph.size, _LARGEST_FILE, "bytes of weights", "Export fewer classes with among.")
    metadata = {
        "classes": json.dumps(predictor.classes_[candidates].tolist()),
        "encoder": json.dumps(encoder_to_json(predictor.encoder)),
    }
    content = graph.model(inputs, outputs, metadata).SerializeToString()

    found = probe | dict(zip(outputs, open_session(content).run(None, probe), strict=True))
    expected = head(found["features"])
    if not np.allclose(found["scores"], expected, rtol=1e-3, atol=1e-3 * np.abs(expected).max()):
        raise RuntimeError(f"onnxruntime's scores differ from the model's, so {path} was not written.")
    with replacing(path) as scratch:
        scratch.write_bytes(content)
        if encoder and encoder.tokenizer:
            with replacing(tokenizer_beside(path)) as other:
                other.write_text(encoder.tokenizer, "utf-8")


def tokenizer_beside(path: PathLike) -> Path:
    return Path(path).with_suffix(".tokenizer.json")


def _answers(
    graph: Graph, predictor: Predictor, candidates: Array, real: type[np.floating], reject: float | None
) -> dict[str, End]:
    """Adds the nodes from `features` to the outputs, and describes those."""
    calibration, labels = predictor.calibration, predictor.classes_[candidates]
    labels = labels.astype(np.int64 if labels.dtype.kind in "iu" else object)
    by_class: list[int | str] = ["rows", len(labels)]
    outputs: dict[str, End] = dict.fromkeys(("probabilities", "scores"), (np.float32, by_class))
    head = predictor.calibrated_head.take(candidates)
    scores = graph.add("Identity", _scores(graph, head, real), name="scores")
    logits = graph.add("Div", scores, np.float32(calibration.temperature))
    if isinstance(predictor, MultiLabelPredictor):
        if reject is not None:
            raise InputError(NO_REJECT)
        probabilities = graph.add("Sigmoid", logits, name="probabilities")
        thresholds = predictor.thresholds[candidates].astype(np.float32)
        graph.add("GreaterOrEqual", probabilities, thresholds, name="applies")
        outputs["applies"] = np.bool_, by_class
    else:
        graph.add("Softmax", logits, axis=1, name="probabilities")
    best = graph.add("ArgMax", scores, axis=1, keepdims=0)
    if reject is not None:
        fits = _scores(graph, calibration.familiarity or predictor.calibrated_head, real)
        confidence = graph.add("ReduceMax", fits, [1], keepdims=0)
        graph.add("Less", confidence, np.float32(calibration.threshold(reject)), name="rejected")
        best = graph.add("Where", "rejected", np.int64(len(labels)), best)
        labels = np.array([*map(str, labels), NONE_OF_THESE], object)
        outputs["rejected"] = np.bool_, ["rows"]
    graph.add("Gather", labels, best, name="label")
    return {"label": (labels.dtype, ["rows"]), **outputs}


def _scores(graph: Graph, head: Head, real: type[np.floating]) -> str:
    """`Head.__call__` in ONNX operators."""
    rows = "features"
    if head.scaling.root:
        rows = graph.add("Mul", graph.add("Sign", rows), graph.add("Sqrt", graph.add("Abs", rows)))
    if starts := head.scaling.view_starts:
        views = (graph.unit(graph.columns(rows, *cut), real) for cut in pairwise((*starts, head.width)))
        rows = graph.add("Concat", *views, axis=1)
    if head.scaling.unit:
        rows = graph.unit(rows, real)
    if head.centre is not None:
        rows = graph.cast(graph.add("Sub", rows, head.centre.astype(real)))
    first, *later = head.layers
    scores = graph.add("Gemm", rows, *first)
    if head.squares is not None:
        scores = graph.add("Gemm", graph.add("Mul", rows, rows), head.squares, scores)
    for layer in later:
        scores = graph.add("Gemm", graph.add("Relu", scores), *layer)
    return scores


def _input_type(head: Head, temperature: float) -> type[np.floating]:
    """float32, unless rounding the features to it would move the probabilities."""
    if head.centre is None:
        return np.float32
    rounding = np.finfo(np.float32).eps * np.abs(head.centre) @ np.abs(head.layers[0][0])
    return np.float32 if rounding.max() < _LOG_ODDS_TOLERANCE * temperature else np.float64
