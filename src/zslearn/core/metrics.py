"""Zero-shot metrics as fractions. Accuracy is always a mean over classes, never over rows."""

from dataclasses import dataclass

import numpy as np

from zslearn.core.types import Array


def class_weights(y: Array) -> Array:
    """Row weights that sum to 1 and give every class present the same total."""
    _, inverse, counts = np.unique(y, return_inverse=True, return_counts=True)
    return np.asarray(1 / (counts[inverse] * len(counts)))


def class_accuracy(y: Array, predicted: Array) -> float:
    """Mean accuracy over the classes in `y`; NaN if there are none."""
    return float(class_weights(y) @ (y == predicted)) if len(y) else float("nan")


def harmonic_mean(seen: float, unseen: float) -> float:
    return 0.0 if seen + unseen == 0 else 2 * seen * unseen / (seen + unseen)


@dataclass(frozen=True, eq=False)
class SeenUnseenCurve:
    """Seen and unseen accuracy as a growing margin is taken from the seen classes' scores.

    Point `i` holds for margins between `margins[i - 1]` and `margins[i]`.
    """

    margins: Array
    seen: Array
    unseen: Array

    @classmethod
    def trace(cls, gaps: Array, seen_credit: Array, unseen_credit: Array) -> "SeenUnseenCurve":
        """`gaps` is each row's best seen score minus its best unseen score.

        A row's credit is its weight if it is right when that side wins, and otherwise zero.
        """
        margins, point = np.unique(gaps, return_inverse=True)
        lost = np.concatenate([[0], np.bincount(point, seen_credit).cumsum()])
        gained = np.concatenate([[0], np.bincount(point, unseen_credit).cumsum()])
        return cls(margins, lost[-1] - lost, gained)

    @classmethod
    def from_scores(cls, scores: Array, y: Array, seen: Array) -> "SeenUnseenCurve":
        """`y` holds column numbers, and `seen` marks the columns of seen classes."""
        best_scores, credits = [], []
        for side in (seen, ~seen):
            side_scores, own = scores[:, side], side[y]
            right = np.flatnonzero(side)[side_scores.argmax(axis=1)] == y
            credit = np.zeros(len(y))
            credit[own] = class_weights(y[own]) * right[own]
            best_scores.append(side_scores.max(axis=1))
            credits.append(credit)
        return cls.trace(best_scores[0] - best_scores[1], *credits)

    @property
    def h(self) -> Array:
        return np.asarray(2 * self.seen * self.unseen / np.maximum(self.seen + self.unseen, 1e-12))

    @property
    def area(self) -> float:
        """AUSUC."""
        return float(np.trapezoid(self.seen, self.unseen))


def calibration_error(confidence: Array, right: Array, bins: int = 15) -> float:
    """Expected calibration error: the gap between confidence and accuracy, over equal-width bins."""
    if not len(confidence):
        return float("nan")
    which = np.minimum((confidence * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, confidence - right)).sum() / len(confidence))
