import json
import shutil
import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from command_line import csv_rows, zslearn
from synthetic import make_dataset
from tiny_encoders import encoders, save_photo  # noqa: F401

import zslearn as zs
from zslearn.catalog import METHODS
from zslearn.core.encoder_id import EncoderId
from zslearn.encoders import runtimes, source
from zslearn.estimators.settings import INPUT_PARAMETERS
from zslearn.tables.spreadsheet import write_table

DATA = make_dataset(seen=12, unseen=4, rows=6, width=32, attributes=4)


def write_classes(path, table):
    rows = zip(table.names, *table.vectors.T.tolist(), strict=True)
    write_table(path, [("class", *table.attributes), *rows])


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prepared")
    write_classes(folder / "classes.csv", DATA.classes)
    zs.write_examples(DATA.train, folder / "train.npz")
    zs.write_examples(DATA.test, folder / "test.npz")
    np.save(folder / "rows.npy", DATA.test.X)
    zs.create("gaussian", DATA.classes, random_state=0).fit(DATA.train).save(folder / "model.zsl")
    return folder


@pytest.fixture(autouse=True)
def files(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "files"))


def fit(*options, status=0):
    return zslearn("fit", "train.npz", "--classes", "classes.csv", *options, status=status)


def predict(*options):
    return csv_rows(zslearn("predict", "model.zsl", *options))


def test_fit_reports_the_classes_and_what_to_expect():
    report = " ".join(fit("--out", "new.zsl").split())
    model = zs.load("new.zsl")
    assert "Seen classes 12 Unseen classes 4: 'class 012'" in report
    assert (
        f"{model.outlook_.accuracy:.1%}" in report and f"chance {model.outlook_.chance:.1%}" in report
    )
    assert (model.predict(DATA.test) == zs.load("model.zsl").predict(DATA.test)).all()


def test_the_seed_chooses_the_shots():
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        fit("--out", name, "--shots", 2, "--seed", seed, "--method", "eszsl")
    a, b, c = (zs.load(name).decision_function(DATA.test) for name in "abc")
    assert zs.load("a").counts_.max() == 2 and (a == b).all() and (a != c).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "nowhere/m.zsl"], "does not exist"),
        (["--out", "m.zsl", "--method", "gausian"], "Did you mean 'gaussian'"),
        (["--out", "m.zsl", "--set", "shrinkge=0.1"], "did you mean 'shrinkage'"),
    ],
)
def test_fit_refuses_mistakes_before_it_reads_the_data(options, message):
    Path("train.npz").unlink()
    assert message in fit(*options, status=2)


@pytest.mark.parametrize(
    "command",
    [
        "fit train.npz --classes classes.csv --out classes.csv",
        "fit train.npz --classes classes.csv --out link.npz",
        "fit pair --out pair/res101.mat",
        "fit pair/res101.mat --out pair/att_splits.mat",
        "learn model.zsl test.npz --out test.npz",
        "predict model.zsl classes.csv --out classes.csv",
        "predict model.zsl rows.npy --out model.zsl",
        "predict model.zsl tables --out tables/a.csv",
        "embed train.npz --out link.npz",
        "export pair --out pair",
        "evaluate train.npz --classes classes.csv --report classes.csv",
        "evaluate tables --report tables/classes.csv",
    ],
)
def test_no_command_overwrites_its_input(command):
    Path("link.npz").symlink_to("train.npz")
    zs.write_xlsa17(DATA, "pair")
    Path("tables").mkdir()
    shutil.copy("classes.csv", "tables/a.csv")
    shutil.copy("classes.csv", "tables")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert "would replace one of the inputs" in zslearn(*command.split(), status=2)
    assert all(path.read_bytes() == content for path, content in before.items())


def test_predict_gives_the_librarys_answers():
    model, rows = zs.load("model.zsl"), predict("rows.npy", "--top", 2, "--explain")
    labels, probabilities = model.predict_top(DATA.test, 2)
    assert list(rows[0])[:3] == ["input", "label", "probability"] and rows[7]["input"] == "rows.npy:7"
    assert [[row["label"], row["label_2"]] for row in rows] == labels.tolist()
    assert [float(row["probability_2"]) for row in rows] == pytest.approx(probabilities[:, 1], abs=1e-5)
    assert rows[0]["explanation"] in str(zs.explain(model, DATA.test.X[0])[0])
    assert "attribute" in rows[0]["explanation"]


