import numpy as np
import pandas as pd
import pytest
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401
from synthetic import make_dataset

import zslearn as zs

DATA = make_dataset(seen=8, unseen=3, rows=6, width=6, attributes=3)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_evaluation_matches_test_columns_by_name():
    train, test = (pd.DataFrame(part.X, columns=list("abcdef")) for part in (DATA.train, DATA.test))
    frames = zs.Dataset(
        DATA.classes, zs.Examples(train, DATA.train.y), zs.Examples(test[list("fedcba")], DATA.test.y)
    )
    model = zs.create("eszsl", DATA.classes)
    assert zs.evaluate(model, frames).h == pytest.approx(zs.evaluate(model, DATA).h)


def test_a_sweep_takes_one_model_single_values_and_numpy_ones():
    grid = {"scaling": "none", "tune": np.array([False])}
    results = zs.sweep(
        zs.create("eszsl", DATA.classes), DATA, grid=grid, shots=np.array([2, 3]), folder="runs"
    )
    assert [(result.shots, len(result.runs)) for result in results] == [(2, 1), (3, 1)]


@pytest.mark.parametrize(
    "call",
    [
        lambda frame: zs.read_classes(frame.to_numpy()),
        lambda frame: zs.read_examples(frame),
        lambda frame: zs.read_examples(frame.to_numpy()),
        lambda frame: zs.read_examples("rows.npy", labels=["a"]),
        lambda frame: zs.read_dataset("rows.npy", frame),
        lambda frame: zs.evaluate(zs.Gaussian(DATA.classes), "folder"),
        lambda frame: zs.evaluate(zs.Gaussian(DATA.classes), zs.Dataset(DATA.classes, (frame, ["a"]))),
    ],
)
def test_data_of_the_wrong_type_is_refused_with_the_right_call(call):
    with pytest.raises(zs.InputError, match=r"zs\.(Examples|ClassTable)\("):
        call(pd.DataFrame({"a": [1.0]}))


def test_with_no_unseen_class_h_is_undefined_and_later_classes_still_get_their_share():
    data = make_dataset()
    seen = data.classes.take(np.arange(24))
    known = np.isin(data.test.y, seen.names)
    result = zs.evaluate(zs.Gaussian(seen), zs.Dataset(seen, data.train, data.test.take(known)))
    assert np.isnan(result.h) and result.seen > 80
    wider = zs.Gaussian(seen).fit(data.train).with_classes(data.classes)
    right = wider.predict(data.test) == data.test.y
    assert min(right[known].mean(), right[~known].mean()) > 0.7
