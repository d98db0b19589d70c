"""What a run keeps for the report's pictures, small enough to store with every result."""

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.metrics import SeenUnseenCurve, accuracy_by_class
from zslearn.core.types import Array, Arrays, Json
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.evaluation.draws import Draw
from zslearn.evaluation.measurement import top_confusions

_CURVE_POINTS = 200
_SAMPLE_CLASSES = 10
_SAMPLE_ROWS = 20
_SAMPLE_WIDTH = 30


def class_details(
    table: ClassTable, seen: Array, y: Array, predicted: Array, influence: Arrays
) -> Json:
    """Each tested class's accuracy and `influences` in percent, and the commonest mistakes."""
    names, tested = np.array(table.names), np.unique(y)
    return {
        "classes": {
            "names": names[tested],
            "seen": seen[tested],
            "accuracy": (100 * accuracy_by_class(y, predicted, len(table))[tested]).round(2),
            "influence": {name: values[tested].round(4) for name, values in influence.items()},
        },
        "confusions": top_confusions(table.names, y, predicted),
    }


def thinned(curve: SeenUnseenCurve) -> Json:
    """Points at even distances along the curve, in percent."""
    along = curve.unseen - curve.seen
    points = np.unique(np.searchsorted(along, np.linspace(along[0], along[-1], _CURVE_POINTS)))
    return {side: (100 * getattr(curve, side)[points]).round(2) for side in ("seen", "unseen")}


def real_and_generated(model: ZeroShotClassifier, draw: Draw) -> Json | None:
    """Test rows and generated rows of a few classes, unseen ones first, on their principal axes."""
    rng, labels = np.random.default_rng(0), draw.pool.names[draw.test]
    table = model.predictor_.classes
    tested = rng.permutation(np.unique(labels))
    is_seen = model.seen_[table.rows(tested)]
    chosen = tested[np.argsort(is_seen, kind="stable")[:_SAMPLE_CLASSES]]
    try:
        generated, generated_y = model.sample(_SAMPLE_ROWS, list(chosen))
    except InputError:  # not a generative method
        return None
    rows = [rng.permutation(draw.test[labels == name])[:_SAMPLE_ROWS] for name in chosen]
    real = draw.pool.examples(np.sort(np.concatenate(rows)))
    scaling = model.predictor_.head.scaling
    points = np.vstack([scaling(real.X), scaling(generated)], dtype=np.float64)
    if not np.isfinite(points).all():
        return None
    points -= points.mean(axis=0)
    spread = points.std(axis=0)
    points /= np.where(spread > 0, spread, 1)
    variances, axes = np.linalg.eigh(points @ points.T)
    reduced = (axes * np.sqrt(variances.clip(0)))[:, -min(_SAMPLE_WIDTH, points.shape[1]) :]
    classes = np.concatenate([table.rows(real.labels), table.rows(generated_y)])
    return {
        "points": reduced.round(2),
        "names": np.array(table.names)[classes],
        "real_rows": len(real),
    }
