"""Texts to vectors through transformers, with the model's own prompt, maximum length and pooling."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from zslearn.core.types import Array
from zslearn.encoders.network import Network
from zslearn.encoders.pooling import Pooling, other_views
from zslearn.encoders.texts import TextEncoder, cut_into_batches
from zslearn.encoders.tokens import Tokenizer, Tokens, padded

_BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}


class TorchTextEncoder(TextEncoder):
    """Pooling leaves out the first `unpooled` tokens."""

    def __init__(self, network: Network, folder: Path, usual_prefix: str, recipe: int) -> None:
        self.network, self.tokenizer = (
            network,
            Tokenizer.of(folder, network.config, usual_prefix, recipe),
        )
        self.pooling, self.unpooled = Pooling(folder, network.device), 0
        if self.tokenizer.framing.prompt and not self.pooling.includes_prompt:
            if recipe > 1 and "cls" in self.pooling.modes:  # its library's versions disagree on this
                raise ValueError("pooling the first token without the prompt is not supported")
            self.unpooled = self.tokenizer.prompt_length
        # SigLIP pools its last position, and was trained with unmasked padding up to it.
        self._fixed_length = self.tokenizer.framing.longest * network.config.model_type.startswith(
            "siglip"
        )
        self.width = int(self.rows(self.tokenizer.tokens([""]), False).shape[1])  # shows that it runs

    def _in_batches(self, pieces: list[Tokens], views: bool) -> Iterator[Array]:
        budget = _BATCH_TOKENS[self.network.device.type]
        return (
            self.rows(batch, views) for batch in cut_into_batches(pieces, budget, self._fixed_length)
        )

    @torch.inference_mode()
    def rows(self, tokens: Sequence[Tokens], views: bool) -> Array:
        return self.network.finished(*self.vectors(tokens, views))

    def vectors(self, tokens: Sequence[Tokens], views: bool = False) -> list[torch.Tensor]:
        """The model's own vectors of one batch, then with `views` those of `TEXT_VIEWS`."""
        framing = self.tokenizer.framing
        ids, mask = map(torch.from_numpy, padded(tokens, framing.padding, self._fixed_length).values())
        places, ends = torch.arange(mask.shape[1]), mask.sum(1, keepdim=True)
        options = {"output_hidden_states": True} if views else {}
        output = self.network(input_ids=ids, attention_mask=mask | bool(self._fixed_length), **options)
        if self.network.is_tower:
            return [output.pooler_output]
        states = output.last_hidden_state.float()
        own = self.pooling(states, (mask * (places >= self.unpooled)).to(states))
        if not views:
            return [own]
        body = (places >= framing.opening) & (places < ends - framing.closing)
        return [own, *other_views(output.hidden_states, body.to(states), own)]
