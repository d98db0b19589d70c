import json
from dataclasses import replace

import numpy as np
import pytest

import zslearn as zs
from zslearn.core.graph import open_session
from zslearn.model.head import Head, RowScaling
from zslearn.model.multi_label import MultiLabelPredictor
from zslearn.model.predictor import Calibration

rng = np.random.default_rng(0)
WIDTH, NAMES = 9, ["=A1", "ẽ", "c", "d", "e"]


def layer(inputs, outputs):
    return rng.normal(size=(inputs, outputs)), rng.normal(size=outputs)


def predictor(head, names=NAMES):
    return zs.Predictor(zs.ClassTable(names, np.eye(5)), head, np.arange(5) < 3, Calibration(0.3, 2.0))


def run(path, X):
    session = open_session(path)
    return session, *session.run(["label", "probabilities"], {"features": X})


@pytest.mark.parametrize("scaling", [RowScaling(), RowScaling(False, True), RowScaling(True, True)])
@pytest.mark.parametrize("kind", ["linear", "hidden layer", "quadratic"])
def test_onnxruntime_answers_as_the_predictor_does(tmp_path, kind, scaling):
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
    model = predictor(Head((layer(WIDTH, 5),), centre=np.full(WIDTH, 1e9)), names=range(5))
    X = 1e9 + rng.normal(size=(50, WIDTH))
    zs.export_onnx(model, tmp_path / "model.onnx", among="unseen")
    _, labels, probabilities = run(tmp_path / "model.onnx", X)
    assert labels.tolist() == model.predict(X, "unseen").tolist()
    np.testing.assert_allclose(probabilities, model.predict_proba(X, "unseen")[:, 3:], atol=1e-5)


@pytest.mark.parametrize("names", [NAMES, range(5)])
@pytest.mark.parametrize("familiarity", [None, Head((layer(WIDTH, 5),), RowScaling(False, True))])
def test_rejection_is_the_predictors_own(tmp_path, names, familiarity):
    model, X = (
        predictor(Head((layer(WIDTH, 5),)), names),
        rng.normal(size=(50, WIDTH)).astype(np.float32),
    )
    model = replace(model, calibration=Calibration(0.3, 2.0, (), familiarity))
    quantiles = np.sort(model.confidence(X)).tolist()
    model = replace(model, calibration=replace(model.calibration, confidence_quantiles=quantiles))
    zs.export_onnx(model, tmp_path / "model.onnx", "seen", reject=0.3)
    session, labels, _ = run(tmp_path / "model.onnx", X)
    assert labels.tolist() == list(map(str, model.predict(X, "seen", reject=0.3)))
    assert session.run(["rejected"], {"features": X})[0].sum() == 15


def test_a_multi_label_model_marks_the_labels_that_apply(tmp_path):
    plain, X = predictor(Head((layer(WIDTH, 5),))), rng.normal(size=(50, WIDTH)).astype(np.float32)
    model = MultiLabelPredictor(plain.classes, plain.head, plain.seen, thresholds=rng.random(5))
    zs.export_onnx(model, tmp_path / "model.onnx")
    marks = open_session(tmp_path / "model.onnx").run(["applies"], {"features": X})[0]
    assert [set(model.classes_[row]) for row in marks] == list(map(set, model.predict(X)))


def test_a_model_of_vectors_has_no_encoder_to_export(tmp_path):
    with pytest.raises(zs.InputError, match="no encoder"):
        zs.export_onnx(predictor(Head((layer(WIDTH, 5),))), tmp_path / "model.onnx", with_encoder=True)
