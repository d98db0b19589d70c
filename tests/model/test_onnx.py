import json
import sys

import numpy as np
import pytest

import zslearn as zs
from zslearn.model.head import Head, RowScaling
from zslearn.model.predictor import Calibration

rng = np.random.default_rng(0)
WIDTH, NAMES = 9, ["=A1", "ẽ", "c", "d", "e"]


def layer(inputs, outputs):
    return rng.normal(size=(inputs, outputs)), rng.normal(size=outputs)


def predictor(head, names=NAMES):
    return zs.Predictor(zs.ClassTable(names, np.eye(5)), head, np.arange(5) < 3, Calibration(0.3, 2.0))


def run(path, X):
    session = pytest.importorskip("onnxruntime").InferenceSession(path)
    return session, *session.run(["label", "probabilities"], {"features": X})


@pytest.mark.parametrize("scaling", [RowScaling(), RowScaling(False, True), RowScaling(True, True)])
@pytest.mark.parametrize("kind", ["linear", "hidden layer", "quadratic"])
def test_onnxruntime_answers_as_the_predictor_does(tmp_path, kind, scaling):
    pytest.importorskip("onnx")
    heads = {
        "linear": Head((layer(WIDTH, 5),), scaling),
        "hidden layer": Head((layer(WIDTH, 7), layer(7, 5)), scaling),
        "quadratic": Head((layer(WIDTH, 5),), scaling, np.full(WIDTH, 0.2), layer(WIDTH, 5)[0]),
    }
    model, X = predictor(heads[kind]), rng.normal(size=(50, WIDTH)).astype(np.float32)
    X[0] = 0
    zs.export_onnx(model, tmp_path / "model.onnx")
    session, labels, probabilities = run(tmp_path / "model.onnx", X)
    assert labels.tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(probabilities, model.predict_proba(X), atol=1e-5)
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == NAMES


def test_far_off_columns_integer_labels_and_a_choice_of_classes(tmp_path):
    pytest.importorskip("onnx")
    model = predictor(Head((layer(WIDTH, 5),), centre=np.full(WIDTH, 1e9)), names=range(5))
    X = 1e9 + rng.normal(size=(50, WIDTH))
    zs.export_onnx(model, tmp_path / "model.onnx", among="unseen")
    _, labels, probabilities = run(tmp_path / "model.onnx", X)
    assert labels.tolist() == model.predict(X, "unseen").tolist()
    np.testing.assert_allclose(probabilities, model.predict_proba(X, "unseen")[:, 3:], atol=1e-5)


def test_a_missing_extra_names_its_install_command(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(zs.InputError, match=r"pip install .*\[onnx\]"):
        zs.export_onnx(predictor(Head((layer(WIDTH, 5),))), tmp_path / "model.onnx")
