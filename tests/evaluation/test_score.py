"""`measure` and `zslearn score`."""

import base64
import io
import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from command_line import csv_rows, zslearn
from markupsafe import escape
from PIL import Image
from pytest import approx
from ridge import Ridge
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.preprocessing import MultiLabelBinarizer
from stand_in_encoder import stand_in_encoder  # noqa: F401
from synthetic import make_dataset

import zslearn as zs

DATA = make_dataset(seen=8, unseen=3, noise=2.0)
MODEL = Ridge(DATA.classes).fit(DATA.train)
TEXTS = ["<script>alert(1)</script>", "=SUM(A1)", "斑马 & more", "two\nlines", "a plain one", "another"]


def test_the_figures_are_scikit_learn_s():
    test = DATA.test.take(np.random.default_rng(0).permutation(220)[:150])
    found, answers = zs.measure(MODEL, test.X, test.y), MODEL.predict(test)
    assert found.figures["accuracy"] == approx(100 * metrics.balanced_accuracy_score(test.y, answers))
    assert found.figures["row_accuracy"] == approx(100 * metrics.accuracy_score(test.y, answers))
    assert found.figures["macro_f1"] == approx(100 * metrics.f1_score(test.y, answers, average="macro"))
    ours = [[each[key] / 100 for each in found.classes] for key in ("precision", "recall", "f1")]
    assert np.allclose(ours, metrics.precision_recall_fscore_support(test.y, answers)[:3])
    wrong, sure = np.flatnonzero(answers != test.y), MODEL.predict_proba(test).max(axis=1)
    assert sorted((m.row, m.label, m.answer) for m in found.mistakes) == [
        (row, test.y[row], answers[row]) for row in wrong
    ]
    assert [m.probability for m in found.mistakes] == approx(np.sort(sure[wrong])[::-1], abs=1e-5)


def test_with_equal_classes_the_interval_is_wilson_s_and_h_is_evaluate_s():
    found = zs.measure(MODEL.predictor_, DATA.test)
    wilson = binomtest(220 - len(found.mistakes), 220).proportion_ci(method="wilson")
    assert [found.figures[f"accuracy_{end}"] / 100 for end in ("low", "high")] == approx(
        wilson, abs=1e-4
    )
    assert found.figures["h"] == approx(zs.evaluate(Ridge(), DATA).h)


def test_blank_labels_are_left_out_and_unreadable_inputs_are_wrong():
    right = DATA.test.take(np.flatnonzero(MODEL.predict(DATA.test) == DATA.test.y)[:3])
    examples = replace(right, y=["", *right.y[1:]], unreadable=np.array(["", "", "unknown script"]))
    found = zs.measure(MODEL, examples)
    assert found.figures["row_accuracy"] == 50 and "1 of the inputs have no label" in found.notes[0]
    assert [(mistake.row, mistake.answer) for mistake in found.mistakes] == [(2, "(no answer)")]


@pytest.mark.parametrize(
    ("model", "X", "y", "message"),
    [
        (Ridge(), DATA.test, None, "fitted model"),
        (MODEL, DATA.test.X, None, "no labels"),
        (MODEL, DATA.test.X[:0], [], "no inputs"),
        (MODEL, DATA.test.X[:1], [""], "no labelled inputs"),
        (MODEL, DATA.test.X[:1], ["okapi"], "'okapi'.*Teach the model"),
        (MODEL, DATA.test.X[:2], ["class 001"], "2 rows of features but 1 labels"),
    ],
)
def test_bad_input_is_refused(model, X, y, message):
    with pytest.raises(zs.InputError, match=message):
        zs.measure(model, X, y)


def test_several_labels_an_input(tmp_path):
    rng = np.random.default_rng(0)
    marks = rng.random((120, 3)) < 0.4
    X, binarizer = marks + 0.5 * rng.normal(size=marks.shape), MultiLabelBinarizer().fit(["abc"])
    labels = binarizer.inverse_transform(marks)
    model = zs.MultiLabel().fit(X[:60], labels[:60])
    found, given = zs.measure(model, X, labels), binarizer.transform(model.predict(X))
    for average in ("micro", "macro"):
        expected = metrics.f1_score(marks, given, average=average)
        assert found.figures[f"{average}_f1"] == approx(100 * expected)
    assert sorted(m.row for m in found.mistakes) == np.flatnonzero((marks != given).any(1)).tolist()
    model.save(tmp_path / "model.zsl")
    zs.write_examples(zs.Examples(X, [";".join(own) for own in labels]), tmp_path / "test.npz")
    files = (tmp_path / "model.zsl", tmp_path / "test.npz", "--report", tmp_path / "page.html")
    assert json.loads(zslearn("score", *files, "--json"))["micro_f1"] == approx(
        found.figures["micro_f1"]
    )


def test_the_command_scores_a_folder_s_test_part_with_the_predictor_alone(tmp_path):
    MODEL.save(tmp_path / "model.zsl")
    zs.write_xlsa17(DATA, tmp_path / "data")
    script = (
        "import sys; sys.modules.update(torch=None, sklearn=None, matplotlib=None);"
        "from zslearn.cli.main import main; main()"
    )
    arguments = ["score", "model.zsl", "data", "--json", "--report", "page.html"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["accuracy"] == approx(100 * MODEL.score(DATA.test))


def test_mistaken_texts_stay_text_in_the_page_and_the_table(tmp_path):
    model = zs.Logistic(zs.ClassTable.undescribed(["a", "b"])).fit(TEXTS, list("ababab"))
    model.save(tmp_path / "model.zsl")
    rows = [
        {"text": t, "label": "ab"[a == "a"]} for t, a in zip(TEXTS, model.predict(TEXTS), strict=True)
    ]
    (tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    reports = ("--report", tmp_path / "page.html", "--report", tmp_path / "wrong.csv")
    assert "6 of 6" in zslearn("score", tmp_path / "model.zsl", tmp_path / "test.jsonl", *reports)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    order = np.argsort(-model.predict_proba(TEXTS).max(axis=1))
    assert re.findall(r"<blockquote.*?>(.*?)</", page, re.S) == [escape(TEXTS[i]) for i in order]
    assert "<script" not in page
    table = csv_rows((tmp_path / "wrong.csv").read_text(encoding="utf-8"))
    assert [int(row["Row"]) for row in table] == order.tolist() and "'=SUM(A1)" in str(table)
    zs.write_report(zs.measure(model, TEXTS, model.predict(TEXTS)), tmp_path / "wrong.csv")
    assert (tmp_path / "wrong.csv").read_text().strip().split(",") == list(table[0])


def test_mistaken_photos_are_thumbnails_inside_the_page(tmp_path):
    paths = [tmp_path / "photos" / name / f"{i}.png" for i, name in enumerate("aabb")]
    for i, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (900, 600), (60 * i, 0, 0)).save(path)
    model = zs.Logistic(zs.ClassTable.undescribed(["a", "b"]), encoder="stand-in")
    model.fit(paths, list("bbaa")).save(tmp_path / "model.zsl")
    zslearn("score", tmp_path / "model.zsl", tmp_path / "photos", "--report", tmp_path / "page.html")
    sources = re.findall(r'src="(.*?)"', (tmp_path / "page.html").read_text(encoding="utf-8"))
    pictures = [Image.open(io.BytesIO(base64.b64decode(source.split(",")[1]))) for source in sources]
    mistakes = zs.measure(model, paths, list("aabb")).mistakes
    assert [round(picture.getpixel((9, 9))[0] / 60) for picture in pictures] == [
        m.row for m in mistakes
    ]
    assert mistakes and {picture.size for picture in pictures} == {(224, 149)}
