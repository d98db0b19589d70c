"""Models of earlier releases must open whole. Run this file to add those of a new method or format."""

import re
from pathlib import Path

import numpy as np
import pytest
import quick
from synthetic import make_dataset

import zslearn as zs
from zslearn.catalog import METHODS
from zslearn.model.file import FORMAT_VERSION, read_model

FOLDER = Path(__file__).parents[1] / "saved_models"
CURRENT = FOLDER / f"format-{FORMAT_VERSION}"


@pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*/*.zsl")), ids=lambda p: f"{p.parent.name}/{p.stem}"
)
def test_an_earlier_model_predicts_the_same_and_goes_on_learning(path):
    with np.load(path.with_suffix(".npz")) as saved:
        X, y, expected = saved["X"], saved["y"], saved["probabilities"]
        expected = expected[:, np.argsort(saved["classes"])] if "classes" in saved else expected
    model = zs.load(path)
    for each in (zs.load_predictor(path), model):
        np.testing.assert_allclose(each.predict_proba(X), expected, atol=1e-2)
    rebuilt = model.with_classes(model.classes)  # from the learned state, though no class is new
    if model.name in ("gaussian", "meta-vgan"):  # which have since gained priors
        assert np.mean(rebuilt.predict(X, "seen") == model.predict(X, "seen")) >= 0.75
    elif path.stem != "svm-head":  # whose solver has since been repaired
        np.testing.assert_allclose(rebuilt.predict_proba(X), expected, atol=1e-2)
    assert model.partial_fit(X, y).seen_.all()


@pytest.mark.parametrize("name", ["names", "names-and-pile"])
def test_an_earlier_calibration_stays_with_its_head_and_goes_with_it(name, tmp_path):
    model = zs.load(FOLDER / "format-2" / f"{name}.zsl")
    with np.load(FOLDER / "format-2" / f"{name}.npz") as saved:
        X, y, expected = saved["X"], saved["y"], saved["probabilities"]
    model.save(tmp_path / "again.zsl")
    model = zs.load(tmp_path / "again.zsl")
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-5)
    renamed = model.renamed({"class 7": "class 8"})
    retuned = model.partial_fit(X[:6], y[:6]).forget(X[:6], y[:6])
    assert renamed.chosen_ == retuned.chosen_ and renamed.outlook_.seen == retuned.outlook_.seen


@pytest.mark.parametrize("method", ["meta-vgan", "meta-cvae"])
def test_a_setting_that_a_file_predates_reads_as_the_model_was_trained(method):
    model = zs.load(FOLDER / "format-1" / f"{method}.zsl")
    assert model.continuation == model.leak == model.description_noise == 0


def test_every_method_has_a_file():
    assert {path.stem for path in FOLDER.glob("*/*.zsl")} >= set(METHODS)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("format-1/*.zsl")), ids=lambda path: path.stem)
def test_saving_an_earlier_model_again_loses_no_array(path, tmp_path):
    zs.load(path).save(tmp_path / "again.zsl")
    before, after = read_model(path), read_model(tmp_path / "again.zsl")
    for name, array in before.arrays.items():
        np.testing.assert_array_equal(after.arrays[name], array)
    assert all(
        after.fields[key] == before.fields[key] for key in ("settings", "counts", "seed", "tasks")
    )


def test_an_earlier_model_keeps_its_parts_encoder_and_columns():
    model = zs.load(FOLDER / "format-1" / "text-and-category-parts.zsl")
    assert [part.kind for part in model.classes.parts] == ["attributes", "categories", "text"]
    assert model.encoder_.name == model.classes.encoder.name == "owner/tiny-text"
    assert zs.load(FOLDER / "format-1" / "named-columns.zsl").feature_names_in_.tolist() == [*"abcde"]


def test_the_method_in_the_guide_learns():
    guide = (Path(__file__).parents[2] / "docs" / "extending.md").read_text("utf-8")
    names = {"__name__": __name__}
    exec(re.search(r"```python\n(.*?)```", guide, re.S)[1], names)
    data = make_dataset()
    assert (
        names["Softmax"](data.classes, steps=100, random_state=0).fit(data.train).score(data.test) > 0.5
    )


if __name__ == "__main__":
    data = make_dataset(seen=6, unseen=2, rows=4, width=5, attributes=3)
    first, second = (data.train.take(rows) for rows in np.split(np.arange(24), [20]))
    test = data.test.take(np.arange(0, 160, 10))
    CURRENT.mkdir(parents=True, exist_ok=True)
    for method in METHODS:
        if not list(FOLDER.glob(f"*/{method}.zsl")):
            path = CURRENT / f"{method}.zsl"
            by_names = {"shared_space": METHODS[method].by_names}
            model = quick.create(method, data.classes, **by_names).fit(first).partial_fit(second)
            model.save(path)
            np.savez(
                path.with_suffix(".npz"), X=test.X, y=test.y, probabilities=model.predict_proba(test)
            )
