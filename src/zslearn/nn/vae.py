"""The conditional variational autoencoder that several objectives build on."""

from collections.abc import Collection
from dataclasses import dataclass

from torch import Tensor

from zslearn.nn.batch import Batch
from zslearn.nn.blocks import Encoder, Generator, GeneratorShape, draw
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import kl_from_prior, squared_error
from zslearn.nn.objective import GenerativeObjective, Losses, Problem, Terms


@dataclass(frozen=True)
class VaeShape:
    """`per_column` divides the ELBO by the width, so that weights and rates suit any width."""

    encoder_hidden: tuple[int, ...]
    decoder: GeneratorShape
    kl_weight: float
    per_column: bool


@recordable
class Cvae(GenerativeObjective):
    """Minimises the negative ELBO. Its decoder is `generator`."""

    def __init__(self, problem: Problem, shape: VaeShape) -> None:
        super().__init__()
        widths, decoder = (problem.width, problem.description_width), shape.decoder
        self.encoder = Encoder(*widths, shape.encoder_hidden, decoder.widths[0], decoder.dropout)
        self.generator = Generator(decoder)
        self.players = {"generator": ("encoder", "generator")}
        self.kl_weight = shape.kl_weight
        self.elbo_weight = 1 / problem.width if shape.per_column else 1.0

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        return {"generator": self.reconstruct(batch)[1]}

    def reconstruct(self, batch: Batch) -> tuple[Tensor, Terms]:
        posterior = self.encoder.posterior(batch.x, batch.a)
        reconstruction = self.generator(draw(*posterior), batch.a)
        return reconstruction, self.negative_elbo(batch.x, reconstruction, posterior)

    def negative_elbo(
        self, x: Tensor, reconstruction: Tensor, posterior: tuple[Tensor, Tensor]
    ) -> Terms:
        return {
            "reconstruction": self.elbo_weight * squared_error(reconstruction, x),
            "kl": self.elbo_weight * self.kl_weight * kl_from_prior(*posterior),
        }
