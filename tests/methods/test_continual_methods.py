"""Replay, memory and A-CZSL's modules."""

import numpy as np
import pytest
import quick
from synthetic import make_dataset

from zslearn.fitting.memory import StoredRows
from zslearn.fitting.task import Task
from zslearn.model.file import read_model

# More attributes than classes, so that later tasks say nothing of the first one's.
DATA = make_dataset(seen=16, unseen=2, attributes=40, noise=0.4)
TASKS = [DATA.train.take(np.arange(start, start + 40)) for start in range(0, 160, 40)]
FIRST_TASK_TEST = DATA.test.take(np.arange(80))


def learn_all(method, sizes=quick.SMALL, **settings):
    model = quick.create(method, DATA.classes, sizes, **settings)
    for task in TASKS:
        model.partial_fit(task)
    return model


def first_task_accuracy(method, **settings):
    return learn_all(method, tune=False, calibrate=False, **settings).score(
        FIRST_TASK_TEST, among="seen"
    )


@pytest.mark.parametrize("memory", ["replay", "reservoir", "ring", "mean"])
@pytest.mark.parametrize(
    ("method", "settings"), [("meta-vgan", {"real_means": False}), ("class-norm", {})]
)
def test_memory_keeps_the_first_task(method, settings, memory):
    assert first_task_accuracy(method, memory=memory, **settings) > 0.85


def test_without_memory_the_first_task_is_forgotten_unless_private_decoders_keep_it():
    assert first_task_accuracy("seq-cvae") < 0.7
    assert first_task_accuracy("a-czsl", memory="none", private=False) < 0.7
    assert first_task_accuracy("a-czsl", memory="none") > 0.85


@pytest.mark.parametrize("method", quick.LEARN_DESCRIPTIONS)
def test_only_methods_with_an_episodic_memory_store_real_rows(method, tmp_path):
    unscaled = {"scaling": "none"}
    learn_all(method, quick.TINY, **unscaled).save(tmp_path / "model.zsl")
    arrays = read_model(tmp_path / "model.zsl").arrays.values()
    rows = np.vstack([a.reshape(-1, 20) for a in arrays if a.ndim > 1 and a.shape[-1] == 20])
    nearest = np.linalg.norm(rows[:, None] - DATA.train.X, axis=2).min()
    assert (nearest < 1e-3) == (method in ("czsl-cv", "agem"))


def test_replayed_rows_keep_their_own_task_for_the_discriminator():
    model = quick.create("a-czsl", DATA.classes).fit(TASKS[0]).partial_fit(TASKS[1])
    fit = model._fit
    task = Task(TASKS[2].X, DATA.classes.rows(TASKS[2].y), DATA.classes, fit.counts, 2, 0)
    trainer = model._prepare(fit.state, task)[1]
    classes = trainer.game.rows.classes
    assert trainer.objective.task_of[classes].tolist() == (classes // 4).tolist()
    assert trainer.objective.discriminator.layers[-1].out_features == 4


def test_the_paper_preset_shortens_late_cub_tasks():
    model = quick.create("a-czsl", DATA.classes, {}, preset="paper-cub")
    assert [model._epochs(task) for task in (0, 14, 15, 17, 18)] == [100, 100, 50, 50, 20]
    assert [model._classifier_epochs(task) for task in (14, 15, 18)] == [30, 10, 5]


def kept_after(policy, tasks, seed=0):
    memory, rng = None, np.random.default_rng(seed)
    for values, y in tasks:
        X = np.array(values, np.float32)[:, None]
        memory = StoredRows(X, np.array(y), rng.random(len(y))).after(memory)
        memory = memory.kept(policy, 2, np.array([[3.0], [10.0]]))
    return memory.X.ravel().tolist()


def test_ring_keeps_the_latest_rows_and_mean_the_most_typical():
    tasks = [([3, 2.5, 9, 10, 11.5], [0, 0, 0, 1, 1]), ([7, 20], [0, 1])]
    assert kept_after("ring", tasks) == [9, 11.5, 7, 20]
    assert kept_after("mean", tasks) == [3, 2.5, 10, 11.5]


def test_reservoir_is_uniform_over_all_tasks():
    tasks = [(range(12), [0] * 12), (range(12, 16), [1] * 4)]
    kept = np.array([kept_after("reservoir", tasks, seed) for seed in range(400)], dtype=int)
    assert kept.shape == (400, 4)
    np.testing.assert_allclose(np.bincount(kept.ravel()) / 400, 0.25, atol=0.07)
