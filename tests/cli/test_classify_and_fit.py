"""Starting from names alone or from examples alone."""

from pathlib import Path

import pytest
from command_line import csv_rows, zslearn
from tiny_encoders import encoders, save_photo  # noqa: F401

import zslearn as zs
from zslearn.encoders import source
from zslearn.tables.spreadsheet import write_table

NAMES = ["aaa aaa", "mmm mmm", "zzz zzz"]
TEXTS = [f"{name} {name[0] * length}" for name in NAMES for length in (2, 3, 4)]
LABELS = [name for name in NAMES for _ in range(3)]


@pytest.fixture(autouse=True)
def folder(encoders, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setattr(source, "DEFAULT_ENCODERS", encoders)
    monkeypatch.chdir(tmp_path)
    Path("names.txt").write_text("\n".join(NAMES))
    write_table("inbox.csv", [["text"], *zip(TEXTS)])
    write_table("train.csv", [["text", "label"], *zip(TEXTS, LABELS, strict=True)])


def labels(*arguments):
    return [row["label"] for row in csv_rows(zslearn(*arguments))]


@pytest.mark.parametrize("options", [["--classes", "names.txt"], ["--examples", "train.csv"]])
def test_classify_prints_only_its_answers_and_leaves_no_file(options):
    before = set(Path().glob("*.*"))
    assert labels("classify", "inbox.csv", "--text", TEXTS[0], *options) == [*LABELS, LABELS[0]]
    assert set(Path().glob("*.*")) == before


@pytest.mark.parametrize("options", [["--classes", "names.txt", "--inputs", "texts"], ["train.csv"]])
def test_a_fit_needs_only_names_or_only_examples(options):
    zslearn("fit", *options, "--out", "model.zsl")
    assert labels("predict", "model.zsl", "inbox.csv") == LABELS


def test_without_a_table_a_new_label_is_a_new_class():
    model = zs.Gaussian().fit(TEXTS[:6], LABELS[:6]).partial_fit(TEXTS[6:], LABELS[6:])
    assert model.predict(TEXTS).tolist() == LABELS


def test_names_that_cannot_serve_are_refused_with_the_reason(encoders):  # noqa: F811
    write_table("sensors.csv", [["flow", "heat"], [1.5, 2.5], [3.5, 1.5]])
    assert "Feature columns have none" in zslearn(
        "classify", "sensors.csv", "--classes", "names.txt", status=2
    )
    options = ["--classes", "names.txt", "--out", "model.zsl"]
    assert "--inputs" in zslearn("fit", *options, status=2)
    only_images = [
        "--inputs",
        "images",
        "--encoder",
        encoders["image"],
        "--description-encoder",
        encoders["text"],
    ]
    assert "an encoder of images alone" in zslearn("fit", *options, *only_images, status=2)


def test_classify_can_go_past_a_damaged_photo(encoders):  # noqa: F811
    for number, (name, colour) in enumerate([("red", (220, 30, 30)), ("blue", (30, 30, 220))] * 3):
        save_photo(Path("train" if number < 4 else "new", name, f"{number}.png"), colour, number)
    Path("new/broken.png").write_bytes(b"no picture")
    options = ["new", "--examples", "train", "--encoder", encoders["image"]]
    assert "broken.png" in zslearn("classify", *options, status=2)
    assert sorted(labels("classify", *options, "--skip-unreadable")) == ["", "blue", "red"]


def test_cells_that_list_classes_fit_several_labels():
    rows = [*zip(TEXTS, LABELS, strict=True), ("aaa zzz", "aaa aaa;zzz zzz"), ("777", "")] * 3
    write_table("tagged.csv", [["text", "labels"], *rows])
    assert "--multi-label" in zslearn("fit", "tagged.csv", "--out", "model.zsl", status=2)
    for options in (["--multi-label"], ["--classes", "names.txt"]):
        zslearn("fit", "tagged.csv", *options, "--out", "model.zsl")
        both, none = labels("predict", "model.zsl", "--text", "aaa zzz", "--text", "777")
        assert sorted(both.split(";")) == ["aaa aaa", "zzz zzz"] and not none
    assert "multi-label" in zslearn("inspect", "model.zsl")
