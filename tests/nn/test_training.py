"""The loop: early stopping, divergence, checkpoints, and the tuned path against the eager one."""

import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import quick
import torch
from synthetic import make_dataset

import zslearn as zs
from zslearn.catalog import METHODS
from zslearn.core.errors import TrainingError
from zslearn.fitting.scaling import Scalers
from zslearn.fitting.task import Task
from zslearn.model.head import RowScaling
from zslearn.nn.adam import Adam, AdamSettings
from zslearn.nn.batch import Descriptions, Rows
from zslearn.nn.blocks import cpu_dropout, reverse_gradient
from zslearn.nn.loop import Schedule, Trainer
from zslearn.nn.objective import Objective
from zslearn.nn.runtime import Runtime
from zslearn.nn.updates import Batches, PlainUpdate, without_conflict
from zslearn.presets import presets_of

DATA = make_dataset()
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")),
]


class Slope(Objective):
    """Adam moves the weight up by its rate at every step; past `cliff` the loss is NaN."""

    def __init__(self, cliff):
        super().__init__()
        self.weight, self.cliff = torch.nn.Parameter(torch.zeros(())), cliff
        self.players = {"walker": ("weight",)}

    def forward(self, batch, players):
        return {
            "walker": {"height": -self.weight, "edge": (self.cliff - self.weight.detach()).sqrt() * 0}
        }


def walker(cliff=1e9, **schedule):
    rows = Rows(torch.zeros(1, 1), np.zeros(1, int), torch.zeros(1, 1), np.ones(1, bool))
    plan = Schedule(64, AdamSettings(rate=1.0), **schedule)
    return Trainer(
        Slope(cliff), rows, PlainUpdate(Batches(np.arange(1), 1)), plan, Runtime.of("cpu", False), 0
    )


def test_early_stopping_returns_to_the_best_step_after_its_patience():
    trainer = walker(patience=2)
    run = trainer.train("test", scorer=lambda: -abs(trainer.objective.weight.item() - 8))
    assert (run.best_step, run.step) == (8, 16)
    assert trainer.objective.weight.item() == pytest.approx(8, abs=1e-3)


def test_no_check_comes_before_the_earliest_stop():
    trainer = walker(patience=1, earliest_stop=0.5)
    assert trainer.train("test", scorer=lambda: -trainer.objective.weight.item()).best_step == 32


@pytest.mark.parametrize("method", [m for m in METHODS if "epochs" in presets_of(m).get("paper", {})])
def test_a_preset_gives_five_shots_the_steps_of_forty(method):
    few, many = (
        quick.first_trainer(quick.create(method, data.classes, preset="paper"), data).schedule
        for data in (make_dataset(rows=5), make_dataset(rows=40))
    )
    assert few == many


@pytest.mark.parametrize("method", ["cvae", "class-norm"])
def test_two_held_out_classes_calibrate_but_choose_nothing(method):
    model = quick.create(method, DATA.classes).fit(DATA.train.take(np.arange(100)))
    assert model.chosen_ == {} and model.outlook_.held_out_classes == 2
    assert quick.create(method, DATA.classes).fit(DATA.train).chosen_


