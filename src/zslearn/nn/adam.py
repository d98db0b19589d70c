"""Adam on named weights, with its state as plain tensors."""

from dataclasses import dataclass

import torch
from torch.optim.adam import adam

from zslearn.nn.buffers import Buffers, Weights


@dataclass(frozen=True)
class AdamSettings:
    rate: float = 1e-3
    momentum: float = 0.9
    weight_decay: float = 0.0


class Adam:
    """Calls torch's functional Adam: its optimiser class takes a second to import the compiler."""

    def __init__(self, weights: Weights, settings: AdamSettings, fused: bool) -> None:
        self.weights, self.settings, self.fused = weights, settings, fused
        self._gradients = Buffers(torch.float32)
        self.state: Weights = {}
        for name, weight in weights.items():
            self.state[f"mean.{name}"] = torch.zeros_like(weight)
            self.state[f"square.{name}"] = torch.zeros_like(weight)
            self.state[f"count.{name}"] = torch.zeros((), device=weight.device if fused else "cpu")

    @torch.no_grad()
    def step(self, gradients: Weights, rate_factor: float = 1.0) -> None:
        adam(
            [self.weights[name] for name in gradients],
            [gradient.contiguous() for gradient in self._gradients.holding(gradients).values()],
            [self.state[f"mean.{name}"] for name in gradients],
            [self.state[f"square.{name}"] for name in gradients],
            [],
            [self.state[f"count.{name}"] for name in gradients],
            fused=self.fused or None,
            amsgrad=False,
            beta1=self.settings.momentum,
            beta2=0.999,
            lr=self.settings.rate * rate_factor,
            weight_decay=self.settings.weight_decay,
            eps=1e-8,
            maximize=False,
        )
