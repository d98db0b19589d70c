"""All that a method with a network knows."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch

from zslearn.core.arrays import nest, section
from zslearn.core.classes import ClassTable
from zslearn.core.types import Array, Arrays, Json
from zslearn.estimators.blend import Blend
from zslearn.fitting.calibration import HeldOutScores
from zslearn.fitting.class_statistics import ClassStatistics, padded
from zslearn.fitting.memory import StoredRows
from zslearn.fitting.scaling import Scalers
from zslearn.fitting.task import Learned
from zslearn.nn.objective import Objective, Problem


@dataclass(frozen=True, eq=False)
class NeuralState:
    """After task number `task`. `latest_task` is the last in which each class had rows, or -1.

    A state that is `in_training` is only compared with others, so it may get a cheaper head.
    """

    scalers: Scalers
    statistics: ClassStatistics
    weights: Arrays
    latest_task: Array
    task: int
    seed: int
    chosen: Json
    memory: StoredRows | None
    blend: Blend | None
    losses: dict[str, list[float]] = field(default_factory=dict)
    held_out: HeldOutScores | None = None
    diagnostics: dict[str, float] = field(default_factory=dict)
    in_training: bool = False

    @property
    def network_share(self) -> float:
        return self.blend.share(self.chosen) if self.blend else 1.0

    def choosing(self, **choices: object) -> "NeuralState":
        return replace(self, chosen=self.chosen | choices)

    def with_weights(self, objective: Objective) -> "NeuralState":
        weights = objective.lasting_weights()
        return replace(self, weights={name: weight.cpu().numpy() for name, weight in weights.items()})

    def problem(self, table: ClassTable) -> Problem:
        features = self.scalers.features
        return Problem(
            len(features.shift),
            features.non_negative,
            features.scaled_length,
            torch.from_numpy(self.scalers.descriptions(table)),
            padded(self.latest_task, len(table), -1),
            self.task,
        )

    def noisy_means(self, y: Array, rng: np.random.Generator) -> Array:
        """Scaled rows of seen classes, for a method that has no generator."""
        scatter = self.statistics.scatter
        noise = rng.standard_normal((len(y), scatter.width), dtype=np.float32)
        return np.asarray(
            self.statistics.means[y] + noise * np.sqrt(scatter.variances, dtype=np.float32)
        )

    def pack(self) -> Learned:
        arrays = {"latest_task": self.latest_task} | nest("weights", self.weights)
        arrays |= nest("scalers", self.scalers.pack()) | nest("moments", self.statistics.pack())
        for key, part in (("memory", self.memory), ("evidence", self.held_out)):
            arrays |= nest(key, part.pack() if part else {})
        notes = {"task": self.task, "seed": self.seed, "chosen": self.chosen, "losses": self.losses}
        learned = Learned(arrays, notes | {"diagnostics": self.diagnostics})
        return learned.holding("closed", self.blend.state.pack()) if self.blend else learned

    @classmethod
    def unpack(cls, learned: Learned, blend: Blend | None) -> "NeuralState":
        arrays = learned.arrays
        closed = blend and "closed" in learned.notes and blend.method._unpack(learned.inner("closed"))
        return cls(
            Scalers.unpack(section("scalers", arrays)),
            ClassStatistics.unpack(section("moments", arrays)),
            section("weights", arrays),
            arrays["latest_task"],
            learned.notes["task"],
            learned.notes["seed"],
            learned.chosen,
            StoredRows.unpack(section("memory", arrays)),
            replace(blend, state=closed) if blend and closed else None,
            learned.losses,
            HeldOutScores.unpack(section("evidence", arrays)),
            learned.notes.get("diagnostics", {}),
        )