def test_predict_among():
    assert {row["label"] for row in predict("rows.npy", "--among", "unseen")} == set(
        DATA.classes.names[12:]
    )
    rows = predict("rows.npy", "--among", "class 001, Class_013", "--top", 5)
    assert {row["label"] for row in rows} == {"class 001", "class 013"} and "label_3" not in rows[0]


def test_predict_rejects_as_the_library_does():
    rows, model = predict("rows.npy", "--reject", 0.3), zs.load("model.zsl")
    assert [row["label"] for row in rows] == model.predict(DATA.test, reject=0.3).tolist()
    assert [row["closest"] for row in rows] == model.predict(DATA.test).tolist()
    assert {row["probability"] for row in rows if row["label"] == zs.NONE_OF_THESE} == {""}


def test_predict_takes_several_inputs_and_empty_ones():
    np.save("one.npy", DATA.test.X[0])
    np.save("none.npy", DATA.test.X[:0])
    assert zslearn("predict", "model.zsl", "none.npy") == "input,label,probability\n"
    zslearn("predict", "model.zsl", "one.npy", "none.npy", "rows.npy", "--out", "answers.csv")
    rows = csv_rows(Path("answers.csv").read_text())
    assert len(rows) == 1 + len(DATA.test) and rows[0]["input"] == "one.npy"


def test_named_feature_columns_may_come_in_any_order():
    names = [f"sensor {j}" for j in range(32)]
    write_table(
        "train.csv", [(*names, "label"), *zip(*DATA.train.X.T.tolist(), DATA.train.y, strict=True)]
    )
    write_table("new.csv", [names[::-1], *DATA.test.X[:, ::-1].tolist()])
    zslearn("fit", "train.csv", "--classes", "classes.csv", "--out", "model.zsl")
    model, expected = zs.load("model.zsl"), zs.explain(zs.load("model.zsl"), DATA.test.X)
    assert [row["label"] for row in predict("new.csv")] == [e.answer for e in expected]
    assert list(map(str, zs.explain(model, zs.read_examples("new.csv")))) == list(map(str, expected))


def test_a_failed_predict_names_the_file_and_keeps_the_earlier_output():
    X = np.zeros((5000, 32))
    X[4500, 3] = np.nan
    np.save("bad.npy", X)
    Path("answers.csv").write_text("earlier")
    error = zslearn("predict", "model.zsl", "rows.npy", "bad.npy", "--out", "answers.csv", status=2)
    assert "bad.npy" in error and "row 4500, column 3" in error
    assert Path("answers.csv").read_text() == "earlier"


