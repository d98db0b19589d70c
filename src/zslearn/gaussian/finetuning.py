"""Fine-tuning a text encoder into one more view, unless a trial on held-out rows rules out a gain."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares
from scipy.special import softmax

from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import warn
from zslearn.core.metrics import class_weights
from zslearn.core.progress import progress
from zslearn.core.types import Array
from zslearn.data.splits import classes_to_hold_out, random_ranks, rows_to_hold_out
from zslearn.encoders.adapter import Trainer, step_count
from zslearn.fitting.task import Task
from zslearn.fitting.views import View
from zslearn.gaussian.finetuned import Finetuning
from zslearn.gaussian.gathering import gather
from zslearn.gaussian.model import GaussianModel
from zslearn.gaussian.names import UNIT, Names
from zslearn.gaussian.state import GaussianState

_TRIAL_EPOCHS, _LAST_EPOCHS = 4, 1.5
_FROZEN = "The encoder stays frozen: fine-tuning"
_NAME_SHARE = 0.5
_LEAST_GAIN, _STANDARD_ERRORS = 0.002, 2  # in Brier score
_HALF_TRUSTED_ROWS = 50
_UNMEASURED_MARGIN = 0.1
_LAST_EPOCHS_MARGIN = 0.6  # they draw inputs further toward the seen classes than the trial did
_PULL = 0.02  # toward no correction, where the held-out rows leave it open


def finetune(
    task: Task, examples: Examples, learn: Callable[[Task], GaussianState]
) -> tuple[EncoderId, Finetuning] | None:
    """The `examples` are the task's, and their `ids` are distinct texts.

    Training first leaves out some rows, and some classes where others are unseen. Those judge and
    calibrate it; then it goes on with every row.
    """
    if task.seen.sum() < 2 or task.counts.max() < 2:
        warn(f"{_FROZEN} needs examples of two classes, and two of one.")
        return None
    held = _held_out(task)
    assert examples.encoder and examples.ids is not None
    encoder, texts = (examples.encoder.views or (examples.encoder,))[0], examples.ids.tolist()
    trial = replace(task.take(~held), is_trial=True, unlabelled=None)
    trainer, lessons = Trainer(encoder, task.rng("fine-tuning")), _Lessons(task, texts)
    first, last = np.flatnonzero(~held), np.append(np.arange(len(held)), np.flatnonzero(held))
    steps = step_count(lessons.size(first), _TRIAL_EPOCHS), step_count(lessons.size(last), _LAST_EPOCHS)
    with progress("Fine-tuning the encoder", sum(steps)) as advance:
        trainer.train(*lessons.of(first, task.X[:, task.views[0].columns]), steps[0], advance)
        vectors = trainer.vectors(texts)
        verdict = np.isfinite(vectors).all() and _judged(task, trial, held, vectors, learn(trial))
        if not verdict:
            warn(f"{_FROZEN} gained nothing on {held.sum():,} held-out examples.")
            return None
        trainer.train(*lessons.of(last, vectors), steps[1], advance)
    return trainer.finished(), verdict


def _held_out(task: Task) -> Array:
    rng, seen = task.rng("rows for fine-tuning"), np.flatnonzero(task.seen)
    rows = random_ranks(task.y, rng) < rows_to_hold_out(task.counts)[task.y]
    classes = 0 if task.seen.all() else classes_to_hold_out(len(seen))
    return np.asarray(rows | np.isin(task.y, rng.permutation(seen)[:classes]))


class _Lessons:
    """What the trainer is given. A class's name and sentences are examples of it too."""

    def __init__(self, task: Task, texts: list[str]) -> None:
        table, view = task.table, task.views[0]
        self._task, self._texts = task, texts
        parts = [table.parts[j].name for j in view.parts]
        self._sentences = [[s for part in parts for s in own.get(part, ())] for own in table.texts]
        names = Names.of(table, np.arange(len(table)), (view,))
        self._names = names.vectors if names else np.zeros((len(table), view.stop))

    def size(self, rows: Array) -> int:
        return len(rows) + sum(len(self._sentences[c]) for c in np.unique(self._task.y[rows]))

    def of(self, rows: Array, vectors: Array) -> tuple[list[str], Array, Array, Array]:
        """Texts, their classes and weights, and the prototypes to start from."""
        classes, y = np.unique(self._task.y[rows], return_inverse=True)
        means = np.array([UNIT(vectors[rows[y == c]]).mean(0) for c in range(len(classes))])
        sentences = [self._sentences[c] for c in classes]
        y = np.append(y, np.repeat(np.arange(len(classes)), list(map(len, sentences))))
        weights = class_weights(y) * len(y)
        if self._task.weights is not None:
            weights[: len(rows)] *= self._task.weights[rows]
        texts = [self._texts[row] for row in rows] + [text for own in sentences for text in own]
        return texts, y, weights, UNIT(means + _NAME_SHARE * self._names[classes])


