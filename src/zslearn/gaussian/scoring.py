"""The score that tuning raises: zero-shot accuracy plus H, smoothed so that near misses count."""

from collections.abc import Iterable

import numpy as np

from zslearn.core.types import Array
from zslearn.gaussian.cross_validation import FoldScores

_SOFTNESS = 0.25
_MARGIN_QUANTILES = np.linspace(0.1, 0.9, 17)
_LEAST_GAIN = 5e-4
_STANDARD_ERRORS, _FEW_CLASSES = 0.5, 10


def score_by_class(folds: Iterable[FoldScores], classes: int) -> Array:
    """Each class's part in the score, which is their mean."""
    y, is_seen, lead, side_lead = map(np.concatenate, zip(*map(_leads, folds), strict=True))
    contested = np.isfinite(lead)
    if not contested.any():
        return np.zeros(classes)
    scale = _SOFTNESS * float(np.median(np.abs(lead[contested]))) or 1.0

    def credit(leads: Array) -> Array:
        return np.asarray((1 + np.tanh(leads / (2 * scale))) / 2)

    def by_class(credits: Array, side: Array) -> Array:
        totals, rows = (np.bincount(y[side], w, classes) for w in (credits[side], None))
        return np.asarray(totals / np.maximum(rows, 1) * classes / np.count_nonzero(rows))

    if is_seen.all() or not is_seen.any():
        return by_class(credit(lead), contested)
    # `side_lead` is over the other side's best class, and a margin moves it.
    direction = np.where(is_seen, 1, -1).astype(np.float32)
    gaps = direction * (side_lead - np.minimum(lead, 0))
    margins = np.quantile(gaps, _MARGIN_QUANTILES).astype(np.float32)
    credits = credit(np.minimum(lead, side_lead - margins[:, None] * direction))
    seen, unseen = (credits @ side / side.sum() + 1e-9 for side in (is_seen, ~is_seen))
    best = np.argmax(seen * unseen / (seen + unseen))
    # H is the sum of S and U, each times the slope of H along it.
    slopes = 2 * np.square(np.array([unseen[best], seen[best]]) / (seen[best] + unseen[best]))
    h = slopes[0] * by_class(credits[best], is_seen) + slopes[1] * by_class(credits[best], ~is_seen)
    return np.asarray(by_class(credit(lead), ~is_seen) + h) / 2


def is_better(rival: Array, standing: Array, least_gain: float = 0) -> bool:
    """Whether the gain stands out from its variation over classes."""
    gains = rival - standing
    error = gains.std() / len(gains) ** 0.5
    # The variation of few classes is itself uncertain, and many rivals get to try their luck.
    errors = _STANDARD_ERRORS + _FEW_CLASSES / len(gains)
    return bool(gains.mean() > max(least_gain, _LEAST_GAIN) + errors * error)


def _leads(fold: FoldScores) -> tuple[Array, Array, Array, Array]:
    """By how much each row's true class leads the rest of its side, and the other side."""
    scores, rows, is_seen = fold.scores.copy(), np.arange(len(fold.y)), fold.seen[fold.y]
    own = scores[rows, fold.y]
    scores[rows, fold.y] = -np.inf
    seen, unseen = (scores[:, side].max(axis=1, initial=-np.inf) for side in (fold.seen, ~fold.seen))
    return (
        fold.y,
        is_seen,
        own - np.where(is_seen, seen, unseen),
        own - np.where(is_seen, unseen, seen),
    )
