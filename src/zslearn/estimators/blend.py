"""A network's head blended with a closed-form model's, by a share chosen on held-out classes."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from zslearn.core.types import Array, Json
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.fitting.task import Task
from zslearn.model.head import Head

_LUCK = 1.0  # the gain in score, for each unit of share, that one held-out class may show by chance


@dataclass(frozen=True, eq=False)
class Blend:
    """The closed-form `method` with its `state`, and the `shares` that the network may have."""

    method: ZeroShotClassifier
    shares: tuple[float, ...]
    state: Any = None

    def learn(self, task: Task) -> "Blend":
        """The row scaling stays what it first was, since the network learned from such rows."""
        held = {"scaling": self.state.chosen["scaling"]} if self.state else {}
        return replace(self, state=copy.copy(self.method).set_params(**held)._learn(self.state, task))

    def share(self, chosen: Json) -> float:
        return float(chosen.get("network_share", self.shares[0]))

    def best_share(self, score: Callable[[float], float], task: Task) -> float:
        """The network gets a share only for a gain beyond what luck would give it."""
        held_out = max(2, len(np.unique(task.y)) // 4)
        return max(self.shares, key=lambda share: score(share) - share * _LUCK / held_out**0.5)


def mixed(base: Head, other: Head, share: float, rows: Array) -> Head:
    """Two one-layer heads of equally scaled rows, with `other` brought to the same spread of scores."""
    (weight, bias), (other_weight, other_bias) = base.layers[0], other.layers[0]
    centre, other_centre = (
        np.zeros(base.width) if h.centre is None else h.centre for h in (base, other)
    )
    other_bias = other_bias + (centre - other_centre) @ other_weight
    spread, other_spread = (float(head(rows).std(axis=1).mean()) for head in (base, other))
    gain, kept = share * spread / (other_spread or 1), 1 - share
    layer = kept * weight + gain * other_weight, kept * bias + gain * other_bias
    return replace(base, layers=(layer,), squares=None if base.squares is None else kept * base.squares)
