import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
from command_line import csv_rows, zslearn
from PIL import Image
from scipy.io import savemat
from stand_in_encoder import TEXT_ENCODER, stand_in_encoder, vector_of  # noqa: F401
from synthetic import make_dataset

import zslearn as zs
from zslearn.data import shards, variables

X = np.random.default_rng(0).normal(size=(40, 3)).astype(np.float16).astype(np.float32)
Y = np.array(["cat", "NA", "007", "é"] * 10)
FRAME = pd.DataFrame(X.astype(np.float64), columns=["a", "b", "c"]).assign(label=Y)


def write_hdf5(path):
    with h5py.File(path, "w") as file:
        file["embeddings"], file["labels"] = X, Y.tolist()


WRITERS = {
    "a.npz": lambda path: np.savez(path, X=X.astype(np.float16), y=Y),
    "b.npz": lambda path: np.savez(path, features=X[:, :, None, None], labels=Y[:, None]),
    "a.mat": lambda path: savemat(path, {"features": X.T, "labels": Y.astype(object)}),
    "b.mat": lambda path: savemat(path, {"X": X, "y": Y.astype(object)}),
    "a.h5": write_hdf5,
    "a.csv": lambda path: FRAME.to_csv(path),
    "b.csv": lambda path: FRAME.to_csv(path, sep=";", decimal=",", index=False),
    "c.csv": lambda path: FRAME.to_csv(path, header=False),
    "d.csv": lambda path: FRAME.rename(columns={"label": "animal"}).to_csv(path, index=False),
    "e.csv": lambda path: pd.DataFrame({"v": X.tolist(), "label": Y}).to_csv(path),
    "f.csv": lambda path: pd.DataFrame(X.astype(float)).assign(animal=Y).to_csv(path, index=False),
    "a.xlsx": lambda path: FRAME.to_excel(path),
    "a.parquet": lambda path: FRAME.set_axis(np.arange(40)[::-1] ** 2).to_parquet(path),
    "b.parquet": lambda path: pd.DataFrame({"n": 3, "v": list(X), "class": Y}).to_parquet(path),
    "a.jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True, double_precision=15),
}


@pytest.mark.parametrize("name", WRITERS)
def test_features_in_every_format(tmp_path, name):
    WRITERS[name](tmp_path / name)
    examples = zs.read_examples(tmp_path / name)
    np.testing.assert_allclose(examples.X, X)
    assert examples.y.tolist() == Y.tolist()


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ID", np.arange(40) ** 2 % 41),
        ("userId", np.arange(40) % 3),
        ("Unnamed: 0", np.arange(40) * 3),
        ("specimen", np.random.default_rng(0).permutation(40) + 100),
        ("taken", np.arange(40) ** 2 + 10**9),
        ("target", np.arange(40) % 4),
        ("fold", np.arange(40) % 5),
        ("encoded", np.arange(40) % 4 * 3),
        ("file", [f"{row}.jpg" for row in range(40)]),
    ],
)
def test_ids_and_answers_never_become_features(tmp_path, name, values):
    FRAME.assign(**{name: values}).to_csv(tmp_path / "a.csv", index=False)
    examples = zs.read_examples(tmp_path / "a.csv")
    assert examples.columns == ("a", "b", "c")
    assert examples.y.tolist() == Y.tolist()


