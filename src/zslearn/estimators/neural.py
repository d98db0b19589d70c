"""The base of every method that trains a network: scaling, memory, and the call of the loop."""

import hashlib
import math
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import ClassVar, cast

import numpy as np
import torch
from sklearn.base import clone

from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError
from zslearn.core.threads import is_small, one_blas_thread
from zslearn.core.types import Array, Arrays, Json
from zslearn.estimators.base import Built, ZeroShotClassifier
from zslearn.estimators.blend import Blend, mixed
from zslearn.estimators.neural_state import NeuralState
from zslearn.estimators.settings import (
    INPUT_PARAMETERS,
    Count,
    Fraction,
    Positive,
    Share,
    Weight,
    Whole,
)
from zslearn.fitting.calibration import HeldOutScores
from zslearn.fitting.class_statistics import accumulated, padded
from zslearn.fitting.memory import KEEPS_ROWS, Memory, StoredRows
from zslearn.fitting.regrouping import Regrouping
from zslearn.fitting.scaling import Scalers, ScalingSettings
from zslearn.fitting.task import Learned, Task
from zslearn.fitting.validation import HoldoutFit, Scorer
from zslearn.model.head import Head
from zslearn.nn.adam import AdamSettings
from zslearn.nn.batch import Rows
from zslearn.nn.checkpoint import Checkpoint
from zslearn.nn.game import Update
from zslearn.nn.loop import Schedule, Trainer
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.runtime import Runtime
from zslearn.nn.updates import Batches, PlainUpdate

_LEAST_SHARE_OF_NEW_ROWS = 0.3
_COPIES_OF_A_UNIT_WEIGHT = 4
_MOST_TYPICAL_ROWS = 500
_RUNS = ("trial", "final")


