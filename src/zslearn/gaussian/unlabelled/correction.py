"""All that is kept of a pile: what it changed in the model's logits."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from zslearn.core.types import Array
from zslearn.fitting.class_statistics import padded
from zslearn.fitting.regrouping import Regrouping
from zslearn.fitting.task import Learned
from zslearn.model.calibration import Calibration
from zslearn.model.head import Head

_LABELS_TO_HALVE = 3  # a class, where the pile was learned with none


@dataclass(frozen=True, eq=False)
class Correction:
    """A class's logit gains `stretch * itself + weight @ scaled row + bias`.

    The arrays have a row for each class that the table had then. `totals` counts the pile's distinct
    rows by guessed class, and `labels` the labelled rows that the model had.
    """

    stretch: Array
    weight: Array
    bias: Array
    totals: Array
    labels: int

    def applied(self, head: Head, calibration: Calibration, counts: Array) -> tuple[Head, Calibration]:
        """The corrected head gives logits. "None of these" is still judged without the pile."""
        logits = centred_logits(head, calibration, counts > 0, len(self.bias))
        familiarity = calibration.familiarity
        if calibration.confidence_quantiles and not familiarity:
            familiarity = head.shifted(-calibration.margin * (counts > 0))
        return (
            self._as_of(int(counts.sum()), len(counts)).added_to(logits),
            replace(calibration, margin=0.0, temperature=1.0, familiarity=familiarity),
        )

    def added_to(self, logits: Head) -> Head:
        return _mapped(logits, lambda values: (1 + self.stretch) * values).mixed(
            1, self.weight.T, self.bias
        )

    def followed_by(self, later: "Correction") -> "Correction":
        """The mean of two piles' corrections, weighed by their rows."""
        earlier = self._as_of(later.labels, len(later.bias))
        totals = earlier.totals + later.totals
        share = float(later.totals.sum() / totals.sum())
        stretch, weight, bias = (
            old + share * (new - old) for old, new in zip(earlier._terms, later._terms, strict=True)
        )
        return Correction(stretch, weight, bias, totals, later.labels)

    def regrouped(self, change: Regrouping) -> "Correction":
        """Merged classes get the mean of their corrections."""
        own = self._as_of(self.labels, len(change.before))
        members = np.equal.outer(np.arange(len(change.after)), change.places)
        mixing = members / members.sum(1, keepdims=True, dtype=np.float32)
        stretch, weight, bias = (mixing @ term for term in own._terms)
        return Correction(stretch, weight, bias, change.combined(own.totals), self.labels)

    def pack(self) -> Learned:
        arrays = {"stretch": self.stretch, "weight": self.weight, "bias": self.bias}
        return Learned(arrays | {"totals": self.totals}, {"labels": self.labels})

    @classmethod
    def unpack(cls, learned: Learned) -> "Correction":
        stretch, weight, bias, totals = (
            learned.arrays[name] for name in ("stretch", "weight", "bias", "totals")
        )
        return cls(stretch, weight, bias, totals, learned.notes["labels"])

    @property
    def _terms(self) -> tuple[Array, Array, Array]:
        return self.stretch, self.weight, self.bias

    def _as_of(self, labels: int, classes: int) -> "Correction":
        """Later labels outweigh the guesses, which fade. Later classes have no correction."""
        patience = _LABELS_TO_HALVE * len(self.bias)
        kept = min((self.labels + patience) / (labels + patience), 1)
        stretch, weight, bias = (padded(kept * term, classes) for term in self._terms)
        return Correction(stretch, weight, bias, padded(self.totals, classes), labels)


def centred_logits(head: Head, calibration: Calibration, seen: Array, classes: int) -> Head:
    """The head of the calibrated logits, less their mean over the first `classes`."""
    return _mapped(
        head.shifted(-calibration.margin * seen),
        lambda values: (
            (values - values[..., :classes].mean(-1, keepdims=True)) / calibration.temperature
        ),
    )


def _mapped(head: Head, change: Callable[[Array], Array]) -> Head:
    """The one-layer head whose scores have had a linear `change` along the classes."""
    ((weight, bias),) = head.layers
    squares = None if head.squares is None else change(head.squares)
    return replace(head, layers=((change(weight), change(bias)),), squares=squares)
