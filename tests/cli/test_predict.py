import datetime
import io
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from click.testing import CliRunner
from command_line import csv_rows, zslearn
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook
from synthetic import make_dataset
from tiny_encoders import encoders, save_photo  # noqa: F401

import zslearn as zs
from zslearn.cli.answers import Question, print_answers
from zslearn.cli.class_folders import ClassFolders
from zslearn.cli.main import main
from zslearn.core.dataset import ColumnRoles
from zslearn.encoders.cache import cache_folder
from zslearn.tables.spreadsheet import write_table

DATA = make_dataset(seen=12, unseen=4, rows=6, width=32, attributes=4)
TEXTS, LABELS = ["aaa", "aab", "aba", "zzz", "zzy", "zyz"], ["first"] * 3 + ["łast"] * 3
COLOURS = {"red": (230, 20, 20), "../blue": (20, 20, 230)}


@pytest.fixture(scope="module")
def prepared(tmp_path_factory, encoders):  # noqa: F811
    folder = tmp_path_factory.mktemp("predict")
    np.save(folder / "rows.npy", DATA.test.X)
    return folder, {
        "vectors": zs.Gaussian(DATA.classes, random_state=0).fit(DATA.train),
        "texts": zs.GDA(encoder=encoders["text"]).fit(
            replace(
                zs.encode_texts(TEXTS, encoders["text"], cache=False),
                y=LABELS,
                roles=ColumnRoles(("subject",)),
            )
        ),
        "several": zs.MultiLabel(encoder=encoders["text"]).fit(
            zs.encode_texts(TEXTS, encoders["text"], cache=False), [["one", "two"]] * 3 + [[]] * 3
        ),
        "photos": zs.Gaussian().fit(
            zs.encode_images(
                [
                    save_photo(folder / f"train/{j}-{i}.png", colour, i)
                    for j, colour in enumerate(COLOURS.values())
                    for i in range(3)
                ],
                encoders["image"],
                cache=False,
            ),
            np.repeat(list(COLOURS), 3),
        ),
    }


@pytest.fixture(autouse=True)
def models(prepared, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(prepared[0], tmp_path / "files"))
    for name, model in prepared[1].items():
        model.save(name)
    return prepared[1]


def run(*arguments, piped=None):
    result = CliRunner().invoke(main, ["predict", *map(str, arguments)], piped, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def records(*arguments, piped=None):
    lines = run(*arguments, "--format", "jsonl", piped=piped).stdout.splitlines()
    return list(map(json.loads, lines))


def column(name, rows):
    return [row[name] for row in rows]


def test_every_format_holds_the_same_answers(models):
    options = ("vectors", "rows.npy", "--top", 2, "--reject", 0.3)
    expected = records(*options)
    assert column("label", expected) == models["vectors"].predict(DATA.test, reject=0.3).tolist()
    for name in ("a.jsonl", "a.parquet", "a.xlsx", "a.tsv"):
        run(*options, "--out", name)
    assert list(map(json.loads, Path("a.jsonl").read_text().splitlines())) == expected
    assert pyarrow.parquet.read_table("a.parquet").to_pylist() == expected
    header, *rows = load_workbook("a.xlsx").active.values
    assert [dict(zip(header, row, strict=True)) for row in rows] == expected
    assert Path("a.tsv").read_text() == run(*options).stdout.replace(",", "\t")


def test_parquet_has_its_types_with_no_rows_and_after_a_blank_batch():
    np.save("none.npy", DATA.test.X[:0])
    np.save("odd.npy", -DATA.test.X[:1])
    for inputs in (["none.npy"], ["odd.npy", "rows.npy"]):
        run("vectors", *inputs, "--reject", 0.5, "--out", "a.parquet")
        assert pyarrow.parquet.read_schema("a.parquet").types[:3] == [pa.string()] * 2 + [pa.float64()]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--out", "sorted/"], "--copy-to"),
        (["--out", "look.html"], "not as .html"),
        (["--out", "a.json"], ".jsonl"),
        (["--out", "a.csv", "--format", "jsonl"], "does not suit"),
        (["--copy-to", "sorted"], "holds none"),
    ],
)
def test_an_output_is_what_its_name_says_or_is_refused(options, message):
    before = set(Path().iterdir())
    assert message in zslearn("predict", "vectors", "rows.npy", *options, status=2)
    assert set(Path().iterdir()) == before


