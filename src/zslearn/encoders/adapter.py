"""Low-rank changes to a text encoder's weights (LoRA; Hu et al., 2022), and how they are trained."""

import hashlib
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import cast

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize
from transformers.pytorch_utils import Conv1D

from zslearn.core.encoder_id import FINETUNED, EncoderId
from zslearn.core.errors import InputError
from zslearn.core.types import Array, Arrays
from zslearn.encoders.torch_models import load_with_torch
from zslearn.encoders.torch_texts import TorchTextEncoder

_RANK = 16
_RATE, _PROTOTYPE_RATE, _BETAS, _WARM_SHARE = 4e-3, 5e-4, (0.9, 0.99), 0.15
_TUNED_WIDTH = 384  # a wider layer takes smaller steps
_LOGIT_SCALE = 6.0  # too low for the loss to reach zero, so the examples go on teaching
_BATCH_ROWS, _FEWEST_BATCHES = 16, 4
_MOST_STEPS_AN_EPOCH = 250
_LONGEST = 128
_LENGTH_JITTER = 0.05


def attach(model: torch.nn.Module, weights: dict[str, Tensor]) -> None:
    """Make each layer NAME add `x @ weights["NAME.down"] @ weights["NAME.up"]` to its output."""

    def add(name: str, _: object, inputs: tuple[Tensor], output: Tensor) -> Tensor:
        low = inputs[0].flatten(0, -2) @ weights[f"{name}.down"]
        return torch.addmm(output.flatten(0, -2), low, weights[f"{name}.up"]).view_as(output)

    for name in {key.rpartition(".")[0] for key in weights}:
        model.get_submodule(name).register_forward_hook(partial(add, name))


def step_count(texts: int, epochs: float) -> int:
    return math.ceil(epochs * min(_batch_count(texts), _MOST_STEPS_AN_EPOCH))


class Trainer:
    """Draws each text's vector toward a prototype of its class. It works on a copy of the encoder."""

    def __init__(self, encoder: EncoderId, rng: np.random.Generator, device: str = "auto") -> None:
        self._encoder, self._rng, self._model = encoder, rng, _load_original(encoder, device)
        self._device, self._weights = self._model.network.device, {}
        for name, (inputs, outputs) in _layers(self._model.network.model).items():
            down, up = rng.normal(0, inputs**-0.5, (inputs, _RANK)), np.zeros((_RANK, outputs))
            self._weights[f"{name}.down"] = self._tensor(down).requires_grad_()
            self._weights[f"{name}.up"] = self._tensor(up).requires_grad_()
        attach(self._model.network.model, self._weights)

    @torch.enable_grad()
    def train(
        self,
        texts: list[str],
        y: Array,
        weights: Array,
        prototypes: Array,
        steps: int,
        advance: Callable[[int], None],
    ) -> None:
        """`y` numbers the rows of `prototypes`, and `weights` multiply each text's loss."""
        tokenizer, centres = self._model.tokenizer, self._tensor(prototypes).requires_grad_()
        tokens = [tokenizer.pieces(text, _LONGEST) for text in tokenizer.tokens(texts)]
        rate = _RATE * min(_TUNED_WIDTH / self._model.width, 1)
        optimiser = torch.optim.AdamW(self._weights.values(), rate, _BETAS, fused=True)
        optimiser.add_param_group({"params": [centres], "lr": _PROTOTYPE_RATE})
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser,
            lambda step: min((step + 1) / _WARM_SHARE, (steps - step) / (1 - _WARM_SHARE)) / steps,
        )
        batches = self._batches(np.array([len(pieces[0]) for pieces in tokens]))
        for _, rows in zip(range(steps), batches, strict=False):
            pieces = [tokens[row][self._rng.integers(len(tokens[row]))] for row in rows]
            vectors = self._model.vectors(pieces)[0][:, : self._model.width].float()
            logits = _LOGIT_SCALE * normalize(vectors) @ normalize(centres).T
            losses = cross_entropy(logits, torch.tensor(y[rows]).to(self._device), reduction="none")
            optimiser.zero_grad()
            (losses * self._tensor(weights[rows])).mean().backward()
            optimiser.step()
            schedule.step()
            advance(1)

    def vectors(self, texts: list[str]) -> Array:
        found = {i: each.vector for batch in self._model.batches(texts) for i, each in batch.items()}
        return np.array([found[i] for i in range(len(texts))])

    def finished(self) -> EncoderId:
        """The encoder as it is now, at half precision, under an identity of its own."""
        adapter: Arrays = {k: w.detach().half().cpu().numpy() for k, w in sorted(self._weights.items())}
        digest = hashlib.sha256(b"".join(weight.tobytes() for weight in adapter.values())).hexdigest()
        view = self._encoder.varied(f"{FINETUNED}{digest[:16]}", self._model.width)
        return replace(view, adapter=adapter)

    def _batches(self, lengths: Array) -> Iterator[Array]:
        """Without end. Texts of like length share a batch, which spares the padding."""
        while True:
            order = np.argsort(lengths * self._rng.lognormal(0, _LENGTH_JITTER, len(lengths)))
            batches = np.array_split(order, _batch_count(len(order)))
            yield from (batches[i] for i in self._rng.permutation(len(batches)))

    def _tensor(self, values: Array) -> Tensor:
        return torch.tensor(values, dtype=torch.float32, device=self._device)


def _layers(model: torch.nn.Module) -> dict[str, tuple[int, ...]]:
    """The inputs and outputs of each linear layer past the first block, which adds only time."""
    blocks = defaultdict[int, dict[str, tuple[int, ...]]](dict)
    for name, layer in model.named_modules():
        if isinstance(layer, torch.nn.Linear | Conv1D) and (
            depth := re.search(r"\.(\d+)\.", f".{name}")
        ):
            blocks[int(depth[1])][name] = layer.weight.shape[:: 1 if isinstance(layer, Conv1D) else -1]
    if not blocks:
        raise InputError("This encoder has no numbered blocks of linear layers to fine-tune.")
    return {
        name: shape for depth in sorted(blocks)[1:] or blocks for name, shape in blocks[depth].items()
    }


def _batch_count(texts: int) -> int:
    return max(math.ceil(texts / _BATCH_ROWS), min(_FEWEST_BATCHES, texts))


def _load_original(encoder: EncoderId, device: str) -> TorchTextEncoder:
    return cast(TorchTextEncoder, load_with_torch(encoder.original, device))
