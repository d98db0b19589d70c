"""The scikit-learn estimator that every method extends."""

import copy
import secrets
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self, cast

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Examples, required_labels
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError, ModelFileError, TrainingError, listing, warn
from zslearn.core.features import require_finite
from zslearn.core.files import PathLike
from zslearn.core.limits import FEWEST_CLASSES_TO_HOLD_OUT
from zslearn.core.metrics import class_accuracy
from zslearn.core.types import Array, Json
from zslearn.data.classes import Classes, find_classes, read_classes
from zslearn.data.encoding import classes_of_labels, encode_task
from zslearn.encoders.inputs import Encoder, Found
from zslearn.estimators.docstrings import with_every_setting
from zslearn.estimators.edits import removing, renaming
from zslearn.estimators.labels import checked_weights, distinct_labels, new_labels, renumbered
from zslearn.estimators.settings import INPUT_PARAMETERS, Whole, check_settings
from zslearn.estimators.state import Fit, by_name
from zslearn.estimators.suspects import find_suspects
from zslearn.estimators.tasks import first_inputs, require_learnable, require_names, task_of
from zslearn.fitting.calibration import HeldOutScores, calibrate, outlook
from zslearn.fitting.regrouping import Regrouping
from zslearn.fitting.task import Learned, State, Task
from zslearn.fitting.views import views_of
from zslearn.model.calibration import Calibration, Outlook
from zslearn.model.drift import length_range
from zslearn.model.file import ModelFile
from zslearn.model.head import Head
from zslearn.model.predictor import Among, Predictor
from zslearn.model.suggestions import suggest


class Built(NamedTuple):
    """All that predicts, and the state with whatever building it added."""

    state: State
    head: Head
    calibration: Calibration
    outlook: Outlook | None