@pytest.mark.parametrize("rescaled", [False, True])
def test_the_final_run_carries_on_from_the_trial_unless_rows_are_scaled_anew(rescaled, monkeypatch):
    runs, train = [], Trainer.train

    def watched(trainer, *given):
        weight = trainer.game.weights["generator.layers.0.weight"]
        before, run = weight.detach().clone(), train(trainer, *given)
        runs.append((before, run, weight.detach()))
        return run

    monkeypatch.setattr(Trainer, "train", watched)
    model = quick.create("cvae", DATA.classes, steps=40, continuation=0.25)
    fit = Scalers.fit
    monkeypatch.setattr(
        Scalers, "fit", lambda *given: fit(*given[:2], RowScaling(unit=rescaled and bool(runs)))
    )
    model.fit(DATA.train)
    (trial_start, trial, trial_end), (start, final, _) = runs
    assert torch.equal(start, trial_start if rescaled else trial_end)
    assert final.step == (trial.best_step if rescaled else -(-trial.best_step // 4))


def test_the_rate_falls_tenfold_when_scheduled():
    trainer = walker(decay_after=32)
    trainer.train("test")
    assert trainer.objective.weight.item() == pytest.approx(32 + 3.2, abs=1e-2)


def test_averaging_over_all_steps_gives_their_mean():
    trainer = walker(averaging=1.0)
    trainer.train("test")
    assert trainer.objective.weight.item() == pytest.approx(32.5, abs=1e-2)


def test_a_nan_loss_stops_names_the_term_and_keeps_the_last_good_weights():
    trainer = walker(cliff=19.5)
    with pytest.warns(zs.ZslearnWarning, match="'walker: edge' became nan at step 21"):
        trainer.train("test")
    assert trainer.objective.weight.item() == pytest.approx(16, abs=1e-3)
    with pytest.raises(TrainingError, match="walker: edge"):
        walker(cliff=-1).train("test")


@pytest.mark.parametrize("fused", [False, True])
def test_adam_matches_the_optimiser_class(fused):
    torch.manual_seed(0)
    ours = torch.randn(5, 3, requires_grad=True)
    theirs = ours.detach().clone().requires_grad_()
    adam = Adam({"w": ours}, AdamSettings(0.1, 0.5, 0.01), fused)
    reference = torch.optim.Adam([theirs], 0.1, (0.5, 0.999), weight_decay=0.01)
    for _ in range(4):
        theirs.grad = torch.randn(3, 5).T
        adam.step({"w": theirs.grad})
        reference.step()
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("method", ["meta-vgan", "a-czsl", "f-clswgan", "class-norm"])
def test_the_tuned_step_follows_the_eager_gradient(method, device, monkeypatch):
    monkeypatch.setattr("zslearn.methods.a_czsl._HEAD_DROPOUT", 0)
    task = Task(DATA.train.X, DATA.classes.rows(DATA.train.y), DATA.classes, np.zeros(30, int), 0, 0)
    gradients = []
    for tuned in (False, True):
        sizes = quick.TINY | {"dropout": 0.0}  # the two paths draw their masks differently
        trainer = quick.create(method, DATA.classes, sizes, tuned=tuned, device=device)._prepare(
            None, task
        )[1]
        rng = np.random.default_rng(0)
        with trainer.runtime.seeded(rng):
            batches = [torch.tensor(rows, device=device) for rows in trainer.update.draw(rng)]
            found, _ = trainer.update(trainer.game, trainer.objective.rounds[0], batches)
        gradients.append(torch.cat([gradient.float().ravel() for gradient in found.values()]))
    assert torch.cosine_similarity(*gradients, dim=0) > 0.98


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("head", ["gaussian", "softmax", "svm", "mlp"])
def test_each_head_classifies_generated_features(head, device):
    settings = {
        "head": head,
        "device": device,
        "tune": False,
        "classifier_rate": 0.01,
        "classifier_epochs": 20,
    }
    model = quick.create("cvae", DATA.classes, quick.SMALL, **settings).fit(DATA.train)
    assert model.score(DATA.test) > 0.4  # chance is 1/30


def test_fits_in_threads_equal_fits_in_turn():
    def probabilities(seed):
        model = quick.create("cvae", DATA.classes, steps=40, tune=False, random_state=seed)
        return model.fit(DATA.train).predict_proba(DATA.test)

    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(probabilities, range(3)))
    np.testing.assert_allclose(together, list(map(probabilities, range(3))), atol=1e-4)


def test_samples_are_in_the_users_feature_space():
    model = quick.create("cvae", DATA.classes, quick.SMALL).fit(DATA.train.X * 50 + 300, DATA.train.y)
    X, y = model.sample(200, classes=["class 002", "class 027"])
    for name in ("class 002", "class 027"):
        real = DATA.test.X[DATA.test.y == name].mean(axis=0)
        assert np.linalg.norm((X[y == name].mean(axis=0) - 300) / 50 - real) < 0.7 * np.linalg.norm(
            real
        )


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = cpu_dropout(torch.ones(301, 333), 0.3)
    assert (kept == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert kept.mean() == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("shared", [False, True])
def test_many_rows_of_one_class_all_count_in_a_bfloat16_gradient(device, shared):
    table = torch.ones(2, 64, dtype=torch.bfloat16, device=device)
    a = Descriptions.of(table, torch.zeros(400, dtype=torch.int64, device=device), shared).repeat(3)
    projected = a.vectors.clone().requires_grad_()
    a.to_rows(projected).sum().backward()
    assert projected.grad.float().sum(dim=0).tolist() == [1200] * 64


def test_gradient_reversal_keeps_the_value_and_negates_the_gradient():
    x = torch.tensor([1.5, -2.0], requires_grad=True)
    reverse_gradient(x).square().sum().backward()
    assert reverse_gradient(x).tolist() == [1.5, -2.0] and x.grad.tolist() == [-3.0, 4.0]


def test_only_a_gradient_that_opposes_the_memory_is_projected():
    reference = {"a": torch.tensor([2.0]), "b": torch.tensor([0.0])}
    for first, expected in ((-1.0, 0.0), (1.0, 1.0)):
        result = without_conflict({"a": torch.tensor([first]), "b": torch.tensor([3.0])}, reference)
        assert (result["a"].item(), result["b"].item()) == (expected, 3.0)


def test_weighted_batches_give_a_rare_class_its_share():
    y = np.repeat([0, 1], [10_000, 1])
    drawn = Batches(np.arange(len(y)), 100, 1 / np.bincount(y)[y]).draw(np.random.default_rng(0))
    assert y[drawn].sum() == 50


def resumable(path, **settings):
    long = {"steps": 150, "tune": False, "checkpoint": path and str(path), "checkpoint_seconds": 0.0}
    return quick.create("meta-vgan", DATA.classes, **long | settings)


def test_killed_training_resumes_to_the_same_model_and_refuses_changes(tmp_path, monkeypatch):
    path = tmp_path / "run"
    code = f"import test_training as t; t.resumable({str(path)!r}).fit(t.DATA.train)"
    env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen([sys.executable, "-c", code], cwd=Path(__file__).parent, env=env) as process:
        while not path.with_suffix(".final").exists():
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()

    with pytest.raises(zs.InputError, match="other data or settings"):
        resumable(path, learning_rate=0.5).fit(DATA.train)
    with pytest.raises(zs.InputError, match="other data or settings"):
        resumable(path).fit(DATA.train.X + 1, DATA.train.y)
    unbroken = resumable(None).fit(DATA.train)
    steps, step = [], Trainer.step
    monkeypatch.setattr(Trainer, "step", lambda self: steps.append(1) or step(self))
    resumed = resumable(path, checkpoint_seconds=60.0).fit(DATA.train)
    assert 0 < len(steps) < 150
    np.testing.assert_array_equal(resumed.predict_proba(DATA.test), unbroken.predict_proba(DATA.test))
    assert not list(tmp_path.glob("run.*"))


@pytest.mark.filterwarnings("error:The loss term")
@pytest.mark.parametrize(
    "method", ["meta-vgan", "meta-cvae", "zsml", "f-clswgan", "cycle-uwgan", "tf-vaegan", "a-czsl"]
)
def test_paper_presets_do_not_diverge_on_cub(method, real_data):
    cub = zs.read_dataset(real_data / "cub/resnet_logits.mat", real_data / "cub/sent_splits.mat")
    short = {"epochs": None, "steps": 6, "tasks_per_step": 1, "guide_epochs": 1, "head": "gaussian"}
    model = quick.create(method, cub.classes, short, preset="paper-cub", tune=False).fit(cub.train)
    assert model.losses_["step"][-1] == 6
