"""The seen margin, the temperature and the rejection threshold, from held-out rows' scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq

from zslearn.core.metrics import SeenUnseenCurve, class_weights
from zslearn.core.types import Array, Arrays
from zslearn.model.calibration import Calibration, Outlook

_KEPT_SCORES, _KEPT_IN_FULL = 64, 32
_LOG_TEMPERATURES = (-7.0, 4.0)
_KEYS = ("best_seen", "best_unseen", "is_seen", "credit", "weight", "sizes")  # in a model file
_QUANTILES = 201
_NEAR_BEST_H = 0.98
# The share of zero-shot accuracy that is typically left at the best H, at accuracies 0 and 1.
_UNSEEN_KEPT = (0.5, 0.92)
_CLASS_CORRELATION = 0.35  # between two rows of a class being right
_PRIOR_ROWS = 15
_H_NOISE = np.array([0.001, 0.1, 0.4])  # at best; over the classes; over their spare rows
_MOST_DEGREES_COUNTED = 10
_TAIL = 4


@dataclass(frozen=True, eq=False)
class HeldOutScores:
    """What calibration needs to know of held-out rows. It holds scores, never features.

    `best_seen` and `best_unseen` are each row's scores on that side, best first, padded with -inf
    or thinned toward the end. `credit` is 1 where the true class beats the rest of its side, shared
    out in a tie. `weight` sums to 1 for each class, and `sizes` counts seen and unseen classes.
    """

    best_seen: Array
    best_unseen: Array
    is_seen: Array
    credit: Array
    weight: Array
    sizes: Array

    @classmethod
    def observe(cls, scores: Array, y: Array, seen: Array) -> "HeldOutScores":
        """`y` holds column numbers, and `seen` marks the columns that had examples."""
        scores = scores.astype(np.float32, copy=False)
        own_score, is_seen = scores[np.arange(len(y)), y], seen[y]
        best_seen, best_unseen = _highest(scores[:, seen]), _highest(scores[:, ~seen])
        own_side = np.where(is_seen[:, None], best_seen, best_unseen)
        ties = np.maximum((own_side == own_score[:, None]).sum(axis=1), 1)
        return cls(
            best_seen,
            best_unseen,
            is_seen,
            credit=(own_score >= own_side[:, 0]) / ties,
            weight=class_weights(y) * len(np.unique(y)),
            sizes=np.tile([seen.sum(), (~seen).sum()], (len(y), 1)),
        )

    @classmethod
    def join(cls, pieces: Sequence["HeldOutScores"]) -> "HeldOutScores":
        columns = zip(*(vars(piece).values() for piece in pieces), strict=True)
        return cls(*map(np.concatenate, columns))

    def pack(self) -> Arrays:
        return dict(zip(_KEYS, vars(self).values(), strict=True))

    @classmethod
    def unpack(cls, arrays: Arrays) -> "HeldOutScores | None":
        return cls(*(arrays[key] for key in _KEYS)) if arrays else None

    def __len__(self) -> int:
        return len(self.weight)

    def take(self, rows: Array | slice) -> "HeldOutScores":
        return HeldOutScores(*(column[rows] for column in vars(self).values()))

    def side_weights(self, side: Array) -> Array:
        """Weights that sum to 1 over these rows, and are zero elsewhere."""
        return np.asarray(self.weight * side / max(self.weight @ side, 1e-12))

    @property
    def rivals(self) -> Array:
        """The number of classes on each row's side."""
        return np.where(self.is_seen, self.sizes[:, 0], self.sizes[:, 1])

    def right(self, margin: float) -> Array:
        """Each row's credit among all classes."""
        lead = self.best_seen[:, 0] - margin - self.best_unseen[:, 0]
        return np.asarray(self.credit * np.where(self.is_seen, lead >= 0, lead <= 0))

    @property
    def curve(self) -> SeenUnseenCurve:
        return SeenUnseenCurve.trace(
            self.best_seen[:, 0] - self.best_unseen[:, 0],
            self.side_weights(self.is_seen) * self.credit,
            self.side_weights(~self.is_seen) * self.credit,
        )


