"""Whether a batch of rows is unlike those that a model was fitted on."""

from typing import TYPE_CHECKING

import numpy as np

from zslearn.core.features import partitions
from zslearn.core.types import Array

if TYPE_CHECKING:
    from zslearn.model.predictor import Predictor

_SAMPLE_VALUES = 1 << 17
_FEWEST_SAMPLED = 200
_LENGTH_FACTOR = 3.0
_USUAL_MISFITS = 0.05
_FEWEST_MISFITS = 5  # fewer happen by chance


def length_range(X: Array, earlier: tuple[float, ...] = ()) -> tuple[float, ...]:
    """The least and the greatest length among a sample of these rows and any earlier ones."""
    first = X[partitions(X)[0]] if len(X) else X  # a Dask array's other chunks may be dear to compute
    lengths = [*earlier, *_lengths(_sample(first))]
    return (float(min(lengths)), float(max(lengths))) if lengths else ()


def drift(predictor: "Predictor", X: Array) -> str:
    """How most of these feature rows differ from the training rows; empty if they do not."""
    if not len(rows := _sample(X)):
        return ""
    if predictor.lengths:
        (least, greatest), usual = predictor.lengths, float(np.median(_lengths(rows)))
        if not least / _LENGTH_FACTOR <= usual <= greatest * _LENGTH_FACTOR:
            return (
                f"their vectors are about {usual:.3g} long, against {least:.3g} to {greatest:.3g}. "
                "Check that they come from the same extractor, in the same units"
            )
    if predictor.calibration.confidence_quantiles:
        misfits = predictor.rejects(rows, _USUAL_MISFITS)
        if misfits.sum() >= _FEWEST_MISFITS and misfits.mean() > 0.5:
            return (
                f"{misfits.mean():.0%} fit no class well, where {_USUAL_MISFITS:.0%} is usual. "
                "Check some answers, and add examples like these or the classes that they lack"
            )
    return ""


def _sample(X: Array) -> Array:
    most = max(_FEWEST_SAMPLED, _SAMPLE_VALUES // X.shape[1])
    return np.asarray(X[:: max(1, -(-len(X) // most))])


def _lengths(rows: Array) -> Array:
    return np.asarray(np.linalg.norm(rows.astype(np.float64), axis=1))
