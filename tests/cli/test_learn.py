from pathlib import Path

import numpy as np
import pytest
from command_line import zslearn
from PIL import Image
from scratch_files import own_folder, pictures, saved  # noqa: F401
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401
from synthetic import make_dataset

import zslearn as zs
from zslearn.model.drift import drift

ANIMALS = ("zebra", "otter", "tiger")
DATA = make_dataset(seen=8, unseen=3, rows=6, width=6, attributes=3)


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


@pytest.fixture
def grades():
    np.savez("rows.npz", X=DATA.train.X[:4], y=["A", "A", "B", "B"])
    zslearn("fit", "rows.npz", "--classes", saved("class,mass\nA,2 kg\nB,5 kg\n"), "--out", "m.zsl")


def test_learn_says_what_it_added_and_replaced(grades):
    report = zslearn("learn", "m.zsl", "--classes", saved("class,mass\nA-,3 kg\nb,6 kg\nA,2 kg\n"))
    assert "Added classes 1: 'A-' Replaced descriptions 1: 'B'" in " ".join(report.split())
    assert zs.load_predictor("m.zsl").classes.vectors.ravel().tolist() == [2, 3, 6]


@pytest.mark.parametrize("cell", ["400 g", "1-2 lb", "5%"])
def test_another_unit_is_refused(grades, cell):
    assert "in 'kg'" in zslearn(
        "learn", "m.zsl", "--classes", saved(f"class,mass\nC,{cell}\n"), status=2
    )


def test_an_undescribed_label_does_not_make_the_others_unseen(grades):
    np.savez("rows.npz", X=DATA.train.X[:1], y=["C"])
    assert "no examples" not in zslearn("learn", "m.zsl", "rows.npz", status=2)


def test_rows_of_another_scale_are_pointed_out_after_learn(grades):
    zslearn("learn", "m.zsl", "--classes", saved("class,mass\nC,3\n"))
    assert "same extractor" in drift(zs.load_predictor("m.zsl"), 100 * DATA.train.X[:4])


def test_a_model_without_a_table_takes_new_labels_and_unlabelled_inputs(monkeypatch):
    zslearn("fit", saved("subject,label\nmy card,cards\na bill,bills\n"), "--out", "m.zsl")
    given, partial_fit = [], zs.Gaussian.partial_fit

    def watched(model, *arguments, **options):
        given.append(options["unlabelled"])
        return partial_fit(model, *arguments, **options)

    monkeypatch.setattr(zs.Gaussian, "partial_fit", watched)
    pile = saved("body,subject\nsee the line above please,a loan\n", "pile.csv")
    report = zslearn("learn", "m.zsl", saved("subject,label\nmy rate,loans\n"), "--unlabelled", pile)
    assert "1: 'loans'" in report and given[0].X.tolist() == [vector_of("a loan")]
