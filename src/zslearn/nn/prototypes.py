"""A network from descriptions to class prototypes, trained by softmax on their cosines with rows."""

from collections.abc import Collection
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional as F

from zslearn.nn.batch import Batch
from zslearn.nn.graphs import recordable
from zslearn.nn.losses import cross_entropy
from zslearn.nn.objective import CompatibilityObjective, Losses, Problem


@recordable
class PrototypeNetwork(CompatibilityObjective):
    """With `class_norm`, the last hidden units are standardised across the seen classes."""

    def __init__(self, problem: Problem, hidden: int, logit_scale: float, class_norm: bool) -> None:
        super().__init__(problem)
        widths = [problem.description_width, hidden, hidden, problem.width]
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in pairwise(widths))
        self.players = {"model": ("layers",)}
        self.non_negative, self.class_norm = problem.non_negative, class_norm
        # Rows arrive near one common length, which takes the place of each row's own.
        self.logit_scale = logit_scale / problem.row_length
        if class_norm:
            bound = (3 / (hidden * problem.width)) ** 0.5
            nn.init.uniform_(self.layers[-1].get_parameter("weight"), -bound, bound)

    def prototypes(self, descriptions: Tensor) -> Tensor:
        seen = self._hidden(self.seen_descriptions)
        hidden = seen if descriptions is self.seen_descriptions else self._hidden(descriptions)
        hidden, seen = self._standardised(hidden, seen)
        hidden, _ = self._standardised(hidden.relu(), seen.relu())
        prototypes = self.layers[-1](hidden)
        return self.logit_scale * F.normalize(prototypes.relu() if self.non_negative else prototypes)

    def forward(self, batch: Batch, players: Collection[str]) -> Losses:
        logits = batch.x @ self.prototypes(self.seen_descriptions).T
        return {"model": {"classification": cross_entropy(logits, batch.y)}}

    def _hidden(self, descriptions: Tensor) -> Tensor:
        return self.layers[1](self.layers[0](descriptions).relu())

    def _standardised(self, hidden: Tensor, seen: Tensor) -> tuple[Tensor, Tensor]:
        if not self.class_norm or len(seen) < 2:
            return hidden, seen
        mean = seen.mean(dim=0)
        centred = seen - mean
        gain = (centred.square().mean(dim=0) + 1e-5).rsqrt()
        standard = centred * gain
        return standard if self.training else (hidden - mean) * gain, standard
