"""Whether a pile's classes are about equally common."""

import numpy as np
from scipy.special import rel_entr

from zslearn.core.types import Array
from zslearn.gaussian.unlabelled.self_training import SelfTraining

_EVEN_ODDS_STRAIN, _STEEPNESS = 0.19, 3
_LEAST_IMBALANCE, _LEAST_REGRET, _LEAST_EXPLAINED = 0.01, 0.02, 0.005
_FEW_ROWS, _CAUTION = 80, 2


def evenness(run: SelfTraining) -> float:
    """The probability that they are, from a run that assumed so.

    Where they are not, neighbours outvote the even guesses, which also overrule the model without
    the pile and cut across the pile's clusters.
    """
    rows, voted = len(run.base), (run.graph @ run.guesses).argmax(1)
    regret = float(np.mean(run.base.max(1) - run.base[np.arange(rows), run.guesses.argmax(1)]))
    strain = (_imbalance(voted, run.labelled.weights > 0) + _LEAST_IMBALANCE) * (1 + _FEW_ROWS / rows)
    strain *= ((regret + _LEAST_REGRET) / (run.explained + _LEAST_EXPLAINED)) ** 0.5
    # A model all but memorises a tiny pile's guesses, so there any doubt must count in full.
    return float((1 + (strain / _EVEN_ODDS_STRAIN) ** _STEEPNESS) ** -(1 + _CAUTION * run.luck))


def _imbalance(y: Array, seen: Array) -> float:
    """The divergence from shares that are even among the seen classes, and among the unseen."""
    shares, sides = np.bincount(y, minlength=len(seen)) / len(y), seen.astype(int)
    even = np.bincount(sides, shares)[sides] / np.bincount(sides)[sides]
    return float(rel_entr(shares, even).sum())
