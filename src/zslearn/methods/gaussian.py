"""The default method: a closed-form generative model that tunes itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, asdict, dataclass, fields
from numbers import Real
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.head import Head
from zslearn.core.limits import require_within
from zslearn.core.threads import is_small, one_blas_thread
from zslearn.core.types import Array
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.estimators.calibration import Evidence
from zslearn.estimators.gaussian.choice import Choice
from zslearn.estimators.gaussian.gathering import gather
from zslearn.estimators.gaussian.model import GaussianModel
from zslearn.estimators.gaussian.search import tune
from zslearn.estimators.gaussian.statistics import SCALINGS, Statistics
from zslearn.estimators.settings import Positive, Share, Weight
from zslearn.estimators.task import Learned, Task

Auto: TypeAlias = Literal["auto"]

_MOST_MEAN_VALUES = 60_000_000


@dataclass(eq=False, repr=False)
class Gaussian(ZeroShotClassifier):
    """Gaussian classes whose means a Gaussian process predicts from their descriptions.

    It keeps statistics rather than rows, so learning task by task ends where one fit ends. Each
    setting left at "auto" is chosen on held-out classes, and reported in `chosen_`.

    Settings: `scaling` of each row (none, unit length, or a square root and then unit length);
    `standardise`, the power of its spread that divides each column; `shrinkage` of the covariance
    toward a multiple of the identity; `description_scaling` (none, a square root, or standardised
    columns); `part_weights`, one for each part of the class table; the kernel's `gamma` and
    `noise`; `residual_share`, how much of the prediction errors' covariance joins the metric;
    `levelling` of the means' lengths, from log-density (0) to cosine (1); `pull` of a few-shot
    mean toward its prediction; `spread_share`, the weight of per-class variances.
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

    name: ClassVar[str] = "gaussian"
    streams: ClassVar[bool] = True

    def _learn(self, learned: Learned, task: Task) -> Learned:
        _require_room(task.table, task.X.shape[1])
        fixed = self._fixed_settings(task.table)
        earlier = Statistics.unpack(learned.arrays) if learned.arrays else None
        scalings = list(earlier.moments if earlier else SCALINGS)
        if self.scaling not in ("auto", *scalings):
            raise InputError(
                f"This model kept no statistics for scaling={self.scaling!r}. "
                f"Use one of {scalings}, or fit it again."
            )
        statistics = gather(
            task.X, task.y, task.table, scalings if self.scaling == "auto" else [self.scaling]
        )
        if earlier:
            statistics = earlier + statistics
        choice = tune(statistics, task.table, **fixed)
        chosen = asdict(choice) | {"part_weights": list(choice.part_weights)}
        return Learned(statistics.pack(), {"chosen": chosen})

    def _head(self, learned: Learned, table: ClassTable, counts: Array) -> Head:
        with _model(learned, table) as model:
            return model.head()

    def _evidence(self, learned: Learned, table: ClassTable, counts: Array) -> Evidence | None:
        with _model(learned, table) as model:
            return model.evidence()

    def _sample(self, learned: Learned, table: ClassTable, y: Array, rng: np.random.Generator) -> Array:
        with _model(learned, table) as model:
            return model.sample(y, rng)

    def _fixed_settings(self, table: ClassTable) -> dict[str, Any]:
        settings = {field.name: getattr(self, field.name) for field in fields(Choice)}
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
def _model(learned: Learned, table: ClassTable) -> Iterator[GaussianModel]:
    choice = Choice(**learned.notes["chosen"])
    statistics = Statistics.unpack(learned.arrays, [choice.scaling])
    seen, width = statistics.moments[choice.scaling].means.shape
    _require_room(table, width)
    with one_blas_thread(is_small(seen, width)):
        yield GaussianModel(statistics, table, choice)
