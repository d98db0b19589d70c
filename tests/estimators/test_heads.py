"""The heads that are trained on generated rows, and the checks of a generator's health."""

import numpy as np
import pytest
import quick
import torch
from sklearn.preprocessing import normalize
from sklearn.svm import SVC, LinearSVC
from synthetic import make_dataset
from torch.distributions import Normal, kl_divergence

import zslearn as zs
from zslearn.estimators import heads
from zslearn.nn.batch import Descriptions

DATA = make_dataset()
FIXED = {"tune": False, "calibrate": False}


@pytest.mark.parametrize("cost", [0.1, 1.0, 10.0])
def test_the_svm_of_two_classes_is_scikit_learns(cost, monkeypatch):
    monkeypatch.setattr(heads, "_SVM_STOP", {"ftol": 1e-12})
    rng, y = np.random.default_rng(0), np.repeat([0, 1], [40, 25])
    X = normalize(rng.normal(size=(65, 6)) + 1 + y[:, None] * np.arange(6) / 4)
    expected = LinearSVC(C=cost, intercept_scaling=100, tol=1e-10, dual=False).fit(X, y)
    scores = heads.svm_head(X, y, 2, cost)(X)
    np.testing.assert_allclose(scores[:, 1] - scores[:, 0], expected.decision_function(X), atol=0.01)


def test_the_svm_of_tight_generated_classes_answers_noisy_rows_as_scikit_learns_does():
    rng, y = np.random.default_rng(0), np.repeat(np.arange(30), 20)
    means = 1 + rng.normal(size=(30, 40)) / np.arange(1, 41)  # as in features, most axes say little
    generated, real = (normalize(means[y] + s * rng.normal(size=(600, 40))) for s in (0.01, 0.2))
    expected = SVC(kernel="linear").fit(generated, y).predict(real)
    found = heads.svm_head(generated, y, 30, 0.1)(real).argmax(axis=1)
    assert (found == expected).mean() > 0.95 and (found == y).mean() > (expected == y).mean() - 0.02


def test_the_svm_head_of_unscaled_features_takes_unit_rows():
    model = quick.create("cvae", DATA.classes, head="svm", scaling="none", **FIXED).fit(DATA.train)
    np.testing.assert_allclose(
        model.predict_proba(9 * DATA.test.X), model.predict_proba(DATA.test.X), atol=1e-5
    )


def test_the_svm_head_is_as_accurate_as_scikit_learns_on_cub(real_data):
    cub = zs.read_dataset(real_data / "cub/resnet_logits.mat", real_data / "cub/sent_splits.mat")
    model = zs.create("cvae", cub.classes, preset="paper", epochs=3, samples=30, random_state=0)
    unseen = cub.test.take(~np.isin(cub.test.y, cub.train.y))
    X, y = model.fit(cub.train).sample(30, "unseen")
    expected = SVC(kernel="linear").fit(normalize(X), y).score(normalize(unseen.X), unseen.y)
    assert model.score(unseen, among="unseen") > expected - 0.03


@pytest.mark.parametrize("head", ["softmax", "svm"])
def test_real_rows_teach_the_head_what_an_untrained_generator_cannot(head):
    settings = FIXED | {"head": head, "steps": 1, "memory": "ring", "samples": 10, "epoch_rows": 40}
    seen = DATA.test.take(np.isin(DATA.test.y, DATA.train.y))
    without, with_real = (
        quick.create("cvae", DATA.classes, real_rows=real, **settings).fit(DATA.train).score(seen)
        for real in (False, True)
    )
    assert without < 0.4 and with_real > 0.7


def test_the_diagnostics_are_the_kl_and_the_variance_ratio_and_are_saved(tmp_path):
    model = quick.create("cvae", DATA.classes, quick.SMALL, scaling="none", kl_weight=0.1, **FIXED)
    found = model.fit(DATA.train).diagnostics_

    def within(X, y):
        return np.mean([X[y == name].var(axis=0, ddof=1) for name in set(y)])

    ratio = within(*model.sample(200, "seen")) / within(DATA.train.X, DATA.train.y)
    networks, problem = model._restore(model._fit.state, DATA.classes)
    a = Descriptions.of(problem.descriptions, torch.tensor(DATA.classes.rows(DATA.train.y)))
    mean, log_variance = networks.encoder.posterior(torch.tensor(DATA.train.X), a)
    kl = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, 1)).sum(dim=1).mean().item()
    assert found == {"kl": pytest.approx(kl, rel=1e-3), "variance_ratio": pytest.approx(ratio, rel=0.2)}
    model.save(tmp_path / "model.zsl")
    assert zs.load(tmp_path / "model.zsl").diagnostics_ == found


def test_a_figure_that_is_undefined_is_left_out():
    one_shot = DATA.train.take(np.arange(0, 240, 10))
    assert [*quick.create("cvae", DATA.classes, **FIXED).fit(one_shot).diagnostics_] == ["kl"]
    assert [*quick.create("zsml", DATA.classes, **FIXED).fit(DATA.train).diagnostics_] == [
        "variance_ratio"
    ]


@pytest.mark.filterwarnings("error::zslearn.ZslearnWarning")
def test_only_a_collapsed_generator_is_warned_of():
    model = quick.create("cvae", DATA.classes, quick.SMALL, scaling="none", **FIXED)
    model.fit(5 * DATA.train.X, DATA.train.y)
    with pytest.warns(zs.ZslearnWarning, match="collapsed"):
        model.set_params(scaling="minmax").fit(DATA.train)
