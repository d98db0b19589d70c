"""The networks that objectives are made of. Each computes in the precision of its weights."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from zslearn.nn.batch import Descriptions

_LOG_VARIANCE_LIMIT = 12.0


def noise(rows: int, width: int, like: Tensor) -> Tensor:
    # Drawing in float32 and rounding is faster than drawing in bfloat16.
    return torch.randn(rows, width, device=like.device).to(like.dtype)


def cpu_dropout(x: Tensor, rate: float) -> Tensor:
    """`F.dropout` from 16 random bits a unit, which is several times faster."""
    words = torch.empty(-(-x.numel() // 4), dtype=torch.int64).random_(-(2**63), None)
    bits = words.view(torch.int16)[: x.numel()].view(x.shape)
    threshold = min(round(rate * 2**16), 2**16 - 1) - 2**15
    return x * bits.float().ge_(threshold).to(x.dtype).mul_(1 / (1 - rate))


def reverse_gradient(x: Tensor) -> Tensor:
    """The identity, with its gradient negated."""
    return x.detach() + (x.detach() - x)


class Network(nn.Module):
    """Dense layers with ReLU and dropout between them, on `x` or on `[x; a]`."""

    def __init__(
        self, widths: Sequence[int], description_width: int = 0, dropout: float = 0, leak: float = 0
    ) -> None:
        super().__init__()
        self.dropout, self.leak = dropout, leak
        self.drop: Callable[[Tensor, float], Tensor] = F.dropout
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.description_weight = None
        if description_width:
            # The description's block of the first layer, initialised as part of that layer.
            self.description_weight = nn.Parameter(torch.empty(widths[1], description_width))
            bound = (widths[0] + description_width) ** -0.5
            for weight in (self.description_weight, *self.layers[0].parameters()):
                nn.init.uniform_(weight, -bound, bound)

    def forward(self, x: Tensor, a: Descriptions | None = None) -> Tensor:
        hidden = self.first_layer(x, a)
        for layer in islice(self.layers, 1, None):
            hidden = layer(self.activate(hidden))
        return hidden

    def first_layer(self, x: Tensor, a: Descriptions | None = None) -> Tensor:
        hidden: Tensor = self.layers[0](x)
        if a is not None and self.description_weight is not None:
            hidden = hidden + a.to_rows(F.linear(a.vectors, self.description_weight))
        return hidden

    def activate(self, hidden: Tensor) -> Tensor:
        hidden = F.leaky_relu(hidden, self.leak) if self.leak else hidden.relu()
        return self.drop(hidden, self.dropout) if self.training and self.dropout else hidden


class Encoder(Network):
    """`[x; a]` to the mean and log-variance of a Gaussian over the latent code."""

    def __init__(
        self, width: int, description_width: int, hidden: Sequence[int], latent: int, dropout: float
    ) -> None:
        super().__init__([width, *hidden, 2 * latent], description_width, dropout)

    def posterior(self, x: Tensor, a: Descriptions) -> tuple[Tensor, Tensor]:
        mean, log_variance = self(x, a).chunk(2, dim=1)
        return mean, log_variance.clamp(-_LOG_VARIANCE_LIMIT, _LOG_VARIANCE_LIMIT)


def draw(mean: Tensor, log_variance: Tensor) -> Tensor:
    """A differentiable draw from a diagonal Gaussian."""
    return mean + (log_variance / 2).exp() * noise(len(mean), mean.shape[1], mean)


@dataclass(frozen=True)
class GeneratorShape:
    """`description_noise` is the standard deviation added to each column in training."""

    widths: tuple[int, ...]
    description_width: int
    non_negative: bool
    dropout: float
    leak: float
    description_noise: float


class Generator(Network):
    """`[z; a]` to features, through a last ReLU where no real feature is negative."""

    def __init__(self, shape: GeneratorShape) -> None:
        super().__init__(shape.widths, shape.description_width, shape.dropout, shape.leak)
        self.latent, self.non_negative = shape.widths[0], shape.non_negative
        self.description_noise = shape.description_noise

    def first_layer(self, x: Tensor, a: Descriptions | None = None) -> Tensor:
        if a is not None and self.training and self.description_noise:
            blur = noise(len(a.vectors), a.vectors.shape[1], a.vectors)
            a = replace(a, vectors=a.vectors.add(blur, alpha=self.description_noise))
        return super().first_layer(x, a)

    def forward(self, x: Tensor, a: Descriptions | None = None) -> Tensor:
        return self.rectified(super().forward(x, a))

    def rectified(self, features: Tensor) -> Tensor:
        return features.relu() if self.non_negative else features

    def from_prior(self, a: Descriptions) -> Tensor:
        return self(noise(len(a), self.latent, a.vectors), a)
