"""The one training loop: steps, early stopping, divergence and checkpoints."""

import math
import time
import timeit
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field

import numpy as np
import torch
from torch import Tensor

from zslearn.core.errors import TrainingError, warn
from zslearn.core.progress import progress
from zslearn.nn.adam import Adam, AdamSettings
from zslearn.nn.batch import Rows
from zslearn.nn.blocks import Network, cpu_dropout
from zslearn.nn.buffers import Weights
from zslearn.nn.checkpoint import Checkpoint
from zslearn.nn.game import Game, Update
from zslearn.nn.graphs import Recording, is_recordable
from zslearn.nn.objective import Objective, Terms
from zslearn.nn.runtime import Runtime

_CHECKS = 9  # spaced by a factor of sqrt(2), so the first comes at 1/16 of the steps
_ADVICE = "Lower the learning rate, or a meta-learned method's inner rates."
_CURVE_POINTS = 100
_PRETRAINING_RATE = 1e-3
_TIMED_STEPS = 3
_SKIPPED_SECONDS: ContextVar[list[float]] = ContextVar("skipped_seconds")


@contextmanager
def abridged() -> Iterator[list[float]]:
    """Cut each training run to a few steps, and list the seconds that the rest would have taken."""
    skipped: list[float] = []
    token = _SKIPPED_SECONDS.set(skipped)
    try:
        yield skipped
    finally:
        _SKIPPED_SECONDS.reset(token)


@dataclass(frozen=True)
class Schedule:
    """`patience` counts checks without a gain. The rate falls tenfold after `decay_after` steps.

    With `averaging`, the result is a running mean of the weights over that share of the steps so far.
    No check before the share `earliest_stop` of the steps is scored.
    A run that `recovers` from divergence keeps its last good weights; another fails.
    """

    steps: int
    adam: AdamSettings = AdamSettings()
    patience: int = 2
    pretraining_steps: int = 0
    decay_after: float = math.inf
    averaging: float = 0.0
    earliest_stop: float = 0.0
    recovers: bool = True


@dataclass
class Run:
    """How far training got. `losses` holds each term's mean since the previous entry of "step"."""

    step: int = 0
    best_step: int = 0
    best_score: float = -math.inf
    checks_without_gain: int = 0
    finished: bool = False
    losses: dict[str, list[float]] = field(default_factory=dict)
    recent: list[dict[str, float]] = field(default_factory=list)

    def flush_losses(self) -> None:
        for term in self.recent[0] if self.recent else ():
            mean = sum(values[term] for values in self.recent) / len(self.recent)
            self.losses.setdefault(term, []).append(mean)
        if self.recent:
            self.losses.setdefault("step", []).append(self.step)
        self.recent = []


