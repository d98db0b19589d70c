"""The settings of methods that are built on a conditional VAE."""

from dataclasses import dataclass

from zslearn.estimators.generative import GenerativeClassifier
from zslearn.estimators.settings import Count, Weight
from zslearn.nn.objective import Problem
from zslearn.nn.vae import VaeShape


@dataclass(eq=False, repr=False, kw_only=True)
class VariationalClassifier(GenerativeClassifier):
    """Adds settings, and no behaviour.

    Parameters
    ----------
    encoder_hidden : int
        The hidden width of the VAE's encoder.
    encoder_depth : int
        The number of its hidden layers.
    kl_weight : float
        The weight of the KL term.
    per_column : bool
        Divide the VAE's loss by the feature width, so that weights and rates suit any width.
    """

    encoder_hidden: Count = 128
    encoder_depth: Count = 2
    kl_weight: Weight = 1.0
    per_column: bool = True


def vae_shape(of: VariationalClassifier, problem: Problem) -> VaeShape:
    encoder = (of.encoder_hidden,) * of.encoder_depth
    return VaeShape(encoder, of._generator_shape(problem), of.kl_weight, of.per_column)
