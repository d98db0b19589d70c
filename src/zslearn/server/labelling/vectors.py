"""A pile's vectors, made a moment's work at a time."""

from collections.abc import Iterable
from time import monotonic

import numpy as np

from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId
from zslearn.core.types import Array
from zslearn.encoders.inputs import Unencoded, encoded

_SECONDS_A_STEP = 0.25  # the longest that a new label should wait for the encoder
_FIRST_STEP, _LONGEST_STEP = 4, 512
_SHOWN_LETTERS = 80


class Vectors:
    """`items` are those encoded so far, and `rows` their positions. Both only grow.

    `unreadable` gives the reason for each input that the encoder could not read.
    """

    def __init__(self, items: Iterable[str], encoder: EncoderId, width: int) -> None:
        self._all, self._encoder = list(items), encoder
        self._X = np.empty((len(self._all), width), np.float32)
        self._step = _FIRST_STEP
        self.items: list[str] = []
        self.rows: dict[str, int] = {}
        self.unreadable: dict[str, str] = {}

    @property
    def total(self) -> int:
        return len(self._all)

    @property
    def done(self) -> int:
        return len(self.items) + len(self.unreadable)

    @property
    def waiting(self) -> int:
        return self.total - self.done

    def examples(self, rows: Array | slice) -> Examples:
        return Examples(self._X[: len(self.items)][rows], encoder=self._encoder)

    def labelled(self, labels: dict[str, str]) -> Examples:
        """The encoded inputs that have a label, which are also the `ids`."""
        items = [item for item, label in labels.items() if label and item in self.rows]
        X, y = self._X[[self.rows[item] for item in items]], [labels[item] for item in items]
        return Examples(X, np.array(y, str), np.array(items, object), self._encoder)

    def unlabelled(self, labels: dict[str, str]) -> Array:
        """The other rows. As the pile is shuffled, the first few are a random sample."""
        return np.flatnonzero([not labels.get(item) for item in self.items])

    def encode_more(self) -> None:
        start = monotonic()
        self._encode(self._all[self.done : self.done + self._step])
        # A cache hit is quick, and says little about the next inputs, so steps grow slowly.
        growth = min(2, _SECONDS_A_STEP / max(monotonic() - start, 1e-6))
        self._step = min(max(round(self._step * growth), 1), _LONGEST_STEP)

    def _encode(self, items: list[str]) -> None:
        found = Unencoded(self._encoder.kind, items)
        examples = encoded(found, self._encoder, skip_unreadable=True)
        reasons = [""] * len(items) if examples.unreadable is None else examples.unreadable.tolist()
        for item, vector, reason in zip(items, examples.X, reasons, strict=True):
            if reason:
                shown = item[:_SHOWN_LETTERS] if found.kind == "text" else item
                self.unreadable[item] = f"{shown}: {reason}"
            else:
                self._X[len(self.items)] = vector
                self.rows[item] = len(self.items)
                self.items.append(item)
