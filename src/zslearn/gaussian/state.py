"""All that the Gaussian method knows."""

from dataclasses import asdict, dataclass

from zslearn.core.types import Json
from zslearn.fitting.task import Learned
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.statistics import SCALINGS, Statistics
from zslearn.model.head import RowScaling


@dataclass(frozen=True, eq=False)
class GaussianState:
    statistics: Statistics
    settings: Hyperparameters

    @property
    def chosen(self) -> Json:
        """Under the names of the estimator's settings, which are also the keys in a model file."""
        return asdict(self.settings) | {"part_weights": list(self.settings.part_weights)}

    @property
    def row_scaling(self) -> RowScaling:
        return SCALINGS[self.settings.scaling]

    def pack(self) -> Learned:
        return Learned(self.statistics.pack(), {"chosen": self.chosen})

    @classmethod
    def unpack(cls, learned: Learned) -> "GaussianState":
        return cls(Statistics.unpack(learned.arrays), Hyperparameters(**learned.chosen))