def test_columns_can_be_named(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("x,y,z,kind\n1,2,3,5\n4,5,6,7\n")
    assert zs.read_examples(path).y is None
    examples = zs.read_examples(path, label_column="Kind", ignore_columns=["z"], id_column="x")
    assert (examples.X.tolist(), list(examples.y), list(examples.ids)) == (
        [[2], [5]],
        ["5", "7"],
        ["1", "4"],
    )
    with pytest.raises(zs.InputError, match="'kinds' \\(did you mean 'kind'"):
        zs.read_examples(path, label_column="kinds")


@pytest.mark.parametrize("text", ["0.5,2,3\n", "0.5 2 3\n", "# a b c\n0.5 2 3\n", "a,b,c\n0.5,2,3"])
def test_a_table_of_one_row(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    assert zs.read_examples(tmp_path / "a.csv").X.tolist() == [[0.5, 2, 3]]


@pytest.mark.parametrize("cell", ["", "nan", "inf", "oops"])
@pytest.mark.parametrize("row", [0, 2])
def test_a_bad_cell_is_refused_in_a_table_with_no_header(tmp_path, row, cell):
    rows = [["0.5", "2.5", "3.5"] for _ in range(5)]
    rows[row][1] = cell
    (tmp_path / "a.csv").write_text("\n".join(map(",".join, rows)))
    with pytest.raises(zs.InputError, match=f"Row {row + 1}, column '2'"):
        zs.read_examples(tmp_path / "a.csv")


def test_named_features_predict_the_same_in_any_order(tmp_path):
    data = make_dataset()
    names = [f"f{j}" for j in range(20)]
    train, test = (pd.DataFrame(part.X, columns=names) for part in (data.train, data.test))
    train.assign(label=data.train.y).to_csv(tmp_path / "train.csv")
    model = zs.create("gaussian", data.classes, random_state=0).fit(
        zs.read_examples(tmp_path / "train.csv")
    )
    model.partial_fit(train[names[::-1]], data.train.y).with_classes(data.classes).save(
        tmp_path / "m.zsl"
    )
    expected = model.predict(data.test.X)
    assert np.mean(expected == data.test.y) > 0.7

    test[names[::-1]].assign(extra=1.5).to_csv(tmp_path / "test.csv")
    predictor = zs.load_predictor(tmp_path / "m.zsl")
    assert (predictor.predict(zs.read_examples(tmp_path / "test.csv")) == expected).all()
    assert (predictor.predict(test[names[::-1]]) == expected).all()
    with pytest.raises(zs.InputError, match="'f3'"):
        predictor.predict(test.rename(columns={"f3": "other"}))

    answers = csv_rows(zslearn("predict", tmp_path / "m.zsl", tmp_path / "test.csv"))
    assert [row["label"] for row in answers] == expected.tolist()


@pytest.mark.parametrize("name", ["y.npy", "y.txt", "y.csv", "plain.csv"])
def test_labels_from_their_own_file(tmp_path, name):
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "y.npy", Y)
    (tmp_path / "y.txt").write_text("\n".join(Y), encoding="utf-8")
    FRAME[["a", "label"]].to_csv(tmp_path / "y.csv")
    pd.Series(Y).to_csv(tmp_path / "plain.csv", index=False)
    assert zs.read_examples(tmp_path / "X.npy", labels=tmp_path / name).y.tolist() == Y.tolist()
    np.save(tmp_path / "X.npy", X[:7])
    with pytest.raises(zs.InputError, match="labels for 7 examples"):
        zs.read_examples(tmp_path / "X.npy", labels=tmp_path / name)


@pytest.mark.parametrize("name", ["a.npy", "a.h5"])
def test_large_arrays_are_mapped(tmp_path, monkeypatch, name):
    monkeypatch.setattr(variables, "_MAP_FROM_BYTES", 0)
    np.save(tmp_path / "a.npy", X)
    write_hdf5(tmp_path / "a.h5")
    rows = zs.read_examples(tmp_path / name).X
    assert isinstance(rows.base, np.memmap)
    np.testing.assert_array_equal(rows, X)


@pytest.mark.parametrize("in_memory", [0, 10**6])
def test_a_folder_of_shards_is_read_in_natural_order(tmp_path, monkeypatch, in_memory):
    monkeypatch.setattr(shards, "_MOST_BYTES_IN_MEMORY", in_memory)
    for number, rows in enumerate(np.split(X, 20)):
        np.save(tmp_path / f"part{number}.npy", rows.astype([np.float16, np.float32][number % 2]))
    np.save(tmp_path / "labels.npy", Y)
    examples = zs.read_examples(tmp_path, labels=tmp_path / "labels.npy")
    np.testing.assert_array_equal(examples.X, X)
    assert examples.ids[21] == f"{tmp_path / 'part10.npy'}:1"
    np.save(tmp_path / "part7.npy", X[:2, :2])
    with pytest.raises(zs.InputError, match=r"part7\.npy.*width 2.*width 3"):
        zs.read_examples(tmp_path, labels=tmp_path / "labels.npy")


def test_table_shards_are_joined_by_column_name(tmp_path):
    FRAME[:20].to_parquet(tmp_path / "0.parquet")
    FRAME[20:].iloc[:, ::-1].to_parquet(tmp_path / "1.parquet")
    np.testing.assert_array_equal(zs.read_examples(tmp_path).X, X)


def test_written_vectors_read_back_whole(tmp_path):
    ids = np.array([f"text {row}" for row in range(40)], dtype=object)
    zs.write_examples(
        zs.Examples(X, Y, ids, TEXT_ENCODER, ("a", "b", "c")), tmp_path / "a.npz", keep_texts=True
    )
    back = zs.read_examples(tmp_path / "a.npz")
    assert (back.encoder, back.columns) == (TEXT_ENCODER, ("a", "b", "c"))
    assert (back.X.tolist(), back.y.tolist(), back.ids.tolist()) == (
        X.tolist(),
        Y.tolist(),
        ids.tolist(),
    )


def test_reading_arrays_imports_nothing_heavy(tmp_path):
    np.save(tmp_path / "a.npy", X[0])
    np.savez(tmp_path / "b.npz", X=X)
    script = (
        "import sys, zslearn; assert len(zslearn.read_examples(sys.argv[1])) == 41;"
        "assert not {'pandas', 'pyarrow', 'scipy', 'torch', 'sklearn', 'PIL'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.mat", "a.h5", "a.parquet", "a.xlsx"])