def test_kept_columns_stay_as_written_and_never_hide_the_answer():
    rows = [("007", "zzz", "1.50", "first", "x"), ("008", "aaa", "", "a\rb", "y")]
    write_table("a.csv", [("id", "subject", "price", "label", "input_label"), *rows])
    write_table("b.csv", [("region", "subject"), ("north", "aab")])
    run("texts", "a.csv", "b.csv", "--keep-columns", "--out", "kept.csv")
    found = csv_rows(Path("kept.csv").read_bytes().decode())
    assert column("label", found) == ["łast", "first", "first"]
    assert [tuple(row.values())[3:8] for row in found[:2]] == rows
    assert column("region", found) == ["", "", "north"]


def test_kept_columns_keep_their_types():
    given = [{"subject": "aaa", "count": 7, "done": True, "tags": ["a", "b"], "note": None}]
    Path("a.jsonl").write_text(json.dumps(given[0]))
    assert records("texts", "a.jsonl", "--keep-columns")[0].items() >= given[0].items()
    given[0]["day"] = datetime.date(2020, 1, 2)
    pyarrow.parquet.write_table(pa.Table.from_pylist(given), "a.parquet")
    run("texts", "a.parquet", "--keep-columns", "--out", "b.parquet")
    assert pyarrow.parquet.read_table("b.parquet").to_pylist()[0].items() >= given[0].items()


@pytest.mark.parametrize(
    "piped",
    [
        "aaa\nzzz\n",
        "\ufeffaaa\r\nzzz",
        "other,subject\nzzz,aaa\naaa,zzz\n",
        '{"subject": "aaa"}\n{"subject": "zzz"}',
    ],
)
@pytest.mark.parametrize("dash", [["-"], []])
def test_standard_input_is_lines_or_a_table(piped, dash):
    assert column("label", records("texts", *dash, piped=piped)) == ["first", "łast"]


def test_each_piped_line_is_one_whole_text():
    lines = ['he said "a, b', "", "1\t2", "text"]
    assert column("input", records("texts", piped="\n".join(lines) + "\n")) == lines
    assert records("texts", "-", piped="") == []
    assert "nothing to classify" in zslearn("predict", "texts", status=2)


def test_vectors_and_paths_may_be_piped(models):
    np.savetxt(text := io.StringIO(), DATA.test.X[:3], delimiter=",")
    for piped in (text.getvalue(), Path("rows.npy").read_bytes()):
        found = records("vectors", piped=piped)[:3]
        assert column("label", found) == models["vectors"].predict(DATA.test.X[:3]).tolist()
        assert found[2]["input"] == "stdin:2"
    assert column("label", records("photos", piped="train/1-0.png\ntrain/0-0.png\n")) == [
        "../blue",
        "red",
    ]


def test_unreadable_photos_get_a_row_on_request():
    Path("train/0-1.png").write_text("<html>")
    Path("train/1-1.png").write_bytes(b"")
    assert "0-1.png" in zslearn("predict", "photos", "train", status=2)
    found = records("photos", "train", "--skip-unreadable", "--copy-to", "sorted")
    assert column("label", found) == ["red", None, "red", "../blue", None, "../blue"]
    assert [bool(problem) for problem in column("problem", found)] == [False, True, False] * 2
    assert found[1]["probability"] is None and len(list(Path("sorted").rglob("*.png"))) == 4


def test_a_listed_photo_that_is_missing_keeps_its_row():
    write_table(
        "list.csv",
        [("path", "shelf"), ("train/0-0.png", "a"), ("gone.png", "b"), ("train/1-0.png", "c")],
    )
    assert "gone.png" in zslearn("predict", "photos", "list.csv", status=2)
    found = records("photos", "list.csv", "--skip-unreadable", "--keep-columns")
    assert column("label", found) == ["red", None, "../blue"] and column("shelf", found) == [*"abc"]
    assert "No such file" in found[1]["problem"]


