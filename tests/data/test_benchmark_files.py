from collections import Counter

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat, savemat
from synthetic import make_dataset

import zslearn as zs

FEATURES = {
    "features": np.arange(12.0).reshape(2, 6),
    "labels": np.uint8([[2], [2], [1], [1], [3], [3]]),
}
SPLITS = {
    "att": np.array([[1.0, 2, 3], [4, 5, 6]]),
    "original_att": np.zeros((2, 3)),
    "allclasses_names": np.array(["002.b", "001.a", "grizzly+bear"], dtype=object),
    "trainval_loc": np.uint16([[3], [1]]),
    "train_loc": np.uint16([[1], [2]]),
    "val_loc": np.uint16([[3], [4]]),
    "test_seen_loc": np.uint16([[2, 4]]),
    "test_unseen_loc": np.uint16([[5], [6]]),
}


def save_v73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in variables.items():
            if value.dtype == object:
                texts = [
                    file.create_dataset(f"#refs#/{t}", data=np.uint16([[ord(c)] for c in t]))
                    for t in value
                ]
                for text in texts:
                    text.attrs["MATLAB_class"] = np.bytes_("char")
                file.create_dataset(name, data=[[text.ref for text in texts]], dtype=h5py.ref_dtype)
            else:
                file[name] = value.T
            kind = {"O": "cell", "f": "double"}.get(value.dtype.kind, value.dtype.name)
            file[name].attrs["MATLAB_class"] = np.bytes_(kind)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def benchmark(folder, save=savemat, features=FEATURES, **changes):
    save(folder / "res101.mat", features)
    save(folder / "att_splits.mat", {k: v for k, v in (SPLITS | changes).items() if v is not None})
    return folder


@pytest.mark.parametrize("save", [savemat, save_v73])
def test_a_benchmark_folder(tmp_path, save):
    data = zs.read_dataset(benchmark(tmp_path, save))
    assert data.classes.vectors.tolist() == [[1, 4], [2, 5], [3, 6]]
    assert (data.train.X.tolist(), data.train.y.tolist()) == ([[2, 8], [0, 6]], ["002.b", "001.a"])
    assert data.test.X[:, 0].tolist() == [1, 3, 4, 5]
    assert data.test.y.tolist() == ["001.a", "002.b", "grizzly+bear", "grizzly+bear"]


def test_classes_without_names_are_numbered(tmp_path):
    data = zs.read_dataset(benchmark(tmp_path, allclasses_names=None, train_loc=None, val_loc=None))
    assert (data.classes.names, data.train.y.tolist()) == (("1", "2", "3"), ["1", "2"])


def test_another_class_table_joins_by_name(tmp_path):
    (tmp_path / "mine.csv").write_text("class,size\nGrizzly Bear,9\nA,5\nB,7\n")
    data = zs.read_dataset(benchmark(tmp_path) / "res101.mat", tmp_path / "mine.csv")
    assert data.train.y.tolist() == ["B", "A"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trainval_loc": np.uint16([0, 2])}, "'trainval_loc' holds 0"),
        ({"test_seen_loc": np.uint16([7])}, "'test_seen_loc' holds 7"),
        ({"trainval_loc": np.uint16([1, 2])}, "holds 1 test rows"),
        ({"trainval_loc": None}, "no 'trainval_loc'"),
        ({"att": None}, "no 'att'"),
        ({"att": np.full((2, 3), np.nan)}, "'002.b' is nan"),
        ({"features": FEATURES | {"labels": FEATURES["labels"] - 1}}, "'labels' holds 0"),
    ],
)
def test_files_that_do_not_fit_are_refused(tmp_path, changes, message):
    with pytest.raises(zs.InputError, match=rf"\.mat: .*{message}"):
        zs.read_dataset(benchmark(tmp_path, **changes))


def test_a_written_benchmark_reads_back_and_leaks_nothing(tmp_path):
    data = make_dataset()
    features, splits = map(loadmat, zs.write_xlsa17(data, tmp_path / "new"))
    assert features["features"].shape == (20, len(data.train) + len(data.test))
    assert (features["labels"].min(), splits["att"].shape) == (1, (6, 30))
    train, val, trainval = (set(splits[f"{n}_loc"].ravel()) for n in ("train", "val", "trainval"))
    assert val and not train & val and train | val == trainval
    assert splits["allclasses_names"][0, 0][0] == "class 000"

    back = zs.read_dataset(tmp_path / "new")
    assert back.classes.to_json() == data.classes.to_json()
    for ours, theirs in ((back.train, data.train), (back.test, data.test)):
        np.testing.assert_array_equal(ours.X, theirs.X)
        np.testing.assert_array_equal(ours.y, theirs.y)


@pytest.mark.parametrize(("width", "attributes"), [(1, 1), (3, 1), (1, 3)])
def test_single_columns_survive_matlab(tmp_path, width, attributes):
    data = make_dataset(width=width, attributes=attributes)
    zs.write_xlsa17(zs.Dataset(data.classes, data.train), tmp_path)
    back = zs.read_dataset(tmp_path)
    assert (back.train.X.shape, back.classes.width, back.test) == (data.train.X.shape, attributes, None)


@given(st.lists(st.integers(0, 4), max_size=30), st.integers(1, 5), st.integers(0, 99))
def test_shots(labels, shots, seed):
    y = np.array(labels, dtype=int)
    rows = zs.draw_shots(y, shots, seed)
    assert Counter(y[rows]) == {label: min(count, shots) for label, count in Counter(y).items()}
    assert (
        rows.tolist() == sorted(set(rows)) == zs.draw_shots((9 - y).astype(str), shots, seed).tolist()
    )
    assert set(rows) <= set(zs.draw_shots(y, shots + 1, seed))


def test_every_row_is_as_likely_to_be_drawn():
    drawn = np.concatenate([zs.draw_shots([0, 1] * 4, 1, seed) for seed in range(400)])
    assert np.abs(np.bincount(drawn) - 100).max() < 35


def test_real_splits_files(real_data):
    shapes = {
        path.parent.name: zs.read_classes(path).vectors.shape
        for path in real_data.rglob("att_splits.mat")
    }
    assert shapes == {
        "cub": (200, 312),
        "awa1": (50, 85),
        "AWA2": (50, 85),
        "SUN": (717, 102),
        "APY": (32, 64),
        "FLO": (102, 1024),
    }


@pytest.mark.parametrize(
    ("folder", "matrix"),
    [("cub", "class_attribute_labels_continuous.txt"), ("awa1", "predicate-matrix-continuous.txt")],
)
def test_the_original_tables_match_the_splits_files_by_name(real_data, folder, matrix):
    splits = zs.read_classes(real_data / folder / "att_splits.mat")
    original = zs.read_classes(real_data / folder / "original" / matrix).select(splits.names)
    assert original.attributes == splits.attributes
    directions = original.vectors / np.linalg.norm(original.vectors, axis=1, keepdims=True)
    np.testing.assert_allclose(directions, splits.vectors, atol=1e-3)


def test_unseen_test_rows_of_a_seen_class_are_reported(tmp_path):
    benchmark(tmp_path, test_seen_loc=np.uint16([2]), test_unseen_loc=np.uint16([4, 5]))
    assert "not zero-shot for '002.b'" in zs.check_dataset(tmp_path).warnings[0]