def test_predict_streams_a_large_file():
    np.save("large.npy", np.zeros((100_000, 32)))
    tracemalloc.start()
    zslearn("predict", "model.zsl", "large.npy", "--out", "answers.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Path("large.npy").stat().st_size / 2
    assert Path("answers.csv").read_text().count("\n") == 100_001


@pytest.mark.parametrize(
    "command", ["predict model.zsl rows.npy --explain", "inspect model.zsl", "methods"]
)
def test_light_commands_import_nothing_heavy(command):
    run = [sys.executable, "-X", "importtime", "-m", "zslearn", *command.split()]
    imports = subprocess.run(run, check=True, capture_output=True, text=True).stderr.split()
    assert "numpy" in imports or command == "methods"
    assert not {"torch", "sklearn", "scipy", "pandas", "rich", "PIL"} & set(imports)


def test_no_encoder_is_guessed_for_a_model_of_bare_vectors(encoders, monkeypatch):  # noqa: F811
    monkeypatch.setitem(source.DEFAULT_ENCODERS, "image", encoders["image"])  # of the model's width
    photo = save_photo(Path("photos/class 000/a.png"), (9, 9, 9))
    for command in (["predict", photo], ["predict", "--text", "hi"], ["learn", "photos"]):
        assert "does not know what made them" in zslearn(
            command[0], "model.zsl", *command[1:], status=2
        )
    assert predict("photos", "--encoder", encoders["image"])[0]["input"] == str(photo)


def test_vectors_from_another_encoder_are_refused():
    for name in ("train", "test"):
        rows = getattr(DATA, name)
        zs.write_examples(
            zs.Examples(rows.X, rows.y, encoder=EncoderId(name, name, "text")), f"{name}.npz"
        )
    fit("--out", "model.zsl")
    for command in ("predict", "learn"):
        assert "test@test" in zslearn(command, "model.zsl", "test.npz", status=2)


def test_a_model_finds_its_moved_encoder_through_the_option(encoders):  # noqa: F811
    shutil.copytree(encoders["text"], "encoder")
    write_table("texts.csv", [("text", "label"), *((f"about {y}", y) for y in DATA.train.y)])
    zslearn(
        "fit", "texts.csv", "--classes", "classes.csv", "--encoder", "encoder", "--out", "model.zsl"
    )
    Path("encoder").rename("moved")
    runtimes.loaded.cache_clear()  # as in a new process
    assert "--encoder" in zslearn("predict", "model.zsl", "--text", "new", status=2)
    assert predict("--text", "new", "--encoder", "moved")[0]["input"] == "new"


def test_learn_adds_classes_then_examples():
    write_classes("more.csv", zs.ClassTable(["new"], [[1.5, -2.5, 3.5, 0.5]], DATA.classes.attributes))
    before = Path("model.zsl").read_bytes()
    zslearn("learn", "model.zsl", "--classes", "more.csv", "--out", "wider.zsl")
    assert Path("model.zsl").read_bytes() == before and zs.load("wider.zsl").classes_[-1] == "new"
    zs.write_examples(zs.Examples(DATA.test.X[:3], ["new", "new", "class 000"]), "more.npz")
    zslearn("learn", "model.zsl", "more.npz", "--classes", "more.csv")
    assert zs.load("model.zsl").counts_[[0, -1]].tolist() == [7, 2]


def test_learn_leaves_a_benchmarks_test_rows_out():
    zslearn("export", "train.npz", "--classes", "classes.csv", "--test", "test.npz", "--out", "pair")
    assert len(zs.read_dataset("pair").test) == len(DATA.test)
    for data in ("pair", "pair/res101.mat"):
        zslearn("learn", "model.zsl", data, "--out", "more.zsl")
        assert zs.load("more.zsl").counts_.sum() == 2 * len(DATA.train)


def test_a_failed_learn_changes_nothing():
    before = Path("model.zsl").read_bytes()
    zs.write_examples(zs.Examples(DATA.test.X[:1], ["undescribed"]), "more.npz")
    assert "No description for 'undescribed'" in zslearn("learn", "model.zsl", "more.npz", status=2)
    assert "nothing to learn" in zslearn("learn", "model.zsl", status=2)
    assert Path("model.zsl").read_bytes() == before


# Stops where the new file is written but not yet in place, until a line arrives.
PAUSING_LEARN = """
import os, sys
from zslearn.cli.main import main
import zslearn.methods.gaussian
os.fsync = lambda file: print("saving", flush=True) or sys.stdin.readline()
print("started", flush=True)
main(["learn", "model.zsl", "train.npz"])
"""


def test_a_killed_learn_changes_nothing_and_waiting_ones_lose_no_update():
    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        process = subprocess.Popen([sys.executable, "-c", PAUSING_LEARN], text=True, **pipes)
        assert process.stdout.readline() == "started\n"
        return process

    before, killed = Path("model.zsl").read_bytes(), start()
    assert "saving\n" in killed.stdout
    waiting = [start(), start()]
    killed.kill()
    killed.communicate()
    assert Path("model.zsl").read_bytes() == before
    for process in waiting:
        process.stdin.close()
    for process in waiting:
        with process:
            assert process.wait(timeout=120) == 0
    assert zs.load("model.zsl").counts_.sum() == 3 * len(DATA.train)


def test_inspect():
    described = json.loads(zslearn("inspect", "model.zsl", "--json"))
    assert described["method"] == "gaussian" and described["width"] == 32
    assert described["classes"][0] == {"name": "class 000", "examples": 6}
    assert "'class 015'" in zslearn("inspect", "model.zsl")
    assert "not a zslearn model" in zslearn("inspect", "classes.csv", status=2)


def test_methods_lists_every_method_and_every_setting():
    listed = zslearn("methods").split()
    for name in METHODS:
        settings = zs.create(name, DATA.classes).get_params(deep=False).keys() - {"classes"}
        assert name in listed and settings - {*INPUT_PARAMETERS} <= set(
            zslearn("methods", name).split()
        )
    assert "paper-cub" in zslearn("methods", "meta-vgan")
    assert "Did you mean" in zslearn("methods", "metavgan", status=2)