def test_an_unreadable_text_gets_no_label_and_a_reason():
    result = run("texts", "--text", "สวัสดี", "--text", "aaa")
    assert column("label", csv_rows(result.stdout)) == ["", "first"]
    assert "Thai" in records("texts", "--text", "สวัสดี", "--skip-unreadable")[0]["problem"]


def test_vectors_are_kept_only_on_request():
    run("texts", "--text", "my secret")
    run("photos", "train")
    assert not cache_folder().exists()
    run("texts", "--text", "my secret", "--cache")
    assert cache_folder().exists()


def test_copies_overwrite_nothing_and_a_second_run_adds_none():
    photos = [save_photo(Path(f"new/{i}/same.png"), COLOURS["red"], i // 2) for i in range(3)]
    save_photo(Path("new/sky.png"), COLOURS["../blue"])
    (mine := Path("new/sorted/red/same.png")).parent.mkdir(parents=True)
    mine.write_text("mine")
    for _ in range(2):
        assert len(records("photos", "new", "--copy-to", "new/sorted")) == 4
        copies = sorted(path.read_bytes() for path in mine.parent.iterdir())
        assert copies == sorted([b"mine", *(photo.read_bytes() for photo in photos)])
    assert Path("new/sorted/_._blue/sky.png").is_file() and mine.read_text() == "mine"


def test_any_class_names_get_folders_of_their_own_inside_the_root(tmp_path_factory):
    awkward = [
        "..",
        ".",
        "/",
        "/tmp/x",
        "a/b",
        "a_b",
        "A_B",
        "a\\b",
        "nul",
        "C:",
        "é" * 300,
        "a ",
        "\0",
    ]

    @given(st.lists(st.sampled_from(awkward) | st.text(max_size=4), unique=True, min_size=1))
    def check(names):
        root = tmp_path_factory.mktemp("copies") / "root"
        folders = ClassFolders(root, names)
        for name in names:
            folders.add(Path("rows.npy"), name)
        made = {path.parent.name.casefold() for path in root.glob("*/rows.npy")}
        assert len(made) == len(names) == len(list(root.parent.rglob("*.npy")))
        assert not any(name.startswith(".") or name == "nul" for name in made)

    check()


def test_a_multi_label_model_gives_lists():
    found = records("several", "--text", "aaa", "--text", "zzz")
    assert sorted(found[0]["label"]) == ["one", "two"] and found[1]["probability"] == []
    row = csv_rows(run("several", "--text", "aaa").stdout)[0]
    assert row["label"].split(";") == found[0]["label"]
    assert list(map(float, row["probability"].split(";"))) == found[0]["probability"]
    assert "neither" in zslearn("predict", "several", "--text", "a", "--reject", 0.1, status=2)


def test_a_terminal_shows_users_text_as_text(models, capsys):
    examples = zs.Examples(DATA.test.X[:2], ids=["[/b]\x1b[2J", "b"], unreadable=np.array(["", "why"]))
    question = Question(models["vectors"].predictor_, "all", 2, True, 0.999)
    print_answers(columns for _, columns in question.answer(examples, ""))
    shown = capsys.readouterr().out
    assert "[/b] [2J" in shown and zs.NONE_OF_THESE in shown and "no label: why" in shown
    assert shown.count("rather than") == 1


def test_redirected_output_is_utf_8_whatever_the_code_page_and_imports_little(models):
    zs.write_examples(zs.Examples(DATA.test.X[:1], ids=["żółw"]), "named.npz")
    command = [sys.executable, "-X", "importtime", "-m", "zslearn", "predict", "vectors", "named.npz"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(command, env=environment, capture_output=True, check=True)
    assert csv_rows(done.stdout.decode())[0]["input"] == "żółw"
    done = subprocess.run([*command, "--out", "a.jsonl"], capture_output=True, check=True, text=True)
    assert not {"torch", "sklearn", "pyarrow", "filelock", "PIL"} & set(done.stderr.split())
