"""What cross-validation found of a model. Small changes to its rows reuse this."""

from dataclasses import dataclass

import numpy as np

from zslearn.core.types import Array, Json
from zslearn.model.calibration import Calibration, Outlook


@dataclass(frozen=True, eq=False)
class PredictedMeans:
    """Each class's mean as the others predict it, under the sorted `hashes` of the descriptions."""

    hashes: Array
    means: Array

    @classmethod
    def of(cls, hashes: Array, means: Array) -> "PredictedMeans":
        order = np.argsort(hashes)
        return cls(hashes[order], means[order])

    def find(self, hashes: Array) -> Array | None:
        """The means for these descriptions, unless one is new."""
        rows = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        return self.means[rows] if np.array_equal(self.hashes[rows], hashes) else None


@dataclass(frozen=True, eq=False)
class Validation:
    """`calibration` has no familiarity head. `rare_margin` is what a class with no rows would get back,
    and `within` the squared length of a new row's whitened residual.

    Only a model of many classes has `predicted`, and only in memory.
    """

    calibration: Calibration
    outlook: Outlook | None
    rare_margin: float
    within: float
    predicted: PredictedMeans | None = None

    def to_json(self) -> Json:
        return {
            "calibration": self.calibration.pack()[0],
            "outlook": self.outlook and self.outlook.to_json(),
            "rare_margin": self.rare_margin,
            "within": self.within,
        }

    @classmethod
    def from_json(cls, fields: Json) -> "Validation":
        return cls(
            Calibration.unpack(fields["calibration"], {}),
            Outlook.from_json(fields["outlook"]),
            fields["rare_margin"],
            fields["within"],
        )