def _judged(
    task: Task, trial: Task, held: Array, vectors: Array, frozen: GaussianState
) -> Finetuning | None:
    """The correction for the fine-tuned model, unless that model is no better even with it."""
    X, y, seen, width = np.hstack([task.X, vectors]), task.y[held], trial.seen, task.X.shape[1]
    views = (*task.views, View(width, X.shape[1], encoded=True))
    statistics = gather(replace(trial, X=X[~held], views=views), [frozen.settings.scaling])
    tuned = GaussianState(statistics, Finetuning.settings(frozen.settings), views)
    tuned_head = Finetuning.with_cosines(GaussianModel(tuned, task.table).head(), tuned, task.table)
    model = GaussianModel(frozen, task.table)
    calibration = model.calibration()
    before, scores = (
        (head(rows) - calibration.margin * seen) / calibration.temperature
        for head, rows in (
            (model.head(), task.X[held]),
            (tuned_head, X[held]),
        )
    )
    before, is_seen = softmax(before, axis=1), seen[y]
    weights = np.sum([_side_weights(y, side) for side in (is_seen, ~is_seen)], 0) / len(set(is_seen))

    def after(log_temperature: float, margin: float) -> Array:
        return np.asarray(softmax((scores - margin * seen) / np.exp(log_temperature), axis=1))

    # A few rows say little of an accuracy, but much of how two models differ on them. So the
    # fine-tuned model is made as sure as the frozen one, plus its gain, and as ready to say "unseen".
    def mismatch(correction: Array) -> list[float]:
        now = after(*correction)
        gain = ((now.argmax(1) == y) * 1.0 - (before.argmax(1) == y)) if is_seen.all() else 0
        surer = now.max(1) - before.max(1) - gain * len(y) / (len(y) + _HALF_TRUSTED_ROWS)
        readier = 0 if is_seen.all() else weights @ (now - before) @ seen
        return [weights @ surer, readier, *_PULL * (correction - start)]

    start = np.array([0, _UNMEASURED_MARGIN])
    log_temperature, margin = least_squares(mismatch, start).x
    truth = np.equal.outer(y, np.arange(len(seen)))
    old, new = (np.square(p - truth).sum(1) for p in (before, after(log_temperature, margin)))
    if rules_out_a_gain(old - new, weights):
        return None
    margin += _LAST_EPOCHS_MARGIN
    return Finetuning(len(task.y), float(np.exp(log_temperature)), float(margin))


def rules_out_a_gain(gains: Array, weights: Array) -> bool:
    """Fine-tuning usually helps, and a row a class cannot show it, so doubt counts in its favour."""
    gain = weights @ gains
    return bool(gain + _STANDARD_ERRORS * np.linalg.norm(weights * (gains - gain)) < _LEAST_GAIN)


def _side_weights(y: Array, side: Array) -> Array:
    weights = np.zeros(len(y))
    if side.any():
        weights[side] = class_weights(y[side])
    return weights
