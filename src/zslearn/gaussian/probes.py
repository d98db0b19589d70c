"""Weights for probes: random sums of a class's rows that stand in for held-out rows.

A row's weights are hashed from its content, so the sums do not depend on the order of rows or on
how they are cut into tasks and shards.
"""

from functools import cache

import numpy as np

from zslearn.core.types import Array

PROBED_CLASSES = 200
_PROBES = 1024
_FEWEST_A_CLASS, _MOST_A_CLASS = 4, 64


def probe_shape(classes: int) -> tuple[int, int]:
    """How many classes have probes, and how many each. More classes never raise the second."""
    return min(classes, PROBED_CLASSES), min(max(_PROBES // classes, _FEWEST_A_CLASS), _MOST_A_CLASS)


def row_hashes(rows: Array) -> Array:
    """64 bits for each row, from its values in float32."""
    bits = np.ascontiguousarray(rows, np.float32).view(np.uint32)
    return np.asarray(np.einsum("ij,j->i", bits, _salts(rows.shape[1])))


def probe_weights(hashes: Array, probes: int) -> Array:
    """Weights from -1 to 1, of shape (probes, rows). Asking for fewer probes gives the first ones."""
    return (_mixed(_salts(probes)[:, None] + hashes).view(np.int64) / 2.0**63).astype(np.float32)


@cache
def _salts(count: int) -> Array:
    return _mixed(np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15))


def _mixed(values: Array) -> Array:
    """The SplitMix64 finaliser."""
    values = (values ^ (values >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray(values ^ (values >> 31))
