"""A model whose last view comes from an encoder that was fine-tuned on its rows.

That view has memorised them, so cross-validation would flatter it. Settings, rejection and the outlook
come from the frozen views alone, and the rest from a trial on rows that the encoder had not met.
"""

from dataclasses import dataclass, replace

import numpy as np

from zslearn.core.types import Array, Json
from zslearn.gaussian.settings import Hyperparameters
from zslearn.model.calibration import Calibration
from zslearn.model.head import Head

_WEIGHT = 1.5  # times that of all the frozen views


@dataclass(frozen=True)
class Finetuning:
    """The encoder met `rows` rows. The other fields correct the frozen model's calibration.

    `temperature` is a factor, and `margin` is in that model's logits.
    """

    rows: int
    temperature: float
    margin: float

    def to_json(self) -> Json:
        return {"rows": self.rows, "temperature": self.temperature, "margin": self.margin}

    @classmethod
    def from_json(cls, fields: Json | None) -> "Finetuning | None":
        return cls(fields["rows"], fields["temperature"], fields["margin"]) if fields else None

    @staticmethod
    def settings(frozen: Hyperparameters) -> Hyperparameters:
        return replace(frozen, view_weights=(*frozen.view_weights, _WEIGHT * sum(frozen.view_weights)))

    def calibration(
        self, frozen: Calibration, frozen_head: Head, head: Head, counts: Array
    ) -> Calibration:
        """Rows learned later were not memorised, so the correction fades as they arrive."""
        share = min(self.rows / counts.sum(), 1)
        familiarity = frozen.familiarity or frozen_head.shifted(-frozen.margin * (counts > 0))
        return replace(
            frozen,
            margin=float(frozen.margin + share * self.margin * frozen.temperature),
            temperature=float(frozen.temperature * self.temperature**share),
            familiarity=_widened(familiarity, head),
        )


def _widened(narrow: Head, wide: Head) -> Head:
    """A linear head that takes the rows of `wide`, and ignores their further columns."""
    (weight, bias), more = narrow.layers[0], (0, wide.width - narrow.width)
    centre = None if narrow.centre is None else np.pad(narrow.centre, more)
    squares = None if narrow.squares is None else np.pad(narrow.squares, (more, (0, 0)))
    return Head(((np.pad(weight, (more, (0, 0))), bias),), wide.scaling, centre, squares)
