"""Meta-VGAN: a conditional VAE and GAN with one decoder, meta-learned on disjoint classes."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import torch

from zslearn.core.errors import InputError
from zslearn.estimators.blend import Blend
from zslearn.estimators.meta import MetaLearner
from zslearn.estimators.settings import Count, Fraction, Positive, Share, Weight
from zslearn.estimators.variational import VariationalClassifier, vae_shape
from zslearn.methods.gaussian import Gaussian
from zslearn.nn.batch import Batch
from zslearn.nn.blocks import Network, draw, noise
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import GanLoss, gradient_penalty, judged_as
from zslearn.nn.objective import Losses, Objective, Problem
from zslearn.nn.vae import Cvae

_SHARES = (0.0, 0.2, 0.5, 1.0)


@dataclass(eq=False, repr=False, kw_only=True)
class MetaVGAN(MetaLearner, VariationalClassifier):
    """Meta-VGAN: a conditional VAE and GAN with one decoder, meta-learned on disjoint classes.

    It is meant for few examples of each seen class. Equation numbers in the code are the paper's.

    Parameters
    ----------
    discriminator_hidden : int
        The discriminator's hidden width.
    gan_loss : {"least-squares", "logistic", "wasserstein"}
        The adversarial loss.
    adversarial_weight : float
        Its weight for the generator.
    penalty_weight : float
        The weight of the Wasserstein loss's gradient penalty.
    network_share : float or "auto"
        The network's part in the scores. Below 1 the model is a blend, and the rest is `Gaussian`'s.
        "auto" chooses 0, 0.2, 0.5 or 1 on held-out classes, for a tuned Gaussian head only.

    References
    ----------
    Verma, Mishra, Pandey, Murthy and Rai, "Towards Zero-Shot Learning with Fewer Seen Class
    Examples", WACV 2021.

    Examples
    --------
    >>> model = MetaVGAN(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "meta-vgan"

    steps: Count = 400
    earliest_stop: Share = 0.7
    continuation: Share = 0.5
    learning_rate: Positive = 2e-3
    weight_decay: Weight = 2e-4
    averaging: Share = 0.3
    latent: Count = 16
    leak: Fraction = 0.3
    description_noise: Weight = 0.2
    prior_rows: Positive = 40.0
    tasks_per_step: Count = 2
    discriminator_hidden: Count = 128
    gan_loss: GanLoss = "least-squares"
    adversarial_weight: Weight = 0.01
    penalty_weight: Weight = 10.0
    network_share: Share | Literal["auto"] = 1.0

    def _objective(self, problem: Problem) -> Objective:
        return VaeGan(problem, self)

    def _blend(self) -> Blend:
        if self.network_share == "auto":  # any other head was asked for by name
            return Blend(Gaussian(), _SHARES if self.tune and self.head == "gaussian" else (1.0,))
        if self.network_share < 1 and self.head == "mlp":
            raise InputError("The 'mlp' head cannot be blended. Set network_share=1.")
        return Blend(Gaussian(), (self.network_share,))


@recordable
class VaeGan(Cvae):
    transient = ("discriminator",)

    def __init__(self, problem: Problem, settings: MetaVGAN) -> None:
        super().__init__(problem, vae_shape(settings, problem))
        hidden = settings.discriminator_hidden
        self.discriminator = Network(
            [problem.width, hidden, hidden, 1], problem.description_width, settings.dropout
        )
        self.players["discriminator"] = ("discriminator",)
        self.settings = settings

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        x, a, kind = batch.x, batch.a, self.settings.gan_loss
        posterior = self.encoder.posterior(x, a)
        codes = torch.cat([draw(*posterior), noise(len(x), self.generator.latent, x)])
        fakes = self.generator(codes, a.repeat(2))
        reconstruction, generated = fakes.chunk(2)
        scores = self.discriminator(torch.cat([x, fakes]), a.repeat(3))
        real_scores, fake_scores = scores[: len(x)], scores[len(x) :]

        # Eq. 1, 3 and 4.
        fooling = judged_as(True, fake_scores[len(x) :], kind)
        generator = self.negative_elbo(x, reconstruction, posterior)
        generator["adversarial"] = self.settings.adversarial_weight * fooling
        # Eq. 2 and 5. The mean over both kinds of fake weighs each by a half.
        discriminator = {
            "real": judged_as(True, real_scores, kind),
            "fake": judged_as(False, fake_scores, kind),
        }
        if kind == "wasserstein":
            penalty = gradient_penalty(lambda rows: self.discriminator(rows, a), x, generated)
            discriminator["penalty"] = self.settings.penalty_weight * penalty
        return {"generator": generator, "discriminator": discriminator}
