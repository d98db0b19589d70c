"""The default method: a closed-form generative model that tunes itself."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import partial
from numbers import Real
from typing import Any, Literal, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Examples
from zslearn.core.errors import InputError, warn
from zslearn.core.limits import require_room
from zslearn.core.threads import is_small, one_blas_thread
from zslearn.core.types import Array
from zslearn.data.descriptions import NAME_PART
from zslearn.encoders.inputs import Found
from zslearn.estimators.base import Built, ZeroShotClassifier
from zslearn.estimators.finetuning import distinct_texts, frozen_with_texts, with_view
from zslearn.estimators.settings import Positive, Share, Weight
from zslearn.estimators.state import Fit
from zslearn.estimators.tasks import task_of
from zslearn.fitting.calibration import HeldOutScores
from zslearn.fitting.class_statistics import padded
from zslearn.fitting.regrouping import Regrouping
from zslearn.fitting.task import Learned, Task
from zslearn.fitting.views import View
from zslearn.gaussian.baseline import SMALL_CHANGE, Baseline
from zslearn.gaussian.editing import regrouped, without_rows
from zslearn.gaussian.gathering import gather
from zslearn.gaussian.model import GaussianModel
from zslearn.gaussian.names import Names
from zslearn.gaussian.settings import Hyperparameters
from zslearn.gaussian.state import GaussianState
from zslearn.gaussian.statistics import SCALINGS, Statistics, class_keys, row_scaling
from zslearn.gaussian.tuning import tune
from zslearn.gaussian.unlabelled.learning import checked_shares, learn_pile
from zslearn.gaussian.validation import Validation
from zslearn.model.calibration import Calibration
from zslearn.model.head import Head

Auto: TypeAlias = Literal["auto"]


@dataclass(eq=False, repr=False)
class Gaussian(ZeroShotClassifier):
    """Gaussian classes whose means a Gaussian process predicts from their descriptions.

    Where one encoder reads both the inputs and the class names it needs no example: the names are
    its prior, and examples correct them. It keeps statistics rather than rows, so learning task by
    task ends where one fit ends. Each setting left at "auto" starts at a prior, moves as far as
    held-out classes justify, and is reported in `chosen_`.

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
    name_weight : float or "auto"
        The weight of the cosine to each class's name, where names and rows share a space.
    view_weights : sequence of float, or "auto"
        A weight for each view of a row, such as the vectors of two encoders.
    class_shares : dict, optional
        How common each class is among the unlabelled rows, in any unit; a class left out has none.
        Without it the shares are estimated.
    finetune : bool
        Whether `fit` also adapts the text encoder to the examples. If held-out ones show no gain, it
        warns and keeps the frozen encoder. Later tasks never change the encoder.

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
    name_weight: Auto | Weight = "auto"
    view_weights: Auto | list | tuple = "auto"
    class_shares: dict | None = None
    finetune: bool = False

    name = "gaussian"
    streams = True
    starts_from_names = True
    learns_from_unlabelled = True
    needs_descriptions = False
    initial_state = None

    def _adapted(
        self, start: Fit, found: Found, examples: Examples, sample_weight: ArrayLike | None
    ) -> tuple[Fit, Examples]:
        if not self.finetune:
            return start, examples
        examples = frozen_with_texts(found, examples)
        start = replace(start, encoder=examples.encoder)
        rows, weights = distinct_texts(examples, sample_weight)
        task = task_of(start, rows, weights, None, self.shared_space)
        from zslearn.gaussian.finetuning import finetune

        if not (kept := finetune(task, rows, partial(self._learn, None))):
            return start, examples
        examples = with_view(examples, kept[0])
        state = GaussianState(None, Hyperparameters(), (), finetuning=kept[1])
        return replace(start, encoder=examples.encoder, state=state), examples

    def _learn(self, state: GaussianState | None, task: Task) -> GaussianState:
        require_room(len(task.table), task.X.shape[1])
        state = replace(state or GaussianState(None, Hyperparameters(), ()), views=task.views)
        statistics = earlier = state.statistics
        if len(task.y):
            statistics = gather(task, self._scalings(state, task))
            statistics = earlier + statistics if earlier else statistics
            repeats = statistics.repeats.sum() - (earlier.repeats.sum() if earlier else 0)
            if repeats and not task.is_trial:
                warn(f"{repeats:,} of the examples repeat others, and add no certainty.")
        if task.unlabelled is None:
            return self._changed(state, statistics, task.table)
        return self._with_pile(self._retuned(state, statistics, task.table), task, task.unlabelled)

    def _with_pile(self, state: GaussianState, task: Task, pile: Array) -> GaussianState:
        shares = checked_shares(self.class_shares, task.table)
        head, calibration, validations = self._from_labels(state, task.table, task.counts, True)
        if head.scaling != state.row_scaling:
            raise InputError(
                "To learn from unlabelled rows before any example, leave scaling at 'auto'."
            )
        found = learn_pile(pile, head, calibration, state, task.table, shares)
        baseline = replace(Baseline.of(task.table, task.counts), validations=validations)
        found = state.pile.followed_by(found) if state.pile else found
        return replace(state, pile=found, baseline=baseline if validations else None)

    def _regroup(self, state: GaussianState, change: Regrouping) -> GaussianState:
        state = replace(state, pile=state.pile and state.pile.regrouped(change))
        statistics = state.statistics and regrouped(state.statistics, change)
        if state.baseline and change.only_renames:
            return replace(state, statistics=statistics)
        return self._changed(state, statistics, change.after)

    def _forget(self, state: GaussianState, task: Task) -> GaussianState:
        statistics = without_rows(state.statistics, task)
        if state.pile:
            warn("The forgotten rows shaped what the unlabelled ones taught, so learn those again.")
            state = replace(state, pile=None, baseline=None)
        return self._changed(state, statistics, task.table)

    def _changed(
        self, state: GaussianState, statistics: Statistics | None, table: ClassTable
    ) -> GaussianState:
        """The state with other statistics. If it keeps a baseline, `_built` says when to retune."""
        old, baseline = state.statistics, state.baseline
        if baseline and old and statistics and old.moments.keys() == statistics.moments.keys():
            return replace(state, statistics=statistics, baseline=baseline.after(old, statistics))
        return self._retuned(state, statistics, table)

    def _with_new_settings(self, state: GaussianState | None) -> GaussianState | None:
        return state and replace(state, baseline=None)

    def _retuned(
        self, state: GaussianState, statistics: Statistics | None, table: ClassTable
    ) -> GaussianState:
        state = replace(state, statistics=statistics and statistics.anonymised(), baseline=None)
        frozen = state.frozen
        settings = tune(
            frozen.statistics, table, frozen.views, **self._fixed_settings(table, frozen.views)
        )
        settings = state.finetuning.settings(settings) if state.finetuning else settings
        return replace(state, settings=settings)

    def _is_settled(self, state: GaussianState, table: ClassTable, counts: Array) -> bool:
        if not (old := state.baseline):
            return True
        now = Baseline.of(table, counts)
        return not (old.needs_tuning(now, 0) or old.needs_validation(now, 0))

    def _built(self, state: GaussianState, table: ClassTable, counts: Array, settle: bool) -> Built:
        baseline, tolerance = Baseline.of(table, counts), 0 if settle else SMALL_CHANGE
        if old := state.baseline:
            if old.is_outdated or old.needs_tuning(baseline, tolerance):
                state = self._retuned(state, state.statistics, table)
            elif old.needs_validation(baseline, tolerance):
                baseline = replace(old, unseen=baseline.unseen, validations=())
            else:
                baseline = old
        head, calibration, validations = self._from_labels(
            state, table, counts, self.calibrate or bool(state.pile), *baseline.validations
        )
        if state.pile:
            head, calibration = state.pile.applied(head, calibration, counts)
        if not validations:
            return Built(state, head, calibration, None)
        state = replace(state, baseline=replace(baseline, validations=validations))
        return Built(state, head, calibration, validations[0].outlook)

    def _from_labels(
        self,
        state: GaussianState,
        table: ClassTable,
        counts: Array,
        calibrate: bool,
        earlier: Validation | None = None,
        earlier_finetuned: Validation | None = None,
    ) -> tuple[Head, Calibration, tuple[Validation, ...]]:
        if not state.statistics:
            return self._head(state, table, counts), Calibration(), ()
        with _model(state.frozen, table, earlier) as model:
            frozen, validation = model.head(), model.validation(calibrate)
            calibration = model.calibration() if calibrate else Calibration()
        if not state.finetuning:
            return frozen, calibration, (validation,)
        with _model(state, table, earlier_finetuned) as model:
            head, finetuned = model.head(), model.validation(calibrated=False)
        head = state.finetuning.with_cosines(head, state, table)
        if calibrate:
            calibration = state.finetuning.calibration(calibration, frozen, head, counts)
        return head, calibration, (validation, finetuned)

    def _head(self, state: GaussianState, table: ClassTable, counts: Array) -> Head:
        if not state.statistics and (names := Names.of(table, np.arange(len(table)), state.views)):
            return names.head(row_scaling("unit", state.views), len(state.views))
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
        self._settle()
        means = np.full((len(self.classes_), self.n_features_in_), np.nan)
        if statistics := self._state.statistics:
            places = np.searchsorted(
                statistics.keys, class_keys(self.predictor_.classes.names)[self.seen_]
            )
            means[self.seen_] = statistics.moments[self._state.settings.scaling].means[places]
        return means

    @property
    def covariance_(self) -> Array:
        """The pooled within-class covariance of the scaled training rows, before shrinkage."""
        self._settle()
        if not (statistics := self._state.statistics):
            return np.zeros((self.n_features_in_, self.n_features_in_))
        scatter = statistics.moments[self._state.settings.scaling].scatter
        return scatter.dense / max(scatter.degrees, 1)

    @property
    def class_shares_(self) -> Array | None:
        """Each class's estimated share of the unlabelled rows; None if there were none."""
        if not (pile := self._state.pile):
            return None
        return padded(pile.totals / pile.totals.sum(), len(self.classes_))[self._fit.order]

    @property
    def n_unlabelled_(self) -> int:
        """The number of unlabelled rows learned from, not counting repeats within a pile."""
        return round(float(self._state.pile.totals.sum())) if self._state.pile else 0

    @property
    def _state(self) -> GaussianState:
        return cast(GaussianState, self._fit.state)

    def _scalings(self, state: GaussianState | None, task: Task) -> list[str]:
        """The row scalings under which to keep statistics. What a pile taught holds under one."""
        earlier = state.statistics if state else None
        kept = (
            [state.settings.scaling]
            if state and state.pile
            else list(earlier.moments if earlier else SCALINGS)
        )
        if self.scaling == "auto":  # names are compared with rows by their cosine
            return ["unit"] if "unit" in kept and any(view.parts for view in task.views) else kept
        if self.scaling not in kept:
            raise InputError(
                f"This model kept no statistics for scaling={self.scaling!r}. "
                f"Use one of {kept}, or fit it again."
            )
        return [self.scaling]

    def _fixed_settings(self, table: ClassTable, views: tuple[View, ...]) -> dict[str, Any]:
        settings = {field.name: getattr(self, field.name) for field in fields(Hyperparameters)}
        fixed = {name: value for name, value in settings.items() if value != "auto"}
        if "part_weights" in fixed:
            parts, weights = [part.name for part in table.parts], list(self.part_weights)
            if len(weights) == len(parts) - 1 and NAME_PART in parts:
                weights.insert(parts.index(NAME_PART), 1.0)
            what = f"each part of the class table: {parts}"
            fixed["part_weights"] = _checked_weights("part_weights", weights, len(parts), what)
        if "view_weights" in fixed:
            what = f"each of the {len(views)} views of a row"
            fixed["view_weights"] = _checked_weights(
                "view_weights", list(self.view_weights), len(views), what
            )
            if not any(fixed["view_weights"]):
                raise InputError("view_weights must not all be 0.")
        return fixed


def _checked_weights(name: str, weights: list[Any], count: int, what: str) -> tuple[float, ...]:
    valid = all(isinstance(weight, Real) and 0 <= float(weight) < np.inf for weight in weights)
    if not valid or len(weights) != count:
        raise InputError(f"{name} must hold a number from 0 for {what}. It is {weights}.")
    return tuple(weights)


@contextmanager
def _model(
    state: GaussianState, table: ClassTable, earlier: Validation | None = None
) -> Iterator[GaussianModel]:
    if not state.statistics:
        raise InputError("This model knows only its classes' names. Teach it some examples first.")
    width = state.views[-1].stop
    require_room(len(table), width)
    with one_blas_thread(is_small(len(state.statistics.keys), width)):
        yield GaussianModel(state, table, earlier)
