"""A-CZSL: a shared CVAE kept free of task identity by an adversary, and a private CVAE a task."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from zslearn.estimators.settings import Count, Weight
from zslearn.estimators.variational import VariationalClassifier, vae_shape
from zslearn.nn.batch import Batch, Descriptions
from zslearn.nn.blocks import Generator, Network, noise, reverse_gradient
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import cross_entropy
from zslearn.nn.objective import Losses, Objective, Problem
from zslearn.nn.vae import Cvae

_HEAD_DROPOUT = 0.2


@dataclass(eq=False, repr=False, kw_only=True)
class ACZSL(VariationalClassifier):
    """A-CZSL: a shared CVAE kept free of task identity by an adversary, and a private CVAE a task.

    It learns task by task, and replays generated rows instead of storing real ones.

    Parameters
    ----------
    private : bool
        Train a private CVAE for each task.
    private_generation : bool
        Generate each seen class with the private decoder of its latest task, which no later task
        changes.
    head_hidden : int
        The hidden width of a task's head and of the discriminator.
    head_weight : float
        The weight of the head's cross-entropy.
    shared_weight : float
        The weight of the shared CVAE's loss.
    private_weight : float
        The weight of the private CVAE's loss.
    adversarial_weight : float
        The weight of hiding the task from the discriminator.
    shorter_from : list of lists
        Each entry is [task number from 0, epochs, classifier epochs], and holds from that task on.

    References
    ----------
    Ghosh, "Adversarial Training of Variational Auto-encoders for Continual Zero-shot Learning", 2021.

    Examples
    --------
    >>> model = ACZSL(["cat", "dog", "horse"], random_state=0)
    >>> model.fit(texts, labels).predict(["it neighs"])  # doctest: +SKIP
    """

    name = "a-czsl"

    steps: Count = 400
    real_means: bool = False
    encoder_depth: Count = 1
    private: bool = True
    private_generation: bool = True
    head_hidden: Count = 64
    head_weight: Weight = 0.01
    shared_weight: Weight = 1.0
    private_weight: Weight = 1.0
    adversarial_weight: Weight = 0.005
    shorter_from: list[list[int]] | None = None

    def _objective(self, problem: Problem) -> Objective:
        return SharedAndPrivate(problem, self)

    def _epochs(self, task_number: int) -> int | None:
        return self.epochs and self._cut(task_number, 1, self.epochs)

    def _classifier_epochs(self, task_number: int) -> int:
        return self._cut(task_number, 2, self.classifier_epochs)

    def _cut(self, task_number: int, column: int, epochs: int) -> int:
        return min([epochs, *(cut[column] for cut in self.shorter_from or () if task_number >= cut[0])])


@recordable
class SharedAndPrivate(Cvae):
    """The module itself is the shared CVAE. Of each private one, only the decoder outlasts its task."""

    transient = ("private", "head", "discriminator")
    task_of: Tensor

    def __init__(self, problem: Problem, settings: ACZSL) -> None:
        super().__init__(problem, vae_shape(settings, problem))
        width, hidden, tasks = problem.width, settings.head_hidden, problem.task + 1
        self.private = Cvae(problem, vae_shape(settings, problem)) if settings.private else None
        self.head = Network(
            [width * (1 + settings.private), hidden, problem.seen_count], 0, _HEAD_DROPOUT
        )
        self.discriminator = Network([width, hidden, tasks + 1], problem.description_width)
        self.decoders = nn.ModuleDict()
        if self.private and settings.private_generation:
            for task in np.unique(problem.latest_task[problem.seen]):
                current = task == problem.task
                self.decoders[str(task)] = (
                    self.private.generator if current else Generator(settings._generator_shape(problem))
                )
        self.register_buffer("task_of", torch.from_numpy(problem.latest_task), persistent=False)
        self.players = {
            "model": ("encoder", "generator", "private", "head"),
            "discriminator": ("discriminator",),
        }
        self.settings = settings

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        settings, x, a = self.settings, batch.x, batch.a
        shared, elbo = self.reconstruct(batch)
        model = {f"shared {name}": settings.shared_weight * term for name, term in elbo.items()}
        reconstructions = shared
        if self.private:
            private, elbo = self.private.reconstruct(batch)
            model |= {f"private {name}": settings.private_weight * term for name, term in elbo.items()}
            reconstructions = torch.cat([shared, private], dim=1)
        model["head"] = settings.head_weight * cross_entropy(self.head(reconstructions), batch.y)

        # Output 0 stands for noise. A replayed row keeps the number of its own task.
        rows = torch.cat([reverse_gradient(shared), noise(len(x), x.shape[1], x)])
        shared_logits, noise_logits = self.discriminator(rows, a.repeat(2)).chunk(2)
        task_error = cross_entropy(shared_logits, self.task_of[a.classes] + 1)
        model["adversarial"] = settings.adversarial_weight * task_error
        discriminator = {
            "task": task_error,
            "noise": cross_entropy(noise_logits, torch.zeros_like(batch.y)),
        }
        return {"model": model, "discriminator": discriminator}

    def sample(self, z: Tensor, a: Descriptions) -> Tensor:
        features, tasks = self.generator(z, a), self.task_of[a.classes]
        for task, decoder in self.decoders.items():
            if len(own := (tasks == int(task)).nonzero()[:, 0]):
                features[own] = decoder(z[own], a.take(own))
        return features