@dataclass(eq=False, repr=False, kw_only=True)
class NeuralClassifier(ScalingSettings, ZeroShotClassifier):
    """A subclass supplies `_objective` and `_network_head`.

    Parameters
    ----------
    steps : int
        The most steps on the first task.
    task_steps : int
        The steps on each later task.
    epochs : int
        Overrides both with a number of passes over the rows.
    epoch_rows : int
        Count a class as having at least this many rows, so that a few-shot run gets the steps that
        `epochs` gives on a whole benchmark.
    patience : int
        Checks without a gain before a trial run stops. Checks are a factor of 1.4 apart, from 1/16
        of the steps.
    earliest_stop : float
        The share of the steps that a trial run takes at least. With few held-out rows, luck can
        favour a network that has barely begun to learn.
    continuation : float
        At 0, the final run starts afresh and takes the steps that the trial run chose. Above 0, it
        carries on from the trial's weights for that share of them, unless it scales rows differently.
    batch_size : int
        The rows of a step.
    learning_rate : float
        Adam's step size.
    momentum : float
        Adam's first decay rate.
    weight_decay : float
        Adam's L2 penalty.
    averaging : float
        Use a running mean of the weights over about this share of the steps so far.
    memory : {"replay", "reservoir", "ring", "mean", "none"}
        What is recalled of earlier tasks: generated rows, or real ones that are a uniform sample,
        each class's latest, or those closest to its mean.
    memory_rows : int
        The rows recalled for each class.
    device : str
        "auto", "cpu", "cuda" or "cuda:N". Not saved with the model.
    tuned : bool
        Use bfloat16 products where the hardware has them, fused Adam, and on a GPU one CUDA graph
        a step. False is plain eager float32.
    checkpoint : str
        A path prefix under which training saves its state, so that a killed fit resumes. Not saved
        with the model.
    checkpoint_seconds : float
        The time between those saves.
    """

    steps: Count = 1000
    task_steps: Count = 100
    epochs: Count | None = None
    epoch_rows: Whole = 0
    patience: Count = 3
    earliest_stop: Share = 0.0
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
    initial_state = None

    @property
    def diagnostics_(self) -> dict[str, float]:
        """A generator's health: its "kl" in nats a row, and its "variance_ratio" within classes."""
        return dict(cast(NeuralState, self._fit.state).diagnostics)

    @abstractmethod
    def _objective(self, problem: Problem) -> Objective:
        """Fresh networks for this problem."""

    @abstractmethod
    def _network_head(self, state: NeuralState, table: ClassTable) -> Head:
        """The head that the trained networks give."""

    def _head_options(self) -> Iterable[Json]:
        """The choices for the head that a trial run compares."""
        return ()

    def _blend(self) -> Blend | None:
        """The closed-form method whose head may be mixed with the network's."""
        return None

    def _diagnose(self, state: NeuralState, task: Task) -> dict[str, float]:
        return {}

    def _epochs(self, task_number: int) -> int | None:
        return self.epochs

    def _schedule(self, steps: int, rows: int) -> Schedule:
        adam = AdamSettings(self.learning_rate, self.momentum, self.weight_decay)
        return Schedule(
            steps, adam, self.patience, averaging=self.averaging, earliest_stop=self.earliest_stop
        )

    def _update(self, y: Array, is_new: Array) -> Update:
        """How a step draws rows and turns them into gradients. Rows that are not new are recalled."""
        if not self.balanced:
            return PlainUpdate(Batches(np.arange(len(y)), self.batch_size))
        weights = 1 / np.bincount(y)[y]
        if not is_new.all():
            odds = _LEAST_SHARE_OF_NEW_ROWS / (1 - _LEAST_SHARE_OF_NEW_ROWS)
            weights[is_new] *= max(1, odds * weights[~is_new].sum() / weights[is_new].sum())
        return PlainUpdate(Batches(np.arange(len(y)), self.batch_size, weights))

    def _replay(
        self, state: NeuralState, table: ClassTable, y: Array, rng: np.random.Generator
    ) -> Array:
        """Scaled rows of these classes."""
        return state.noisy_means(y, rng)

    def _learn(self, state: NeuralState | None, task: Task) -> NeuralState:
        calibrate = self.calibrate and (state is None or state.network_share > 0)
        fit = HoldoutFit(partial(self._train, state), self._head, self.tune, calibrate)
        trained, held_out = fit(task, state, state.held_out if state else None)
        for run in _RUNS if self.checkpoint else ():
            Path(f"{self.checkpoint}.{run}").unlink(missing_ok=True)
        return replace(trained, held_out=held_out, diagnostics=self._diagnose(trained, task))

    def _head(self, state: NeuralState, table: ClassTable, counts: Array) -> Head:
        share, blend = state.network_share, state.blend
        if blend is None or share == 1:
            return self._network_head(state, table)
        closed = blend.method._head(blend.state, table, counts)
        if share == 0:
            return closed
        means = state.statistics.means[np.flatnonzero(counts)[:_MOST_TYPICAL_ROWS]]
        return mixed(
            closed, self._network_head(state, table), share, state.scalers.features.invert(means)
        )

    def _evidence(self, state: NeuralState, table: ClassTable, counts: Array) -> HeldOutScores | None:
        return state.held_out

    def _built(self, state: NeuralState, table: ClassTable, counts: Array, settle: bool) -> Built:
        if state.blend and state.network_share == 0:
            closed: ZeroShotClassifier = clone(state.blend.method).set_params(calibrate=self.calibrate)
            return closed._built(state.blend.state, table, counts, settle)._replace(state=state)
        return super()._built(state, table, counts, settle)

    def _regroup(self, state: NeuralState, change: Regrouping) -> NeuralState:
        blend = state.blend
        return replace(
            state,
            statistics=change.statistics(state.statistics),
            latest_task=change.combined(state.latest_task, np.maximum, -1),
            memory=state.memory and state.memory.relabelled(change.places),
            blend=blend and replace(blend, state=blend.method._regroup(blend.state, change)),
        )

    def _unpack(self, learned: Learned) -> NeuralState:
        return NeuralState.unpack(learned, self._blend())

    def _train(
        self,
        earlier: NeuralState | None,
        task: Task,
        scorer: Scorer[NeuralState] | None,
        trial: NeuralState | None,
    ) -> NeuralState:
        state, trainer = self._prepare(earlier, task, trial)

        def so_far() -> float:
            return alone(replace(state.with_weights(trainer.objective), in_training=True))

        def alone(candidate: NeuralState) -> float:
            return scorer(replace(candidate, blend=None)) if scorer else 0

        # After each check, numpy's idle threads would spin on the cores that torch needs.
        with one_blas_thread(is_small(task.X.shape[1])):
            run = trainer.train(
                f"{self.name}, {'trial run' if task.is_trial else 'training'}",
                so_far if scorer else None,
                self._checkpoint(trainer, task),
            )
        trained = replace(state.with_weights(trainer.objective), losses=run.losses)
        if not scorer:
            return trained
        trained = trained.choosing(steps=run.best_step)
        best = max(
            (trained.choosing(**each) for each in self._head_options()), key=alone, default=trained
        )
        if not best.blend:
            return best
        share = best.blend.best_share(lambda share: scorer(best.choosing(network_share=share)), task)
        return best.choosing(network_share=share)

    def _prepare(
        self, earlier: NeuralState | None, task: Task, trial: NeuralState | None = None
    ) -> tuple[NeuralState, Trainer]:
        """All that a task changes but the weights, and a trainer for those."""
        state, X = self._take_note(earlier, task)
        y, steps = task.y, None
        if trial and not earlier:
            state, steps = replace(state, chosen=trial.chosen), trial.chosen.get("steps")
            if (
                steps
                and self.continuation
                and trial.scalers.features.rows == state.scalers.features.rows
            ):
                state, steps = (
                    replace(state, weights=trial.weights),
                    math.ceil(self.continuation * steps),
                )
        if earlier and (recalled := self._recall(earlier, task)):
            X, y = np.concatenate([X, recalled[0]]), np.concatenate([y, recalled[1]])
        epoch = max(len(y), self.epoch_rows * len(np.unique(task.y)))
        if not steps and (epochs := self._epochs(task.number)):
            steps = epochs * math.ceil(epoch / self.batch_size)
        schedule = self._schedule(steps or (self.task_steps if earlier else self.steps), epoch)
        rows = np.arange(len(y))
        if task.weights is not None:  # as copies, a weight counts however the rows are drawn
            rows = rows.repeat(
                np.rint(_COPIES_OF_A_UNIT_WEIGHT * padded(task.weights, len(y), 1)).astype(int)
            )
            X, y = X[rows], y[rows]

        runtime, problem = Runtime.of(self.device, self.tuned), state.problem(task.table)
        with runtime.seeded(task.rng("weights")):
            objective = self._objective(problem)
        load_weights(objective, state.weights, copy=True)
        objective.start_task()
        return state, Trainer(
            objective,
            Rows(torch.from_numpy(X), y, problem.descriptions, problem.seen),
            self._update(y, rows < len(task.y)),
            schedule,
            runtime,
            seed=int(task.rng("steps").integers(2**63)),
        )

    def _take_note(self, earlier: NeuralState | None, task: Task) -> tuple[NeuralState, Array]:
        """The state with this task's statistics and stored rows, and the task's scaled rows."""
        blend = earlier.blend if earlier else self._blend()
        blend = blend.learn(task) if blend and (earlier or blend.shares != (1,)) else None
        scalers = (
            earlier.scalers
            if earlier
            else Scalers.fit(task, self, blend.state.row_scaling if blend else None)
        )
        X, classes = scalers.features(task.X), len(task.table)
        statistics = accumulated(
            earlier.statistics if earlier else None, X, task.y, classes, task.weights
        )
        latest_task = padded(earlier.latest_task if earlier else np.empty(0, np.int64), classes, -1)
        latest_task[task.y] = task.number
        weights, chosen, memory = (
            (earlier.weights, earlier.chosen, earlier.memory) if earlier else ({}, {}, None)
        )
        if self.memory in KEEPS_ROWS:
            arriving = StoredRows(X, task.y, task.rng("memory").random(len(X)))
            memory = arriving.after(memory).kept(self.memory, self.memory_rows, statistics.means)
        return NeuralState(
            scalers, statistics, weights, latest_task, task.number, task.seed, chosen, memory, blend
        ), X

    def _recall(self, earlier: NeuralState, task: Task) -> tuple[Array, Array] | None:
        if self.memory == "replay":
            y = np.repeat(np.flatnonzero(task.earlier_counts), self.memory_rows)
            return self._replay(earlier, task.table, y, task.rng("replay")), y
        stored = earlier.memory if self.memory in KEEPS_ROWS else None
        return (stored.X, stored.y) if stored else None

    def _restore(self, state: NeuralState, table: ClassTable) -> tuple[Objective, Problem]:
        """The trained networks, on the CPU and ready to be run. They share the state's arrays."""
        problem = state.problem(table)
        with torch.device("meta"):
            objective = self._objective(problem)
        load_weights(objective, state.weights, copy=False)
        return objective.eval().requires_grad_(False), problem

    def _checkpoint(self, trainer: Trainer, task: Task) -> Checkpoint | None:
        if not self.checkpoint:
            return None
        if self.random_state is None:
            raise InputError("A run can only be resumed if it repeats: set random_state too.")
        settings = self.get_params(deep=False)
        for name in (*INPUT_PARAMETERS, "checkpoint_seconds", *self.unsaved_settings):
            del settings[name]
        digest = hashlib.sha256(repr((self.name, settings, task.number, trainer.schedule)).encode())
        rows = trainer.game.rows
        for array in (task.X, rows.classes, task.table.vectors, rows.x.float().sum(0).cpu().numpy()):
            digest.update(np.ascontiguousarray(array).data)
        path = Path(f"{self.checkpoint}.{_RUNS[not task.is_trial]}")
        return Checkpoint(path, digest.hexdigest(), self.checkpoint_seconds)


def load_weights(objective: Objective, saved: Arrays, copy: bool) -> None:
    weights = {n: torch.from_numpy(np.require(w, requirements="W")) for n, w in saved.items()}
    try:
        objective.load_state_dict(weights, strict=False, assign=not copy)
    except RuntimeError:
        raise InputError(
            "The networks' sizes were changed after the model was fitted. Restore them, or fit again."
        ) from None
