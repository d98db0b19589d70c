"""Measuring a fitted model on labelled inputs. It needs the predictor, and no method."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from zslearn.core.dataset import Examples, required_labels
from zslearn.core.errors import InputError, listing
from zslearn.core.metrics import (
    accuracy_by_class,
    calibration_error,
    defined_mean,
    harmonic_mean,
    micro_f1,
)
from zslearn.core.types import Array, Json
from zslearn.encoders.inputs import Found, Unencoded, as_inputs
from zslearn.estimators.labels import is_labelled
from zslearn.evaluation.provenance import plain
from zslearn.model.multi_label import SEPARATOR, MultiLabelPredictor, label_lists, label_marks
from zslearn.model.predictor import Predictor

NO_ANSWER = "(no answer)"

_CONFUSIONS = 10
_Z = 1.96


@dataclass(frozen=True)
class Mistake:
    """An input that got `answer` in place of `label`. `row` counts the inputs from 0.

    Of several labels, `probability` is that of the surest wrong decision, to give one or to omit it.
    """

    row: int
    label: str
    answer: str
    probability: float


_Findings: TypeAlias = tuple[dict[str, Any], list[Json], list[Json], list[Mistake], list[str]]


@dataclass(frozen=True, eq=False, repr=False)
class Measurement:
    """How a fitted model does on labelled inputs. Figures are in percent, and NaN if undefined.

    Parameters
    ----------
    figures : dict
        Each figure by its key, such as "accuracy", the mean over classes, or "micro_f1".
    classes : list of dict
        Each class's `name`, whether it is `seen`, its `rows`, `recall`, `precision` and `f1`.
    confusions : list of dict
        The pairs of classes whose mistakes take the largest share of a class.
    mistakes : list of Mistake
        Every wrong answer, the most confident first: its `row`, `label`, `answer` and `probability`.
    notes : list of str
        What qualifies the figures.
    inputs : Examples, or texts or pictures
        What was measured, so that a report can show the mistakes.
    """

    figures: dict[str, float]
    classes: list[Json]
    confusions: list[Json]
    mistakes: list[Mistake]
    notes: list[str]
    inputs: Found

    def content(self, row: int) -> Any:
        """An input's text, picture or picture's path; None for a feature row."""
        return self.inputs.items[row] if isinstance(self.inputs, Unencoded) else None

    def name(self, row: int) -> str:
        """What a person can find an input by."""
        name = self.content(row) if self.inputs.ids is None else self.inputs.ids[row]
        return f"row {row}" if name is None or hasattr(name, "thumbnail") else str(name)

    def to_json(self) -> Json:
        """Everything but the inputs, of which only the mistaken ones are named."""
        mistakes = [vars(mistake) | {"input": self.name(mistake.row)} for mistake in self.mistakes]
        lists = {"classes": self.classes, "confusions": self.confusions, "mistakes": mistakes}
        fields: Json = plain(self.figures | {"notes": self.notes} | lists)
        return fields

    def __repr__(self) -> str:
        first, value = next(iter(self.figures.items()))
        return f"<Measurement: {first} {value:.1f}; {len(self.mistakes):,} mistakes>"


def measure(model: Any, X: Any, y: Any = None) -> Measurement:
    """Measure a fitted model on labelled inputs, and find its mistakes.

    Parameters
    ----------
    model : fitted estimator or Predictor
        The model, which is not changed.
    X : texts, pictures or array-like of shape (n_rows, width)
        Inputs that it did not learn from: strings, paths or PIL images, a data frame, `Examples`, or
        feature rows.
    y : array-like of shape (n_rows,), optional
        Each input's class name. `Examples` carry their own. Inputs whose label is empty are left out,
        except by a `MultiLabel`, which takes a list of names for each.

    Returns
    -------
    Measurement
        `write_report` makes a page of it.
    """
    predictor = getattr(model, "predictor_", model)
    if not isinstance(predictor, Predictor):
        raise InputError("Give a fitted model, or what zs.load_predictor(path) returns.")
    inputs = as_inputs(X, None, predictor.roles.inputs)
    labels = required_labels(inputs.y) if y is None else y
    return measured(predictor, inputs, predictor.examples(inputs), labels)


def measured(predictor: Predictor, inputs: Found, examples: Examples, labels: Any) -> Measurement:
    """`measure`, for `inputs` that are encoded already, as `examples`."""
    if not len(examples):
        raise InputError("There are no inputs to measure on.")
    X, why = predictor.features(examples), examples.unreadable
    unread = np.zeros(len(X), bool) if why is None else why.astype(bool)
    if isinstance(predictor, MultiLabelPredictor):
        found = _several_labels_each(predictor, X, label_lists(labels, len(X)), unread)
    else:
        found = _one_label_each(predictor, X, Examples(X, labels).labels, unread)
    figures, classes, confusions, mistakes, notes = found
    tested = {each["name"]: each["f1"] for each in classes if each["rows"]}
    figures = {name: 100 * float(value) for name, value in figures.items()}
    figures["macro_f1"] = defined_mean(list(tested.values()))
    if unread.any():
        notes.append(f"The encoder cannot read {unread.sum():,} of the inputs, so they get no answer.")
    if untested := [name for name in predictor.classes.names if name not in tested]:
        notes.append(f"Classes without rows are candidates but count in no mean: {listing(untested)}.")
    mistakes.sort(key=lambda mistake: -mistake.probability)
    return Measurement(figures, classes, confusions, mistakes, notes, inputs)


def _one_label_each(predictor: Predictor, X: Array, labels: Array, unread: Array) -> _Findings:
    rows = np.flatnonzero(is_labelled(labels))
    if not len(rows):
        raise InputError("There are no labelled inputs to measure on.")
    table, seen, count = predictor.classes, predictor.seen, len(predictor.classes)
    y, names = predictor.rows_of(labels[rows]), [*table.names, NO_ANSWER]
    answers, probabilities = predictor.predict_top(X, 1)
    predicted = np.where(unread, count, table.rows(answers))[rows]
    confidence, right = np.where(unread, 0, probabilities[:, 0])[rows].astype(float), predicted == y
    hits, counts, given = (np.bincount(v, minlength=count)[:count] for v in (y[right], y, predicted))
    recall = accuracy_by_class(y, predicted, count)
    accuracy, s, u = map(defined_mean, (recall, recall[seen], recall[~seen]))
    low, high = _interval(accuracy, counts[counts > 0])
    figures = {
        "accuracy": accuracy,
        "accuracy_low": low,
        "accuracy_high": high,
        "row_accuracy": right.mean(),
        "seen": s,
        "unseen": u,
        "h": harmonic_mean(s, u),
        "chance": 1 / count,
        "confidence": confidence.mean(),
        "ece": calibration_error(confidence, right),
    }
    mistakes = [
        Mistake(int(rows[i]), names[y[i]], names[predicted[i]], float(confidence[i]))
        for i in np.flatnonzero(~right)
    ]
    skipped = len(X) - len(rows)
    notes = [f"{skipped:,} of the inputs have no label, and were left out."] if skipped else []
    classes = _class_figures(predictor, hits, counts, given)
    return figures, classes, top_confusions(names, y, predicted), mistakes, notes


def _several_labels_each(
    predictor: MultiLabelPredictor, X: Array, labels: list[list[Any]], unread: Array
) -> _Findings:
    names, marks = np.array(predictor.classes.names), label_marks(labels, predictor.classes)
    probabilities = predictor.predict_proba(X)
    given = (probabilities >= predictor.thresholds) & ~unread[:, None]
    hits, wrong = (marks & given).sum(axis=0), marks != given
    with np.errstate(invalid="ignore"):
        figures = {
            "micro_f1": micro_f1(marks, given),
            "precision": hits.sum() / given.sum(),
            "recall": hits.sum() / marks.sum(),
            "exact": 1 - wrong.any(axis=1).mean(),
        }
    listed = f"{SEPARATOR} ".join
    sureness = (np.where(given, probabilities, 1 - probabilities) * wrong).max(axis=1) * ~unread
    mistakes = [
        Mistake(i, listed(names[marks[i]]), listed(names[given[i]]), float(sureness[i]))
        for i in np.flatnonzero(wrong.any(axis=1)).tolist()
    ]
    return figures, _class_figures(predictor, hits, marks.sum(0), given.sum(0)), [], mistakes, []


def _class_figures(predictor: Predictor, hits: Array, rows: Array, answers: Array) -> list[Json]:
    """From each class's right answers, labelled rows and answers. One with none of them is left out."""
    columns = {"name": np.array(predictor.classes.names), "seen": predictor.seen, "rows": rows}
    with np.errstate(invalid="ignore"):
        columns |= {"recall": 100 * hits / rows, "precision": 100 * hits / answers}
        columns["f1"] = 200 * hits / (rows + answers)
    return [
        {key: values[i].item() for key, values in columns.items()}
        for i in np.flatnonzero(rows + answers)
    ]


def top_confusions(names: Sequence[str], y: Array, predicted: Array) -> list[Json]:
    """The mistakes that take the largest share of a class."""
    pairs, mistakes = np.unique((y * len(names) + predicted)[y != predicted], return_counts=True)
    (true, answered), counts = np.divmod(pairs, len(names)), np.bincount(y)
    return [
        {
            "true": names[true[i]],
            "predicted": names[answered[i]],
            "rows": int(mistakes[i]),
            "of": int(counts[true[i]]),
        }
        for i in np.lexsort((-mistakes, -mistakes / counts[true]))[:_CONFUSIONS]
    ]


def _interval(accuracy: float, counts: Array) -> tuple[float, float]:
    """Wilson's, for as many rows as would give a mean over these classes the same variance."""
    n = len(counts) ** 2 / (1 / counts).sum()
    centre, reach = n * accuracy + _Z**2 / 2, _Z * np.sqrt(n * accuracy * (1 - accuracy) + _Z**2 / 4)
    return (centre - reach) / (n + _Z**2), (centre + reach) / (n + _Z**2)
