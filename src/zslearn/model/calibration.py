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
_WIDEST_USEFUL = 0.5  # of an interval
_FEWEST_CLASSES_TO_JUDGE = 8
_STANDARD_ERRORS = 1.96
_OUTLOOK_KEYS = ("accuracy", "chance", "held_out_classes", "classes")
_ESTIMATE_KEYS = ("overall", "seen", "unseen", "cosine")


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
                f"To answer {NONE_OF_THESE!r}, a model needs a few labelled examples to calibrate on, "
                "and this one had no held-out rows. Give some (to classify, as --examples)."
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
class Estimate:
    """An accuracy with its 95% interval, as fractions."""

    accuracy: float
    low: float
    high: float

    @classmethod
    def of(cls, accuracy: float, variance: float) -> "Estimate":
        """Wilson's interval, for a measurement worth `1 / variance` independent trials."""
        accuracy, doubt = min(accuracy, 1), _STANDARD_ERRORS**2 * variance
        centre = (accuracy + doubt / 2) / (1 + doubt)
        reach = (doubt * (accuracy * (1 - accuracy) + doubt / 4)) ** 0.5 / (1 + doubt)
        return cls(accuracy, max(centre - reach, 0), min(centre + reach, 1))

    def __str__(self) -> str:
        return f"{self.accuracy:.0%} ({100 * self.low:.0f} to {100 * self.high:.0f})"


@dataclass(frozen=True)
class Outlook:
    """The accuracy that held-out rows suggest, as fractions and as means over classes.

    `accuracy` and `chance` are for telling new classes from each other, as `held_out_classes` were.
    If none was held out they are for all classes. Each `Estimate` is among all of the model's own
    `classes`: `overall`, for inputs of `seen` or of `unseen` classes, and for plain `cosine` to the
    names. One that was not measured is None.
    """

    accuracy: float
    chance: float
    held_out_classes: int
    classes: int | None = None
    overall: Estimate | None = None
    seen: Estimate | None = None
    unseen: Estimate | None = None
    cosine: Estimate | None = None

    @property
    def near_chance(self) -> bool:
        """Whole classes succeed or fail together, so the error counts classes rather than rows."""
        if self.held_out_classes < _FEWEST_CLASSES_TO_JUDGE:
            return False
        error = np.sqrt(self.chance * (1 - self.chance) / self.held_out_classes)
        # Two errors allow for tuning on the same classes, but among few classes would flag any model.
        return bool(self.accuracy < self.chance + max(error, min(2 * error, _CLEAR_LEAD)))

    def __str__(self) -> str:
        lines = []
        if self.classes:
            accuracy = f"{self.overall} accuracy" if self.overall else "no figure yet"
            lines.append(
                f"{accuracy} over the {self.classes:,} classes (chance {1 / self.classes:.1%})"
            )
            if not self.overall:
                lines[0] += ": more examples are needed"
                if all(e.high - e.low > _WIDEST_USEFUL for e in (self.unseen, self.cosine) if e):
                    return lines[0]
        if self.unseen:
            lines.append(
                f"{self.seen} on seen classes, " * bool(self.seen) + f"{self.unseen} on unseen ones"
            )
        if self.cosine:
            lines.append(f"{self.cosine} by plain cosine to the names")
        if self.held_out_classes:
            count = 1 / self.chance  # a mean, where the held-out groups differ in size
            among = f"{'about ' * (abs(count - round(count)) > 0.01)}{count:.0f}"
            lines.append(
                f"{self.accuracy:.1%} accuracy among {among} new classes "
                f"(chance {self.chance:.1%}), from held-out classes"
            )
        return "\n".join(lines)

    def to_json(self) -> Json:
        fields = {key: getattr(self, key) for key in _OUTLOOK_KEYS}
        estimates = {key: getattr(self, key) for key in _ESTIMATE_KEYS}
        return fields | {key: [e.accuracy, e.low, e.high] for key, e in estimates.items() if e}

    @classmethod
    def from_json(cls, fields: Json | None) -> "Outlook | None":
        if not fields:
            return None
        estimates: Json = {key: Estimate(*fields[key]) for key in _ESTIMATE_KEYS if key in fields}
        return cls(**{key: fields[key] for key in _OUTLOOK_KEYS if key in fields}, **estimates)
