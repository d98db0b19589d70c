"""From a pile to its correction: learn boldly and cautiously, and let the pile say which to trust."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import softmax

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError, warn
from zslearn.core.features import row_chunks
from zslearn.core.types import Array
from zslearn.fitting.covariance import Scatter
from zslearn.gaussian.state import GaussianState
from zslearn.gaussian.statistics import class_keys
from zslearn.gaussian.unlabelled.correction import Correction, centred_logits
from zslearn.gaussian.unlabelled.regimes import BOLD, BOLD_WITHOUT_NAMES, CAUTIOUS
from zslearn.gaussian.unlabelled.self_training import ClassSums, SelfTraining, confidence
from zslearn.gaussian.unlabelled.space import PileSpace
from zslearn.gaussian.unlabelled.trust import evenness, relevance, unevenness
from zslearn.model.calibration import Calibration
from zslearn.model.head import Head
from zslearn.model.sampling import distinct_rows, evenly_spaced

_HALF_TRUSTED_ROWS, _HALF_TRUSTED_ROWS_A_CLASS = 15, 1
_DECIDED = 0.03

_SAMPLE_ROWS, _SAMPLE_VALUES = 5000, 25_000_000
_FEWEST_ROWS = 4
_MOST_LENGTH_VARIATION = 0.45  # encoders' vectors stay under 0.3
_LOG_SHARPNESS = (-6.0, 6.0)


def learn_pile(
    X: Array,
    head: Head,
    calibration: Calibration,
    state: GaussianState,
    table: ClassTable,
    shares: Array | None,
) -> Correction:
    """`head` and `calibration` are those of `state` without any pile.

    A sample of `X` is guessed with its neighbours' help. The other rows stream past once more.
    """
    (counts, means, scatter), distinct = _labelled(state, table), distinct_rows(X)
    base = centred_logits(head, calibration, counts > 0, len(table))
    sample = evenly_spaced(distinct, min(_SAMPLE_ROWS, _SAMPLE_VALUES // len(counts)))
    rows = np.asarray(X[sample])
    logits = base(rows)
    space = PileSpace.of(base.scaling(rows), means[counts > 0], scatter, state.views, state.settings)
    if len(sample) < _FEWEST_ROWS or len(counts) < 2 or not _suits(space, base):
        nothing, totals = np.zeros(len(counts), np.float32), softmax(logits, axis=1).mean(0)
        return Correction(
            nothing,
            np.zeros(means.shape, np.float32),
            nothing,
            totals * len(distinct),
            int(counts.sum()),
        )

    known = ClassSums(space.project(means * counts[:, None], counts), counts.astype(np.float32))
    runs = _weighed_runs(space, logits, known, shares, any(view.parts for view in state.views))
    found = _correction(runs, space, None, len(distinct))
    if len(others := np.setdiff1d(distinct, sample)):
        head = found.added_to(base)
        found = _correction(runs, space, _guessed_sums(X, others, head, space), len(distinct))
    return found


def checked_shares(stated: dict[Any, Any] | None, table: ClassTable) -> Array | None:
    """The setting `class_shares` as a fraction for each row of the table."""
    if stated is None:
        return None
    values = list(stated.values())
    if not all(isinstance(v, Real) and 0 <= float(v) < np.inf for v in values) or not any(values):
        raise InputError(f"class_shares must hold numbers from 0, not all 0. It is {stated}.")
    shares = np.bincount(table.rows(list(stated), "Correct class_shares"), values, len(table))
    return np.asarray(shares / shares.sum())


def _labelled(state: GaussianState, table: ClassTable) -> tuple[Array, Array, Scatter]:
    """Each class's count of labelled rows, and their mean and pooled scatter when scaled."""
    counts, means = np.zeros(len(table), np.int64), np.zeros((len(table), state.views[-1].stop))
    if not (statistics := state.statistics):
        return counts, means, Scatter.of(means[:0], 0)
    _, rows, places = np.intersect1d(class_keys(table.names), statistics.keys, return_indices=True)
    moments = statistics.moments[state.settings.scaling]
    counts[rows], means[rows] = statistics.counts[places], moments.means[places]
    return counts, means, moments.scatter


