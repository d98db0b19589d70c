import numpy as np
import pytest
from scipy.special import softmax

from zslearn.fitting.calibration import HeldOutScores, best_margin, calibrate, outlook


def evidence_of_known_odds(classes, temperature, margin, rows=6000):
    """Labels are drawn from `softmax(logits)`; the scores hide those logits."""
    rng, seen = np.random.default_rng(0), np.arange(classes) % 2 == 0
    logits = 2 * rng.normal(size=(rows, classes))
    y = (softmax(logits, axis=1).cumsum(1) > rng.random((rows, 1))).argmax(1)
    return HeldOutScores.observe(temperature * logits + margin * seen, y, seen)


@pytest.mark.parametrize("classes", [10, 128, 130, 1000])
def test_the_true_temperature_and_margin_are_recovered(classes):
    found = calibrate(evidence_of_known_odds(classes, temperature=3, margin=5))
    assert found.temperature == pytest.approx(3, rel=0.1)
    assert found.margin == pytest.approx(5, abs=0.75)


def test_with_no_seen_row_the_margin_still_lets_most_unseen_rows_win():
    evidence = evidence_of_known_odds(10, temperature=1, margin=50)
    assert best_margin(evidence.take(~evidence.is_seen)) == pytest.approx(50, abs=1.5)


def test_perfect_scores_leave_a_little_doubt():
    y = np.arange(40) % 4
    found = calibrate(HeldOutScores.observe(np.eye(4)[y], y, np.arange(4) < 2), has_unseen=False)
    assert softmax(np.array([1, 0]) / found.temperature)[0] == pytest.approx(20 / 21, abs=1e-3)


def test_outlook_by_hand():
    scores = np.array([[9, 2, 1], [9, 1, 2], [0, 1, 2], [0, 1, 1], [5, 0, 0]])
    expected = outlook(HeldOutScores.observe(scores, np.array([1, 1, 2, 2, 0]), np.arange(3) < 1), 3)
    assert (expected.accuracy, expected.chance, expected.held_out_classes) == (0.625, 0.5, 2)
