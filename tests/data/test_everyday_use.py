"""Spreadsheets with people's own headers, and the mistakes of a first day."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from command_line import zslearn
from openpyxl import Workbook
from PIL import Image
from stand_in_encoder import stand_in_encoder, vector_of  # noqa: F401
from synthetic import make_dataset

import zslearn as zs
from zslearn.cli.running import print_tables
from zslearn.report.tables import tables_of

ANIMALS = ("zebra", "otter", "tiger")
SENTENCES = "zebra,a wild horse with stripes\notter,a sleek swimmer in rivers\ntiger,a big orange cat\n"
DATA = make_dataset(seen=8, unseen=3, rows=6, width=6, attributes=3)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(content, name="table.csv"):
    Path(name).write_text(content)
    return name


@pytest.mark.parametrize(
    "header",
    [
        "animal,what it looks like",
        "Ticket type,When to use it",
        "Kind of beast,How to tell one",
        "Tier,Aussehen",
    ],
)
def test_a_header_in_the_users_own_words_is_no_class(header):
    table = zs.read_classes(saved(f"{header}\n{SENTENCES}"))
    assert table.names == ANIMALS and table.parts[0].name == header.split(",")[1]


def test_a_plain_header_needs_no_warning():
    with warnings.catch_warnings(action="error"):
        zs.read_classes(saved(f"animal,what it looks like\n{SENTENCES}"))


@pytest.mark.parametrize(
    "header", ["animal", "Animals", "Product type", "Intent name", "Beasts", "Seen:"]
)
def test_a_list_may_have_a_header(header):
    with pytest.warns(zs.ZslearnWarning, match="taken for the header"):
        assert zs.read_classes(saved("\n".join([header, *ANIMALS]), "my_beasts.csv")).names == ANIMALS


@pytest.mark.parametrize(
    "content",
    [
        SENTENCES,
        "zebra\notter\ntiger",
        "animal\nplant\nmineral",
        "gas_type\noil_change\ntimer",
        "user_name,user name\ngas,gas\ntimer,timer",
        "definition,definition\ngas,gas\ntimer,timer",
        "balance,how much is left\ndelivery,where the card is\nlost,report a card",
    ],
)
def test_a_first_row_like_the_others_is_a_class(content):
    assert len(zs.read_classes(saved(content))) == 3


@pytest.mark.parametrize("content", ["animal\ncar\n", "definition\ncar\n", "zebra,white\ncar,red\n"])
def test_a_first_row_with_examples_is_a_class(content):
    first = content.replace(",", "\n").split()[0]
    np.savez("rows.npz", X=np.eye(2), y=[first, "car"])
    assert zs.read_dataset("rows.npz", saved(content)).classes.names == (first, "car")


@pytest.mark.parametrize(
    "header",
    ["", "animal,what it looks like\n", "Beast of the sea,What it looks like\n", "name,looks\n"],
)
def test_one_more_sentence_is_used_under_any_header(header):
    table = zs.read_classes(saved(f"animal,what it looks like\n{SENTENCES}"))
    more = zs.read_classes(saved(f"{header}seal,a grey swimmer with flippers\n"), like=table)
    assert more.names == ("seal",)
    assert more.vectors.tolist() == [vector_of("a grey swimmer with flippers")]


def test_more_classes_are_not_named_by_a_column_that_describes_them():
    content = "family,beast,legs\ncat,tiger,4\ncat,lion,4\nbird,hen,2\n"
    with pytest.raises(zs.InputError, match="If another column has the names"):
        zs.read_classes(saved(content))
    table = zs.read_classes("table.csv", name_column="beast")
    assert zs.read_classes(saved("family,beast,legs\nbird,owl,2\n"), like=table).names == ("owl",)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("Customer message\n{}\n{}\n", {}),
        ("What they said\n{}\n{}\n", {"input_columns": "what they said"}),
        ("What they wrote to us,Kind of problem\n{},a\n{},b\n", {"label_column": "Kind of problem"}),
        ("{},definition\n{},definition\n", {}),
    ],
)
def test_texts_gain_no_row_and_lose_none(content, options):
    texts = ["what does apt mean", "tell me what a pun is"]
    assert zs.read_examples(saved(content.format(*texts)), **options).ids.tolist() == texts


def test_phrases_that_no_classes_share_are_text():
    table = zs.read_classes(
        saved("class,looks,coat\na,striped horse,red\nb,sleek swimmer,tan\nc,big cat,grey")
    )
    assert {part.name: part.kind for part in table.parts} == {"looks": "text", "coat": "categories"}


def test_a_range_counts_as_its_middle():
    table = zs.read_classes(saved("class;length\na;20-30 cm\nb;1,5 – 2,5 cm\nc;7 cm\nd;2 to 4 cm\n"))
    assert table.vectors.ravel().tolist() == [25, 2, 7, 3]
    assert zs.read_classes(saved("class;length\ne;4-6 cm\n"), like=table).vectors.tolist() == [[5]]


def test_slips_of_the_finger_are_pointed_out():
    with pytest.raises(zs.InputError, match=r"Row 4, column 'stripes' is 'yse'\. Did you mean 'yes'"):
        zs.read_classes(saved("class,stripes\na,yes\nb,no\nc,yse\n"))
    with pytest.warns(zs.ZslearnWarning, match="'forrest'. Did you mean 'forest'"):
        zs.read_classes(saved("class,home\na,forest\nb,forest\nc,forrest\n"))
    with pytest.warns(zs.ZslearnWarning, match="'zebra', 'Zebra' are spelt almost alike"):
        zs.read_classes(saved("class,legs\nzebra,4\nZebra,5\n"))


def test_a_merged_cell_counts_in_each_of_its_rows():
    book = Workbook()
    for row in [("class", "home"), ("zebra", "plains"), ("lion", None), ("otter", "river")]:
        book.active.append(row)
    book.active.merge_cells("B2:B3")
    book.save("table.xlsx")
    with warnings.catch_warnings(action="error"):
        assert zs.read_classes("table.xlsx").vectors.tolist() == [[1, 0], [1, 0], [0, 1]]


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


def test_a_narrow_terminal_cuts_no_figure_and_no_name(capsys, monkeypatch):
    result = zs.evaluate(zs.Gaussian(DATA.classes), DATA, seeds=2)
    monkeypatch.setattr("zslearn.cli.terminal.terminal_width", lambda: 60)
    print_tables(tables := tables_of([result]))
    printed = capsys.readouterr().out
    assert all(
        str(cell) in printed for table in tables for row in table.rows for cell in [*row, *row.values()]
    )
    assert max(map(len, printed.splitlines())) <= 60


def test_with_no_unseen_class_h_is_undefined_and_later_classes_still_get_their_share():
    data = make_dataset()
    seen = data.classes.take(np.arange(24))
    known = np.isin(data.test.y, seen.names)
    result = zs.evaluate(zs.Gaussian(seen), zs.Dataset(seen, data.train, data.test.take(known)))
    assert np.isnan(result.h) and result.seen > 80
    wider = zs.Gaussian(seen).fit(data.train).with_classes(data.classes)
    right = wider.predict(data.test) == data.test.y
    assert min(right[known].mean(), right[~known].mean()) > 0.7
