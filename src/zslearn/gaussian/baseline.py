"""How far a model has moved since it was tuned and validated, and whether either is due again."""

from dataclasses import dataclass, replace

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array
from zslearn.fitting.task import Learned
from zslearn.gaussian.probes import row_hashes
from zslearn.gaussian.statistics import Statistics
from zslearn.gaussian.validation import Validation

SMALL_CHANGE = 0.05
_REVISION = 2  # of the way that scores are made. A calibration holds for one only.


@dataclass(frozen=True, eq=False)
class Baseline:
    """`drift` is the share of what the model knows that has changed since tuning.

    `seen` holds a hash of each description that tuning met, and `unseen` of each further one that the
    `validations` did. A fine-tuned model has a second validation, with its last view.
    """

    seen: Array
    unseen: Array
    validations: tuple[Validation, ...] = ()
    drift: float = 0.0
    revision: int = _REVISION

    @classmethod
    def of(cls, table: ClassTable, counts: Array) -> "Baseline":
        hashes = row_hashes(table.vectors)
        return cls(hashes[counts > 0], hashes[counts == 0])

    def after(self, old: Statistics, new: Statistics) -> "Baseline":
        """Classes weigh the same, so a row counts for more in a class that has few."""
        keys = np.union1d(old.keys, new.keys)
        counts = np.zeros((2, len(keys)), np.int64)
        for own, side in zip(counts, (old, new), strict=True):
            own[np.searchsorted(keys, side.keys)] = side.counts
        degrees = np.maximum(counts - 1, 0)
        of_means = (np.ptp(counts, axis=0) / counts.max(0)).mean()
        of_scatter = np.ptp(degrees, axis=0).sum() / max(degrees.max(0).sum(), 1)
        return replace(self, drift=self.drift + float(max(of_means, of_scatter)))

    @property
    def is_outdated(self) -> bool:
        return self.revision != _REVISION

    def needs_tuning(self, now: "Baseline", tolerance: float) -> bool:
        return max(self.drift, _changed(self.seen, now.seen) / len(now.seen)) > tolerance

    def needs_validation(self, now: "Baseline", tolerance: float) -> bool:
        if bool(len(self.unseen)) != bool(len(now.unseen)):
            return True
        return _changed(self.unseen, now.unseen) > tolerance * (len(now.seen) + len(now.unseen))

    def pack(self) -> Learned:
        notes = {"validations": [each.to_json() for each in self.validations], "drift": self.drift}
        return Learned({"seen": self.seen, "unseen": self.unseen}, notes | {"revision": self.revision})

    @classmethod
    def unpack(cls, learned: Learned) -> "Baseline":
        validations = tuple(map(Validation.from_json, learned.notes["validations"]))
        arrays, notes = learned.arrays, learned.notes
        return cls(
            arrays["seen"], arrays["unseen"], validations, notes["drift"], notes.get("revision", 1)
        )


def _changed(before: Array, after: Array) -> int:
    """How many descriptions were added, removed or replaced."""
    _, kinds = np.unique(np.concatenate([before, after]), return_inverse=True)
    gains = np.bincount(kinds, np.repeat([-1, 1], [len(before), len(after)]))
    return int(max(gains[gains > 0].sum(), -gains[gains < 0].sum()))
