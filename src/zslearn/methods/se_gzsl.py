"""SE-GZSL: a conditional VAE whose decoder is corrected by a regressor back to descriptions."""

from collections.abc import Collection
from dataclasses import dataclass

from zslearn.estimators.settings import Weight
from zslearn.estimators.variational import VariationalClassifier, vae_shape
from zslearn.nn.batch import Batch
from zslearn.nn.blocks import Network
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import kl_from_prior, squared_error
from zslearn.nn.objective import Losses, Objective, Problem
from zslearn.nn.vae import Cvae


@dataclass(eq=False, repr=False, kw_only=True)
class SEGZSL(VariationalClassifier):
    """SE-GZSL: a conditional VAE whose decoder is corrected by a regressor back to descriptions.

    Parameters
    ----------
    feedback_weight : float
        The weight, for the decoder, of the regressor's error on generated rows.
    reencoding_weight : float
        The weight of the KL term of generated rows that are encoded again.
    regressor_fake_weight : float
        The weight of generated rows in the regressor's own loss.

    References
    ----------
    Verma, Arora, Mishra and Rai, "Generalized Zero-Shot Learning via Synthesized Examples", CVPR
    2018.

    Examples
    --------
    >>> model = SEGZSL(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "se-gzsl"

    feedback_weight: Weight = 0.1
    reencoding_weight: Weight = 0.1
    regressor_fake_weight: Weight = 0.1

    def _objective(self, problem: Problem) -> Objective:
        return CvaeWithFeedback(problem, self)


@recordable
class CvaeWithFeedback(Cvae):
    transient = ("regressor",)

    def __init__(self, problem: Problem, settings: SEGZSL) -> None:
        super().__init__(problem, vae_shape(settings, problem))
        self.regressor = Network([problem.width, settings.encoder_hidden, problem.description_width])
        self.players["regressor"] = ("regressor",)
        self.settings = settings

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        settings, target = self.settings, batch.a.per_row
        _, generator = self.reconstruct(batch)
        generated = self.generator.from_prior(batch.a)
        real_error = self.elbo_weight * squared_error(self.regressor(batch.x), target)
        fake_error = self.elbo_weight * squared_error(self.regressor(generated), target)
        reencoding = self.elbo_weight * kl_from_prior(*self.encoder.posterior(generated, batch.a))
        generator["feedback"] = settings.feedback_weight * fake_error
        generator["re-encoding"] = settings.reencoding_weight * reencoding
        regressor = {"real": real_error, "fake": settings.regressor_fake_weight * fake_error}
        return {"generator": generator, "regressor": regressor}
