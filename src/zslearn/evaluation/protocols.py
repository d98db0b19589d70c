"""The two protocols. Each fits a model on a draw and returns the run's figures, in percent."""

import time
from collections.abc import Callable
from typing import cast

import numpy as np

from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Dataset, Examples
from zslearn.core.features import row_chunks
from zslearn.core.metrics import (
    SeenUnseenCurve,
    accuracy_by_class,
    backward_transfer,
    best_of_sides,
    calibration_error,
    class_accuracy,
    defined_mean,
    forgetting,
    harmonic_mean,
)
from zslearn.core.progress import progress
from zslearn.core.types import Array, Json
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.evaluation.details import class_details, thinned
from zslearn.evaluation.draws import Draw
from zslearn.model.predictor import Predictor


def run_standard(model: ZeroShotClassifier, dataset: Dataset, draw: Draw) -> Json:
    """One fit, scored on seen and unseen test rows."""
    seconds, cpu_seconds = _timed(model.fit, draw.examples(dataset, draw.train))
    expected = model.outlook_
    return {
        **score(model.predictor_, draw.examples(dataset, draw.test)),
        "expected_zsl": 100 * expected.accuracy if expected else None,
        "expected_chance": 100 * expected.chance if expected else None,
        "fit_seconds": seconds,
        "fit_cpu_seconds": cpu_seconds,
        "stored_bytes": model.stored_bytes_,
    }


def score(predictor: Predictor, test: Examples) -> Json:
    """The generalised zero-shot figures of a predictor. Those that are undefined are NaN."""
    table, seen = predictor.classes, predictor.seen
    y = table.rows(test.labels)
    answers, probabilities = predictor.predict_top(test, 1)
    predicted, confidence = table.rows(answers), probabilities[:, 0]
    accuracy, is_seen = accuracy_by_class(y, predicted, len(table)), seen[y]
    s, u = defined_mean(accuracy[seen]), defined_mean(accuracy[~seen])
    figures = {"zsl": np.nan, "unseen": u, "seen": s, "h": harmonic_mean(s, u)}
    figures |= dict.fromkeys(("ausuc", "h_hindsight", "chance"), np.nan)
    details = class_details(table, seen, y, predicted)
    if not is_seen.all():
        gaps, best_seen, best_unseen = _best_of_sides(predictor, test.X)
        figures["zsl"] = class_accuracy(y[~is_seen], best_unseen[~is_seen])
        figures["chance"] = 1 / (~seen).sum()
        if is_seen.any():
            curve = SeenUnseenCurve.from_sides(gaps, best_seen, best_unseen, y, seen)
            figures |= {"ausuc": curve.area, "h_hindsight": curve.h.max()}
            details["curve"] = thinned(curve)
    for side, rows in (("seen", is_seen), ("unseen", ~is_seen)):
        figures[f"ece_{side}"] = calibration_error(confidence[rows], (predicted == y)[rows])
    return {name: 100 * value for name, value in figures.items()} | {"details": details}


def run_continual(model: ZeroShotClassifier, dataset: Dataset, draw: Draw) -> Json:
    """One `partial_fit` a task, each scored on the test rows of every task."""
    given, test = cast(ClassTable, model.classes), draw.examples(dataset, draw.test)
    table = given.take(np.argsort(given.labels))  # as in `classes_`
    y, train_y = table.rows(test.labels), table.rows(draw.names[draw.train])
    tasks = [table.rows(names) for names in draw.tasks]
    steps, matrix = [], np.empty((len(tasks), len(tasks)))
    with progress("Tasks", len(tasks)) as advance:
        for number, classes in enumerate(tasks):
            examples = draw.examples(dataset, draw.train[np.isin(train_y, classes)])
            seconds, cpu_seconds = _timed(model.partial_fit, examples)
            predicted = table.rows(model.predict(test))
            accuracy = 100 * accuracy_by_class(y, predicted, len(table))
            s, u = defined_mean(accuracy[model.seen_]), defined_mean(accuracy[~model.seen_])
            matrix[number] = [defined_mean(accuracy[task]) for task in tasks]
            steps.append(
                {
                    "seen": s,
                    "unseen": u,
                    "h": harmonic_mean(s, u),
                    "overall": defined_mean(accuracy),
                    "seconds": seconds,
                    "cpu_seconds": cpu_seconds,
                    "stored_bytes": model.stored_bytes_,
                }
            )
            advance(1)
    per_task = {name: [step[name] for step in steps] for name in steps[0]}
    # After the last task nothing is unseen, so its U and H are NaN and drop out of the means.
    return {
        "msa": defined_mean(per_task["seen"]),
        "mua": defined_mean(per_task["unseen"]),
        "mh": defined_mean(per_task["h"]),
        "moa": defined_mean(per_task["overall"]),
        "forgetting": forgetting(matrix),
        "bwt": backward_transfer(matrix),
        "fit_seconds": sum(per_task["seconds"]),
        "fit_cpu_seconds": sum(per_task["cpu_seconds"]),
        "stored_bytes": model.stored_bytes_,
        "per_task": per_task,
        "accuracy_matrix": matrix,
        "details": class_details(table, model.seen_, y, predicted),
    }


def _timed(learn: Callable[[Examples], object], examples: Examples) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    learn(examples)
    return time.perf_counter() - wall, time.process_time() - cpu


def _best_of_sides(predictor: Predictor, X: Array) -> tuple[Array, ...]:
    """In chunks, so that the scores of all rows for all classes are never held at once."""
    pieces = [
        best_of_sides(predictor.decision_function(X[chunk]), predictor.seen)
        for chunk in row_chunks(len(X), len(predictor.classes))
    ]
    return tuple(map(np.concatenate, zip(*pieces, strict=True)))
