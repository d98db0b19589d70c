"""How much a row resembles the examples at large, which speaks for every seen class.

The Gaussians are centred on the seen classes, so they cannot tell. With one seen class, this is
all that the examples say.
"""

from dataclasses import dataclass

import numpy as np

from zslearn.core.types import Array
from zslearn.gaussian.mixture import shrunk_kinship
from zslearn.gaussian.whitening import Columns

_LOGITS = 1.8  # for a lone example itself
_GUESSED_ROOM_DISCOUNT = 2 / 3
_GROWTH, _HALF_GROWN_ROWS = 5.0, 8
_LEAST_KINSHIP, _LEAST_ROOM = 0.15, 0.05


@dataclass(frozen=True, eq=False)
class Resemblance:
    """Seen classes' logits gain `scaled row @ weights + bias`.

    That is `own_part / n` too high for one of the n rows of a class, being in its mean.
    """

    weights: Array
    bias: float
    own_part: float

    @classmethod
    def of(cls, columns: Columns, kept: Array) -> "Resemblance":
        """Of the classes that the mask `kept` marks, in the names' view."""
        assert columns.names
        view, length, scatter = columns.names.view.columns, columns.name_length, columns.moments.scatter
        means, seen = columns.moments.means[kept, view] / length, int(kept.sum())
        centre, within = means.mean(0), float(scatter.variances[view].sum()) / length**2
        # `room` is 1 less the cosine between rows of two classes.
        if seen > 1:
            room = 1 - float(seen * centre @ centre - np.vecdot(means, means).mean()) / (seen - 1)
        else:
            room = max(1 - columns.names.unrelated_cosine, within / (1 - _LEAST_KINSHIP))
        room = max(room, _LEAST_ROOM)
        # From a row of another class (0) to the row itself (1), one of its own class is at `kinship`.
        apart = min(within / room, 1)
        kinship = shrunk_kinship(1 - apart, scatter.degrees)
        spare = float(columns.counts[kept].mean()) - 1
        gain = _LOGITS * (1 + _GROWTH * room * spare / (spare + _HALF_GROWN_ROWS)) / seen**0.5
        gain *= 1 if seen > 1 else _GUESSED_ROOM_DISCOUNT
        weights = np.zeros(len(columns.centre), np.float32)
        weights[view] = gain * centre / (room * length)
        return cls(weights, -gain * ((1 - room) / room + kinship / (2 * seen)), gain * apart / seen)
