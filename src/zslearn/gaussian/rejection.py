"""How familiar a row is: its cosine to the nearest class, over what that class's own rows reach."""

import numpy as np
from scipy.special import ndtri

from zslearn.core.types import Array
from zslearn.fitting.calibration import quantiles
from zslearn.fitting.class_statistics import padded
from zslearn.gaussian.whitening import Columns

_NAME_ROWS = 2.0
_IMAGINED_ROWS, _PRIOR_SPREAD, _POINTS = 30.0, 0.2, 100
_LONE_ROW_SPREAD = 0.5
_LEAST_COSINE = 0.05
_TINY = 1e-12


def familiarity(columns: Columns) -> tuple[Array, list[float]]:
    """Weights on scaled rows, of shape (width, classes), and quantiles of held-out rows' best score.

    A class points along the sum of its rows and its name. The cosine to expect rises with the rows
    in that sum, so dividing by it lets one threshold serve seen and unseen classes. Only the names'
    view counts: in others, such as a text's opening, a stranger may look like any class.
    """
    assert columns.names
    names, seen, probed = columns.names.vectors, len(columns.counts), len(columns.draws)
    counts, moments = padded(columns.counts, len(names)), columns.moments
    view, length, degrees = columns.names.view.columns, columns.name_length, moments.scatter.degrees
    means = np.zeros_like(moments.means)
    means[:, view] = moments.means[:, view] / length
    # A row's mean cosine to its name, to rows of other classes, and to rows of its own.
    to_name = max(float(np.vecdot(means, names[:seen]).mean()), _LEAST_COSINE)
    to_others = float(np.square(means.sum(0)).sum() - np.square(means).sum()) / max(seen**2 - seen, 1)
    measured, guess = (
        1 - moments.scatter.variances[view].sum() / length**2,
        max(to_others, 0) + to_name**2,
    )
    to_row = max((degrees * measured + min(guess, 1)) / (degrees + 1), _LEAST_COSINE)

    def expected(n: Array) -> Array:
        squared = n + n * (n - 1) * to_row + 2 * n * _NAME_ROWS * to_name + _NAME_ROWS**2
        return np.asarray((n * to_row + _NAME_ROWS * to_name) / np.sqrt(squared))

    sums = padded(means, len(names)) * counts[:, None] + _NAME_ROWS * names
    squares = np.vecdot(sums, sums)
    divisors = np.sqrt(squares + _TINY) * expected(counts)
    weights = (sums.T / (divisors * length)).astype(np.float32)

    # Each stand-in row is scored twice: left out of its class, and as if the class had no rows.
    own, n = np.arange(probed), counts[:probed, None]
    scores = columns.stand_in_products(weights)
    products = scores[own, :, own] * divisors[own, None]
    left_out = (products - 1) / np.sqrt(np.maximum(squares[own, None] - 2 * products + 1, _TINY))
    left_out /= expected(n - 1)
    # Against all of a class's rows, scores will vary less than they do against the others.
    left_out -= (left_out - left_out.mean()) / (n + _NAME_ROWS)
    by_name = columns.stand_in_products(names[own].T / length)[own, :, own]
    scores[own, :, own] = -np.inf
    best = np.maximum([left_out, by_name / to_name], scores.max(2))
    shares = np.array([seen, len(names) - seen])[:, None, None] / len(names)

    worth = np.broadcast_to(shares * n.sum() / best[0].size, best.shape).ravel()
    return weights, quantiles(*_with_imagined_rows(best.ravel(), worth))


def _with_imagined_rows(scores: Array, worth: Array) -> tuple[Array, Array]:
    """Few rows say little of a tail, so a normal distribution is fitted to them and joins them."""
    mean, rows = np.average(scores, weights=worth), worth.sum()
    variance = (worth @ np.square(scores - mean) + _PRIOR_SPREAD**2) / (rows + 1)
    variance += (_LONE_ROW_SPREAD / rows) ** 2  # one or two rows do not even show where the mean is
    imagined = mean + variance**0.5 * ndtri((np.arange(_POINTS) + 0.5) / _POINTS)
    return np.append(scores, imagined), np.append(worth, [_IMAGINED_ROWS / _POINTS] * _POINTS)
