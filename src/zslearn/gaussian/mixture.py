"""How far to believe the names, and how far the Gaussians, given how the examples bear them out.

The constants are a prior: they were fitted once, on validation rows of many text and photo sets.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from zslearn.core.types import Array
from zslearn.fitting.class_statistics import padded
from zslearn.gaussian.names import prior_shrinkage
from zslearn.gaussian.whitening import Columns

_OVERCONFIDENCE = 3.5
_ROW_VARIANCE = 0.84  # what a row adds to the variance of a centre, over what a class adds
_HALF_TRUSTED_CLASSES, _HALF_TRUSTED_CENTRE, _HALF_TRUSTED_ROWS = 0.43, 150, 6.3
_YIELD_TO_CLASSES, _YIELD_TO_DOUBT, _CENTRING_BY_DOUBT = 0.29, 3.7, 7.7
_OWN_NAME_SHARE = 0.32
_SEEN_BONUS, _SEEN_MARGIN, _MARGIN_BY_KINSHIP = 0.5, 2.4, 2.0
_NOISY_SPREAD, _CLEAR_SPREAD, _NOISY_CLARITY = 0.06, 0.12, 0.25
_PRIOR_PAIRS, _MOST_COMPARED = 10, 200
_PRIOR_KINSHIP, _PRIOR_DEGREES = 0.3, 2


@dataclass(frozen=True, eq=False)
class Agreement:
    """What the seen classes' means show of the names, and of each other.

    `own_logits` has each mean's logit for its own name. `confusion` says how often other names beat
    that one, from 0 to 1 at chance, for the first classes only.
    """

    own_logits: Array
    confusion: Array
    kinship: float
    clarity: float

    @classmethod
    def of(cls, columns: Columns) -> "Agreement":
        means, weights = columns.moments.means.astype(np.float32), columns.name_weights
        own, first = np.vecdot(means, weights.T[: len(means)]), slice(_MOST_COMPARED)
        beaten = expit(means[first] @ weights - own[first, None]).sum(1) - 0.5
        confusion = 2 * beaten / max(weights.shape[1] - 1, 1)
        within = float(columns.scatter.variances.sum())
        return cls(
            own, confusion, kinship(columns.means, within, columns.counts), clarity(columns.means)
        )

    def doubt(self, weights: Array) -> float:
        """Names are in doubt where they confuse classes that the rows tell apart."""
        seen, weights = np.count_nonzero(weights), weights[: len(self.confusion)]
        confusion = float(weights @ self.confusion / (weights.sum() + 1))
        return float(confusion * (seen - 1) / (seen + 1) * self.kinship / _PRIOR_KINSHIP)


@dataclass(frozen=True, eq=False)
class Mixture:
    """A class's logit is `density * its log-density + names * its name's logit + offsets`."""

    density: float
    names: float
    offsets: Array

    @classmethod
    def of(cls, columns: Columns, agreement: Agreement, kept: Array, name_weight: float) -> "Mixture":
        """Of the seen classes that the mask `kept` marks."""
        counts, classes = columns.counts * kept, columns.name_weights.shape[1]
        seen, rows, weights = int(kept.sum()), int(counts.sum()), counts / (counts + 1)
        # The seen classes stand for all of them, the better the fewer are missing.
        variance = 1 / (seen - 0.5) - 1 / (classes - 0.5) + _ROW_VARIANCE / rows
        trust, doubt = 1 / (1 + _HALF_TRUSTED_CLASSES * variance), agreement.doubt(weights)
        density = trust * (1 - prior_shrinkage(len(columns.centre))) / _OVERCONFIDENCE
        density *= agreement.clarity ** (seen / rows)
        names = name_weight * (1 - _YIELD_TO_CLASSES * trust)
        names *= float(np.exp(-_YIELD_TO_DOUBT * doubt * (rows - seen) / (rows + seen)))

        # Some names lie near every input. Many classes can tell which, and so can few where names fail.
        centring = 1 / (1 + _HALF_TRUSTED_CENTRE * variance * np.exp(-_CENTRING_BY_DOUBT * doubt))
        centre = (kept @ columns.moments.means / seen).astype(np.float32)
        offsets = -names * centring * (centre @ columns.name_weights)
        # Some names lie far even from their own class.
        own = agreement.own_logits - agreement.own_logits[kept].mean()
        of_seen = -names * _OWN_NAME_SHARE * weights * own
        of_seen += _SEEN_BONUS * (seen - 1) / (seen + 1)
        of_seen -= (
            _SEEN_MARGIN * (seen - 1) / max(classes - 1, 1) * counts / (counts + _HALF_TRUSTED_ROWS)
        )
        of_seen -= _MARGIN_BY_KINSHIP * (agreement.kinship - _PRIOR_KINSHIP)
        return cls(density, names, (offsets + padded(of_seen * kept, classes)).astype(np.float32))


def kinship(means: Array, within: float, counts: Array) -> float:
    """The correlation between two rows of a class, given the pooled variance `within` classes."""
    classes, degrees = len(counts), int((counts - 1).sum())
    if classes < 2:
        return _PRIOR_KINSHIP
    total = float(means.var(0, ddof=1).sum()) + within * float(np.mean(1 - 1 / counts))
    return shrunk_kinship(max(1 - within / total, 0) if total else 0, degrees)


def shrunk_kinship(measured: float, degrees: int) -> float:
    return (degrees * measured + _PRIOR_DEGREES * _PRIOR_KINSHIP) / (degrees + _PRIOR_DEGREES)


def clarity(means: Array) -> float:
    """How far lone rows can speak for their classes, up to 1, from the classes' centred means.

    Real classes come in families. Means that are all equally unrelated are mostly noise.
    """
    means = means[:_MOST_COMPARED]
    products, classes = means @ means.T, len(means)
    pairs, variance = max(classes * (classes - 3) / 2, 0), 0.0  # centring fixes the other products
    if pairs and (square := float(products.diagonal().mean())):
        variance = float(products[np.triu_indices(classes, 1)].var()) / square**2
    spread = ((pairs * variance + _PRIOR_PAIRS * _CLEAR_SPREAD**2) / (pairs + _PRIOR_PAIRS)) ** 0.5
    return float(np.interp(spread, (_NOISY_SPREAD, _CLEAR_SPREAD), (_NOISY_CLARITY, 1)))
