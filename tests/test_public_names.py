"""The public interface is documented and typed, and the estimators stay flat."""

import inspect
import re
from collections import Counter

import pytest

import zslearn as zs
from zslearn.catalog import METHODS


def documented(thing):
    return set(re.findall(r"^\**(\w+)(?: : .*)?\n +\S", inspect.getdoc(thing) or "", re.MULTILINE))


@pytest.mark.parametrize("name", [name for name in zs.__all__ if callable(getattr(zs, name))])
def test_every_parameter_is_explained(name):
    thing = getattr(zs, name)
    assert inspect.getdoc(thing)
    if not (isinstance(thing, type) and issubclass(thing, Exception)):
        assert documented(thing) >= inspect.signature(thing).parameters.keys()


def test_every_method_of_an_estimator_explains_its_parameters():
    for name, function in vars(zs.ZeroShotClassifier).items():
        if inspect.isfunction(function) and not name.startswith("_"):
            assert documented(function) >= inspect.signature(function).parameters.keys() - {"self"}, (
                name
            )


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_a_method_is_exported_and_its_hierarchy_is_flat(method):
    bases = [c for c in getattr(zs, method.class_name).__mro__ if c.__module__.startswith("zslearn")]
    functions = [
        [n for n, f in vars(c).items() if inspect.isfunction(f) and n[:2] != "__"] for c in bases
    ]
    assert sum(map(bool, functions)) <= 5
    assert max(Counter(name for names in functions for name in names).values()) <= 2
