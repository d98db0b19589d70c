"""Loss terms. Each is a mean over rows, reduced in at least float32."""

from collections.abc import Callable
from typing import Literal, TypeAlias

import torch
from torch import Tensor
from torch.nn import functional as F

GanLoss: TypeAlias = Literal["logistic", "least-squares", "wasserstein"]


def precise(x: Tensor) -> Tensor:
    return x.float() if x.dtype == torch.bfloat16 else x


def squared_error(predicted: Tensor, target: Tensor) -> Tensor:
    """Half the squared distance: a unit Gaussian's negative log-density, up to a constant."""
    return F.mse_loss(precise(predicted), precise(target), reduction="sum") / (2 * len(target))


def kl_from_prior(mean: Tensor, log_variance: Tensor) -> Tensor:
    """The KL divergence of a diagonal Gaussian from the standard one."""
    mean, log_variance = precise(mean), precise(log_variance)
    return (mean.square() + log_variance.exp() - 1 - log_variance).sum() / (2 * len(mean))


def cross_entropy(logits: Tensor, y: Tensor) -> Tensor:
    return F.cross_entropy(precise(logits), y)


def ranking_violations(scores: Tensor, y: Tensor, margin: float) -> Tensor:
    """How far each wrong class comes within `margin` of the true one; zero for the true one."""
    scores = precise(scores)
    return (margin + scores - scores.gather(1, y[:, None])).relu().scatter(1, y[:, None], 0)


def judged_as(real: bool, scores: Tensor, kind: GanLoss) -> Tensor:
    """The loss of a discriminator's scores against the verdict "real" or "fake"."""
    scores = precise(scores)
    if kind == "least-squares":
        return (scores - float(real)).square().mean()
    wrongness = -scores if real else scores
    return (F.softplus(wrongness) if kind == "logistic" else wrongness).mean()


def gradient_penalty(critic: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor) -> Tensor:
    """How far the critic's slope is from 1, between real and fake rows."""
    share = torch.rand(len(real), 1, device=real.device).to(real.dtype)
    between = torch.lerp(real, fake, share).requires_grad_()
    (slope,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    steepness = (precise(slope).square().sum(dim=1) + 1e-12).sqrt()  # twice differentiable at zero
    return (steepness - 1).square().mean()
