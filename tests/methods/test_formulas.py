"""Losses, statistics and closed forms against independent oracles."""

import numpy as np
import pytest
import torch
from scipy.linalg import solve_sylvester
from sklearn.linear_model import Ridge
from synthetic import make_dataset
from torch.distributions import Normal, kl_divergence

import zslearn as zs
from zslearn.methods.ale import rank_weighted
from zslearn.nn import losses
from zslearn.nn.batch import Descriptions
from zslearn.nn.blocks import Generator
from zslearn.nn.objective import Problem

RAW = {
    "scaling": "none",
    "description_scaling": "none",
    "balanced": False,
    "tune": False,
    "calibrate": False,
}


def test_kl_matches_torch_distributions():
    torch.manual_seed(0)
    mean, log_variance = torch.randn(2, 7, 3)
    expected = kl_divergence(Normal(mean, (log_variance / 2).exp()), Normal(0, 1)).sum(dim=1).mean()
    torch.testing.assert_close(losses.kl_from_prior(mean, log_variance), expected)


def test_hand_worked_losses():
    scores, y = torch.tensor([[2.0, 1.5, 3.0, -1.0]]), torch.tensor([0])
    violations = losses.ranking_violations(scores, y, margin=1.0)
    assert violations.tolist() == [[0, 0.5, 2, 0]]
    assert rank_weighted(violations).item() == pytest.approx((1 + 1 / 2) * (0.5 + 2) / 2)
    two = torch.tensor([2.0])
    for kind, as_real, as_fake in [
        ("least-squares", 1, 4),
        ("wasserstein", -2, 2),
        ("logistic", 0.1269, 2.1269),
    ]:
        assert losses.judged_as(True, two, kind).item() == pytest.approx(as_real, abs=1e-4)
        assert losses.judged_as(False, two, kind).item() == pytest.approx(as_fake, abs=1e-4)


def test_gradient_penalty_of_a_linear_critic():
    weight = torch.tensor([3.0, 4.0])
    penalty = losses.gradient_penalty(lambda x: x @ weight, torch.ones(6, 2), torch.zeros(6, 2))
    assert penalty.item() == pytest.approx((5 - 1) ** 2)


def in_two_tasks(model, data):
    odd = np.arange(len(data.train)) % 2 == 1
    return model.fit(data.train.take(odd)).partial_fit(data.train.take(~odd))


@pytest.mark.parametrize("width", [20, 300])
def test_eszsl_is_its_formula(width):
    data = make_dataset(width=width)
    X, A = data.train.X.astype(float), data.classes.vectors
    Y = np.eye(24)[data.classes.rows(data.train.y)]
    left, right = X.T @ X + 7 * np.eye(width), A[:24].T @ A[:24] + 0.5 * np.eye(6)
    W = np.linalg.inv(left) @ X.T @ Y @ A[:24] @ np.linalg.inv(right)
    model = zs.ESZSL(
        data.classes, feature_penalty=7, description_penalty=0.5, relative_penalties=False, **RAW
    )
    np.testing.assert_allclose(
        in_two_tasks(model, data).decision_function(data.test), data.test.X @ W @ A.T, atol=1e-4
    )


@pytest.mark.parametrize("width", [20, 300])
def test_sae_solves_the_sylvester_equation(width):
    data = make_dataset(width=width)
    X, S = (
        data.train.X.astype(float),
        data.classes.select(np.unique(data.train.y)).vectors.repeat(10, axis=0),
    )
    decoded = data.classes.vectors @ solve_sylvester(S.T @ S, 0.3 * X.T @ X, 1.3 * S.T @ X)
    expected = data.test.X @ (decoded / np.linalg.norm(decoded, axis=1, keepdims=True)).T
    model = in_two_tasks(zs.SAE(data.classes, encoder_weight=0.3, **RAW), data)
    np.testing.assert_allclose(model.decision_function(data.test), expected, atol=1e-2)


def test_description_noise_is_ridge_regression_for_a_linear_generator():
    torch.manual_seed(0)
    descriptions, means = 3 * torch.nn.functional.normalize(torch.randn(8, 5)), torch.randn(8, 4)
    problem = Problem(4, False, 1.0, descriptions, np.zeros(8, int), 0)
    shape = zs.CVAE(None, hidden=5, latent=1, description_noise=0.7)._generator_shape(problem)
    generator, y = Generator(shape).requires_grad_(False), torch.arange(8).repeat(4000)
    generator.description_weight.copy_(torch.eye(5))
    generator.layers[0].bias.zero_()
    inputs = torch.zeros(len(y), 1), Descriptions.of(descriptions, y, shared=False)
    fitted = np.linalg.lstsq(generator.first_layer(*inputs), means[y])[0]
    ridge = Ridge(0.7, fit_intercept=False).fit(descriptions / 3, means)
    np.testing.assert_allclose(3 * fitted, ridge.coef_.T, atol=0.03)
    assert torch.equal(generator.eval().first_layer(*inputs), descriptions[y])
