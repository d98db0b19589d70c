"""From a pile to its correction: learn boldly and cautiously, and let the pile say which to trust."""

from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import rel_entr, softmax

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.features import row_chunks
from zslearn.core.types import Array
from zslearn.gaussian.state import GaussianState
from zslearn.gaussian.statistics import class_keys
from zslearn.gaussian.unlabelled.correction import Correction, centred_logits
from zslearn.gaussian.unlabelled.self_training import ClassSums, Regime, SelfTraining
from zslearn.gaussian.unlabelled.space import PileSpace
from zslearn.model.calibration import Calibration
from zslearn.model.head import Head
from zslearn.model.sampling import distinct_rows, evenly_spaced

# Fitted once, on validation rows of several text and photo sets.
BOLD = Regime(
    balance=0.64,
    slack=0.34,
    start=0.71,
    base=0.78,
    tempering=0.54,
    levelling=0.13,
    discriminant=1.62,
    half_trusted=0.08,
    whitening=1.91,
    between=0.82,
    leave_out=0.91,
    neighbours=2.37,
    row_weight=0.57,
    sharpening=0.77,
    selection=0.66,
    prior=-0.89,
    prior_slack=0.29,
    sides=0.67,
)
CAUTIOUS = Regime(
    balance=-0.12,
    slack=1.92,
    start=0.94,
    base=1.65,
    tempering=0.76,
    levelling=0.19,
    discriminant=1.24,
    half_trusted=1.46,
    whitening=0.75,
    between=0.75,
    leave_out=0.48,
    neighbours=1.85,
    row_weight=0.75,
    sharpening=2.56,
    selection=0.23,
    prior=0.7,
    prior_slack=1.94,
    sides=1.0,
)
_STATED = replace(BOLD, balance=0.9, slack=0.0, prior=0.0, sides=0.0)
_EVEN_ODDS_RATIO, _STEEPNESS = 0.12, 4
_HALF_TRUSTED_ROWS, _HALF_TRUSTED_ROWS_A_CLASS = 15, 1
_DECIDED = 0.03

_SAMPLE_ROWS, _SAMPLE_VALUES = 5000, 25_000_000
_FEWEST_ROWS = 4
_SURER = 0.2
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
    (counts, means), distinct = _labelled(state, table), distinct_rows(X)
    base = centred_logits(head, calibration, counts > 0, len(table))
    sample = evenly_spaced(distinct, min(_SAMPLE_ROWS, _SAMPLE_VALUES // len(counts)))
    rows = np.asarray(X[sample])
    logits = base(rows)
    space = PileSpace.of(base.scaling(rows), means[counts > 0], state.views, state.settings)
    if len(sample) < _FEWEST_ROWS or len(counts) < 2 or not space.points.any():
        nothing, totals = np.zeros(len(counts), np.float32), softmax(logits, axis=1).mean(0)
        return Correction(
            nothing,
            np.zeros(means.shape, np.float32),
            nothing,
            totals * len(distinct),
            int(counts.sum()),
        )

    known = ClassSums(space.project(means * counts[:, None], counts), counts.astype(np.float32))
    runs = _weighed_runs(space, logits, known, shares)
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


def _labelled(state: GaussianState, table: ClassTable) -> tuple[Array, Array]:
    """Each class's count of labelled rows, and their mean when scaled."""
    counts, means = np.zeros(len(table), np.int64), np.zeros((len(table), state.views[-1].stop))
    if statistics := state.statistics:
        _, rows, places = np.intersect1d(class_keys(table.names), statistics.keys, return_indices=True)
        counts[rows] = statistics.counts[places]
        means[rows] = statistics.moments[state.settings.scaling].means[places]
    return counts, means


def _weighed_runs(
    space: PileSpace, logits: Array, known: ClassSums, shares: Array | None
) -> list[tuple[float, SelfTraining]]:
    rows, classes = logits.shape
    aim = np.full(classes, 1 / classes) if shares is None else shares
    graph = space.neighbours(rows / np.count_nonzero(aim))
    bold = SelfTraining(BOLD, space.points, graph, logits, aim.astype(np.float32), known)
    if shares is not None:
        return [(1.0, replace(bold, regime=_STATED))]
    even = float(np.interp(evenness(bold), (_DECIDED, 1 - _DECIDED), (0, 1)))
    enough = rows / (rows + _HALF_TRUSTED_ROWS + _HALF_TRUSTED_ROWS_A_CLASS * classes)
    runs = (even, bold), ((1 - even) * enough, replace(bold, regime=CAUTIOUS))
    return [(share, run) for share, run in runs if share]


def evenness(run: SelfTraining) -> float:
    """The probability that the classes are about equally common, from a run that assumed so.

    Where they are not, the guesses resist being evened out, and cut across the pile's clusters.
    """
    points, best = run.points - run.points.mean(0), run.guesses.argmax(1)
    members = best[:, None] == np.arange(len(run.shares))
    squares, sums = np.vecdot(points, points), members.T @ points
    # Products of a row with itself are left out, so that chance explains nothing.
    explained = (np.vecdot(sums, sums) - squares @ members) @ (1 / np.maximum(members.sum(0) - 1, 1))
    imbalance = max(float(rel_entr(run.guesses.mean(0), run.shares).sum()), 1e-4)
    ratio = imbalance / max(float(explained / squares.sum()), 1e-6)
    return float(1 / (1 + (ratio / _EVEN_ODDS_RATIO) ** _STEEPNESS))


def _correction(
    runs: list[tuple[float, SelfTraining]], space: PileSpace, more: ClassSums | None, rows: int
) -> Correction:
    base, labels = runs[0][1].base, int(runs[0][1].labelled.weights.sum())
    confidence = _confidence(base)
    learned = sum(share for share, _ in runs)
    scorers = [run.scorer(more) for _, run in runs]
    parts = [
        share * _sharpness(s.logits, confidence) for (share, _), s in zip(runs, scorers, strict=True)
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
    sharpness = _sharpness(logits, confidence + _SURER * learned * confidence * (1 - confidence))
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


def _confidence(logits: Array) -> float:
    return float(softmax(logits, axis=1).max(1).mean())


def _sharpness(logits: Array, confidence: float) -> float:
    """What the logits must be multiplied by to be this sure, on average."""

    def excess(log_sharpness: float) -> float:
        return _confidence(logits * float(np.exp(log_sharpness))) - confidence

    low, high = _LOG_SHARPNESS
    if excess(low) >= 0 or excess(high) <= 0:
        return 1.0
    return float(np.exp(brentq(excess, low, high, xtol=0.01)))
