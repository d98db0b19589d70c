"""The base of methods that are trained by MAML on episodes, and the search for its inner rates."""

import copy
import math
from dataclasses import dataclass, replace
from itertools import product
from typing import ClassVar, Literal, Self, TypeAlias

from zslearn.core.errors import TrainingError
from zslearn.core.types import Array
from zslearn.estimators.generative import GenerativeClassifier
from zslearn.estimators.neural_state import NeuralState
from zslearn.estimators.settings import Count, Weight
from zslearn.fitting.task import Task
from zslearn.fitting.validation import Scorer
from zslearn.nn.episodes import Episodes
from zslearn.nn.game import Update
from zslearn.nn.loop import Trainer
from zslearn.nn.maml import MetaUpdate

InnerRate: TypeAlias = Weight | Literal["auto"]

_CANDIDATES = (1.0, 0.5, 0.2)  # times the largest safe rate
_SEARCH_SHARE = 1 / 8  # of the steps, for each candidate


@dataclass(eq=False, repr=False, kw_only=True)
class MetaLearner(GenerativeClassifier):
    """For objectives whose players are "generator" and, if there is one, "discriminator".

    Parameters
    ----------
    meta : {"both", "generator", "discriminator", "none"}
        The players that meta-learn. Another has an inner rate of 0, and follows the same query rows.
    disjoint : bool
        Give an episode's query other classes than its support.
    tasks_per_step : int
        The episodes of one step. They replace `batch_size`.
    ways : int
        The classes in an episode's support, and in its query.
    support_shots : int
        The rows of each support class.
    query_shots : int
        The rows of each query class.
    inner_steps : int
        The SGD steps that adapt to the support rows.
    generator_inner_rate : float or "auto"
        The generator's rate in those steps. "auto" takes the largest rate that is safe for rows of this
        width, or a half or a fifth of it if that does better on held-out classes in a short run.
    discriminator_inner_rate : float or "auto"
        The discriminator's, searched in the same way after the generator's.
    second_order : bool
        Differentiate through the adaptation.
    pooled : bool
        Adapt once to all of a step's episodes, instead of once to each.
    unadapted_weight : float
        The weight of the query loss at the weights from before adaptation.
    """

    meta: Literal["both", "generator", "discriminator", "none"] = "both"
    disjoint: bool = True
    tasks_per_step: Count = 4
    ways: Count = 10
    support_shots: Count = 5
    query_shots: Count = 3
    inner_steps: Count = 1
    generator_inner_rate: InnerRate = "auto"
    discriminator_inner_rate: InnerRate = "auto"
    second_order: bool = False
    pooled: bool = True
    unadapted_weight: Weight = 0.0

    players: ClassVar[tuple[str, ...]] = ("generator", "discriminator")

    def _update(self, y: Array, is_new: Array) -> Update:
        return MetaUpdate(
            Episodes(y, self.ways, self.support_shots, self.query_shots, self.disjoint),
            self.tasks_per_step,
            {player: getattr(self, _setting(player)) for player in self._adapting},
            self.inner_steps,
            self.second_order,
            self.pooled,
            self.unadapted_weight,
        )

    @property
    def _adapting(self) -> list[str]:
        return [player for player in self.players if self.meta in (player, "both")]

    def _largest_rates(self, task: Task) -> dict[str, float]:
        """For each rate left at "auto", one near 1 / curvature, which grows with the inputs' widths.

        Far below that, adaptation leaves the outer gradient as it is. Above it, the inner step
        overshoots and the outer gradient points uphill. The constants fit the default networks;
        a wider or leakier generator diverges sooner, and its inner steps share the rate between them.
        """
        width, described = task.X.shape[1], task.table.width
        columns = width if getattr(self, "per_column", False) else 1
        stiffness = self.inner_steps * max(1, self.hidden / 512)
        rates = {
            "generator": columns / ((width + described / 4) * (1 + self.leak) + 100) / stiffness,
            "discriminator": min(0.012, 7 / (width + described + 256)),
        }
        settings = {_setting(player): float(f"{rates[player]:.2g}") for player in self._adapting}
        return {name: rate for name, rate in settings.items() if getattr(self, name) == "auto"}

    def _prepare(
        self, earlier: NeuralState | None, task: Task, trial: NeuralState | None = None
    ) -> tuple[NeuralState, Trainer]:
        known = decided.chosen if (decided := earlier or trial) else {}
        rates = {name: known.get(name, rate) for name, rate in self._largest_rates(task).items()}
        state, trainer = super(MetaLearner, self._with(rates))._prepare(earlier, task, trial)
        return state.choosing(**rates), trainer

    def _train(
        self,
        earlier: NeuralState | None,
        task: Task,
        scorer: Scorer[NeuralState] | None,
        trial: NeuralState | None,
    ) -> NeuralState:
        chosen = self._search(task, scorer) if scorer else {}
        trained = super(MetaLearner, self._with(chosen))._train(earlier, task, scorer, trial)
        return trained.choosing(**chosen)

    def _search(self, task: Task, scorer: Scorer[NeuralState]) -> dict[str, float]:
        """One rate at a time, with the other at its best so far."""
        largest = self._largest_rates(task)
        best = {name: _CANDIDATES[0] * rate for name, rate in largest.items()}
        best_score = self._with(best)._short_run(task, scorer) if best else 0
        for name, factor in product(largest, _CANDIDATES[1:]):
            candidate = best | {name: factor * largest[name]}
            if (score := self._with(candidate)._short_run(task, scorer)) > best_score:
                best, best_score = candidate, score
        return best

    def _short_run(self, task: Task, scorer: Scorer[NeuralState]) -> float:
        """Every candidate starts from the same weights, and meets the same rows and noise."""
        state, trainer = self._prepare(None, task)
        steps = math.ceil(_SEARCH_SHARE * trainer.schedule.steps)
        trainer.schedule = replace(trainer.schedule, steps=steps, recovers=False)
        try:
            trainer.train(f"{self.name}, inner rates")
        except TrainingError:
            return -math.inf
        return scorer(replace(state.with_weights(trainer.objective), blend=None, in_training=True))

    def _with(self, rates: dict[str, float]) -> Self:
        method = copy.copy(self)
        method.__dict__.update(rates)
        return method


def _setting(player: str) -> str:
    return f"{player}_inner_rate"
