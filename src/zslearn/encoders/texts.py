"""Texts to vectors, with the model's own prompt, maximum length and pooling."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers

from zslearn.core.errors import warn
from zslearn.core.types import Array
from zslearn.encoders.network import Network
from zslearn.encoders.pooling import Pooling
from zslearn.encoders.source import read_json

_BATCH_TOKENS = {"cpu": 1024, "cuda": 32_768}
_SORTED_TOGETHER = 8192
_MOST_CHARACTERS_A_TOKEN = 64  # spares the tokenizer the part of a long text that is cut anyway
_PROMPT_NAMES = ("classification", "Classification", "query")
_TOWER = "get_text_features"


class TextEncoder:
    def __init__(self, folder: Path, device: str, usual_prefix: str) -> None:
        self._network = Network(folder, device)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        self._pooling = Pooling(folder, self._network.device)
        self._prompt = _own_prompt(folder) or usual_prefix
        settings = read_json(folder / "sentence_bert_config.json")
        self._lower_case = settings.get("do_lower_case", False)
        positions = getattr(self._network.config.get_text_config(), "max_position_embeddings", 512)
        self._longest = settings.get("max_seq_length") or min(
            self._tokenizer.model_max_length, positions
        )
        self._padding = self._tokenizer.pad_token_id or 0
        self.width = int(self._vectors(self._tokens([""])).shape[1])  # also shows that the model runs

    def batches(self, texts: Sequence[str]) -> Iterator[tuple[Sequence[int], Array]]:
        """Positions in `texts` with their vectors. Texts of like length share a batch."""
        budget, cut = _BATCH_TOKENS[self._network.device.type], 0
        for start in range(0, len(texts), _SORTED_TOGETHER):
            tokens = self._tokens(texts[start : start + _SORTED_TOGETHER])
            cut += sum(len(text) >= self._longest for text in tokens)
            waiting = sorted(range(len(tokens)), key=lambda i: -len(tokens[i]))
            while waiting:
                size = max(1, budget // len(tokens[waiting[0]]))
                batch, waiting = waiting[:size], waiting[size:]
                yield [start + i for i in batch], self._vectors([tokens[i] for i in batch])
        if cut:
            warn(f"The encoder reads only the first {self._longest} tokens of {cut} of the texts.")

    def _tokens(self, texts: Sequence[str]) -> list[list[int]]:
        characters = self._longest * _MOST_CHARACTERS_A_TOKEN
        prompted = [(self._prompt + text[:characters]).strip() for text in texts]
        tokens = self._tokenizer(
            [text.lower() for text in prompted] if self._lower_case else prompted,
            truncation=True,
            max_length=self._longest,
            return_attention_mask=False,
            return_token_type_ids=False,
        )["input_ids"]
        return [text or [self._padding] for text in tokens]

    @torch.inference_mode()
    def _vectors(self, tokens: list[list[int]]) -> Array:
        # SigLIP pools its last position, and was trained with unmasked padding up to it.
        fixed = self._network.config.model_type.startswith("siglip")
        length = self._longest if fixed else max(map(len, tokens))
        ids = torch.tensor([text + [self._padding] * (length - len(text)) for text in tokens])
        mask = torch.arange(length) < torch.tensor([len(text) for text in tokens])[:, None]
        output = self._network(_TOWER, input_ids=ids, attention_mask=(mask | fixed).long())
        if hasattr(self._network.model, _TOWER):
            return np.asarray(output.pooler_output.float().cpu().numpy())
        if self._prompt and not self._pooling.includes_prompt:
            mask[:, : len(self._tokens([""])[0]) - 1] = False
        states = output.last_hidden_state.float()
        return np.asarray(self._pooling(states, mask.to(states)).cpu().numpy())


def _own_prompt(folder: Path) -> str:
    settings = read_json(folder / "config_sentence_transformers.json")
    prompts = settings.get("prompts") or {}
    names = (settings.get("default_prompt_name"), *_PROMPT_NAMES)
    return next((prompts[name] for name in names if name in prompts), "")
