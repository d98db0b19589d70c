from pathlib import Path

import numpy as np
import pytest
from command_line import zslearn
from PIL import Image
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401
from synthetic import make_dataset

import zslearn as zs

ANIMALS = ("zebra", "otter", "tiger")
DATA = make_dataset(seen=8, unseen=3, rows=6, width=6, attributes=3)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="table.csv"):
    Path(name).write_text(content)
    return name


@pytest.fixture
def zoo():
    for name in ANIMALS:
        Path("zoo", name).mkdir(parents=True)
        for number in range(2):
            Image.new("RGB", (4, 4)).save(f"zoo/{name}/{number}.png")
    saved("class,legs,weight\nzebra,4,350\notter,4,9\ntiger,4,220\nhen,2,2\n")
    zslearn("fit", "zoo/zebra", "zoo/otter", "--classes", "table.csv", "--out", "zoo.model")


def test_a_class_folder_gives_its_name_to_its_photos(zoo):
    zslearn("learn", "zoo.model", "zoo/tiger")
    assert zs.load("zoo.model").counts_.tolist() == [0, 2, 2, 2]
    Path("zoo/tiger").rename("holiday")
    assert "one folder for each class" in zslearn("learn", "zoo.model", "holiday", status=2)


def test_learn_can_be_told_the_column_of_names(zoo):
    saved("family,beast,legs,weight\nbird,owl,2,1\n")
    zslearn("learn", "zoo.model", "--classes", "table.csv", "--name-column", "beast")
    assert "owl" in zs.load_predictor("zoo.model").classes.names


def test_an_output_does_not_replace_a_file_of_another_kind(zoo):
    saved("class,legs\nbee,6\n", "mine.csv")
    fit = ("fit", "zoo", "--classes", "table.csv", "--out")
    for command in (fit, ("learn", "zoo.model", "zoo", "--out")):
        assert "is not a model" in zslearn(*command, "mine.csv", status=2)
    assert Path("mine.csv").read_text() == "class,legs\nbee,6\n"
    zslearn(*fit, "zoo.model")
    assert "not as .zsl" in zslearn("predict", "zoo.model", "zoo", "--out", "other.zsl", status=2)


def test_a_class_table_given_as_data_is_sent_to_its_option(zoo):
    assert "--classes" in zslearn("learn", "zoo.model", "table.csv", status=2)
    assert "--classes" in zslearn("fit", "zoo", "table.csv", "--out", "a.zsl", status=2)


def test_a_bad_feature_is_traced_to_its_source():
    X = DATA.train.X.copy()
    X[5, 3] = np.nan
    np.savez("gap.npz", X=X, y=DATA.train.y)
    np.savez("classes.npz", names=DATA.classes.names, vectors=DATA.classes.vectors)
    message = zslearn("fit", "gap.npz", "--classes", "classes.npz", "--out", "a.zsl", status=2)
    assert "gap.npz: The feature in row 5, column 3" in message
    with pytest.raises(zs.InputError, match="The test examples: The feature in row 5"):
        zs.evaluate(
            zs.Gaussian(DATA.classes),
            zs.Dataset(DATA.classes, DATA.train, zs.Examples(X, DATA.train.y)),
        )
