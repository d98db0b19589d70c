"""The quantities that tuning chooses."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Hyperparameters:
    """The defaults are the prior without names. `zslearn.Gaussian` explains each field."""

    scaling: str = "unit"
    standardise: float = 0.0
    shrinkage: float = 0.5
    description_scaling: str = "none"
    part_weights: Sequence[float] = ()
    gamma: float = 0.3
    noise: float = 0.2
    residual_share: float = 0.1
    levelling: float = 0.5
    pull: float = 1.0
    spread_share: float = 0.0
    name_weight: float = 1.0
    view_weights: Sequence[float] = ()
