"""Several labels an input."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from itertools import compress
from typing import Any, Literal, Self, cast

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from zslearn import __version__
from zslearn.core.arrays import nest
from zslearn.core.classes import ClassTable
from zslearn.core.dataset import required_labels
from zslearn.core.errors import InputError, listing, warn
from zslearn.core.features import require_finite
from zslearn.core.files import PathLike, locked
from zslearn.core.metrics import micro_f1
from zslearn.core.types import Array, Json
from zslearn.data.classes import Classes, find_classes
from zslearn.data.encoding import classes_of_labels, encode_task
from zslearn.encoders.inputs import Encoder
from zslearn.estimators.by_names import UNIT, name_vectors
from zslearn.estimators.tasks import first_inputs, require_names
from zslearn.fitting.multi_label import fit_labels
from zslearn.fitting.scaling import FeatureScaler
from zslearn.fitting.views import View, views_of
from zslearn.gaussian.statistics import row_scaling
from zslearn.model.calibration import Calibration
from zslearn.model.file import ModelFile, write_model
from zslearn.model.head import Head
from zslearn.model.multi_label import METHOD, MultiLabelPredictor, label_lists, label_marks
from zslearn.model.predictor import Among

# The usual spread of an input's cosine with a centred name: among texts, and from pictures to texts.
_NAME_SPREADS = {False: 0.1, True: 0.03}


@dataclass(eq=False, repr=False)
class MultiLabel(BaseEstimator):
    """Gives each input any number of labels, including labels that have only a name.

    It is a ridge regression for each label, with the name's vector as the prior, and is calibrated
    on its own leave-one-out predictions.

    Parameters
    ----------
    classes : list, dict, DataFrame, path or ClassTable, optional
        Every label: a list of names, or a dict from each name to its sentence or sentences. Without
        it, they are those of the examples.
    encoder : str or path, optional
        What turns texts or pictures into vectors: a hub name or a folder.
    inputs : {"images", "texts"}, optional
        What will be labelled. Needed only to fit with no data.
    shared_space : bool, default=False
        For vectors of your own: say that the labels' vectors lie in the space of the rows.

    Attributes
    ----------
    predictor_ : Predictor
        The part that predicts, with numpy alone.
    counts_ : ndarray of shape (n_labels,)
        The number of training rows with each of `classes_`.

    Examples
    --------
    >>> model = MultiLabel(["pin", "new", "card"]).fit(texts, [["pin", "new"], []])  # doctest: +SKIP
    >>> model.predict(["I need a new card"])  # doctest: +SKIP
    [['card', 'new']]
    """

    classes: Classes | None = None
    _: KW_ONLY
    encoder: Encoder = None
    inputs: Literal["images", "texts"] | None = None
    shared_space: bool = False

    name = METHOD

    def fit(self, X: Any = None, y: Iterable[Any] | None = None) -> Self:
        """Learn afresh. With no inputs, learn from the names alone.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs: strings, paths or PIL images, a data frame, `Examples`, or feature rows.
        y : list of lists, optional
            Each input's labels, perhaps none. Text such as ``"pin;new"`` will do for a list.

        Returns
        -------
        self
        """
        classes = None if self.classes is None else find_classes(self.classes)
        own_vectors = classes.width if self.shared_space and isinstance(classes, ClassTable) else None
        found = first_inputs(X, None, None, self.inputs, own_vectors)
        lists = label_lists(required_labels(found.y) if y is None else y, len(found))
        if classes is None:
            if not (labels := list(dict.fromkeys(label for own in lists for label in own))):
                raise InputError("There are no labels: give their names, or examples that have some.")
            classes = classes_of_labels(labels, found, self.encoder)
        examples, table = encode_task(found, classes, self.encoder, None)
        if examples.unreadable is not None:  # the encoder has warned of them
            readable = examples.unreadable == ""
            examples, lists = examples.take(readable), list(compress(lists, readable))
        rows, table = np.asarray(examples.X), table.take(np.argsort(table.labels))
        require_finite(rows)
        marks, views = (
            label_marks(lists, table),
            views_of(rows.shape[1], examples.encoder, table, self.shared_space),
        )
        if not marks.any():
            require_names(views)
        head, thresholds = _fitted_head(rows, marks, table, views)
        source = examples.encoder, examples.columns, examples.roles
        self.predictor_ = MultiLabelPredictor(
            table, head, np.asarray(marks.any(axis=0)), Calibration(), *source, thresholds
        )
        self.counts_ = marks.sum(axis=0)
        return self

    def predict(self, X: Any, among: Among = "all") -> list[list[Any]]:
        """Give the labels that apply to each input.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs.
        among : {"all", "seen", "unseen"} or list of names, default="all"
            The candidates.

        Returns
        -------
        list of lists
            The likeliest label first; empty where none applies.
        """
        return list(self._predictor.predict(X, among))

    def predict_proba(self, X: Any) -> Array:
        """Give each label's own probability.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs.

        Returns
        -------
        ndarray of shape (n_rows, n_labels)
            A column for each of `classes_`. Rows need not sum to 1.
        """
        return self._predictor.predict_proba(X)

    def score(self, X: Any, y: Iterable[Any]) -> float:
        """Measure micro-averaged F1.

        Parameters
        ----------
        X : texts, pictures or array-like of shape (n_rows, width)
            The inputs.
        y : list of lists
            Each input's labels.

        Returns
        -------
        float
        """
        answers, table = self.predict(X), self._predictor.classes
        return micro_f1(label_marks(label_lists(y, len(answers)), table), label_marks(answers, table))

    def save(self, path: PathLike) -> None:
        """Write the model in one step.

        Parameters
        ----------
        path : path
            The file, which `load` and `load_predictor` read.
        """
        predictor, arrays = self._predictor.pack()
        fields: Json = {
            "version": __version__,
            "method": METHOD,
            "settings": {"shared_space": self.shared_space},
        }
        fields |= {"seed": 0, "tasks": 1, "counts": self.counts_, "outlook": None, "notes": {}}
        with locked(path):
            write_model(path, fields | {"predictor": predictor}, nest("predictor", arrays))

    @classmethod
    def _from_file(cls, file: ModelFile) -> Self:
        predictor = cast(MultiLabelPredictor, file.predictor)
        model = cls(predictor.classes, encoder=predictor.encoder, **file.fields["settings"])
        model.predictor_, model.counts_ = predictor, np.array(file.fields["counts"])
        return model

    @property
    def classes_(self) -> Array:
        """The labels' names, sorted."""
        return self._predictor.classes_

    @property
    def _predictor(self) -> MultiLabelPredictor:
        check_is_fitted(self, "predictor_")
        return self.predictor_


def _fitted_head(
    rows: Array, marks: Array, table: ClassTable, views: tuple[View, ...]
) -> tuple[Head, Array]:
    width, labels = rows.shape[1], len(table)
    names, shared = np.zeros((width, labels)), next((view for view in views if view.parts), None)
    if shared and (vectors := name_vectors(table, shared)) is not None:
        # What all names share says nothing of any. Among few, it is hard to tell from the rest.
        names[shared.columns] = UNIT(vectors - vectors.sum(axis=0) / (labels + 2)).T * len(views) ** 0.5
        scaler = FeatureScaler(row_scaling("unit", views), np.zeros(width), np.ones(width), 1)
    else:
        scaler = FeatureScaler.fit(rows, "auto")
        if not (seen := marks.any(axis=0)).all():
            warn(
                "These labels have no examples, and their names cannot stand in: "
                f"{listing(table.labels[~seen])}."
            )
    model = fit_labels(
        scaler(rows), marks, names, _NAME_SPREADS[bool(table.encoder and table.encoder.joint)]
    )
    thresholds = np.where(marks.any(axis=0) | bool(shared), model.thresholds, np.inf)
    return scaler.before(Head.linear(model.weight, model.bias)), thresholds
