"""The settings of methods that are built on a conditional VAE."""

from dataclasses import dataclass

from zslearn.estimators.generative import GenerativeClassifier
from zslearn.estimators.settings import Count, Weight
from zslearn.nn.objective import Objective, Problem
from zslearn.nn.vae import Cvae, VaeShape


@dataclass(eq=False, repr=False, kw_only=True)
class VariationalClassifier(GenerativeClassifier):
    encoder_hidden: Count = 128
    encoder_depth: Count = 2
    kl_weight: Weight = 1.0
    per_column: bool = True

    @property
    def _shape(self) -> VaeShape:
        encoder = (self.encoder_hidden,) * self.encoder_depth
        return VaeShape(
            encoder, self.hidden, self.latent, self.dropout, self.kl_weight, self.per_column
        )

    def _objective(self, problem: Problem) -> Objective:
        return Cvae(problem, self._shape)
