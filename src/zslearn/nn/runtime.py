"""Where and how networks run: the device, the precision and the random state."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import torch

from zslearn.core.device import has_fast_bfloat16, resolve_device

_RANDOM_STATE = threading.RLock()


@dataclass(frozen=True)
class Runtime:
    """`tuned` turns on bfloat16 where it is fast, fused Adam, and each device's own shortcuts."""

    device: torch.device
    tuned: bool

    @classmethod
    def of(cls, device: str = "auto", tuned: bool = True) -> "Runtime":
        return cls(resolve_device(device), tuned)

    @property
    def dtype(self) -> torch.dtype:
        return torch.bfloat16 if self.tuned and has_fast_bfloat16(self.device) else torch.float32

    def seed(self, rng: np.random.Generator) -> None:
        seed = int(rng.integers(2**63))
        torch.default_generator.manual_seed(seed)
        if self.device.type == "cuda":
            torch.cuda.default_generators[self.device.index].manual_seed(seed)

    @contextmanager
    def seeded(self, rng: np.random.Generator) -> Iterator[None]:
        """Seed torch for the block, and give the caller's random state back afterwards.

        That state is the whole process's, so threads take turns.
        """
        with _RANDOM_STATE, torch.random.fork_rng([self.device] if self.device.type == "cuda" else []):
            self.seed(rng)
            yield
