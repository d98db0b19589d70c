"""A generator's head blended with the closed-form model's, by a share chosen on held-out classes."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from zslearn.core.arrays import nest, section
from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.head import Head, RowScaling
from zslearn.core.types import Array
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.estimators.calibration import Evidence
from zslearn.estimators.gaussian.statistics import SCALINGS
from zslearn.estimators.generative import GenerativeClassifier
from zslearn.estimators.scalers import unpack_scalers
from zslearn.estimators.settings import Share
from zslearn.estimators.task import Learned, Task
from zslearn.estimators.validated import Judge

_SHARES = (0.0, 0.2, 0.5, 1.0)
_MOST_TYPICAL_ROWS = 500
_LUCK = 1.0  # the gain in merit, for each unit of share, that one held-out class may show by chance


@dataclass(eq=False, repr=False, kw_only=True)
class BlendedClassifier(GenerativeClassifier):
    """`network_share` is the generator's part in the scores; at 1 there is no closed-form model.

    With "auto", the network gets a share only for a gain beyond what luck would give it.
    """

    network_share: Share | Literal["auto"] = "auto"

    @abstractmethod
    def _closed_form(self, learned: Learned) -> ZeroShotClassifier:
        """The other estimator, held to the row scaling that it chose in `learned`, if it has."""

    @property
    def _blends(self) -> bool:
        """Left to choose, only a tuned Gaussian head is blended: any other was asked for by name."""
        if self.network_share == "auto":
            return self.tune and self.head == "gaussian"
        return self.network_share < 1

    def _train(self, learned: Learned, task: Task, judge: Judge | None) -> Learned:
        if not (_closed_part(learned).arrays if task.number else self._blends):
            return super()._train(learned, task, judge)
        if self.head == "mlp":
            raise InputError("The 'mlp' head cannot be blended. Set network_share=1.")
        before = _closed_part(learned)
        closed = self._closed_form(before)._learn(before, task)
        learned = learned.without("closed").updated(nest("closed", closed.arrays), closed=closed.notes)
        if not judge:
            return super()._train(learned, task, None)
        trained = super()._train(learned, task, lambda each: judge(each.choosing(network_share=1.0)))
        held_out = max(2, len(np.unique(task.y)) // 4)
        shares = _SHARES if self.network_share == "auto" else (self.network_share,)
        merits = {
            s: judge(trained.choosing(network_share=s)) - s * _LUCK / held_out**0.5 for s in shares
        }
        return trained.choosing(network_share=max(merits, key=merits.__getitem__))

    def _row_scaling(self, learned: Learned) -> RowScaling | None:
        closed = _closed_part(learned)
        return SCALINGS[closed.notes["chosen"]["scaling"]] if closed.arrays else None

    def _head(self, learned: Learned, table: ClassTable, counts: Array) -> Head:
        share, closed = self._share(learned), _closed_part(learned)
        if share == 1:
            return super()._head(learned, table, counts)
        base = self._closed_form(closed)._head(closed, table, counts)
        if share == 0:
            return base
        scaler = unpack_scalers(learned.arrays)[0]
        seen = np.flatnonzero(counts)[:_MOST_TYPICAL_ROWS]
        typical_rows = scaler.invert(learned.arrays["moments.means"][seen])
        return _mixed(base, super()._head(learned, table, counts), share, typical_rows)

    def _gathers_evidence(self, learned: Learned) -> bool:
        return super()._gathers_evidence(learned) and self._share(learned) > 0

    def _evidence(self, learned: Learned, table: ClassTable, counts: Array) -> Evidence | None:
        if self._share(learned) > 0:
            return super()._evidence(learned, table, counts)
        closed = _closed_part(learned)
        return self._closed_form(closed)._evidence(closed, table, counts)

    def _share(self, learned: Learned) -> float:
        if "closed" not in learned.notes:
            return 1.0
        unchosen = 0.0 if self.network_share == "auto" else self.network_share
        return float(learned.notes.get("chosen", {}).get("network_share", unchosen))


def _closed_part(learned: Learned) -> Learned:
    return Learned(section("closed", learned.arrays), learned.notes.get("closed", {}))


def _mixed(base: Head, other: Head, share: float, rows: Array) -> Head:
    """Two one-layer heads of equally scaled rows, with `other` brought to the same spread of scores."""
    (weight, bias), (other_weight, other_bias) = base.layers[0], other.layers[0]
    centre, other_centre = (
        np.zeros(base.width) if h.centre is None else h.centre for h in (base, other)
    )
    other_bias = other_bias + (centre - other_centre) @ other_weight
    spread, other_spread = (float(head(rows).std(axis=1).mean()) for head in (base, other))
    gain, kept = share * spread / (other_spread or 1), 1 - share
    layer = kept * weight + gain * other_weight, kept * bias + gain * other_bias
    return replace(base, layers=(layer,), squares=None if base.squares is None else kept * base.squares)
