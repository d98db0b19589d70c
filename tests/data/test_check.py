import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

import zslearn as zs
from zslearn.cli.main import main

CLASSES = "class,size,legs,wings\ncat,1,4,0\ndog,2,4,0\nfox,2,4,0\ngriffin,3,4,1\n"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "classes.csv").write_text(CLASSES)
    (tmp_path / "a.csv").write_text("text,label\nit purrs,Cat\nit sleeps,cat\n,dog\n")
    return tmp_path


def check(*arguments):
    return CliRunner().invoke(main, ["check", *arguments])


def test_what_was_read_and_what_may_weaken_it(folder):
    findings = zs.check_dataset("a.csv", "classes.csv")
    assert (findings.seen, findings.unseen) == ({"cat": 2, "dog": 1}, ["fox", "griffin"])
    assert not findings.problems
    warnings = "\n".join(findings.warnings)
    for expected in (
        "told apart: 'dog', 'fox'",
        "nothing: 'legs'",
        "learned: 'wings'",
        "1 of the texts",
    ):
        assert expected in warnings
    result = check("a.csv", "--classes", "classes.csv")
    assert result.exit_code == 0
    assert "3 texts" in result.stdout
    assert "2: 'fox', 'griffin'" in result.stdout


def test_every_problem_is_listed(folder):
    X = np.ones((4, 2))
    X[1, 0], X[3, 1] = np.nan, np.inf
    np.savez("a.npz", X=X, y=["cat", "dogg", "", "emu"])
    np.savez("b.npz", X=np.ones((1, 3)), y=["fox"])
    result = check("a.npz", "--classes", "classes.csv", "--test", "b.npz")
    assert result.exit_code == 2
    for expected in (
        *("'dogg' (did you mean 'dog'?)", "'emu'", "1 with no label", "width 3"),
        *("row 1, column 0", "row 3, column 1", "no examples are 'dog', 'fox', 'griffin'"),
    ):
        assert expected in result.stdout


def test_problems_in_both_files_come_together(folder):
    (folder / "classes.csv").write_text(CLASSES.replace("fox,2", "cat,big"))
    (folder / "b.csv").write_text("a,b,label\n1.5,,cat\n?,2.5,dog\n3.5,4,dog\n")
    problems = zs.check_dataset("b.csv", "classes.csv").problems
    assert [problem.split(":")[0] for problem in problems] == ["b.csv"] * 2 + ["classes.csv"] * 2


def test_corrupt_images_are_named(folder):
    for name in ("cat", "dog"):
        (folder / "photos" / name).mkdir(parents=True)
        Image.effect_noise((64, 64), 50).save(folder / "photos" / name / "good.jpg")
    (folder / "photos/cat/cut.jpg").write_bytes((folder / "photos/cat/good.jpg").read_bytes()[:900])
    (folder / "photos/dog/empty.jpg").touch()
    problems = zs.check_dataset("photos", "classes.csv").problems
    assert len(problems) == 2
    assert "cut.jpg" in problems[0]
    assert "empty.jpg" in problems[1]


def test_a_wrong_label_is_refused_before_anything_is_encoded(folder):
    (folder / "a.csv").write_text("text,label\nit purrs,kat\n")
    with pytest.raises(zs.InputError, match=r"a\.csv: No description for 'kat' \(did you mean 'cat'"):
        zs.read_dataset("a.csv", "classes.csv", encoder="no/such-encoder")


@pytest.mark.parametrize("name", ["new.csv", "new.xlsx"])
def test_a_blank_table_fits_its_data_and_replaces_nothing(folder, name):
    (folder / "a.csv").write_text("text,label\nsum it,=SUM(A1)\nspy,007\nrésumé,é\n", encoding="utf-8")
    assert check("a.csv", "--blank-table", name).exit_code == 0
    findings = zs.check_dataset("a.csv", name)
    assert (set(findings.seen), findings.unseen, findings.problems) == (
        {"=SUM(A1)", "007", "é"},
        [],
        [],
    )
    (folder / name).write_text("my work")
    assert check("a.csv", "--blank-table", name).exit_code == 2
    assert (folder / name).read_text() == "my work"


@pytest.mark.parametrize(
    ("table", "hint"),
    [
        ("attribute,cat,dog\nsize,1,2\nlegs,4,3\n", "needs a row for each"),
        ("label,animal,size\na,cat,1\nb,dog,2\nc,dog,3\n", "--name-column"),
    ],
)
def test_a_table_that_matches_no_label_gets_a_hint(folder, table, hint):
    (folder / "a.csv").write_text("text,label\nit purrs,cat\nit barks,dog\n")
    (folder / "classes.csv").write_text(table)
    assert hint in zs.check_dataset("a.csv", "classes.csv").problems[0]


def test_a_class_listed_under_two_spellings_is_pointed_out(folder):
    (folder / "classes.csv").write_text(CLASSES + "Fox,5,4,0\n")
    assert "'fox', 'Fox' are spelt almost alike" in "".join(
        zs.check_dataset("a.csv", "classes.csv").warnings
    )


def test_a_table_too_large_to_fit_is_a_problem(folder, monkeypatch):
    monkeypatch.setattr("zslearn.core.limits.MAX_MEAN_VALUES", 7)
    np.savez("a.npz", X=np.eye(2), y=["cat", "dog"])
    assert "past the limit" in zs.check_dataset("a.npz", "classes.csv").problems[0]
