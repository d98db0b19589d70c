"""Which unlabelled inputs are most worth labelling."""

from numbers import Integral
from typing import Any

import numpy as np

from zslearn.core.errors import InputError
from zslearn.core.types import Array
from zslearn.model.head import RowScaling
from zslearn.model.predictor import Predictor
from zslearn.model.sampling import distinct_rows, evenly_spaced

_CANDIDATES = 2000
_LEAST_DOUBT = 0.2
_CLASS_LIKENESS = 0.5
_UNIT = RowScaling(unit=True)


def suggest(predictor: Predictor, pile: Any, count: int) -> Array:
    """Positions in the pile, best first: typical of many doubtful rows, and unlike each other.

    Rows that repeat one another are suggested once, so fewer than `count` may come back.
    """
    if not isinstance(count, Integral) or count < 1:
        raise InputError(f"The number of suggestions must be a whole number from 1, not {count!r}.")
    X = predictor.features(pile)
    distinct = distinct_rows(X)
    chosen = np.zeros(0, np.intp)
    while (wanted := min(count, len(distinct)) - len(chosen)) > 0:
        candidates = evenly_spaced(distinct[~np.isin(distinct, chosen)], _CANDIDATES)
        likeness, doubt = _likeness_and_doubt(predictor, np.asarray(X[candidates]))
        best = greedy_cover(likeness, doubt, min(wanted, len(candidates), _CANDIDATES // 2))
        chosen = np.append(chosen, candidates[best])
    return chosen


def greedy_cover(likeness: Array, weights: Array, count: int) -> Array:
    """Each pick adds most to the weighted sum of every row's likeness to its nearest pick."""
    covered, gains, picks = np.zeros(len(weights), likeness.dtype), weights @ likeness, []
    for _ in range(count):
        picks.append(pick := int(gains.argmax()))
        closer = np.flatnonzero(likeness[:, pick] > covered)
        before, after = covered[closer, None], likeness[closer, pick, None]
        gains -= weights[closer] @ (likeness[closer].clip(before, after) - before)
        covered[closer], gains[pick] = after[:, 0], -np.inf
    return np.array(picks, np.intp)


def _likeness_and_doubt(predictor: Predictor, X: Array) -> tuple[Array, Array]:
    """Rows are alike where they point the same way, and where they get the same answers."""
    probabilities = predictor.predict_proba(X).astype(np.float32)
    best = np.sort(np.pad(probabilities, ((0, 0), (1, 0))), axis=1)
    rows = predictor.head.scaling(X)
    rows = rows - rows.mean(0)
    if not predictor.head.scaling.unit:  # the columns may have units of their own
        rows = _UNIT(rows.T).T
    points = np.hstack([_UNIT(rows), np.sqrt(_CLASS_LIKENESS * probabilities)], dtype=np.float32)
    return np.maximum(points @ points.T, 0), _LEAST_DOUBT + 1 - (best[:, -1] - best[:, -2])