@dataclass(frozen=True, eq=False)
class Prior:
    """What a method expects before any row is held out. `counts` are its seen classes' rows."""

    counts: Array
    temperature: float
    margin: float
    margin_spread: float

    def evidence(self, seen: bool) -> float:
        """The weight of the accuracy measured on one side, against the confidence of this prior."""
        counts = self.counts[self.counts > seen]
        measured = 1 / max(len(counts), 1)
        variance = sampling_variance(measured - seen / len(self.counts), int(counts.sum()))
        return 1 / (1 + _PRIOR_ROWS * variance)


def outlook(held_out: HeldOutScores, seen_classes: int) -> Outlook | None:
    contested = ~held_out.is_seen & (held_out.rivals > 1)
    if not contested.any():
        return None
    weights = held_out.side_weights(contested)
    return Outlook(
        accuracy=float(weights @ held_out.credit),
        chance=float(weights @ (1 / held_out.rivals)),
        # A class may be held out in several folds, but it counts once.
        held_out_classes=min(max(1, round(float(held_out.weight @ contested))), seen_classes),
    )


def calibrate(
    held_out: HeldOutScores, has_unseen: bool = True, prior: Prior | None = None
) -> Calibration:
    """Choose the margin for the best H, then the temperature at which confidence equals accuracy."""
    if not has_unseen and held_out.is_seen.any():
        held_out = held_out.take(held_out.is_seen)
    if not len(held_out):
        return Calibration()
    margin, is_seen = (
        posterior_margin(held_out, prior) if prior else best_margin(held_out),
        held_out.is_seen,
    )
    scores, stand_for = held_out.best_seen - margin, _stand_for(held_out.sizes[:, 0])
    if has_unseen or not is_seen.any():
        scores = np.hstack([scores, held_out.best_unseen])
        stand_for = np.hstack([stand_for, _stand_for(held_out.sizes[:, 1])])
    best = scores.max(axis=1)
    scores -= best[:, None]
    weights = held_out.side_weights(is_seen) + held_out.side_weights(~is_seen)
    right = held_out.right(margin) if has_unseen or not is_seen.any() else held_out.credit
    if prior:
        weights *= np.where(is_seen, *held_out.sizes.T)
        evidence = np.where(is_seen, prior.evidence(seen=True), prior.evidence(seen=False) * has_unseen)
        right = evidence * right + (1 - evidence) * _confidences(scores / prior.temperature, stand_for)
    weights /= weights.sum()
    temperature = _temperature(scores, stand_for, weights, float(weights @ right))
    return Calibration(margin, temperature, quantiles(best, weights))


def quantiles(values: Array, weights: Array) -> list[float]:
    """As a `Calibration` keeps them."""
    levels = np.linspace(0, 1, _QUANTILES)
    return list(map(float, np.quantile(values, levels, weights=weights, method="inverted_cdf")))


def sampling_variance(of_classes: float, rows: int) -> float:
    """Of an accuracy p, over p (1 - p). Part of it comes from which classes were drawn."""
    return _CLASS_CORRELATION * of_classes + (1 - _CLASS_CORRELATION) / max(rows, 1)


