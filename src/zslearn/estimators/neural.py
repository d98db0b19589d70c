"""The base of every method that trains a network: scaling, memory, and the call of the loop."""

import hashlib
import math
from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import torch

from zslearn.core.arrays import nest, section
from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.threads import is_small, one_blas_thread
from zslearn.core.types import Array, Json
from zslearn.estimators.memory import KEEPS_ROWS, Memory, memorise, stored_rows
from zslearn.estimators.moments import Moments, accumulated, padded
from zslearn.estimators.scaled import ScaledClassifier
from zslearn.estimators.scalers import unpack_scalers
from zslearn.estimators.settings import Count, Fraction, Positive, Share, Weight
from zslearn.estimators.task import Learned, Task
from zslearn.estimators.validated import Judge
from zslearn.nn.adam import AdamSettings
from zslearn.nn.batch import Rows
from zslearn.nn.checkpoint import Checkpoint
from zslearn.nn.game import Update
from zslearn.nn.loop import Schedule, Trainer
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.runtime import Runtime
from zslearn.nn.updates import Batches, PlainUpdate

_LEAST_SHARE_OF_NEW_ROWS = 0.3
_RUNS = ("trial", "final")


@dataclass(eq=False, repr=False, kw_only=True)
class NeuralClassifier(ScaledClassifier):
    """A subclass supplies `_objective` and `_scaled_head`. docs/settings.md explains the settings."""

    steps: Count = 1000
    task_steps: Count = 100
    epochs: Count | None = None
    patience: Count = 3
    continuation: Share = 0.0
    batch_size: Count = 128
    learning_rate: Positive = 1e-3
    momentum: Fraction = 0.9
    weight_decay: Weight = 0.0
    averaging: Share = 0.0
    memory: Memory = "replay"
    memory_rows: Count = 50
    device: str = "auto"
    tuned: bool = True
    checkpoint: str | None = None
    checkpoint_seconds: Weight = 60.0

    unsaved_settings: ClassVar[tuple[str, ...]] = ("device", "checkpoint")
    added_settings: ClassVar[Json] = {"continuation": 0.0}

    @abstractmethod
    def _objective(self, problem: Problem) -> Objective:
        """Fresh networks for this problem."""

    def planned_steps(self, rows: int, task_number: int = 0) -> int:
        """The steps of one training run on this many rows, unless it stops early."""
        if epochs := self._epochs(task_number):
            return epochs * math.ceil(rows / self.batch_size)
        return self.task_steps if task_number else self.steps

    def _epochs(self, task_number: int) -> int | None:
        return self.epochs

    def _schedule(self, steps: int, rows: int) -> Schedule:
        adam = AdamSettings(self.learning_rate, self.momentum, self.weight_decay)
        return Schedule(steps, adam, self.patience, averaging=self.averaging)

    def _update(self, y: Array, is_new: Array) -> Update:
        """How a step draws rows and turns them into gradients. Rows that are not new are recalled."""
        if not self.balanced:
            return PlainUpdate(Batches(np.arange(len(y)), self.batch_size))
        weights = 1 / np.bincount(y)[y]
        if not is_new.all():
            odds = _LEAST_SHARE_OF_NEW_ROWS / (1 - _LEAST_SHARE_OF_NEW_ROWS)
            weights[is_new] *= max(1, odds * weights[~is_new].sum() / weights[is_new].sum())
        return PlainUpdate(Batches(np.arange(len(y)), self.batch_size, weights))

    def _replay(self, learned: Learned, table: ClassTable, y: Array, rng: np.random.Generator) -> Array:
        """Scaled rows of seen classes. Without a generator, they are noise around the class means."""
        moments = Moments.unpack(learned.arrays)
        noise = rng.standard_normal((len(y), moments.scatter.width), dtype=np.float32)
        return moments.means[y] + noise * np.sqrt(moments.scatter.variances, dtype=np.float32)

    def _learn(self, learned: Learned, task: Task) -> Learned:
        learned = super()._learn(learned, task)
        for run in _RUNS if self.checkpoint else ():
            Path(f"{self.checkpoint}.{run}").unlink(missing_ok=True)
        return learned

    def _after_trial(self, learned: Learned, tried: Learned) -> Learned:
        learned = super()._after_trial(learned, tried)
        return learned.updated(nest("trial", tried.arrays)) if self.continuation else learned

    def _train(self, learned: Learned, task: Task, judge: Judge | None) -> Learned:
        learned, trainer = self._prepare(learned, task)

        def current() -> Learned:
            weights = trainer.objective.lasting_weights()
            return learned.without("weights").updated(
                nest("weights", {n: w.cpu().numpy() for n, w in weights.items()})
            )

        # After each check, numpy's idle threads would spin on the cores that torch needs.
        with one_blas_thread(is_small(task.X.shape[1])):
            run = trainer.train(
                f"{self.name}, {'trial run' if task.is_trial else 'training'}",
                (lambda: judge(current())) if judge else None,
                self._checkpoint(trainer, task),
            )
        trained = current().updated(losses=run.losses)
        return trained.choosing(steps=run.best_step) if judge else trained

    def _prepare(self, learned: Learned, task: Task) -> tuple[Learned, Trainer]:
        """All that a task changes but the weights, and a trainer for those."""
        learned, chosen_steps = self._first_weights(self._with_scalers(learned, task), task)
        new_X = unpack_scalers(learned.arrays)[0](task.X)
        old_X, old_y = self._recall(learned, task)
        X, y = np.concatenate([new_X, old_X]), np.concatenate([task.y, old_y])
        learned = self._take_note(learned, task, new_X)

        runtime, problem = Runtime.of(self.device, self.tuned), self._problem(learned, task.table)
        with runtime.seeded(task.rng("weights")):
            objective = self._objective(problem)
        _load_weights(objective, learned, copy=True)
        objective.start_task()
        return learned, Trainer(
            objective,
            Rows(torch.from_numpy(X), y, problem.descriptions, problem.seen),
            self._update(y, np.arange(len(y)) < len(task.y)),
            self._schedule(chosen_steps or self.planned_steps(len(y), task.number), len(y)),
            runtime,
            seed=int(task.rng("steps").integers(2**63)),
        )

    def _first_weights(self, learned: Learned, task: Task) -> tuple[Learned, int | None]:
        """The trial's weights where the run can carry on from them, and the steps that tuning asks."""
        steps = None if task.number else learned.notes.get("chosen", {}).get("steps")
        trial, learned = section("trial", learned.arrays), learned.without("trial")
        if steps and trial and unpack_scalers(trial)[0].rows == unpack_scalers(learned.arrays)[0].rows:
            weights = nest("weights", section("weights", trial))
            return learned.updated(weights), math.ceil(self.continuation * steps)
        return learned, steps

    def _recall(self, learned: Learned, task: Task) -> tuple[Array, Array]:
        if self.memory == "replay" and task.number:
            y = np.repeat(np.flatnonzero(task.earlier_counts), self.memory_rows)
            return self._replay(learned, task.table, y, task.rng("replay")), y
        stored = stored_rows(learned.arrays if self.memory in KEEPS_ROWS else {}, task.X.shape[1])
        return stored["X"], stored["y"]

    def _take_note(self, learned: Learned, task: Task, X: Array) -> Learned:
        classes = len(task.table)
        latest_task = padded(learned.arrays.get("latest_task", np.empty(0, np.int64)), classes, -1)
        latest_task[task.y] = task.number
        moments = accumulated(learned.arrays, X, task.y, classes)
        arrays = {"latest_task": latest_task} | moments.pack()
        if self.memory in KEEPS_ROWS:
            arrays |= memorise(
                self.memory,
                self.memory_rows,
                learned.arrays,
                X,
                task.y,
                moments.means,
                task.rng("memory"),
            )
        return learned.without("moments").updated(arrays, task=task.number, seed=task.seed)

    def _problem(self, learned: Learned, table: ClassTable) -> Problem:
        features, descriptions = unpack_scalers(learned.arrays)
        return Problem(
            len(features.shift),
            features.non_negative,
            features.scaled_length,
            torch.from_numpy(descriptions(table)),
            padded(learned.arrays["latest_task"], len(table), -1),
            learned.notes["task"],
        )

    def _restore(self, learned: Learned, table: ClassTable) -> tuple[Objective, Problem]:
        """The trained networks, on the CPU and ready to be run. They share the saved arrays."""
        problem = self._problem(learned, table)
        with torch.device("meta"):
            objective = self._objective(problem)
        _load_weights(objective, learned, copy=False)
        return objective.eval().requires_grad_(False), problem

    def _checkpoint(self, trainer: Trainer, task: Task) -> Checkpoint | None:
        if not self.checkpoint:
            return None
        if self.random_state is None:
            raise InputError("A run can only be resumed if it repeats: set random_state too.")
        settings = self.get_params(deep=False)
        for name in ("classes", "checkpoint_seconds", *self.unsaved_settings):
            del settings[name]
        digest = hashlib.sha256(repr((self.name, settings, task.number, trainer.schedule)).encode())
        rows = trainer.game.rows
        for array in (task.X, rows.classes, task.table.vectors, rows.x.float().sum(0).cpu().numpy()):
            digest.update(np.ascontiguousarray(array).data)
        path = Path(f"{self.checkpoint}.{_RUNS[not task.is_trial]}")
        return Checkpoint(path, digest.hexdigest(), self.checkpoint_seconds)


def _load_weights(objective: Objective, learned: Learned, copy: bool) -> None:
    saved = section("weights", learned.arrays)
    weights = {n: torch.from_numpy(np.require(w, requirements="W")) for n, w in saved.items()}
    try:
        objective.load_state_dict(weights, strict=False, assign=not copy)
    except RuntimeError:
        raise InputError(
            "The networks' sizes were changed after the model was fitted. Restore them, or fit again."
        ) from None