def test_foreign_and_cut_files_are_named(tmp_path, name):
    path = tmp_path / name
    WRITERS.get(name, lambda path: np.save(path, X))(path)
    whole = path.read_bytes()
    for content, message in (
        (b"", "empty"),
        (b"<!DOCTYPE html>" * 20, "web page"),
        (whole[:200], "damaged"),
    ):
        path.write_bytes(content)
        with pytest.raises(zs.InputError, match=f"{name}.*{message}"):
            zs.read_examples(path)


def test_pickled_arrays_are_refused_with_the_way_to_convert(tmp_path):
    np.save(tmp_path / "a.npy", X.astype(object))
    np.savez(tmp_path / "a.npz", X=X, y=Y.astype(object))
    for path in tmp_path.iterdir():
        with pytest.raises(zs.InputError, match=r"pickled.*astype"):
            zs.read_examples(path)


TEXTS = ["my card, it is lost", "hi", "12"]


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ('text,label\n"my card, it is lost",a\nhi,b\n12,a\n', "aba"),
        ('id;Intent;priority;complaint\n7;a;1;my card, it is lost\n3;b;2;hi\n5;a;1;12\n', "aba"),
        ('complaint,team\n"my card, it is lost",a\nhi,b\n12,a\n', "aba"),
        ('label,label_text,text\n0,a,"my card, it is lost"\n1,b,hi\n0,a,12\n', "aba"),
        ("my card, it is lost\ta\nhi\tb\n12\ta\n", "aba"),
        ("my card, it is lost\t0\nhi\t1\n12\t0\n", "010"),
        ("text\nmy card, it is lost\nhi\n12\n", None),
        ('"my card, it is lost"\nhi\n12\n', None),
    ],
)  # fmt: skip
def test_text_tables(tmp_path, content, labels):
    (tmp_path / "a.csv").write_text(content)
    examples = zs.read_examples(tmp_path / "a.csv")
    assert examples.X.tolist() == [vector_of(text) for text in TEXTS]
    assert (examples.y is None) if labels is None else (examples.y.tolist() == list(labels))


def test_empty_overlong_and_joined_texts(tmp_path):
    long = "word " * 50_000 + "end"
    (tmp_path / "a.csv").write_text(f"subject,body,label\nhi,{long},a\n,,b\n")
    assert zs.read_examples(tmp_path / "a.csv").ids.tolist() == [long, ""]
    joined = zs.read_examples(tmp_path / "a.csv", input_columns=["subject", "body"])
    assert joined.ids.tolist() == [f"hi\n{long}", ""]


