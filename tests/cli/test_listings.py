import numpy as np
import pytest
from command_line import csv_rows, zslearn
from synthetic import make_dataset

import zslearn as zs
from zslearn.model.suggestions import suggest


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("listings"), make_dataset(seen=5, unseen=0, noise=0.3)
    y = data.train.y.copy()
    y[4] = y[-1]
    zs.Gaussian(data.classes).fit(data.train.X, y).save(folder / "model.zsl")
    np.savez(folder / "train.npz", X=data.train.X, y=y)
    np.save(folder / "pile.npy", data.test.X)
    return folder


def test_suggest_lists_what_the_library_suggests(files):
    rows = csv_rows(zslearn("suggest", files / "model.zsl", files / "pile.npy", "--count", 4))
    predictor, pile = zs.load_predictor(files / "model.zsl"), np.load(files / "pile.npy")
    chosen = suggest(predictor, pile, 4)
    assert [int(row["input"]) for row in rows] == chosen.tolist()
    assert [row["guess"] for row in rows] == predictor.predict(pile[chosen]).tolist()


def test_suspects_names_the_wrong_label_and_the_right_one(files):
    zslearn("suspects", files / "model.zsl", files / "train.npz", "--out", files / "suspects.csv")
    worst = csv_rows((files / "suspects.csv").read_text("utf-8-sig"))[0]
    assert (worst["input"], worst["label"], worst["likelier"]) == ("4", "class 004", "class 000")


def test_a_list_replaces_no_model(files):
    arguments = files / "model.zsl", files / "pile.npy", "--out"
    assert "replace one of the inputs" in zslearn("suggest", *arguments, files / "model.zsl", status=2)
    assert ".xlsx" in zslearn("suggest", *arguments, files / "other.zsl", status=2)
