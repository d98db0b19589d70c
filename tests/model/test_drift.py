import numpy as np
import pytest

import zslearn as zs
from zslearn.cli.answers import Question
from zslearn.model.calibration import Calibration
from zslearn.model.drift import drift, length_range
from zslearn.model.head import Head
from zslearn.model.predictor import Predictor

MEANS = 4 * np.eye(8)


def draw(classes, rows, seed=0):
    rng = np.random.default_rng(seed)
    return MEANS[rng.choice(classes, rows)] + rng.normal(size=(rows, 8))


TRAIN = draw([0, 1], 1000, seed=1000)
PREDICTOR = Predictor(
    zs.ClassTable(["a", "b"], np.eye(2)),
    Head.linear(MEANS[:, :2]),
    np.ones(2, bool),
    Calibration(1, 1, np.quantile((TRAIN @ MEANS[:, :2]).max(1) - 1, np.linspace(0, 1, 101)).tolist()),
    lengths=length_range(TRAIN),
)


@pytest.mark.parametrize("rows", [0, 1, 2, 5, 10, 100])
def test_batches_like_the_training_data_raise_no_alarm(rows):
    assert not any(drift(PREDICTOR, draw([0, 1], rows, seed)) for seed in range(100))


@pytest.mark.parametrize("factor", [0.01, 100])
def test_rows_of_another_scale_are_noticed_even_singly(factor):
    assert "same extractor" in drift(PREDICTOR, factor * draw([0, 1], 1))


def test_a_batch_of_other_classes_gets_a_warning_that_names_it():
    question = Question(PREDICTOR, "all", 1, False, None)
    with pytest.warns(zs.ZslearnWarning, match=r"other\.npy: .*unlike the training.*fit no class"):
        list(question.answer(zs.Examples(draw([2, 3], 20)), "other.npy"))


def test_lengths_gather_over_tasks_and_are_saved():
    assert length_range(np.array([[3, 4]]), length_range(np.array([[0, 2], [0, 3]]))) == (2, 5)
    assert length_range(np.empty((0, 2))) == ()
    assert Predictor.unpack(*PREDICTOR.pack()).lengths == PREDICTOR.lengths


def test_a_fit_records_the_lengths_of_its_rows(tmp_path):
    zs.Gaussian().fit(TRAIN[:6], [*"aaabbb"]).save(tmp_path / "model.zsl")
    predictor = zs.load(tmp_path / "model.zsl").partial_fit(TRAIN[6:8], [*"ab"]).predictor_
    assert predictor.lengths == length_range(TRAIN[:8]) and drift(predictor, 100 * TRAIN[:1])
