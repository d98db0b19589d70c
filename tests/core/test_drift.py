import warnings

import numpy as np
import pytest

import zslearn as zs
from zslearn.core.drift import RowLengths

X = np.random.default_rng(0).normal(size=(600, 8))


@pytest.mark.parametrize("scale", [0.01, 100])
def test_rows_of_another_scale_are_pointed_out(scale):
    lengths = RowLengths().including(X[:300])
    with pytest.warns(zs.ZslearnWarning, match="another extractor"):
        lengths.warn_of_drift(X[300:] * scale)
    with warnings.catch_warnings(action="error"):
        for row in X[300:]:
            lengths.warn_of_drift(row[None])
        lengths.including(X * scale).warn_of_drift(X * scale)
        RowLengths().including(X[:0]).warn_of_drift(X * scale)
