"""Choosing among settings on the drawn training rows alone."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, cast

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError, TrainingError
from zslearn.core.metrics import defined_mean
from zslearn.core.types import Array, Json
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.estimators.selection import ClassKFold
from zslearn.evaluation.draws import Draw, held_out
from zslearn.evaluation.protocols import known_to, score

_FOLDS = 3
_FEWEST_CLASSES = 4


def candidates_by_score(
    model: ZeroShotClassifier, grid: Mapping[str, Sequence[Any]], draw: Draw, seed: int
) -> list[Json]:
    """Each candidate's `settings` and held-out `score`, best first. Ties keep the grid's order."""
    pool, table = draw.pool, cast(ClassTable, model.classes)
    splits = [(pool.examples(kept), pool.examples(held)) for kept, held in folds(draw, table, seed)]
    own = table.select(np.unique(pool.names[_rows(draw)]))
    model = clone(model).set_params(classes=own, **known_to(model, {"checkpoint": None}))

    def held_out_score(settings: Json) -> float:
        scores = []
        for train, test in splits:
            try:
                figures = score(clone(model).set_params(**settings).fit(train).predictor_, test)
            except TrainingError:
                return -np.inf
            zero_shot = defined_mean([figures["zsl"], figures["h"]])
            scores.append(figures["accuracy"] if np.isnan(zero_shot) else zero_shot)
        return float(np.mean(scores))

    with warnings.catch_warnings(action="ignore"):  # they would describe a fold, not the run
        scored = [{"settings": each, "score": held_out_score(each)} for each in ParameterGrid(grid)]
    return sorted(scored, key=lambda candidate: -candidate["score"])


def folds(draw: Draw, table: ClassTable, seed: int) -> Iterator[tuple[Array, Array]]:
    """The rows kept and held out. Whole classes stay in only if none is unseen and rows can go."""
    rows, rng = _rows(draw), np.random.default_rng([seed, *b"tuning"])
    names = draw.pool.names[rows]
    count = len(np.unique(names))
    if count == len(table) and len(draw.pool.distinct(rows)) > count:
        groups = [names[:0]] * _FOLDS
    elif count >= _FEWEST_CLASSES:
        splitter = ClassKFold(min(_FOLDS, count // 2), random_state=seed)
        groups = [names[held] for _, held in splitter.split(names, names)]
    else:
        raise InputError(
            f"Tuning holds classes out, so it needs examples of {_FEWEST_CLASSES} classes"
            f"{' in the first task' if draw.tasks else ''}, but there are {count}."
        )
    for classes in groups:
        held = held_out(draw.pool, rows, classes, rng)
        yield rows[~held], rows[held]


def _rows(draw: Draw) -> Array:
    """Later tasks have not arrived when the settings are chosen."""
    return draw.train[np.isin(draw.pool.names[draw.train], draw.tasks[0])] if draw.tasks else draw.train
