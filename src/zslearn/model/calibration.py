"""What held-out rows told a model: how to turn scores into answers, and the accuracy to expect."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from zslearn.core.errors import InputError
from zslearn.core.types import Array, Arrays, Json
from zslearn.model.head import Head

NONE_OF_THESE = "none of these"
"""The answer for an input that fits no class."""

_CLEAR_LEAD = 0.1


@dataclass(frozen=True)
class Calibration:
    """Probabilities are `softmax((scores - margin * seen) / temperature)`.

    `confidence_quantiles` are evenly spaced quantiles, from 0 to 1, of the best score after the
    margin on held-out rows. They set the threshold for "none of these". With a `familiarity` head,
    its best score takes that score's place.
    """

    margin: float = 0.0
    temperature: float = 1.0
    confidence_quantiles: Sequence[float] = ()
    familiarity: Head | None = None

    def take(self, classes: Array) -> "Calibration":
        return replace(self, familiarity=self.familiarity and self.familiarity.take(classes))

    def threshold(self, false_rejection_rate: float) -> float:
        if not 0 < false_rejection_rate < 1:
            raise InputError(f"reject must be a rate between 0 and 1, not {false_rejection_rate}.")
        if not self.confidence_quantiles:
            raise InputError(
                f"This model had no held-out rows, so it cannot answer {NONE_OF_THESE!r}. "
                "Fit it with calibration on, and with more classes or examples."
            )
        levels = np.linspace(0, 1, len(self.confidence_quantiles))
        return float(np.interp(false_rejection_rate, levels, self.confidence_quantiles))

    def pack(self) -> tuple[Json, Arrays]:
        head, arrays = self.familiarity.pack() if self.familiarity else (None, {})
        fields = {
            "margin": self.margin,
            "temperature": self.temperature,
            "confidence_quantiles": list(self.confidence_quantiles),
            "familiarity": head,
        }
        return fields, arrays

    @classmethod
    def unpack(cls, fields: Json, arrays: Arrays) -> "Calibration":
        head = Head.unpack(fields["familiarity"], arrays) if fields.get("familiarity") else None
        return cls(fields["margin"], fields["temperature"], fields["confidence_quantiles"], head)


@dataclass(frozen=True)
class Outlook:
    """The accuracy among new classes that held-out classes suggest, beside chance, as fractions."""

    accuracy: float
    chance: float
    held_out_classes: int

    @property
    def near_chance(self) -> bool:
        """Whole classes succeed or fail together, so the error counts classes rather than rows."""
        error = np.sqrt(self.chance * (1 - self.chance) / self.held_out_classes)
        # Two errors allow for tuning on the same classes, but among few classes would flag any model.
        return bool(self.accuracy < self.chance + max(error, min(2 * error, _CLEAR_LEAD)))

    def __str__(self) -> str:
        count = 1 / self.chance  # a mean, where the held-out groups differ in size
        among = f"{'about ' * (abs(count - round(count)) > 0.01)}{count:.0f}"
        return (
            f"{self.accuracy:.1%} accuracy among {among} new classes "
            f"(chance {self.chance:.1%}), from held-out classes"
        )

    def to_json(self) -> Json:
        return {
            "accuracy": self.accuracy,
            "chance": self.chance,
            "held_out_classes": self.held_out_classes,
        }

    @classmethod
    def from_json(cls, fields: Json | None) -> "Outlook | None":
        return cls(fields["accuracy"], fields["chance"], fields["held_out_classes"]) if fields else None