@dataclass(eq=False, repr=False)
class ZeroShotClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Classifies among all described classes; those with no training rows are unseen.

    A method supplies `_learn`, `_head` and `_evidence`, and `_sample` if it is generative.

    Parameters
    ----------
    classes : list, dict, DataFrame, path or ClassTable
        Every class: a list of names, a dict from each name to its sentence or sentences, or a table
        of attributes, categories and sentences. Without it, the labels are the classes.
    encoder : str or path
        What turns texts or pictures into vectors: a hub name or a folder.
    description_encoder : str or path
        What reads the classes' sentences and names, if it is not `encoder`.
    inputs : {"images", "texts"}
        What will be classified. Needed only to fit with no data.
    shared_space : bool
        For vectors of your own: say that the class vectors lie in the space of the rows, or of the
        rows' first columns. With zslearn's encoders that is known.
    calibrate : bool
        Choose the seen margin, the temperature and the "none of these" threshold on held-out rows.
    random_state : int
        The same seed gives the same model on the same machine and device. Global random state is
        left alone.

    Attributes
    ----------
    predictor_ : Predictor
        The part that predicts, with numpy alone.
    """

    classes: Classes | None = None
    _: KW_ONLY
    encoder: Encoder = None
    description_encoder: Encoder = None
    inputs: Literal["images", "texts"] | None = None
    shared_space: bool = False
    calibrate: bool = True
    random_state: Whole | None = None

    name: ClassVar[str]
    streams: ClassVar[bool] = False
    """Whether `_learn` takes Dask arrays too, and checks the rows as it reads them."""
    needs_descriptions: ClassVar[bool] = True
    needs_names: ClassVar[bool] = False  # in the space of the rows
    starts_from_names: ClassVar[bool] = False
    learns_from_unlabelled: ClassVar[bool] = False
    unsaved_settings: ClassVar[tuple[str, ...]] = ()  # these belong to a machine, not to a model
    initial_state: ClassVar[Any] = Learned()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.__doc__ = with_every_setting(cls)

    @abstractmethod
    def _learn(self, state: Any, task: Task) -> State:
        """What is known after this task, given what was known before it."""

    @abstractmethod
    def _head(self, state: Any, table: ClassTable, counts: Array) -> Head:
        """A head for `table`, which may have grown since the last task."""

    @abstractmethod
    def _evidence(self, state: Any, table: ClassTable, counts: Array) -> HeldOutScores | None:
        """Scores of rows and classes that were held out, if any could be."""

    def _sample(self, state: Any, table: ClassTable, y: Array, rng: np.random.Generator) -> Array:
        """One row in feature space for each table row in `y`."""
        raise InputError(f"{self.name} is not a generative method, so it cannot sample.")

    def _regroup(self, state: Any, change: Regrouping) -> State:
        """The state after classes are removed, renamed or merged."""
        if not change.only_renames:
            raise InputError(f"{self.name} cannot remove or merge classes. Fit it again instead.")
        return cast(State, state)

    def _forget(self, state: Any, task: Task) -> State:
        """The state as if it had never learned this task's rows, which must be among those it did."""
        raise InputError(
            f"{self.name} cannot forget rows: what it learned cannot be taken apart. "
            "Fit it again without them, or use gaussian."
        )

    def _unpack(self, learned: Learned) -> State:
        """The inverse of a state's `pack`."""
        return learned

    def _with_new_settings(self, state: Any) -> Any:
        """The state without what held only under the settings that it was learned with."""
        return state

    def _is_settled(self, state: Any, table: ClassTable, counts: Array) -> bool:
        """Whether `_built` has put nothing off."""
        return True

    def fit(
        self,
        X: Any = None,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        *,
        unlabelled: Any = None,
    ) -> Self:
        """Learn afresh, forgetting any earlier fit. With no inputs, learn from the class names alone.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.
        y : array-like of shape (n_rows,), optional
            Each input's class name. `Examples` carry their own.
        sample_weight : array-like of shape (n_rows,), optional
            Each row's weight among the rows of its class. Classes always weigh the same.
        unlabelled : texts, pictures or array-like, optional
            More inputs like `X`, with no labels. Those of `X` whose label is empty join them.

        Returns
        -------
        self
        """
        check_settings(self)
        classes = None if self.classes is None else find_classes(self.classes)
        own_vectors = classes.width if self.shared_space and isinstance(classes, ClassTable) else None
        found = first_inputs(X, y, unlabelled, self.inputs, own_vectors)
        if classes is None:
            classes = classes_of_labels(distinct_labels(required_labels(found.y)), found, self.encoder)
        examples, table = encode_task(
            found, classes, self.encoder, self.description_encoder, unlabelled
        )
        if self.needs_descriptions and not table.is_described:
            raise InputError(f"{self.name} learns from class descriptions. Give it the classes.")
        if table.is_described:
            table = renumbered(table, examples.labels)
        seed = secrets.randbits(32) if self.random_state is None else int(self.random_state)
        counts, inputs = (
            np.zeros(len(table), np.int64),
            (examples.encoder, examples.columns, examples.roles),
        )
        start = Fit(
            by_name(table), counts, self.initial_state, {}, 0, seed, *inputs, self.classes is None
        )
        start, examples = self._adapted(start, found, examples, sample_weight)
        return self._learn_task(start, examples, sample_weight, unlabelled)

    def partial_fit(
        self,
        X: Any = None,
        y: Any = None,
        classes: Any = None,
        sample_weight: ArrayLike | None = None,
        *,
        unlabelled: Any = None,
    ) -> Self:
        """Learn one more task. If that fails, the model is as it was.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.
        y : array-like of shape (n_rows,), optional
            Each input's class name. `Examples` carry their own.
        classes : list, dict, DataFrame, path or ClassTable, optional
            New classes or corrected descriptions, which join the estimator's own `classes`.
        sample_weight : array-like of shape (n_rows,), optional
            Each row's weight among the rows of its class. Classes always weigh the same.
        unlabelled : texts, pictures or array-like, optional
            More inputs like `X`, with no labels. Those of `X` whose label is empty join them.

        Returns
        -------
        self
        """
        more = self._new_classes(classes)
        if not self.__sklearn_is_fitted__():
            first = self.with_classes(more) if more else copy.copy(self)
            self.__dict__.update(vars(first.fit(X, y, sample_weight, unlabelled=unlabelled)))
            return self
        check_settings(self)
        X, y = ([], []) if X is None else (X, y)
        examples = self.predictor_.examples(X, y, cache=True)
        fit = self._fit.widened(more) if more else self._fit
        if fit.open_set and (new := new_labels(examples.labels, fit.table)):
            fit = fit.widened(self._read_like(new, fit.table))
        self._learn_task(fit, examples, sample_weight, unlabelled)
        if more and self.classes is not None:
            self.classes = self.predictor_.classes
        return self

    def with_classes(self, more: Classes) -> Self:
        """Make a copy that also knows these classes, without retraining.

        Parameters
        ----------
        more : list, dict, DataFrame, path or ClassTable
            The classes, described as the earlier ones are. One that is known already takes the
            newer description.

        Returns
        -------
        estimator
        """
        known = self._table()
        table = self._read_like(more, known)
        if not self.__sklearn_is_fitted__():
            return copy.copy(self).set_params(classes=known.merged(table) if known else table)
        fit = self._fit.widened(table)
        _warn_of_identical_descriptions(fit.table, fit.counts > 0)
        return self._edited(fit)

    def without_classes(self, names: Iterable[Any]) -> Self:
        """Make a copy that lacks these classes.

        How their rows varied stays in the pooled covariance, and a network keeps what they taught
        it. To leave nothing, `forget` their rows first.

        Parameters
        ----------
        names : list of names
            The classes to remove.

        Returns
        -------
        estimator
        """
        return self._regrouped(removing(self._fit.table, names))

    def renamed(self, mapping: Mapping[Any, Any]) -> Self:
        """Make a copy in which classes have other names. A name that exists already merges the two.

        Parameters
        ----------
        mapping : dict
            Each old name with its new one.

        Returns
        -------
        estimator
        """
        return self._regrouped(renaming(self._fit.table, mapping))

    def forget(self, X: Any, y: Any = None) -> Self:
        """Make a copy as if these rows had never been learned. Other rows are refused.

        To correct a label, forget the row under the old one, and learn it under the new.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs.
        y : array-like of shape (n_rows,), optional
            The labels that they were learned under. `Examples` carry their own.

        Returns
        -------
        estimator
        """
        fit, method = self._fit, self._as_in(self._fit)
        if fit.encoder and fit.encoder.is_finetuned:
            raise InputError("A fine-tuned encoder cannot forget rows. Fit again without them.")
        task = task_of(fit, self.predictor_.examples(X, y), None, None, method.shared_space)
        require_finite(task.X)
        state = method._forget(fit.state, task)
        counts = method._counts(state, fit.table, 2 * fit.counts - task.counts)
        if not counts.any():
            require_names(task.views)
        return self._edited(replace(fit, state=state, counts=counts))

    def predict(self, X: Any, among: Among = "all", *, reject: float | None = None) -> Array:
        """Give the best class of each input.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.
        among : {"all", "seen", "unseen"} or list of names, default="all"
            The candidates.
        reject : float, optional
            Answer `NONE_OF_THESE` where no class fits, wrongly so for about this share of inputs.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return self._predictor.predict(X, among, reject=reject)

    def predict_proba(self, X: Any, among: Among = "all") -> Array:
        """Give the probability of each class.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.
        among : {"all", "seen", "unseen"} or list of names, default="all"
            The candidates.

        Returns
        -------
        ndarray of shape (n_rows, n_classes)
            A column for each of `classes_`; zero outside `among`.
        """
        return self._predictor.predict_proba(X, among)

    def predict_top(self, X: Any, k: int = 5, among: Among = "all") -> tuple[Array, Array]:
        """Give the best few classes of each input, without holding every probability.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.
        k : int, default=5
            How many.
        among : {"all", "seen", "unseen"} or list of names, default="all"
            The candidates.

        Returns
        -------
        names, probabilities : ndarray of shape (n_rows, k)
            Best first.
        """
        return self._predictor.predict_top(X, k, among)

    def decision_function(self, X: Any) -> Array:
        """Give the scores after the seen margin.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.

        Returns
        -------
        ndarray of shape (n_rows, n_classes), or (n_rows,) with two classes
            With two, the second class's lead, as scikit-learn expects.
        """
        scores = self._predictor.decision_function(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def score(
        self, X: Any, y: Any = None, among: Among = "all", *, sample_weight: ArrayLike | None = None
    ) -> float:
        """Measure accuracy, as a mean over classes.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.
        y : array-like of shape (n_rows,), optional
            Each input's class name. `Examples` carry their own.
        among : {"all", "seen", "unseen"} or list of names, default="all"
            The candidates.
        sample_weight : array-like of shape (n_rows,), optional
            Each row's weight among the rows of its class. Classes always weigh the same.

        Returns
        -------
        float
        """
        examples, table = self._predictor.examples(X, y), self._predictor.classes
        weights = None if sample_weight is None else checked_weights(sample_weight, len(examples))
        answers = table.rows(self.predict(examples.X, among))
        if examples.unreadable is not None:  # no label is a wrong one
            answers = np.where(examples.unreadable == "", answers, -1)
        return class_accuracy(table.rows(examples.labels), answers, weights)

    def suggest(self, pile: Any, count: int = 20) -> Array:
        """Choose the inputs that are most worth labelling next.

        Parameters
        ----------
        pile : texts, pictures or array-like of shape (n_rows, width)
            Inputs that have no labels.
        count : int, default=20
            How many to choose. Copies of one input are chosen once.

        Returns
        -------
        ndarray
            Positions in the pile, the most useful first.
        """
        return suggest(self._predictor, pile, count)

    def suspects(self, X: Any, y: Any = None) -> Array:
        """Find the labels that look wrong, by fits that each hold some of these rows out.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs.
        y : array-like of shape (n_rows,), optional
            Each input's class name. `Examples` carry their own.

        Returns
        -------
        ndarray
            Positions in `X`, the worst first.
        """
        return find_suspects(self, X, y).positions

    def sample(
        self, n: int, classes: Among = "all", random_state: int | None = None
    ) -> tuple[Array, Array]:
        """Generate feature rows. Only generative methods can.

        Parameters
        ----------
        n : int
            The rows of each class.
        classes : {"all", "seen", "unseen"}, name or list of names, default="all"
            The classes to generate.
        random_state : int, optional
            The seed; by default, the fit's.

        Returns
        -------
        X : ndarray of shape (n_rows, width)
        y : ndarray of shape (n_rows,)
        """
        if n < 1:
            raise InputError(f"The number of rows to sample must be at least 1, not {n}.")
        one_name = isinstance(classes, str) and classes not in ("all", "seen", "unseen")
        rows = np.repeat(self._predictor.candidates([classes] if one_name else classes), n)
        fit = self._fit
        rng = np.random.default_rng(fit.seed if random_state is None else random_state)
        return self._as_in(fit)._sample(fit.state, fit.table, fit.order[rows], rng), self.classes_[rows]

    def save(self, path: PathLike) -> None:
        """Write the model in one step. Refuses to undo another writer's update of the same file.

        Parameters
        ----------
        path : path
            The file, which `load` and `load_predictor` read.
        """
        self._settle()
        self._fitted = self._fit.saved(path, self.name, self.predictor_, self._outlook)

    @classmethod
    def _from_file(cls, file: ModelFile, path: PathLike) -> Self:
        fields, predictor = file.fields, file.predictor
        if unknown := fields["settings"].keys() - cls._get_param_names():
            raise ModelFileError(
                f"{path} was saved by zslearn {fields['version']} with settings that this one lacks: "
                f"{listing(sorted(unknown))}. Upgrade zslearn."
            )
        classes = (
            None if fields["open_set"] and not predictor.classes.is_described else predictor.classes
        )
        model = cls(classes, encoder=predictor.encoder, **fields["settings"])
        model._fitted = Fit.read(file, path, predictor, model._unpack)
        model.predictor_, model._outlook = predictor, Outlook.from_json(fields["outlook"])
        return model

    @property
    def classes_(self) -> Array:
        """The class names, sorted. Columns of scores follow them, as do `seen_` and `counts_`."""
        return self._predictor.classes_

    @property
    def seen_(self) -> Array:
        """Which classes have training rows."""
        return self._predictor.seen

    @property
    def counts_(self) -> Array:
        """The number of training rows of each class."""
        return self._fit.counts[self._fit.order]

    @property
    def encoder_(self) -> EncoderId | None:
        """What turns the model's texts or pictures into vectors."""
        return self._fit.encoder

    @property
    def n_features_in_(self) -> int:
        """The width of a feature row."""
        return self._predictor.head.width

    @property
    def feature_names_in_(self) -> Array:
        """The names of the columns that the model was fitted on, if they had names."""
        if not (names := self._fit.columns or self._fit.roles.inputs):
            raise AttributeError("This model was fitted on columns without names.")
        return np.array(names, dtype=object)

    @property
    def n_tasks_(self) -> int:
        """The number of tasks learned."""
        return self._fit.tasks

    @property
    def chosen_(self) -> Json:
        """What tuning chose."""
        self._settle()
        return dict(self._fit.state.chosen)

    @property
    def outlook_(self) -> Outlook | None:
        """The accuracy to expect, beside chance."""
        self._settle()
        return self._outlook

    @property
    def losses_(self) -> dict[str, list[float]]:
        """The last task's loss terms over training, with the step numbers under "step"."""
        return dict(getattr(self._fit.state, "losses", {}))

    @property
    def stored_bytes_(self) -> int:
        """The size of all that the model keeps in order to go on learning."""
        return sum(array.nbytes for array in self._fit.state.pack().arrays.values())

    def __sklearn_is_fitted__(self) -> bool:
        return "_fitted" in vars(self)

    @property
    def _fit(self) -> Fit:
        self._require_fit()
        return self._fitted

    @property
    def _predictor(self) -> Predictor:
        self._require_fit()
        return self.predictor_

    def _require_fit(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _as_in(self, fit: Fit) -> Self:
        """This method with the settings of a fit, whatever has been set since."""
        method = copy.copy(self)
        method.__dict__.update(fit.settings)
        return method

    def _read_like(self, classes: Classes, known: ClassTable | None) -> ClassTable:
        if known is None:
            return read_classes(classes, encoder=self.description_encoder or self.encoder)
        if known.is_described or not isinstance(classes, list):
            return read_classes(classes, like=known)
        return ClassTable.undescribed(classes)

    def _table(self) -> ClassTable | None:
        if self.__sklearn_is_fitted__():
            return self._fit.table
        return None if self.classes is None else self._read_like(self.classes, None)

    def _new_classes(self, classes: Any) -> ClassTable | None:
        """scikit-learn passes every label as `classes`, which leaves known ones as they are."""
        known = None if classes is None else self._table()
        if isinstance(classes, list | tuple | np.ndarray) and np.ndim(classes) == 1:
            described = known is not None and known.is_described
            classes = [
                name for name in classes if described and known and known.find(name) is None
            ] or None
        return None if classes is None else self._read_like(classes, known)

    def _adapted(
        self, start: Fit, found: Found, examples: Examples, sample_weight: ArrayLike | None
    ) -> tuple[Fit, Examples]:
        """A first task's start and examples, after any change that the method makes to the encoder."""
        return start, examples

    def _learn_task(
        self, fit: Fit, examples: Examples, sample_weight: ArrayLike | None, unlabelled: Any
    ) -> Self:
        examples = examples if self.streams else replace(examples, X=np.asarray(examples.X))
        task = task_of(fit, examples, sample_weight, unlabelled, self.shared_space)
        require_learnable(task, self)
        _warn_of_identical_descriptions(fit.table, task.seen)
        unsaved = (*INPUT_PARAMETERS, *self.unsaved_settings)
        settings = {name: v for name, v in self.get_params(deep=False).items() if name not in unsaved}
        kept = fit.state if settings == fit.settings else self._with_new_settings(fit.state)
        state = self._learn(kept, task)
        self._adopt(
            replace(
                fit,
                counts=self._counts(state, fit.table, task.counts),
                state=state,
                settings=settings,
                tasks=fit.tasks + 1,
                lengths=length_range(task.X, fit.lengths),
            )
        )
        _warn_of_weak_transfer(self.seen_, self._outlook, any(view.parts for view in task.views))
        return self

    def _counts(self, state: Any, table: ClassTable, given: Array) -> Array:
        """The rows of each class that the state holds, if it does not keep all that were `given`."""
        return given

    def _regrouped(self, change: Regrouping) -> Self:
        fit, method = self._fit, self._as_in(self._fit)
        counts = change.combined(fit.counts)
        if not counts.any():
            require_names(views_of(self.n_features_in_, fit.encoder, change.after, method.shared_space))
        state = method._regroup(fit.state, change)
        counts = method._counts(state, change.after, counts)
        return self._edited(replace(fit, table=change.after, counts=counts, state=state))

    def _edited(self, fit: Fit) -> Self:
        edited = copy.copy(self)
        edited._adopt(fit)
        edited.classes = edited.predictor_.classes if fit.table.is_described else None
        return edited

    def _settle(self) -> None:
        """Do what small changes have put off, and so end where one fit ends."""
        fit = self._fit
        if not self._is_settled(fit.state, fit.table, fit.counts):
            self._adopt(fit, settle=True)

    def _adopt(self, fit: Fit, settle: bool = False) -> None:
        """Build the predictor. Nothing is assigned until all that can fail has run."""
        state, head, calibration, expected = self._as_in(fit)._built(
            fit.state, fit.table, fit.counts, settle
        )
        if not all(np.isfinite(array).all() for layer in head.layers for array in layer):
            raise TrainingError("Training diverged in its last steps. Lower the learning rate.")
        order, inputs = fit.order, (fit.encoder, fit.columns, fit.roles)
        table, seen = fit.table, fit.counts[order] > 0
        if (np.diff(order) < 0).any():
            table, head, calibration = table.take(order), head.take(order), calibration.take(order)
        self.predictor_ = Predictor(
            table,
            head,
            seen,
            calibration,
            *inputs,
            lengths=fit.lengths,
        )
        self._outlook, self._fitted = expected, replace(fit, state=state)

    def _built(self, state: Any, table: ClassTable, counts: Array, settle: bool) -> Built:
        """Unless it must `settle`, a method may put off work that a small change hardly affects."""
        head, held_out = self._head(state, table, counts), self._evidence(state, table, counts)
        if not held_out:
            return Built(state, head, Calibration(), None)
        calibration = calibrate(held_out, not counts.all()) if self.calibrate else Calibration()
        return Built(state, head, calibration, outlook(held_out, int(np.count_nonzero(counts))))


def _warn_of_identical_descriptions(table: ClassTable, seen: Array) -> None:
    groups = [names for names in table.identical() if not seen[table.rows(names)].all()]
    if groups:
        shown = "; ".join(listing(names) for names in groups[:5])
        warn(f"These classes have identical descriptions and cannot be told apart: {shown}.")


def _warn_of_weak_transfer(seen: Array, expected: Outlook | None, names_serve: bool) -> None:
    if seen.all() or names_serve:
        return
    if seen.sum() < FEWEST_CLASSES_TO_HOLD_OUT:
        warn(
            f"With examples of only {seen.sum()} of the classes, none can be held out for tuning, "
            "and transfer to unseen classes is weak. Add examples of more classes."
        )
    elif expected and expected.near_chance:
        warn(
            f"Held-out classes scored {expected.accuracy:.0%}, near chance ({expected.chance:.0%}): "
            "the descriptions do not predict the features. Check that each belongs to its class, "
            "and describe what the examples show."
        )
