"""A model whose last view comes from an encoder that was fine-tuned on its rows.

That view has memorised them, so cross-validation would flatter it. Settings, rejection and the outlook
come from the frozen views alone, and the rest from a trial on rows that the encoder had not met.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.types import Array, Json
from zslearn.gaussian.names import UNIT, Names
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.statistics import class_keys
from zslearn.model.calibration import Calibration
from zslearn.model.head import Head

if TYPE_CHECKING:
    from zslearn.gaussian.state import GaussianState

_WEIGHT = 0.25  # times that of all the frozen views
_COSINE_LOGITS = 3.0
_SEEN_COSINE = 0.1  # how much nearer any input lies to rows than to a name alone


@dataclass(frozen=True)
class Finetuning:
    """The encoder met `rows` rows. The other fields correct the frozen model's calibration.

    `temperature` is a factor, and `margin` is in that model's logits.
    """

    rows: int
    temperature: float
    margin: float

    def to_json(self) -> Json:
        return {"rows": self.rows, "temperature": self.temperature, "margin": self.margin}

    @classmethod
    def from_json(cls, fields: Json | None) -> "Finetuning | None":
        return cls(fields["rows"], fields["temperature"], fields["margin"]) if fields else None

    @staticmethod
    def settings(frozen: Hyperparameters) -> Hyperparameters:
        return replace(frozen, view_weights=(*frozen.view_weights, _WEIGHT * sum(frozen.view_weights)))

    @staticmethod
    def with_cosines(head: Head, state: "GaussianState", table: ClassTable) -> Head:
        """Adds the cosine, in the last view, to the sum of a class's rows and its name.

        The Gaussians can only guess where an unseen class lies in that view. Its name says so, since
        the encoder learned names and rows together, and has not moved far from the frozen one.
        """
        names = Names.of(table, np.arange(len(table)), state.views[:1])
        if not (names and state.statistics):
            return head
        statistics, view = state.statistics.distinct(), state.views[-1].columns
        moments, keys = statistics.moments[state.settings.scaling], class_keys(table.names)
        centre, seen = moments.means[:, view].mean(0), np.isin(keys, statistics.keys)
        length = np.sqrt(centre @ centre + moments.variances[view].sum()) or 1.0
        sums = statistics.counts[:, None] * (moments.means[:, view] - centre) / length
        directions = names.vectors - names.vectors.mean(0)
        directions[seen] += sums[np.searchsorted(statistics.keys, keys[seen])]
        weight = np.zeros((head.width, len(table)))
        weight[view] = _COSINE_LOGITS * UNIT(directions).T / length
        return head.mixed(1, weight, -centre @ weight[view] - _COSINE_LOGITS * _SEEN_COSINE * seen)

    def calibration(
        self, frozen: Calibration, frozen_head: Head, head: Head, counts: Array
    ) -> Calibration:
        """Rows learned later were not memorised, so the correction fades as they arrive."""
        share = min(self.rows / counts.sum(), 1)
        familiarity = frozen.familiarity or frozen_head.shifted(-frozen.margin * (counts > 0))
        return replace(
            frozen,
            margin=float(frozen.margin + share * self.margin * frozen.temperature),
            temperature=float(frozen.temperature * self.temperature**share),
            familiarity=_widened(familiarity, head),
        )


def _widened(narrow: Head, wide: Head) -> Head:
    """A linear head that takes the rows of `wide`, and ignores their further columns."""
    (weight, bias), more = narrow.layers[0], (0, wide.width - narrow.width)
    centre = None if narrow.centre is None else np.pad(narrow.centre, more)
    squares = None if narrow.squares is None else np.pad(narrow.squares, (more, (0, 0)))
    return Head(((np.pad(weight, (more, (0, 0))), bias),), wide.scaling, centre, squares)
