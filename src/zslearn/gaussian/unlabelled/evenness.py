"""Whether a pile's classes are about equally common."""

import numpy as np
from scipy.special import rel_entr, softmax

from zslearn.core.types import Array
from zslearn.gaussian.unlabelled.self_training import SelfTraining

_EVEN_ODDS_STRAIN, _STEEPNESS = 0.26, 4
_SHARPNESS, _LOPSIDED = 3, 0.8
_FEW_ROWS = 60


def evenness(run: SelfTraining) -> float:
    """The probability that they are, from a run that assumed so.

    Where they are not, its guesses resist being evened out, and cut across the pile's clusters.
    """
    seen = run.labelled.weights > 0
    strain = _imbalance(run.guesses, seen) / _explained_variance(run.points, run.guesses.argmax(1))
    first_guesses = softmax(_SHARPNESS * run.base / (run.base.std(0).mean() + 1e-6), axis=1)
    strain *= 1 + (_imbalance(first_guesses, seen) / _LOPSIDED) ** _STEEPNESS
    strain *= 1 + _FEW_ROWS / len(run.points)
    return 1 / (1 + (strain / _EVEN_ODDS_STRAIN) ** _STEEPNESS)


def _imbalance(guesses: Array, seen: Array) -> float:
    """The divergence from shares that are even among the seen classes, and among the unseen."""
    shares, sides = guesses.mean(0), seen.astype(int)
    even = np.bincount(sides, shares)[sides] / np.bincount(sides)[sides]
    return max(float(rel_entr(shares, even).sum()), 1e-4)


def _explained_variance(points: Array, y: Array) -> float:
    """Products of a row with itself are left out, so that chance explains nothing."""
    points, members = points - points.mean(0), np.equal.outer(y, np.unique(y))
    squares, sums = np.vecdot(points, points), members.T @ points
    explained = (np.vecdot(sums, sums) - squares @ members) @ (1 / np.maximum(members.sum(0) - 1, 1))
    return max(float(explained) / (float(squares.sum()) or 1), 1e-6)
