"""Recorded steps against the same steps run one by one, and models that move between devices."""

import gc

import numpy as np
import pytest
import quick
import torch
from synthetic import make_dataset

import zslearn as zs
from zslearn.catalog import METHODS
from zslearn.estimators.neural import NeuralClassifier
from zslearn.nn.graphs import is_recordable
from zslearn.nn.loop import Trainer
from zslearn.nn.vae import Cvae

DATA = make_dataset()
UNEVEN = DATA.train.take(np.random.default_rng(0).random(len(DATA.train)) < 0.4)
NEURAL = [name for name, method in METHODS.items() if issubclass(method.load(), NeuralClassifier)]
VARIANTS = [
    *((name, {"network_share": 1} if name == "meta-vgan" else {}) for name in NEURAL),
    ("meta-vgan", {"network_share": 1, "second_order": True, "gan_loss": "wasserstein"}),
    ("meta-vgan", {"network_share": 1, "pooled": False, "tasks_per_step": 3, "unadapted_weight": 1}),
    ("meta-vgan", {"network_share": 1, "tasks_per_step": 30}),
    ("f-clswgan", {"critic_steps": 3, "head": "softmax"}),
    ("cvae", {"head": "svm"}),
    ("a-czsl", {"head": "mlp"}),
    ("class-norm", {"decay_after": 0.5}),
]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")


def two_tasks(method, **settings):
    model = quick.create(method, DATA.classes, steps=12, task_steps=6, **settings)
    first = np.isin(UNEVEN.y, np.unique(UNEVEN.y)[:-4])
    return model.fit(UNEVEN.take(first)).partial_fit(UNEVEN.take(~first))


@pytest.mark.parametrize(("method", "settings"), VARIANTS)
def test_every_objective_is_recordable_and_its_batches_keep_their_sizes(method, settings, monkeypatch):
    trainers, train = [], Trainer.train
    monkeypatch.setattr(
        Trainer, "train", lambda self, *rest: trainers.append(self) or train(self, *rest)
    )
    two_tasks(method, device="cpu", tune=False, calibrate=False, **settings)
    assert len(trainers) >= 2
    for trainer in trainers:
        assert is_recordable(trainer.objective)
        draws = [trainer.update.draw(np.random.default_rng(seed)) for seed in range(10)]
        assert len({tuple(map(len, batches)) for batches in draws}) == 1


def test_a_subclass_is_not_recorded_unless_it_says_so():
    class Changed(Cvae):
        pass

    assert is_recordable(Cvae.__new__(Cvae)) and not is_recordable(Changed.__new__(Changed))


@needs_gpu
@pytest.mark.parametrize(("method", "settings"), VARIANTS)
def test_recorded_steps_give_exactly_the_model_of_unrecorded_ones(method, settings, monkeypatch):
    replays, replay = [], torch.cuda.CUDAGraph.replay
    monkeypatch.setattr(torch.cuda.CUDAGraph, "replay", lambda graph: replays.append(replay(graph)))
    recorded = two_tasks(method, device="cuda", **settings)
    assert replays
    monkeypatch.setattr("zslearn.nn.loop.is_recordable", lambda objective: False)
    plain = two_tasks(method, device="cuda", **settings)
    assert recorded.losses_ == plain.losses_
    np.testing.assert_array_equal(recorded.predict_proba(DATA.test), plain.predict_proba(DATA.test))


@needs_gpu
@pytest.mark.parametrize(("first", "then"), [("cuda", "cpu"), ("cpu", "cuda:0")])
def test_a_model_goes_on_learning_on_another_device(first, then, tmp_path):
    early = np.isin(DATA.train.y, np.unique(DATA.train.y)[:-4])
    model = quick.create("a-czsl", DATA.classes, quick.SMALL, device=first)
    model.fit(DATA.train.take(early)).save(tmp_path / "model.zsl")
    moved = zs.load(tmp_path / "model.zsl").set_params(device=then)
    np.testing.assert_array_equal(moved.predict(DATA.test), model.predict(DATA.test))
    assert moved.partial_fit(DATA.train.take(~early)).score(DATA.test) > 0.4  # chance is 1/30


@needs_gpu
def test_fitting_leaves_the_gpus_memory_and_random_state_as_they_were():
    two_tasks("zsml", device="cuda")
    gc.collect()
    memory, state = torch.cuda.memory_allocated(), torch.cuda.get_rng_state()
    kept = [two_tasks("zsml", device="cuda") for _ in range(3)]
    gc.collect()
    assert kept and torch.cuda.memory_allocated() == memory
    assert torch.equal(torch.cuda.get_rng_state(), state)
