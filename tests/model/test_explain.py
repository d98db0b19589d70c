import itertools

import numpy as np
import pytest
from synthetic import make_dataset

import zslearn as zs
from zslearn.core.classes import Part
from zslearn.model.head import Head
from zslearn.model.predictor import Calibration

NAMES = ["stripes", "hooves", "tail", "wings"]
CORNERS = np.array(list(itertools.product([0.0, 1.0], repeat=4)))


def bilinear(vectors=CORNERS, scored=CORNERS, attributes=NAMES, calibration=None, **options):
    """A class scores `x @ description`, so attribute j is worth exactly `x[j]`."""
    table = zs.ClassTable([f"c{i}" for i in range(len(vectors))], vectors, attributes, **options)
    seen = np.arange(len(table)) % 3 == 0
    return zs.Predictor(table, Head.linear(scored.T), seen, calibration or Calibration())


def test_weights_are_the_known_ones_of_a_bilinear_model():
    # 1010 against 0101: having stripes gives 3, lacking hooves 2, the tail 0.5; wings cost 1.
    (found,) = zs.explain(bilinear(), [3, -2, 0.5, 1], among=["c10", "c5"], top=4)
    assert (found.answer, found.runner_up) == ("c10", "c5")
    assert [reason.attribute for reason in found.reasons] == ["stripes", "hooves", "tail"]
    assert [reason.weight for reason in found.reasons] == pytest.approx([3, 2, 0.5], rel=0.02)
    assert str(found) == "c10 rather than c5: stripes (1 vs 0); hooves (0 vs 1); tail (1 vs 0)"


def test_units_margins_and_constant_columns_do_not_become_reasons():
    vectors = np.c_[CORNERS * [1, 1e6, 1, 1] + 7, np.full(16, 0.1)]
    model = bilinear(vectors, attributes=[*NAMES, "alive"], calibration=Calibration(0.4, 2.0))
    (found,) = zs.explain(model, [3, -2, 0.5, 1], among=["c10", "c5"], top=5)
    assert [reason.weight for reason in found.reasons] == pytest.approx([1.5, 1, 0.25], rel=0.02)


def test_a_middling_value_can_be_the_reason():
    grid = np.array(list(itertools.product([-1.0, 0, 1], repeat=2)))
    nearest = Head.linear(2 * grid.T, -(grid**2).sum(axis=1))  # minus the squared distance
    model = zs.Predictor(zs.ClassTable(range(9), grid, ["size", "hue"]), nearest, np.ones(9, bool))
    (found,) = zs.explain(model, [0, 0.2], among=[4, 8])  # (0, 0) against (1, 1)
    weights = {reason.attribute: reason.weight for reason in found.reasons}
    assert weights == pytest.approx({"size": 1, "hue": 0.8**2 - 0.2**2}, rel=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_the_only_attribute_that_differs_gets_the_whole_lead_whatever_the_scores(seed):
    rng = np.random.default_rng(seed)
    grid = np.array(list(itertools.product([0.0, 1], [0, 1, 2], [0, 1])))
    model, X = bilinear(grid, rng.normal(size=(12, 5)), NAMES[:3]), rng.normal(size=(20, 5))
    leads = np.abs(np.diff(model.decision_function(X)[:, [3, 5]]))[:, 0]
    for found, lead in zip(zs.explain(model, X, among=["c3", "c5"]), leads, strict=True):
        assert [(r.attribute, r.weight) for r in found.reasons] == [("hooves", pytest.approx(lead))]


def test_text_columns_are_never_named():
    parts = [Part("about", "text", 1), Part("looks", "attributes", 3)]
    (found,) = zs.explain(bilinear(parts=parts), [3, -2, 0.5, 1], among=["c10", "c5"])
    assert [reason.attribute for reason in found.reasons] == ["hooves", "tail"]


def test_a_fitted_model_does_not_cite_an_attribute_that_the_features_ignore():
    data = make_dataset(seen=60, unseen=20, attributes=4, noise=0.3)
    table, idle = data.classes, np.random.default_rng(1).normal(size=80)
    table = zs.ClassTable(table.names, np.c_[table.vectors, idle], [*table.attributes, "idle"])
    model = zs.create("gaussian", table, random_state=0).fit(data.train)
    found = zs.explain(model, data.test)
    assert [e.answer for e in found] == model.predict(data.test).tolist()
    first = [e.reasons[0].attribute for e in found if e.reasons]
    assert first.count("idle") < 0.1 * len(first)  # a fifth, if reasons were picked blindly
    assert zs.explain(model, data.test.X[:0]) == []


def test_what_cannot_be_explained_is_refused():
    with pytest.raises(zs.InputError, match="unnamed numbers"):
        zs.explain(bilinear(attributes=None), np.ones(4))
    with pytest.raises(zs.InputError, match="only one is a candidate"):
        zs.explain(bilinear(), np.ones(4), among=["c1"])
    with pytest.raises(zs.InputError, match="fitted"):
        zs.explain(zs.create("gaussian", bilinear().classes), np.ones(4))


def test_an_attribute_that_no_seen_class_varies_in_is_never_cited():
    data = make_dataset()
    marks = np.arange(30)[:, None] == np.arange(24, 30)
    names = [*data.classes.attributes, *(f"habitat={number}" for number in range(6))]
    table = zs.ClassTable(data.classes.names, np.hstack([data.classes.vectors, marks]), names)
    explanations = zs.explain(zs.Gaussian(table).fit(data.train), data.test, "unseen", top=12)
    assert {reason.attribute for each in explanations for reason in each.reasons} == set(names[:6])
