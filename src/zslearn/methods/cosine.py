"""Plain zero-shot classification: the class whose name's vector is nearest."""

from dataclasses import dataclass

import numpy as np

from zslearn.core.types import Array
from zslearn.estimators.by_names import KeptRows, NameClassifier
from zslearn.estimators.settings import Positive


@dataclass(eq=False, repr=False, kw_only=True)
class Cosine(NameClassifier):
    """The class whose name's vector has the highest cosine with the input. It ignores examples.

    Parameters
    ----------
    logit_scale : float
        What multiplies the cosines before the softmax. It changes no answer.

    References
    ----------
    Radford et al., "Learning Transferable Visual Models From Natural Language Supervision", ICML 2021.

    Examples
    --------
    >>> model = Cosine(["cat", "dog", "horse"])
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "cosine"
    keeps_rows = False

    logit_scale: Positive = 100.0

    def _logits(self, rows: KeptRows, names: Array | None, classes: int) -> tuple[Array, Array]:
        assert names is not None
        return self.logit_scale * names.T, np.zeros(classes)
