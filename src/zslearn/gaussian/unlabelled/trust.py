"""How far to trust a run: whether the classes are equally common, and are the pile's clusters."""

import numpy as np
from scipy.special import rel_entr

from zslearn.core.types import Array
from zslearn.gaussian.unlabelled.self_training import SelfTraining, confidence, explained

_EVEN_ODDS_STRAIN, _STEEPNESS, _CAUTION = 0.128, 1.75, 2
_CONFIDENCE_POWER, _EXPLAINED_POWER = 1.6, 1.4
_LEAST_IMBALANCE, _LEAST_REGRET, _LEAST_EXPLAINED = 0.01, 0.02, 0.005
_EVEN_ODDS_IMBALANCE, _IMBALANCE_STEEPNESS = 0.12, 1.5
_RELEVANT_RATIOS, _LEAST_RELEVANCE = (1.0, 1.3), 1e-3


def evenness(run: SelfTraining) -> float:
    """The probability that the classes are about equally common, from a run that assumed so.

    Where they are not, neighbours outvote the even guesses, which also overrule a sure model without
    the pile and cut across the pile's clusters.
    """
    rows, voted = len(run.base), (run.graph @ run.guesses).argmax(1)
    regret = float(np.mean(run.base.max(1) - run.base[np.arange(rows), run.guesses.argmax(1)]))
    strain = _imbalance(voted, run.labelled.weights > 0) * (regret + _LEAST_REGRET)
    strain *= confidence(run.base) ** _CONFIDENCE_POWER * (1 + run.luck)
    strain /= (run.explained + _LEAST_EXPLAINED) ** _EXPLAINED_POWER
    # A model all but memorises a tiny pile's guesses, so there any doubt must count in full.
    return float((1 + (strain / _EVEN_ODDS_STRAIN) ** _STEEPNESS) ** -(1 + _CAUTION * run.luck))


def unevenness(run: SelfTraining) -> float:
    """The probability that they are not, from a run that let common classes grow."""
    imbalance = _imbalance(run.guesses.argmax(1), run.labelled.weights > 0)
    return float(1 / (1 + (_EVEN_ODDS_IMBALANCE / imbalance) ** _IMBALANCE_STEEPNESS))


def relevance(run: SelfTraining) -> float:
    """Whether the guesses follow the classes, rather than clusters of another kind, such as topics.

    The logits were made to tell classes apart, so true classes explain more of them than of the rows.
    """
    of_logits = explained(run.base - run.base.mean(0), run.guesses.argmax(1))
    ratio = (of_logits + 2 * _LEAST_EXPLAINED) / (run.explained + _LEAST_EXPLAINED)
    return float(np.interp(ratio, _RELEVANT_RATIOS, (_LEAST_RELEVANCE, 1)))


def _imbalance(y: Array, seen: Array) -> float:
    """The divergence from shares that are even among the seen classes, and among the unseen."""
    shares, sides = np.bincount(y, minlength=len(seen)) / len(y), seen.astype(int)
    even = np.bincount(sides, shares)[sides] / np.bincount(sides)[sides]
    return float(rel_entr(shares, even).sum()) + _LEAST_IMBALANCE
