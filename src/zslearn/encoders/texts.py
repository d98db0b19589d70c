"""Texts to vectors, with the model's own prompt, maximum length and pooling."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch

from zslearn.core.errors import warn
from zslearn.core.types import Array
from zslearn.encoders.cache import Encoding
from zslearn.encoders.network import Network
from zslearn.encoders.pooling import Pooling, other_views
from zslearn.encoders.tokens import MOST_PIECES, Tokenizer, Tokens

_BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}
_SORTED_TOGETHER = 8192


class TextEncoder:
    def __init__(self, folder: Path, device: str, usual_prefix: str, recipe: int) -> None:
        self.network = Network(folder, device, "text", recipe)
        self.tokenizer = Tokenizer(folder, self.network.config, usual_prefix, recipe)
        self._pooling = Pooling(folder, self.network.device)
        self._recipe, self._unpooled = recipe, 0
        if self.tokenizer.prompt and not self._pooling.includes_prompt:
            if recipe > 1 and "cls" in self._pooling.modes:  # its library's versions disagree on this
                raise ValueError("pooling the first token without the prompt is not supported")
            self._unpooled = self.tokenizer.prompt_length
        # SigLIP pools its last position, and was trained with unmasked padding up to it.
        self._is_padded = self.network.config.model_type.startswith("siglip")
        self.width = int(self._rows(self.tokenizer.tokens([""]), False).shape[1])  # shows that it runs

    def batches(self, texts: Sequence[str], views: bool = False) -> Iterator[dict[int, Encoding]]:
        """Encodings by position in `texts`. With `views`, each vector joins all of its text's."""
        tokenizer, partly_read = self.tokenizer, 0
        most = tokenizer.longest * (MOST_PIECES if self._recipe > 1 else 1)
        for start in range(0, len(texts), _SORTED_TOGETHER):
            tokens = tokenizer.tokens(texts[start : start + _SORTED_TOGETHER])
            partly_read += sum(len(text) >= most for text in tokens)
            for batch in self._joined([tokenizer.pieces(text) for text in tokens], views):
                yield {
                    start + i: Encoding(vector, tokenizer.problem(texts[start + i], tokens[i]))
                    for i, vector in batch.items()
                }
        if partly_read:
            warn(f"The encoder reads only {most:,} tokens of {partly_read} of the texts.")

    def _joined(self, texts: list[list[Tokens]], views: bool) -> Iterator[dict[int, Array]]:
        """Each text's vector, once its last piece has run. Pieces of like length share a batch."""
        pieces = [(i, piece) for i, text in enumerate(texts) for piece in text]
        pieces.sort(key=lambda entry: -len(entry[1]))
        parts: dict[int, list[Array]] = defaultdict(list)
        budget, start = _BATCH_TOKENS[self.network.device.type], 0
        while start < len(pieces):
            size = max(1, budget // self._length([pieces[start][1]]))
            owners, tokens = zip(*pieces[start : start + size], strict=True)
            for i, vector in zip(owners, self._rows(tokens, views), strict=True):
                parts[i].append(vector)
            yield {i: _mean(parts.pop(i)) for i in set(owners) if len(parts[i]) == len(texts[i])}
            start += size

    def _length(self, tokens: Sequence[Tokens]) -> int:
        return self.tokenizer.longest if self._is_padded else max(map(len, tokens))

    @torch.inference_mode()
    def _rows(self, tokens: Sequence[Tokens], views: bool) -> Array:
        return self.network.finished(*self.vectors(tokens, views))

    def vectors(self, tokens: Sequence[Tokens], views: bool = False) -> list[torch.Tensor]:
        """The model's own vectors of one batch, then with `views` those of `TEXT_VIEWS`."""
        length, tokenizer = self._length(tokens), self.tokenizer
        ids = torch.tensor([text + [tokenizer.padding] * (length - len(text)) for text in tokens])
        places, ends = torch.arange(length), torch.tensor([len(text) for text in tokens])[:, None]
        mask, options = places < ends, {"output_hidden_states": True} if views else {}
        output = self.network(input_ids=ids, attention_mask=(mask | self._is_padded).long(), **options)
        if self.network.is_tower:
            return [output.pooler_output]
        states = output.last_hidden_state.float()
        own = self._pooling(states, (mask & (places >= self._unpooled)).to(states))
        if not views:
            return [own]
        body = (places >= tokenizer.opening) & (places < ends - tokenizer.closing)
        return [own, *other_views(output.hidden_states, body.to(states), own)]


def _mean(vectors: list[Array]) -> Array:
    """As long as its pieces' vectors, since a plain mean is shorter the more they differ."""
    if len(vectors) == 1:
        return vectors[0]
    mean = np.mean(vectors, axis=0)
    return np.asarray(mean * np.linalg.norm(vectors, axis=1).mean() / (np.linalg.norm(mean) or 1))
