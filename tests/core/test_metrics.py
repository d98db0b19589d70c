"""The metrics against cases worked by hand and against slow, obvious code."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import zslearn as zs
from zslearn.core import metrics
from zslearn.evaluation.protocols import score
from zslearn.evaluation.results import Estimate
from zslearn.model.head import Head


def score_of(scores, labels, seen):
    """The figures of a predictor whose scores are its input."""
    names = list("abcde"[: len(seen)])
    identity = np.eye(len(names))
    predictor = zs.Predictor(zs.ClassTable(names, identity), Head.linear(identity), np.array(seen))
    return score(predictor, zs.Examples(np.array(scores, dtype=np.float32), list(labels)))


def test_figures_worked_by_hand():
    rows = [
        ("a", [9, 0, 1, 0]),  # right; lost from margin 8
        ("a", [5, 0, 1, 0]),  # right; lost from margin 4
        ("a", [1, 3, 0, 0]),  # always wrong
        ("b", [0, 2, 1, 0]),  # right; lost from margin 1
        ("c", [4, 0, 2, 0]),  # right among unseen; won from margin 2
        ("c", [0, 0, 3, 1]),  # right
        ("d", [0, 0, 5, 1]),  # always wrong
    ]
    figures = score_of([row for _, row in rows], [name for name, _ in rows], [True, True, False, False])
    assert figures["seen"] == approx(100 * (2 / 3 + 1) / 2)
    assert figures["unseen"] == approx(25)
    assert figures["zsl"] == approx(50)
    assert figures["chance"] == approx(50)
    assert figures["h"] == approx(100 * 5 / 13)
    # U rises by 1/4 while S is 5/6, and by 1/4 while S is 1/3.
    assert figures["ausuc"] == approx(100 * (5 / 6 + 1 / 3) / 4)
    assert figures["h_hindsight"] == approx(40)
    worst = figures["details"]["confusions"][0]
    assert (worst["true"], worst["predicted"], worst["rows"], worst["of"]) == ("d", "c", 1, 1)


def test_a_class_without_test_rows_competes_but_is_left_out_of_the_mean():
    figures = score_of([[1, 0, 0], [0, 2, 1], [0, 1, 2]], "abb", [True, False, False])
    assert (figures["seen"], figures["unseen"], figures["zsl"]) == (100, 50, 50)


@pytest.mark.parametrize(
    ("seen", "undefined"),
    [
        ([True, True, True], {"zsl", "unseen"}),
        ([True, True, False], {"zsl", "unseen"}),
        ([False, False, True], {"seen"}),
    ],
)
def test_a_side_with_no_test_rows_is_undefined_rather_than_zero(seen, undefined):
    figures = score_of([[1, 0, 0], [0, 1, 0]], "ab", seen)
    names = ("zsl", "unseen", "seen", "h", "ausuc")
    assert {name for name in names if np.isnan(figures[name])} == undefined | {"h", "ausuc"}


@pytest.mark.parametrize("seed", range(5))
def test_the_curve_equals_trying_every_margin(seed):
    rng = np.random.default_rng(seed)
    y, seen = rng.integers(5, size=60), np.array([True, False, True, True, False])
    scores = rng.normal(size=(60, 5)) + np.eye(5)[y]
    curve = metrics.SeenUnseenCurve.from_scores(scores, y, seen)
    edges = np.concatenate([[-99], curve.margins, [99]])
    for point, margin in enumerate((edges[:-1] + edges[1:]) / 2):
        predicted = (scores - margin * seen).argmax(axis=1)
        accuracy = np.array([np.mean(predicted[y == c] == c) for c in range(5)])
        assert curve.seen[point] == approx(accuracy[seen].mean())
        assert curve.unseen[point] == approx(accuracy[~seen].mean())


def test_calibration_error_worked_by_hand():
    confidence, right = np.array([0.9, 0.9, 0.5, 0.5, 1.0]), np.array([1, 0, 1, 1, 1])
    assert metrics.calibration_error(confidence, right) == approx((0.8 + 1.0 + 0) / 5)


def test_forgetting_and_backward_transfer_worked_by_hand():
    # The 95 was scored before its task was learned, so it is no best to fall from.
    matrix = np.array([[80.0, 95, 10], [90, 70, 20], [50, 60, 40]])
    assert metrics.forgetting(matrix) == approx(((80 - 90) + ((90 - 50) + (70 - 60)) / 2) / 2)
    assert metrics.backward_transfer(matrix) == approx(((50 - 80) + (60 - 70)) / 2)
    matrix[:, 0] = np.nan
    assert (metrics.forgetting(matrix), metrics.backward_transfer(matrix)) == (10, -10)


def test_an_estimate_has_the_student_interval():
    values = [3.0, 5.0, 4.0, 9.0]
    estimate = Estimate.of([*values, None])
    assert (estimate.mean, estimate.spread, estimate.n) == approx((5.25, np.sqrt(20.75 / 3), 4))
    assert (estimate.low, estimate.high) == approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert (str(Estimate.of([2])), str(Estimate.of([]))) == ("2.0", "–")
