"""The scikit-learn estimator that every method extends."""

import copy
import secrets
from abc import ABC, abstractmethod
from dataclasses import KW_ONLY, asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from zslearn import __version__
from zslearn.core.arrays import nest, section
from zslearn.core.classes import ClassTable, as_table
from zslearn.core.dataset import Examples, as_examples
from zslearn.core.encoder_id import EncoderId, require_same_encoder
from zslearn.core.errors import InputError, ModelFileError, TrainingError, listing, warn
from zslearn.core.features import as_features, require_finite
from zslearn.core.files import PathLike, locked, remove_scratch
from zslearn.core.head import Head
from zslearn.core.limits import FEWEST_CLASSES_TO_HOLD_OUT
from zslearn.core.metrics import class_accuracy
from zslearn.core.model_file import ModelFile, read_model, write_model
from zslearn.core.predictor import Among, Calibration, Predictor
from zslearn.core.types import Array, Json
from zslearn.estimators.calibration import Evidence, Outlook, calibrate, outlook
from zslearn.estimators.course import Course
from zslearn.estimators.settings import Count, Whole, check_settings
from zslearn.estimators.task import Learned, Task


@dataclass(eq=False, repr=False)
class ZeroShotClassifier(ClassifierMixin, BaseEstimator, ABC):
    """Classifies among all described classes; those with no training rows are unseen.

    A method supplies `_learn`, `_head` and `_evidence`, and `_sample` if it is generative.

    Settings: `classes` describes every class; `calibrate` turns the seen margin and the
    temperature on; `random_state` makes a fit repeat.

    After a fit: `classes_` (names, in table order), `counts_` (training rows of each), `seen_`,
    `outlook_` (the accuracy to expect on new classes), `chosen_` (what tuning chose), `encoder_`,
    `n_tasks_` and `predictor_` (the numpy-only part).
    """

    classes: ClassTable
    _: KW_ONLY
    calibrate: bool = True
    random_state: Whole | None = None

    name: ClassVar[str]
    streams: ClassVar[bool] = False
    """Whether `_learn` takes Dask arrays too, and checks the rows as it reads them."""
    unsaved_settings: ClassVar[tuple[str, ...]] = ()  # these belong to a machine, not to a model
    added_settings: ClassVar[Json] = {}  # what a file from before each setting was trained with

    @abstractmethod
    def _learn(self, learned: Learned, task: Task) -> Learned:
        """What is known after this task, given what was known before it."""

    @abstractmethod
    def _head(self, learned: Learned, table: ClassTable, counts: Array) -> Head:
        """A head for `table`, which may have grown since the last task."""

    @abstractmethod
    def _evidence(self, learned: Learned, table: ClassTable, counts: Array) -> Evidence | None:
        """Scores of rows and classes that were held out, if any could be."""

    def _sample(self, learned: Learned, table: ClassTable, y: Array, rng: np.random.Generator) -> Array:
        """One row in feature space for each table row in `y`."""
        raise InputError(f"{self.name} is not a generative method, so it cannot sample.")

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from rows `X` and class names `y`, or from `Examples`, forgetting any earlier fit."""
        check_settings(self)
        examples = as_examples(X, y)
        seed = secrets.randbits(32) if self.random_state is None else int(self.random_state)
        return self._learn_task(examples, Course.start(self.classes, seed), examples.encoder)

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None) -> Self:
        """Learn one more task. `classes` may be a `ClassTable` with new descriptions."""
        # scikit-learn passes the list of labels here, which the table already holds.
        more = None if classes is None or np.ndim(classes) == 1 else as_table(classes)
        if not hasattr(self, "predictor_"):
            first = copy.copy(self.with_classes(more) if more else self).fit(X, y)
            self.__dict__.update(vars(first), classes=self.classes)
            return self
        check_settings(self)
        examples = as_examples(X, y).in_columns(self._fitted.columns)
        require_same_encoder(examples.encoder, self.encoder_)
        as_features(examples.X, self.n_features_in_)
        course = self._course.widened(more) if more else self._course
        return self._learn_task(examples, course, self.encoder_)

    def with_classes(self, more: ClassTable) -> Self:
        """A copy that also knows these classes, from their descriptions alone."""
        wider = copy.copy(self)
        if hasattr(self, "predictor_"):
            course = self._course.widened(more)
            _warn_of_identical_descriptions(course.table, course.counts > 0)
            wider._adopt(course, self.encoder_, self._fitted.columns)
            wider.classes = course.table
        else:
            wider.classes = self.classes.merged(more)
        return wider

    def predict(self, X: Any, among: Among = "all", *, reject: float | None = None) -> Array:
        """The best class of each row. See `Predictor.predict`."""
        return self._fitted.predict(X, among, reject=reject)

    def predict_proba(self, X: Any, among: Among = "all") -> Array:
        """Probabilities with a column for each of `classes_`; zero outside `among`."""
        return self._fitted.predict_proba(X, among)

    def predict_top(self, X: Any, k: int = 5, among: Among = "all") -> tuple[Array, Array]:
        """The `k` best classes of each row, best first, and their probabilities."""
        return self._fitted.predict_top(X, k, among)

    def decision_function(self, X: Any) -> Array:
        """Scores after the seen margin, with a column for each of `classes_`."""
        return self._fitted.decision_function(X)

    def score(self, X: Any, y: Any = None, among: Among = "all") -> float:
        """Accuracy as a mean over classes."""
        examples, table = as_examples(X, y), self._fitted.classes
        return class_accuracy(table.rows(examples.labels), table.rows(self.predict(examples, among)))

    def sample(
        self, n: Count, classes: Among = "all", random_state: int | None = None
    ) -> tuple[Array, Array]:
        """Generate `n` feature rows for each of `classes`, and return them with their names."""
        if n < 1:
            raise InputError(f"The number of rows to sample must be at least 1, not {n}.")
        one_name = isinstance(classes, str) and classes not in ("all", "seen", "unseen")
        rows = np.repeat(self._fitted.candidates([classes] if one_name else classes), n)
        course = self._course
        rng = np.random.default_rng(course.seed if random_state is None else random_state)
        X = self._sample(course.learned, course.stable_table, course.ids[rows], rng)
        return X, self.classes_[rows]

    def save(self, path: PathLike) -> None:
        """Write the model in one step. Refuses to undo another writer's update of the same file."""
        predictor_fields, predictor_arrays = self._fitted.pack()
        course, settings = self._course, self.get_params(deep=False)
        for name in ("classes", *self.unsaved_settings):
            del settings[name]
        fields = {
            "version": __version__,
            "method": self.name,
            "settings": settings,
            "seed": course.seed,
            "tasks": course.tasks,
            "counts": course.counts,
            "outlook": asdict(self.outlook_) if self.outlook_ else None,
            "notes": course.learned.notes,
            "predictor": predictor_fields,
        }
        arrays = nest("predictor", predictor_arrays) | nest("learned", course.learned.arrays)
        target = Path(path).resolve()
        with locked(path):
            known = self._file_digests.get(target)
            if known and target.exists() and _digest_on_disk(target) not in (known, None):
                raise ModelFileError(
                    f"{path} changed since this model was loaded from it or saved to it. "
                    "Load it again and repeat the update, or save under another name."
                )
            remove_scratch(path)
            digest = write_model(path, fields, arrays | {"ids": course.ids})
        self._file_digests: dict[Path, str] = self._file_digests | {target: digest}

    @classmethod
    def from_file(cls, file: ModelFile, path: PathLike) -> Self:
        fields, predictor = file.fields, file.predictor
        if unknown := fields["settings"].keys() - cls._get_param_names():
            raise ModelFileError(
                f"{path} was saved by zslearn {fields['version']} with settings that this one lacks: "
                f"{listing(sorted(unknown))}. Upgrade zslearn."
            )
        model = cls(predictor.classes, **cls.added_settings | fields["settings"])
        model._course = Course(
            predictor.classes,
            file.arrays["ids"],
            np.array(fields["counts"]),
            Learned(section("learned", file.arrays), fields["notes"]),
            fields["tasks"],
            fields["seed"],
        )
        model.predictor_ = predictor
        model.outlook_ = Outlook(**fields["outlook"]) if fields["outlook"] else None
        model._file_digests = {Path(path).resolve(): file.digest}
        return model

    @property
    def classes_(self) -> Array:
        return self._fitted.classes_

    @property
    def seen_(self) -> Array:
        return self._fitted.seen

    @property
    def encoder_(self) -> EncoderId | None:
        return self._fitted.encoder

    @property
    def n_features_in_(self) -> int:
        return self._fitted.head.width

    @property
    def counts_(self) -> Array:
        return self._course.counts

    @property
    def n_tasks_(self) -> int:
        return self._course.tasks

    @property
    def chosen_(self) -> Json:
        return dict(self._course.learned.notes.get("chosen", {}))

    @property
    def losses_(self) -> dict[str, list[float]]:
        """The last task's loss terms over training, with the step numbers under "step"."""
        return dict(self._course.learned.notes.get("losses", {}))

    @property
    def stored_bytes_(self) -> int:
        """The size of all that the model keeps in order to go on learning."""
        return sum(array.nbytes for array in self._course.learned.arrays.values())

    @property
    def _fitted(self) -> Predictor:
        if "predictor_" not in vars(self):
            check_is_fitted(self, "predictor_")
        return self.predictor_

    def _learn_task(self, examples: Examples, course: Course, encoder: EncoderId | None) -> Self:
        if not len(examples):
            raise InputError("There are no examples to learn from.")
        rows = course.table.rows(examples.labels)
        X = examples.X if self.streams else np.asarray(examples.X)
        if not self.streams:
            require_finite(X)
        counts = course.counts + np.bincount(rows, minlength=len(course.table))
        _warn_of_identical_descriptions(course.table, counts > 0)
        task = Task(
            X,
            course.ids[rows],
            course.stable_table,
            course.stable_counts,
            course.tasks,
            course.seed,
        )
        learned = self._learn(course.learned, task)
        columns = self._fitted.columns if course.tasks else examples.columns
        self._adopt(course.after_task(counts, learned), encoder, columns)
        if not course.tasks:
            self._file_digests = {}
        _warn_of_weak_transfer(self.seen_, self.outlook_)
        return self

    def _adopt(
        self, course: Course, encoder: EncoderId | None, columns: tuple[str, ...] | None
    ) -> None:
        """Build the predictor. Nothing is assigned until all that can fail has run."""
        table, counts, seen = course.stable_table, course.stable_counts, course.counts > 0
        head = self._head(course.learned, table, counts).take(course.ids)
        if not all(np.isfinite(array).all() for layer in head.layers for array in layer):
            raise TrainingError("Training diverged in its last steps. Lower the learning rate.")
        evidence = self._evidence(course.learned, table, counts)
        calibration, expected = Calibration(), outlook(evidence, int(seen.sum())) if evidence else None
        if evidence and self.calibrate:
            calibration = calibrate(evidence, has_unseen=not seen.all())
        self.predictor_ = Predictor(course.table, head, seen, calibration, encoder, columns)
        self.outlook_ = expected
        self._course = course


def _digest_on_disk(path: Path) -> str | None:
    try:
        return read_model(path, only="nothing").digest
    except ModelFileError:
        return None  # a damaged file holds no update to lose


def _warn_of_identical_descriptions(table: ClassTable, seen: Array) -> None:
    groups = [names for names in table.identical() if not seen[table.rows(names)].all()]
    if groups:
        shown = "; ".join(listing(names) for names in groups[:5])
        warn(f"These classes have identical descriptions and cannot be told apart: {shown}.")


def _warn_of_weak_transfer(seen: Array, expected: Outlook | None) -> None:
    if seen.all():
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
