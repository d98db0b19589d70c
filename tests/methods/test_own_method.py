"""A researcher's own method, named as module:Class."""

import sys

import numpy as np
import pytest
import quick
from synthetic import make_dataset

import zslearn as zs

DATA = make_dataset()
SOURCE = """
from dataclasses import dataclass
import zslearn as zs

@dataclass(eq=False, repr=False, kw_only=True)
class Mine(zs.ESZSL):
    boldness: int = 1

class Posing(zs.ESZSL):
    name = "my_method:Mine"
"""


@pytest.fixture(autouse=True)
def own_module(tmp_path, monkeypatch):
    (tmp_path / "my_method.py").write_text(SOURCE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry])
    yield
    sys.modules.pop("my_method", None)


def test_it_is_found_in_the_working_directory_and_loads_when_named():
    model = zs.create("my_method:Mine", DATA.classes, boldness=2).fit(DATA.train)
    model.save("mine.zsl")
    again = zs.load("mine.zsl", method="my_method:Mine")
    assert (type(again), again.name, again.boldness) == (type(model), "Mine", 2)
    np.testing.assert_array_equal(again.predict(DATA.test), model.predict(DATA.test))
    assert again.partial_fit(DATA.test).seen_.all()


@pytest.mark.parametrize("class_name", ["Mine", "Posing"])
def test_nothing_is_imported_because_a_file_says_so(class_name):
    zs.create(f"my_method:{class_name}", DATA.classes).fit(DATA.train).save("mine.zsl")
    del sys.modules["my_method"]
    with pytest.raises(zs.InputError, match="name its class"):
        zs.load("mine.zsl")
    assert len(zs.load_predictor("mine.zsl").predict(DATA.test)) == len(DATA.test)
    assert "my_method" not in sys.modules


def test_a_model_of_another_method_is_refused():
    quick.create("sae", DATA.classes).fit(DATA.train).save("sae.zsl")
    with pytest.raises(zs.InputError, match="holds a 'sae' model, not one of my_method:Mine"):
        zs.load("sae.zsl", method="my_method:Mine")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("my_methd:Mine", "No module named 'my_methd'"),
        ("my_method:Min", "no attribute 'Min'"),
        ("my_method:dataclass", "not a subclass"),
        ("zslearn:ZeroShotClassifier", "must define '_evidence'"),
        ("my_method:", "as module:Class"),
        ("./my_method.py:Mine", "as module:Class"),
    ],
)
def test_a_wrong_name_is_refused_with_its_cause(name, cause):
    with pytest.raises(zs.InputError, match=cause):
        zs.create(name, DATA.classes)
