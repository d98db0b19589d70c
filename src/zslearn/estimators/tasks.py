"""From what a caller passes to `fit` to the task that a method learns."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.dataset import Examples
from zslearn.core.errors import InputError, listing, warn
from zslearn.core.features import require_finite
from zslearn.core.types import Array
from zslearn.encoders.inputs import Found, Unencoded, as_inputs, examples_for
from zslearn.encoders.source import MULTILINGUAL_ENCODER
from zslearn.estimators.labels import checked_weights, is_labelled
from zslearn.estimators.state import Fit
from zslearn.fitting.task import Task, relative_weights
from zslearn.fitting.views import View, views_of

_NO_LABELS = np.empty(0, str)


def first_inputs(X: Any, y: Any, unlabelled: Any, inputs: str | None, width: int | None) -> Found:
    """The labelled inputs. With none, an empty set of the kind that later ones will be."""
    if inputs not in (None, "images", "texts"):
        raise InputError(f"inputs must be 'images' or 'texts', not {inputs!r}.")
    if X is not None and not (isinstance(X, list | tuple) and not X):
        found = as_inputs(X, y)
        return (
            replace(found, y=np.ravel(y)) if isinstance(found, Unencoded) and y is not None else found
        )
    if unlabelled is not None:
        pile = as_inputs(unlabelled)
        if isinstance(pile, Unencoded):
            return Unencoded(pile.kind, [], _NO_LABELS, roles=pile.roles)
        return replace(pile, X=np.asarray(pile.X[:0]), y=_NO_LABELS, ids=None)
    if width:
        return Examples(np.empty((0, width), np.float32), _NO_LABELS)
    if not inputs:
        raise InputError(
            "With no examples, say what will be classified: inputs='images' or inputs='texts' "
            "(--inputs on the command line)."
        )
    return Unencoded("image" if inputs == "images" else "text", [], _NO_LABELS)


def task_of(
    fit: Fit, examples: Examples, sample_weight: ArrayLike | None, unlabelled: Any, shared_space: bool
) -> Task:
    width, labelled = examples.X.shape[1], is_labelled(examples.labels)
    piles: list[Array] = []
    if not labelled.all():
        warn(f"{(~labelled).sum():,} of the rows have no label, and count as unlabelled.")
        piles.append(_readable_rows(examples.take(~labelled)))
    if unlabelled is not None:
        pile = examples_for(unlabelled, None, fit.encoder, fit.columns, fit.roles, width)
        piles.append(_readable_rows(pile))
    if examples.unreadable is not None:
        labelled = _readable_among(examples, labelled)
    weights = None if sample_weight is None else checked_weights(sample_weight, len(examples))
    if not (kept := labelled if weights is None else labelled & (weights > 0)).all():
        examples, weights = examples.take(kept), None if weights is None else weights[kept]
    y, piles = fit.table.rows(examples.labels), [pile for pile in piles if len(pile)]
    return Task(
        examples.X,
        y,
        fit.table,
        fit.counts,
        fit.tasks,
        fit.seed,
        relative_weights(weights, y),
        views_of(width, fit.encoder, fit.table, shared_space),
        np.concatenate(piles) if len(piles) > 1 else next(iter(piles), None),
    )


def _readable_rows(pile: Examples) -> Array:
    return pile.X if pile.unreadable is None else pile.X[pile.unreadable == ""]


def _readable_among(examples: Examples, labelled: Array) -> Array:
    """A row that the encoder could not read teaches nothing. A class with only such rows is refused."""
    reasons = np.asarray(examples.unreadable)
    kept = labelled & (reasons == "")
    if (lost := labelled & ~np.isin(examples.labels, examples.labels[kept])).any():
        raise InputError(
            f"No example of {listing(dict.fromkeys(examples.labels[lost]))} can be read: "
            f"{reasons[lost][0]}. Give other examples, or use a multilingual encoder "
            f"such as {MULTILINGUAL_ENCODER}."
        )
    if count := (labelled & ~kept).sum():
        warn(f"{count:,} of the examples are left out: {reasons[labelled & ~kept][0]}.")
    return np.asarray(kept)


def require_learnable(task: Task, method: Any) -> None:
    """Refuse what this method cannot learn from, and say why."""
    if task.unlabelled is not None and not method.learns_from_unlabelled:
        raise InputError(
            f"{method.name} cannot learn from unlabelled rows. Leave them out, or use gaussian."
        )
    if not len(task.y) and not (task.number and task.unlabelled is not None):
        if task.number or not method.starts_from_names:
            remedy = (
                "" if task.number else " The methods gaussian and cosine can start from names alone."
            )
            raise InputError(f"There are no examples to learn from.{remedy}")
        require_names(task.views)
    if method.needs_names and not any(view.parts for view in task.views):
        raise InputError(
            f"{method.name} compares rows with the class names, so one encoder must read both. "
            "Give texts or photos, or set shared_space=True if your own vectors do share a space."
        )
    if not method.streams:
        require_finite(task.X)


def require_names(views: tuple[View, ...]) -> None:
    if not any(view.parts for view in views):
        raise InputError(
            "There are no examples to learn from, and the class names cannot stand in: that needs one "
            "encoder that reads both the inputs and the names. Feature columns have none, nor has an "
            "encoder of images alone. Give examples, texts or photos; or, if your class vectors and "
            "rows do share a space, set shared_space=True."
        )
