"""Zero-shot metrics as fractions. Accuracy is always a mean over classes, never over rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.types import Array


def class_weights(y: Array) -> Array:
    """Row weights that sum to 1 and give every class present the same total."""
    _, inverse, counts = np.unique(y, return_inverse=True, return_counts=True)
    return np.asarray(1 / (counts[inverse] * len(counts)))


def class_accuracy(y: Array, predicted: Array, weights: Array | None = None) -> float:
    """Mean accuracy over the classes in `y`, whose rows may have `weights`; NaN if there are none."""
    classes, weights = (
        np.unique(y, return_inverse=True)[1],
        np.ones(len(y)) if weights is None else weights,
    )
    with np.errstate(invalid="ignore"):
        return defined_mean(
            np.bincount(classes, weights * (y == predicted)) / np.bincount(classes, weights)
        )


def accuracy_by_class(y: Array, predicted: Array, classes: int) -> Array:
    """The accuracy of each class number below `classes`; NaN for a class with no rows."""
    with np.errstate(invalid="ignore"):
        return np.asarray(np.bincount(y, y == predicted, classes) / np.bincount(y, minlength=classes))


def defined_mean(values: ArrayLike) -> float:
    """The mean of the values that are not NaN; NaN if there are none."""
    numbers = np.asarray(values, dtype=float)
    defined = numbers[~np.isnan(numbers)]
    return float(defined.mean()) if len(defined) else float("nan")


def harmonic_mean(seen: float, unseen: float) -> float:
    return 0.0 if seen + unseen == 0 else 2 * seen * unseen / (seen + unseen)


def micro_f1(marks: Array, predicted: Array) -> float:
    """F1 over all pairs of a row and a label; 1 if neither side marks any."""
    total = marks.sum() + predicted.sum()
    return float(2 * (marks & predicted).sum() / total) if total else 1.0


def best_of_sides(scores: Array, seen: Array) -> tuple[Array, Array, Array]:
    """Each row's best seen score minus its best unseen score, and the columns of those two."""
    rows = np.arange(len(scores))
    best_seen, best_unseen = (
        np.flatnonzero(side)[scores[:, side].argmax(axis=1)] for side in (seen, ~seen)
    )
    return scores[rows, best_seen] - scores[rows, best_unseen], best_seen, best_unseen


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
        return cls.from_sides(*best_of_sides(scores, seen), y, seen)

    @classmethod
    def from_sides(
        cls, gaps: Array, best_seen: Array, best_unseen: Array, y: Array, seen: Array
    ) -> "SeenUnseenCurve":
        """The same from what `best_of_sides` keeps of the scores."""
        credits = np.zeros((2, len(y)))
        for credit, own, best in zip(
            credits, (seen[y], ~seen[y]), (best_seen, best_unseen), strict=True
        ):
            credit[own] = class_weights(y[own]) * (best == y)[own]
        return cls.trace(gaps, *credits)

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


def forgetting(matrix: Array) -> float:
    """How far earlier tasks have fallen from their best, averaged after each task and then overall.

    `matrix[t, i]` is the accuracy on task `i` after learning task `t`. Higher is worse.
    """
    learned = np.where(np.tri(len(matrix), dtype=bool), matrix, -np.inf)
    best = np.maximum.accumulate(learned, axis=0)
    return defined_mean([defined_mean(best[t - 1, :t] - matrix[t, :t]) for t in range(1, len(matrix))])


def backward_transfer(matrix: Array) -> float:
    """How far earlier tasks end above where they were just after being learned. Lower is worse."""
    return defined_mean((matrix[-1] - matrix.diagonal())[:-1])
