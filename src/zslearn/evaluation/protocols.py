"""The two protocols. Each fits a model on a draw and returns the run's figures, in percent."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, cast

import numpy as np
from sklearn.base import clone

from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Examples
from zslearn.core.features import row_chunks
from zslearn.core.metrics import (
    SeenUnseenCurve,
    accuracy_by_class,
    backward_transfer,
    best_of_sides,
    calibration_error,
    defined_mean,
    forgetting,
    harmonic_mean,
)
from zslearn.core.progress import progress
from zslearn.core.types import Array, Json
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.evaluation.details import class_details, thinned
from zslearn.evaluation.draws import Draw, Use
from zslearn.evaluation.estimates import influences
from zslearn.evaluation.results import EXPECTED
from zslearn.model.calibration import Outlook
from zslearn.model.predictor import Predictor


def run_standard(model: ZeroShotClassifier, draw: Draw, use: Use | None) -> Json:
    """One fit, scored on seen and unseen test rows. The transductive ZSL has a fit of its own."""
    test = draw.pool.examples(draw.test)
    with timed() as cost:
        fit_on(model, draw, draw.pile(use))
    among_unseen = None
    if use == "test" and (unseen := ~model.seen_[model.predictor_.classes.rows(test.labels)]).any():
        balanced = {"class_shares": dict.fromkeys(model.classes_[~model.seen_].tolist(), 1.0)}
        other = fit_on(clone(model).set_params(**known_to(model, balanced)), draw, draw.test[unseen])
        among_unseen = other.predictor_.classes.rows(other.predict(test, "unseen"))
    return {
        **score(model.predictor_, test, among_unseen),
        **_expected(model.outlook_),
        "fit_seconds": cost["seconds"],
        "fit_cpu_seconds": cost["cpu_seconds"],
        "stored_bytes": model.stored_bytes_,
    }


def fit_on(model: ZeroShotClassifier, draw: Draw, pile: Array) -> ZeroShotClassifier:
    train = draw.pool.examples(draw.train)
    return model.fit(train, unlabelled=draw.pool.unlabelled(pile)) if len(pile) else model.fit(train)


def score(predictor: Predictor, test: Examples, among_unseen: Array | None = None) -> Json:
    """The generalised zero-shot figures of a predictor. Those that are undefined are NaN.

    `among_unseen` holds each row's best unseen class, where ZSL is another model's.
    """
    table, seen = predictor.classes, predictor.seen
    y = table.rows(test.labels)
    answers, probabilities = predictor.predict_top(test, 1)
    predicted, confidence = table.rows(answers), probabilities[:, 0]
    accuracy, is_seen = accuracy_by_class(y, predicted, len(table)), seen[y]
    s, u = defined_mean(accuracy[seen]), defined_mean(accuracy[~seen])
    figures = {"zsl": np.nan, "unseen": u, "seen": s, "h": harmonic_mean(s, u)}
    figures |= dict.fromkeys(("ausuc", "h_hindsight", "chance"), np.nan)
    figures["accuracy"] = defined_mean(accuracy)
    influence, details = influences(100 * accuracy, seen), {}
    if not is_seen.all():
        gaps, best_seen, best_unseen = (
            _best_of_sides(predictor, test.X) if seen.any() else (predicted,) * 3
        )
        zero_shot = best_unseen if among_unseen is None else among_unseen
        by_class = accuracy_by_class(y, zero_shot, len(table))
        figures |= {"zsl": defined_mean(by_class[~seen]), "chance": 1 / (~seen).sum()}
        influence["zsl"] = influences(100 * by_class, seen)["unseen"]
        if is_seen.any():
            curve = SeenUnseenCurve.from_sides(gaps, best_seen, best_unseen, y, seen)
            figures |= {"ausuc": curve.area, "h_hindsight": curve.h.max()}
            details["curve"] = thinned(curve)
    details |= class_details(table, seen, y, predicted, influence)
    for side, rows in (("seen", is_seen), ("unseen", ~is_seen)):
        figures[f"ece_{side}"] = calibration_error(confidence[rows], (predicted == y)[rows])
    return {name: 100 * value for name, value in figures.items()} | {"details": details}


def run_continual(model: ZeroShotClassifier, draw: Draw) -> Json:
    """One `partial_fit` a task, each scored on the test rows of every task."""
    given, test = cast(ClassTable, model.classes), draw.pool.examples(draw.test)
    table = given.take(np.argsort(given.labels))  # as in `classes_`
    y, train_y = table.rows(test.labels), table.rows(draw.pool.names[draw.train])
    tasks = [table.rows(names) for names in draw.tasks]
    steps, pulls, matrix = [], [], np.empty((len(tasks), len(tasks)))
    with progress("Tasks", len(tasks)) as advance:
        for number, classes in enumerate(tasks):
            examples = draw.pool.examples(draw.train[np.isin(train_y, classes)])
            with timed() as cost:
                model.partial_fit(examples)
            predicted = table.rows(model.predict(test))
            accuracy = 100 * accuracy_by_class(y, predicted, len(table))
            s, u = defined_mean(accuracy[model.seen_]), defined_mean(accuracy[~model.seen_])
            matrix[number] = [defined_mean(accuracy[task]) for task in tasks]
            pulls.append(influences(accuracy, model.seen_))
            steps.append(
                {
                    "seen": s,
                    "unseen": u,
                    "h": harmonic_mean(s, u),
                    "overall": defined_mean(accuracy),
                    **cost,
                    "stored_bytes": model.stored_bytes_,
                }
            )
            advance(1)
    per_task = {name: [step[name] for step in steps] for name in steps[0]}
    means = {"msa": "seen", "mua": "unseen", "mh": "h", "moa": "accuracy"}
    influence = {
        mean: np.mean([pull[name] for pull in (pulls[:-1] if name in ("unseen", "h") else pulls)], 0)
        for mean, name in means.items()
    }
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
        "details": class_details(table, model.seen_, y, predicted, influence),
    }


def known_to(model: ZeroShotClassifier, settings: Mapping[str, Any]) -> Json:
    """Those of the settings that this model has."""
    known = model.get_params(deep=False)
    return {name: value for name, value in settings.items() if name in known}


@contextmanager
def timed() -> Iterator[dict[str, float]]:
    """The dictionary is filled when the block ends."""
    cost: dict[str, float] = {}
    wall, cpu = time.perf_counter(), time.process_time()
    yield cost
    cost.update(seconds=time.perf_counter() - wall, cpu_seconds=time.process_time() - cpu)


def _expected(outlook: Outlook | None) -> Json:
    """The model's own forecasts. With no class held out, it has none of ZSL."""
    shares = {}
    if outlook:
        own = {"accuracy": outlook.overall, "seen": outlook.seen, "unseen": outlook.unseen}
        shares = {name: estimate.accuracy for name, estimate in own.items() if estimate}
        if outlook.held_out_classes:
            shares |= {"zsl": outlook.accuracy, "chance": outlook.chance}
    return {key: 100 * shares.get(key.removeprefix("expected_"), np.nan) for key in EXPECTED}


def _best_of_sides(predictor: Predictor, X: Array) -> tuple[Array, ...]:
    """In chunks, so that the scores of all rows for all classes are never held at once."""
    pieces = [
        best_of_sides(predictor.decision_function(X[chunk]), predictor.seen)
        for chunk in row_chunks(len(X), len(predictor.classes))
    ]
    return tuple(map(np.concatenate, zip(*pieces, strict=True)))