def test_bare_quotes_in_a_tsv_swallow_no_rows(tmp_path):
    (tmp_path / "a.tsv").write_text('text\tlabel\n"why not\ta\nsay "hi" now\tb\n')
    assert zs.read_examples(tmp_path / "a.tsv").ids.tolist() == ['"why not', 'say "hi" now']


def make_images(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (4, 4)).save(folder / name, "PNG")
    return [str(folder / name) for name in names]


def test_an_image_folder(tmp_path):
    paths = make_images(tmp_path, "cat/2.PNG", "cat/10.png", "cat/old/1.jpg", "train/1.JPEG")
    make_images(tmp_path, "cat/._2.png", ".thumbs/1.png", "__MACOSX/cat/1.png", "cat/Thumbs.db")
    (tmp_path / "cat" / "loop").symlink_to(tmp_path)
    examples = zs.read_examples(tmp_path)
    assert (examples.ids.tolist(), examples.y.tolist()) == (paths, ["cat", "cat", "cat", "train"])
    assert len(zs.read_dataset(tmp_path, zs.ClassTable(["cat", "train"], [[0], [1]])).train) == 4
    for source in tmp_path / "train", paths[-1], paths[-1:]:
        flat = zs.read_examples(source)
        assert (flat.ids.tolist(), flat.y) == (paths[-1:], None)


def test_a_table_of_image_paths(tmp_path):
    paths = make_images(tmp_path, "img/1.png", "img/2.png")
    table = tmp_path / "a.csv"
    table.write_text("photo,width,height,label\nimg/1.png,4,4,cat\nimg\\2.png,4,4,hen\n")
    examples = zs.read_examples(table)
    assert (examples.ids.tolist(), examples.y.tolist()) == (paths, ["cat", "hen"])
    table.write_text("path,label\nimg/1.png,cat\nimg/3.png,hen\n")
    with pytest.raises(zs.InputError, match=r"Row 3.*'img/3\.png'.*no such image file"):
        zs.read_examples(table)


def test_which_encoder_reads_the_descriptions(tmp_path):
    make_images(tmp_path, "photos/cat/1.png")
    (tmp_path / "a.csv").write_text("text,label\nhello,Cat\n")
    (classes := tmp_path / "classes.txt").write_text("cat\nhen\n")
    zs.write_examples(zs.read_examples(tmp_path / "a.csv", encoder="stored"), tmp_path / "a.npz")

    def encoders(data, **options):
        dataset = zs.read_dataset(tmp_path / data, classes, **options)
        assert dataset.train.y.tolist() == ["cat"]
        return dataset.train.encoder.name, dataset.classes.encoder.name

    assert encoders("a.csv", encoder="e") == ("e", "e")
    assert encoders("a.npz") == ("stored", "stored")
    assert encoders("photos", encoder="e") == ("e", "stand-in")
    assert encoders("photos", encoder="e", description_encoder="d") == ("e", "d")


@pytest.mark.parametrize(
    "names",
    [("train.csv", "test.csv"), ("a_train_0.csv", "a_test_0.csv"), ("train/0.csv", "test/0.csv")],
)
def test_a_folder_keeps_its_test_part_out_of_training(tmp_path, names):
    for name, rows in zip(names, (FRAME[:30], FRAME[30:].iloc[:, ::-1]), strict=True):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        rows.to_csv(tmp_path / name)
    (tmp_path / "classes.csv").write_text("class,a\ncat,1\nNA,5\n007,3\né,4\n", encoding="utf-8")
    dataset = zs.read_dataset(tmp_path)
    np.testing.assert_array_equal(dataset.train.X, X[:30])
    np.testing.assert_array_equal(dataset.test.X, X[30:])


@pytest.mark.parametrize(("name", "header"), [("a.txt", ""), ("a.csv", "text\n")])
def test_commas_do_not_cut_a_list_of_texts(tmp_path, name, header):
    texts = ["hello, where is it", "thanks, all good", "no, not that"]
    (tmp_path / name).write_text(header + "\n".join(texts))
    assert zs.read_examples(tmp_path / name).ids.tolist() == texts
