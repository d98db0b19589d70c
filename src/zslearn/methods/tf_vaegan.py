"""TF-VAEGAN: a VAE-GAN whose description decoder feeds back into the generator and the classifier."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from zslearn.core.types import Array
from zslearn.estimators.neural_state import NeuralState
from zslearn.estimators.settings import Count, Fraction, Positive, Share, Weight
from zslearn.estimators.variational import VariationalClassifier, vae_shape
from zslearn.estimators.wasserstein import WassersteinClassifier, wgan_shape
from zslearn.model.head import Head
from zslearn.nn.batch import Batch, Descriptions
from zslearn.nn.blocks import Encoder, Network, draw
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import kl_from_prior, precise, squared_error
from zslearn.nn.objective import Losses, Objective, Problem
from zslearn.nn.wgan import LEAK, Wgan


@dataclass(eq=False, repr=False, kw_only=True)
class TFVAEGAN(WassersteinClassifier, VariationalClassifier):
    """TF-VAEGAN: a VAE-GAN whose description decoder feeds back into the generator and the classifier.

    Every head but "gaussian" reads the decoder's hidden units beside the row.

    Parameters
    ----------
    adversarial_weight : float
        The weight, for the generator, of the critic's verdict.
    decoder_hidden : int
        The hidden width of the decoder from rows to descriptions.
    decoder_weight : float
        The weight of its error on generated rows.
    decoder_pace : float
        Its learning rate, as a multiple of `learning_rate`.
    freeze_decoder : bool
        Train it on real rows only.
    feedback : float
        The weight of the feedback that is added to the generator's hidden units.
    feedback_pace : float
        The feedback module's learning rate, as a multiple of `learning_rate`.

    References
    ----------
    Narayan, Gupta, Khan, Snoek and Shao, "Latent Embedding Feedback and Discriminative Features for
    Zero-Shot Classification", ECCV 2020.

    Examples
    --------
    >>> model = TFVAEGAN(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "tf-vaegan"

    steps: Count = 400
    earliest_stop: Share = 0.7
    continuation: Share = 0.5
    learning_rate: Positive = 2e-3
    momentum: Fraction = 0.5
    latent: Count = 16
    prior_rows: Positive = 40.0
    critic_hidden: Count = 128
    adversarial_weight: Weight = 0.001
    decoder_hidden: Count = 128
    decoder_weight: Weight = 0.01
    decoder_pace: Positive = 1.0
    freeze_decoder: bool = False
    feedback: Weight = 1.0
    feedback_pace: Positive = 0.1

    def _objective(self, problem: Problem) -> Objective:
        return VaeGanWithFeedback(problem, self)

    def _classifier(self, state: NeuralState, X: Array, y: Array, classes: int) -> Head:
        weight, bias = (
            state.weights["decoder.layers.0.weight"].T,
            state.weights["decoder.layers.0.bias"],
        )
        widened = np.hstack([X, np.maximum(X @ weight + bias, 0)])
        (first, first_bias), *later = super()._classifier(state, widened, y, classes).layers
        # A head has no skip connection, so the row passes its ReLU as relu(x) - relu(-x).
        width, same = X.shape[1], np.eye(X.shape[1], dtype=np.float32)
        reading = np.hstack([-same, same, weight]), np.append(np.zeros(2 * width), bias)
        return Head((reading, (np.vstack([-first[:width], first]), first_bias), *later))


@recordable
class VaeGanWithFeedback(Wgan):
    """The critic judges reconstructions. In training, every other row goes without feedback."""

    def __init__(self, problem: Problem, settings: TFVAEGAN) -> None:
        super().__init__(problem, wgan_shape(settings, problem))
        widths, vae = (problem.width, problem.description_width), vae_shape(settings, problem)
        self.encoder = Encoder(*widths, vae.encoder_hidden, self.generator.latent, settings.dropout)
        self.decoder = Network([problem.width, settings.decoder_hidden, problem.description_width])
        self.feedback = Network(
            [settings.decoder_hidden, settings.decoder_hidden, settings.hidden], leak=LEAK
        )
        self.players |= {
            "generator": ("encoder", "generator"),
            "decoder": ("decoder",),
            "feedback": ("feedback",),
        }
        self.paces = {
            **self.paces,
            "decoder": settings.decoder_pace,
            "feedback": settings.feedback_pace,
        }
        self.settings, self.elbo_weight = settings, 1 / problem.width if vae.per_column else 1.0

    @property
    def rounds(self) -> list[tuple[str, ...]]:
        generating = ("generator", "feedback", *["decoder"] * (not self.settings.freeze_decoder))
        return [*[("critic", "decoder")] * self.shape.critic_steps, generating]

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        x, a, settings = batch.x, batch.a, self.settings
        posterior = self.encoder.posterior(x, a)
        fake = self.sample(draw(*posterior), a)
        if "critic" in players:
            return {
                "critic": self.critic_terms(fake, batch),
                "decoder": {"real": self.decoding_error(x, a)},
            }
        decoding = settings.decoder_weight * self.decoding_error(fake, a)
        generator = {
            "reconstruction": self.elbo_weight * squared_error(fake, x),
            "kl": self.elbo_weight * settings.kl_weight * kl_from_prior(*posterior),
            "adversarial": settings.adversarial_weight
            * self.generator_terms(fake, batch)["adversarial"],
            "decoding": decoding,
        }
        return {"generator": generator, "feedback": generator, "decoder": {"generated": decoding}}

    def sample(self, z: Tensor, a: Descriptions) -> Tensor:
        generator, output = self.generator, self.generator.layers[-1]
        hidden = generator.activate(generator.first_layer(z, a))
        with torch.no_grad():
            decoded = self.decoder.first_layer(generator.rectified(output(hidden))).relu()
        correction = self.settings.feedback * F.leaky_relu(self.feedback(decoded), LEAK)
        if self.training:
            correction = correction * (torch.arange(len(z), device=z.device) % 2)[:, None]
        return generator.rectified(output(hidden + correction))

    def decoding_error(self, x: Tensor, a: Descriptions) -> Tensor:
        """An L1 distance between unit vectors, in which each column weighs its own squared error."""
        gap = F.normalize(precise(self.decoder(x))) - F.normalize(precise(a.per_row))
        return (F.normalize(gap) * gap * gap.abs()).sum(dim=1).mean()
