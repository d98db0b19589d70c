"""The default method: a closed-form generative model that tunes itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, fields
from numbers import Real
from typing import Any, Literal, TypeAlias, cast

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.limits import require_within
from zslearn.core.threads import is_small, one_blas_thread
from zslearn.core.types import Array
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.estimators.settings import Positive, Share, Weight
from zslearn.fitting.calibration import HeldOutScores
from zslearn.fitting.task import Learned, Task
from zslearn.gaussian.gathering import gather
from zslearn.gaussian.model import GaussianModel
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.state import GaussianState
from zslearn.gaussian.statistics import SCALINGS, class_keys
from zslearn.gaussian.tuning import tune
from zslearn.model.head import Head

Auto: TypeAlias = Literal["auto"]

_MOST_MEAN_VALUES = 60_000_000


@dataclass(eq=False, repr=False)
class Gaussian(ZeroShotClassifier):
    """Gaussian classes whose means a Gaussian process predicts from their descriptions.

    It keeps statistics rather than rows, so learning task by task ends where one fit ends. Each
    setting left at "auto" is chosen on held-out classes, and reported in `chosen_`.

    Parameters
    ----------
    scaling : {"auto", "none", "unit", "root"}
        Leave each row as it is, give it unit length, or take square roots and then unit length.
    standardise : float or "auto"
        The power of its spread that divides each column.
    shrinkage : float or "auto"
        How far the covariance moves toward a multiple of the identity.
    description_scaling : {"auto", "none", "root", "standard"}
        Leave attributes as they are, take square roots, or standardise their columns.
    part_weights : sequence of float, or "auto"
        A weight for each part of the class table.
    gamma : float or "auto"
        The kernel's inverse squared length scale. Near 0 the regression is linear.
    noise : float or "auto"
        The variance of what descriptions cannot predict of a mean.
    residual_share : float or "auto"
        How much of the prediction errors' covariance joins the metric.
    levelling : float or "auto"
        How far the means' lengths are made equal, from a log-density (0) to a cosine (1).
    pull : float or "auto"
        How strongly a mean of few rows is drawn toward its prediction.
    spread_share : float or "auto"
        The weight of each class's own column variances.

    Examples
    --------
    >>> import zslearn as zs
    >>> classes = zs.ClassTable(["low", "middle", "high"], [[0], [1], [2]])
    >>> model = Gaussian(classes).fit([[0.1], [-0.1], [2.1], [1.9]], ["low", "low", "high", "high"])
    >>> model.predict([[2.0]]).tolist()
    ['high']
    """

    _: KW_ONLY
    scaling: Literal["auto", "none", "unit", "root"] = "auto"
    standardise: Auto | Share = "auto"
    shrinkage: Auto | Share = "auto"
    description_scaling: Literal["auto", "none", "root", "standard"] = "auto"
    part_weights: Auto | list | tuple = "auto"
    gamma: Auto | Positive = "auto"
    noise: Auto | Positive = "auto"
    residual_share: Auto | Weight = "auto"
    levelling: Auto | Share = "auto"
    pull: Auto | Positive = "auto"
    spread_share: Auto | Share = "auto"

    name = "gaussian"
    streams = True
    needs_descriptions = False
    initial_state = None

    def _learn(self, state: GaussianState | None, task: Task) -> GaussianState:
        _require_room(task.table, task.X.shape[1])
        fixed = self._fixed_settings(task.table)
        earlier = state.statistics if state else None
        scalings = list(earlier.moments if earlier else SCALINGS)
        if self.scaling not in ("auto", *scalings):
            raise InputError(
                f"This model kept no statistics for scaling={self.scaling!r}. "
                f"Use one of {scalings}, or fit it again."
            )
        statistics = gather(
            task.X,
            task.y,
            task.weights,
            task.table,
            scalings if self.scaling == "auto" else [self.scaling],
        )
        if earlier:
            statistics = earlier + statistics
        return GaussianState(statistics.anonymised(), tune(statistics, task.table, **fixed))

    def _head(self, state: GaussianState, table: ClassTable, counts: Array) -> Head:
        with _model(state, table) as model:
            return model.head()

    def _evidence(self, state: GaussianState, table: ClassTable, counts: Array) -> HeldOutScores | None:
        with _model(state, table) as model:
            return model.held_out_scores()

    def _sample(
        self, state: GaussianState, table: ClassTable, y: Array, rng: np.random.Generator
    ) -> Array:
        with _model(state, table) as model:
            return model.sample(y, rng)

    def _unpack(self, learned: Learned) -> GaussianState:
        return GaussianState.unpack(learned)

    @property
    def means_(self) -> Array:
        """The mean of each class's scaled training rows; NaN for a class with none."""
        statistics, scaling = self._state.statistics, self._state.settings.scaling
        means = np.full((len(self.classes_), self.n_features_in_), np.nan)
        keys = class_keys(self.predictor_.classes.names)[self.seen_]
        means[self.seen_] = statistics.moments[scaling].means[np.searchsorted(statistics.keys, keys)]
        return means

    @property
    def covariance_(self) -> Array:
        """The pooled within-class covariance of the scaled training rows, before shrinkage."""
        scatter = self._state.statistics.moments[self._state.settings.scaling].scatter
        return scatter.dense / max(scatter.degrees, 1)

    @property
    def _state(self) -> GaussianState:
        return cast(GaussianState, self._fit.state)

    def _fixed_settings(self, table: ClassTable) -> dict[str, Any]:
        settings = {field.name: getattr(self, field.name) for field in fields(Hyperparameters)}
        fixed = {name: value for name, value in settings.items() if value != "auto"}
        if "part_weights" in fixed:
            weights = fixed["part_weights"] = tuple(self.part_weights)
            valid = all(isinstance(weight, Real) and 0 <= float(weight) < np.inf for weight in weights)
            if not valid or len(weights) != len(table.parts):
                raise InputError(
                    "part_weights must hold a number from 0 for each part of the class table: "
                    f"{[part.name for part in table.parts]}. It is {list(weights)}."
                )
        return fixed


def _require_room(table: ClassTable, width: int) -> None:
    remedy = "Reduce the features, e.g. by PCA, or split the classes among several models."
    require_within(len(table) * width, _MOST_MEAN_VALUES, "classes x feature columns", remedy)


@contextmanager
def _model(state: GaussianState, table: ClassTable) -> Iterator[GaussianModel]:
    seen, width = state.statistics.moments[state.settings.scaling].means.shape
    _require_room(table, width)
    with one_blas_thread(is_small(seen, width)):
        yield GaussianModel(state.statistics, table, state.settings)