def _suits(space: PileSpace, base: Head) -> bool:
    """Self-training takes the classes for clusters of one shape. Where they are not, it does harm."""
    lengths = np.linalg.norm(space.points, axis=1)
    if base.squares is None and lengths.std() < _MOST_LENGTH_VARIATION * lengths.mean():
        return True
    warn(
        "The unlabelled rows were only counted: they differ too much in spread, as sensor faults do, "
        "for guessed labels to help."
    )
    return False


def _weighed_runs(
    space: PileSpace, logits: Array, known: ClassSums, shares: Array | None, has_names: bool
) -> list[tuple[float, SelfTraining]]:
    rows, classes = logits.shape
    graph = space.neighbours(rows / (classes if shares is None else np.count_nonzero(shares)))
    bold = SelfTraining(BOLD if has_names else BOLD_WITHOUT_NAMES, space, graph, logits, shares, known)
    if shares is not None:
        stated = replace(bold, regime=bold.regime.stated())
        return [(relevance(stated), stated)]
    even = float(np.interp(evenness(bold), (_DECIDED, 1 - _DECIDED), (0, 1)))
    runs = [(even, bold)]
    if even < 1:
        cautious = replace(bold, regime=CAUTIOUS)
        enough = rows / (rows + _HALF_TRUSTED_ROWS + _HALF_TRUSTED_ROWS_A_CLASS * classes)
        runs.append(((1 - even) * enough * unevenness(cautious), cautious))
    relevant = relevance(bold)
    return [(relevant * share, run) for share, run in runs if share]


def _correction(
    runs: list[tuple[float, SelfTraining]], space: PileSpace, more: ClassSums | None, rows: int
) -> Correction:
    base, labels = runs[0][1].base, int(runs[0][1].labelled.weights.sum())
    sureness = confidence(base)
    learned = sum(share for share, _ in runs)
    scorers = [run.scorer(more) for _, run in runs]
    parts = [
        share * _sharpness(s.logits, sureness) for (share, _), s in zip(runs, scorers, strict=True)
    ]
    factor = 1 - learned + _weighted(parts, [s.factor for s in scorers])
    logits = (1 - learned) * base + _weighted(parts, [s.logits for s in scorers])
    weight, bias = (
        _weighted(parts, [s.weight for s in scorers]),
        _weighted(parts, [s.bias for s in scorers]),
    )
    totals = _weighted(
        [share / learned * rows for share, _ in runs], [run.guesses.mean(0) for _, run in runs]
    )
    # The better the guesses fit the pile's clusters, the more they raise the odds of being right.
    surer = sum(share * run.regime.surer * run.explained for share, run in runs)
    sharpness = _sharpness(logits, sureness * (1 + surer) / (1 + surer * sureness))
    weight = sharpness * space.axes @ weight
    # The best logit stays as high as it was, so that a class added later has a fair chance.
    bias = sharpness * bias - space.centre @ weight + (base.max(1) - sharpness * logits.max(1)).mean()
    return Correction(sharpness * factor - 1, weight.T.astype(np.float32), bias, totals, labels)


def _weighted(weights: list[float], terms: list[Array]) -> Array:
    return np.tensordot(np.array(weights, np.float32), terms, 1)


def _guessed_sums(X: Array, positions: Array, head: Head, space: PileSpace) -> ClassSums:
    classes = len(head.layers[0][1])
    sums, weights = np.zeros((classes, X.shape[1])), np.zeros(classes)
    for chunk in row_chunks(len(positions), max(X.shape[1], classes)):
        rows = np.asarray(X[positions[chunk]])
        guesses = softmax(head(rows), axis=1)
        guesses *= guesses == guesses.max(1, keepdims=True)
        sums += guesses.T @ head.scaling(rows)
        weights += guesses.sum(0, np.float64)
    return ClassSums(space.project(sums, weights), weights.astype(np.float32))


def _sharpness(logits: Array, sureness: float) -> float:
    """What the logits must be multiplied by to be this sure, on average."""

    def excess(log_sharpness: float) -> float:
        return confidence(logits * float(np.exp(log_sharpness))) - sureness

    low, high = _LOG_SHARPNESS
    if excess(low) >= 0 or excess(high) <= 0:
        return 1.0
    return float(np.exp(brentq(excess, low, high, xtol=0.01)))