class Trainer:
    """Each step is seeded by its number, so a resumed run ends where an unbroken one does."""

    def __init__(
        self,
        objective: Objective,
        rows: Rows,
        update: Update,
        schedule: Schedule,
        runtime: Runtime,
        seed: int,
    ) -> None:
        self.objective = objective.to(runtime.device).train()
        for module in objective.modules():
            if isinstance(module, Network) and runtime.tuned and runtime.device.type == "cpu":
                module.drop = cpu_dropout
        self.game = Game(objective, rows.to(runtime.device, runtime.dtype), runtime.tuned)
        self.adam = Adam(self.game.weights, schedule.adam, fused=runtime.tuned)
        self.update, self.schedule, self.runtime, self.seed = update, schedule, runtime, seed
        self._recording: Recording[tuple[list[str], Tensor]] | None = None
        if runtime.tuned and runtime.device.type == "cuda" and is_recordable(objective):
            self._recording = Recording(runtime.device)
        self.run, self._best = Run(), Weights()
        lasting = objective.lasting_weights().keys() & self.game.weights.keys()
        self._average = _cloned(self.game.weights, lasting if schedule.averaging else ())

    def train(
        self,
        label: str,
        scorer: Callable[[], float] | None = None,
        checkpoint: Checkpoint | None = None,
    ) -> Run:
        """Leave the objective at the weights that `scorer` scores highest, or else at the last."""
        steps = self.schedule.steps
        checks = {math.ceil(steps / 2 ** (level / 2)) for level in range(_CHECKS)}
        rng = np.random.default_rng(self.seed)
        with self.runtime.seeded(rng), torch.enable_grad(), progress(label, steps) as advance:
            if (skipped := _SKIPPED_SECONDS.get(None)) is not None:
                skipped.append(steps * min(timeit.repeat(self.step, number=1, repeat=_TIMED_STEPS)))
                return self.run
            if not (checkpoint and self._resume(checkpoint)):
                self._pretrain(rng)
            advance(self.run.step)
            saved_at = time.monotonic()
            while not self.run.finished:
                self._advance(checks, scorer)
                advance(1)
                if checkpoint and time.monotonic() - saved_at >= checkpoint.interval:
                    checkpoint.save(asdict(self.run), self._tensors())
                    saved_at = time.monotonic()
        if checkpoint and checkpoint.path.exists():
            checkpoint.save(asdict(self.run), self._tensors())
        _copy(self._best, into=self.game.weights)
        return self.run

    def step(self) -> dict[str, float]:
        """One update for each of the objective's rounds. Returns the loss terms."""
        rng = np.random.default_rng([self.seed, self.run.step + 1])
        self.runtime.seed(rng)
        rate_factor = 0.1 if self.run.step >= self.schedule.decay_after else 1.0
        terms = self._play(self.objective.rounds, rate_factor, rng)
        self.run.step += 1
        if self._average:
            latest = [self.game.weights[name].detach() for name in self._average]
            pace = min(1, 1 / (self.schedule.averaging * self.run.step))
            torch._foreach_lerp_(list(self._average.values()), latest, pace)
        return terms

    def _pretrain(self, rng: np.random.Generator) -> None:
        for _ in range(self.schedule.pretraining_steps if self.objective.pretrained else 0):
            self._play([self.objective.pretrained], _PRETRAINING_RATE / self.schedule.adam.rate, rng)

    def _play(
        self, rounds: list[tuple[str, ...]], rate_factor: float, rng: np.random.Generator
    ) -> dict[str, float]:
        """Rows are drawn first, so that all the rest is work for the device alone."""
        drawn = [self.update.draw(rng) for _ in rounds]
        sizes = [len(batch) for batch in drawn[0]]
        index = torch.from_numpy(np.array([np.concatenate(batches) for batches in drawn]))

        def descend(index: Tensor) -> tuple[list[str], Tensor]:
            terms: Terms = {}
            for players, rows in zip(rounds, index, strict=True):
                gradients, losses = self.update(self.game, players, rows.split(sizes))
                for player in players:
                    own = {name: gradients[name] for name in self.game.owned[player]}
                    self.adam.step(own, rate_factor * self.objective.paces.get(player, 1))
                terms |= {f"{p}: {name}": t.detach() for p in players for name, t in losses[p].items()}
            return list(terms), torch.stack(list(terms.values()))

        if self._recording:
            names, values = self._recording.run((*rounds, rate_factor), descend, index)
        else:
            names, values = descend(index.to(self.runtime.device))
        return dict(zip(names, values.tolist(), strict=True))

    def _advance(self, checks: set[int], scorer: Callable[[], float] | None) -> None:
        run, terms = self.run, self.step()
        if diverged := [name for name, value in terms.items() if not math.isfinite(value)]:
            cause = f"The loss term {diverged[0]!r} became {terms[diverged[0]]} at step {run.step}."
            if not (self._best and self.schedule.recovers):
                raise TrainingError(f"{cause} {_ADVICE}")
            warn(f"{cause} Keeping the weights of step {run.best_step}. {_ADVICE}")
            run.finished = True
            return
        run.recent.append(terms)
        if run.step in checks:
            self._check(scorer)
        run.finished = (
            run.step >= self.schedule.steps or run.checks_without_gain >= self.schedule.patience
        )
        if run.finished or len(run.recent) * _CURVE_POINTS >= self.schedule.steps:
            run.flush_losses()

    def _check(self, scorer: Callable[[], float] | None) -> None:
        weights, run = self.game.weights, self.run
        if not all(weight.detach().sum().isfinite() for weight in weights.values()):
            return  # the next step names the term
        latest = _cloned(weights, self._average)
        _copy(self._average, into=weights)
        if scorer and run.step >= self.schedule.earliest_stop * self.schedule.steps:
            score = scorer()
            run.checks_without_gain = 0 if score > run.best_score else run.checks_without_gain + 1
            run.best_score = max(run.best_score, score)
        if not run.checks_without_gain:
            run.best_step, self._best = run.step, _cloned(weights, weights)
        _copy(latest, into=weights)

    def _tensors(self) -> Weights:
        groups = {
            "weights": self.game.weights,
            "adam": self.adam.state,
            "best": self._best,
            "average": self._average,
        }
        return {f"{g}.{n}": t.detach() for g, tensors in groups.items() for n, t in tensors.items()}

    def _resume(self, checkpoint: Checkpoint) -> bool:
        if not (saved := checkpoint.load()):
            return False
        self.run = Run(**saved[0])
        if self.run.best_step:
            self._best = _cloned(self.game.weights, self.game.weights)
        _copy(saved[1], into=self._tensors())
        return True


@torch.no_grad()
def _copy(source: Weights, into: Weights) -> None:
    for name, tensor in source.items():
        into[name].copy_(tensor)


def _cloned(weights: Weights, names: Iterable[str]) -> Weights:
    return {name: weights[name].detach().clone() for name in names}
