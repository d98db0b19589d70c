"""The accuracy to expect on a model's own classes, with intervals, from cross-validation."""

from dataclasses import replace
from typing import Any

import numpy as np

from zslearn.core.types import Array
from zslearn.fitting.calibration import HeldOutScores, outlook, sampling_variance
from zslearn.gaussian.whitening import Columns
from zslearn.model.calibration import Estimate, Outlook

_SHORTFALL_VARIANCE = 0.1
_STAND_IN_VARIANCE = 1 / 400  # stand-in rows are not real ones, however many lie behind them


def own_outlook(
    held_out: HeldOutScores, margin: float, columns: Columns, classes: int
) -> Outlook | None:
    """`classes` counts the seen ones, which are in `columns`, and the unseen."""
    counts, right = columns.counts[: len(columns.draws)], held_out.right(margin)
    seen, unseen = len(columns.counts), classes - len(columns.counts)
    spare = counts[counts > 1]
    sides = {
        "seen": (held_out.is_seen, seen, _variance(spare, seen, own=True) + _shortfall(spare)),
        "unseen": (~held_out.is_seen, unseen, _variance(counts, unseen, own=False)),
    }
    estimates: dict[str, Any] = {
        name: Estimate.of(float(held_out.side_weights(rows) @ right), variance)
        for name, (rows, size, variance) in sides.items()
        if size and rows.any()
    }
    if len(estimates) == 1 + bool(unseen):
        shares = np.array([sides[name][1] for name in estimates]) / classes
        accuracy = shares @ [estimate.accuracy for estimate in estimates.values()]
        variance = shares**2 @ [sides[name][2] for name in estimates]
        estimates["overall"] = Estimate.of(float(accuracy), float(variance))
    if columns.names:
        winners = columns.name_logits.argmax(2) == np.arange(len(counts))[:, None]
        estimates["cosine"] = Estimate.of(float(winners.mean()), _variance(counts, classes, own=True))
    found = outlook(held_out, seen)
    if not found and (whole := estimates.get("overall") or estimates.get("cosine")):
        found = Outlook(whole.accuracy, 1 / classes, 0)
    return found and replace(found, classes=classes, **estimates)


def _shortfall(counts: Array) -> float:
    """A row left out meets its class with one row fewer, which matters to a class of two or three."""
    return _SHORTFALL_VARIANCE * float(np.sum(1 / counts**2)) / max(len(counts), 1)


def _variance(counts: Array, classes: int, own: bool) -> float:
    """Of an accuracy on `classes`, measured on classes with these `counts`: their `own`, or others."""
    measured, classes = 1 / max(len(counts), 1), max(classes, 1)
    return _STAND_IN_VARIANCE + sampling_variance(
        measured - 1 / classes if own else measured + 1 / classes, int(counts.sum())
    )