def posterior_margin(held_out: HeldOutScores, prior: Prior) -> float:
    """The mean of the prior, weighted toward margins with a good H as far as that can be trusted."""
    curve, degrees = held_out.curve, int(np.minimum(prior.counts - 1, _MOST_DEGREES_COUNTED).sum())
    gaps = curve.margins[np.isfinite(curve.margins)]
    if not (len(gaps) and degrees):
        return prior.margin
    near = prior.margin + prior.margin_spread * np.linspace(-4, 4, _QUANTILES)
    margins = np.union1d(near, np.quantile(gaps, np.linspace(0, 1, _QUANTILES)))
    sharpness = 1 / (_H_NOISE @ [1, 1 / len(prior.counts), 1 / degrees])
    # Student's t, whose tails give way if the rows are sure of another margin.
    logs = -_TAIL * np.log1p(np.square((margins - prior.margin) / prior.margin_spread) / (2 * _TAIL))
    logs += sharpness * curve.h[np.searchsorted(curve.margins, margins)]
    return float(np.average(margins, weights=np.exp(logs - logs.max()) * np.gradient(margins)))


def best_margin(held_out: HeldOutScores) -> float:
    """The margin for the best H."""
    curve = held_out.curve
    finite = np.isfinite(curve.margins)
    if curve.unseen[-1] == 0 or not finite.any():
        return 0.0
    margins = np.clip(curve.margins, curve.margins[finite][0], curve.margins[finite][-1])
    if not held_out.is_seen.any():  # one example a class leaves none to hold out
        kept = curve.unseen[-1] * np.interp(curve.unseen[-1], (0, 1), _UNSEEN_KEPT)
        return float(margins[np.argmax(curve.unseen[1:] >= kept)])
    if curve.h.max() == 0:
        return 0.0
    # The peak of H is flat and noisy: the middle of its top is steadier than its highest point.
    top = np.flatnonzero(curve.h >= _NEAR_BEST_H * curve.h.max())
    return float(margins[max(top[0] - 1, 0)] + margins[min(top[-1], len(margins) - 1)]) / 2


def _temperature(scores: Array, stand_for: Array, weights: Array, accuracy: float) -> float:
    """Scores are relative to each row's best.

    Unlike the likelihood, accuracy is not swayed by a few rows that miss by far.
    """
    scale = float(-scores[np.isfinite(scores)].mean())
    if scale == 0:
        return 1.0
    # One imagined miss keeps the temperature above zero when every held-out row is right.
    accuracy *= len(weights) / (len(weights) + 1)

    def excess(log_temperature: float) -> float:
        logits = scores / (scale * math.exp(log_temperature))
        return float(weights @ _confidences(logits, stand_for)) - accuracy

    coldest, hottest = _LOG_TEMPERATURES
    if excess(coldest) <= 0 or excess(hottest) >= 0:
        return scale * math.exp(hottest if excess(hottest) >= 0 else coldest)
    return scale * math.exp(brentq(excess, coldest, hottest, xtol=1e-3))


def _confidences(logits: Array, stand_for: Array) -> Array:
    return np.asarray(1 / np.vecdot(np.exp(np.maximum(logits, -50)), stand_for))


def _rank_edges(classes: int) -> Array:
    """Kept score `i` stands for the ranks from edge `i` up to edge `i + 1`."""
    ranks = np.arange(_KEPT_SCORES + 1)
    if classes <= _KEPT_SCORES:
        return np.minimum(ranks, classes)
    spare = np.geomspace(1, classes - _KEPT_SCORES + 1, _KEPT_SCORES - _KEPT_IN_FULL + 1).round() - 1
    return np.asarray(ranks + np.pad(spare.astype(int), (_KEPT_IN_FULL, 0)))


def _stand_for(classes: Array) -> Array:
    """For each row, the number of classes that each kept score stands for."""
    distinct, which = np.unique(classes, return_inverse=True)
    return np.array([np.diff(_rank_edges(size)) for size in distinct], np.float32)[which]


def _highest(scores: Array) -> Array:
    edges = _rank_edges(scores.shape[1])
    ranks = ((edges[:-1] + edges[1:]) // 2)[: scores.shape[1]]
    kept = np.full((len(scores), _KEPT_SCORES), -np.inf, dtype=np.float32)
    kept[:, : len(ranks)] = np.sort(scores, axis=1)[:, -1 - ranks]
    return kept
