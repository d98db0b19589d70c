"""The settings of methods that are trained by MAML on episodes."""

from dataclasses import dataclass
from typing import Literal

from zslearn.core.types import Array
from zslearn.estimators.generative import GenerativeClassifier
from zslearn.estimators.settings import Count, Weight
from zslearn.nn.episodes import Episodes
from zslearn.nn.game import Update
from zslearn.nn.maml import MetaUpdate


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
    generator_inner_rate : float
        The generator's rate in those steps.
    discriminator_inner_rate : float
        The discriminator's rate in those steps.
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
    generator_inner_rate: Weight = 0.01
    discriminator_inner_rate: Weight = 0.001
    second_order: bool = False
    pooled: bool = True
    unadapted_weight: Weight = 0.0

    def _update(self, y: Array, is_new: Array) -> Update:
        rates = {"generator": self.generator_inner_rate, "discriminator": self.discriminator_inner_rate}
        return MetaUpdate(
            Episodes(y, self.ways, self.support_shots, self.query_shots, self.disjoint),
            self.tasks_per_step,
            {player: rate for player, rate in rates.items() if self.meta in (player, "both")},
            self.inner_steps,
            self.second_order,
            self.pooled,
            self.unadapted_weight,
        )
