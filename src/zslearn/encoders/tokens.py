"""A text as the tokens that an encoder reads: with its prompt, and in pieces if it is too long."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from zslearn.core.types import Arrays
from zslearn.encoders.scripts import is_mostly_non_latin, letters_by_script
from zslearn.encoders.settings import own_prompt, read_json

Tokens: TypeAlias = list[int]

MOST_PIECES = 64

_ENGLISH_SHARE = 0.9  # of a vocabulary's entries in ASCII; multilingual ones have far fewer
_WORD_MARKS = "▁Ġ#"


@dataclass(frozen=True)
class Framing:
    """A text's tokens have `opening` ones before them, such as its prompt's, and `closing` after."""

    prompt: str
    lower_case: bool
    longest: int
    opening: int
    closing: int
    padding: int
    unknown: int
    recipe: int


@dataclass(frozen=True)
class Tokenizer:
    """The `backend` is a tokenizer of transformers, or of the tokenizers library."""

    backend: Any
    framing: Framing

    @classmethod
    def of(cls, folder: Path, config: Any, usual_prefix: str, recipe: int) -> "Tokenizer":
        from transformers import AutoTokenizer

        backend = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        prompt, settings = (
            own_prompt(folder) or usual_prefix,
            read_json(folder / "sentence_bert_config.json"),
        )
        positions = getattr(config.get_text_config(), "max_position_embeddings", 512)
        longest = settings.get("max_seq_length") or min(backend.model_max_length, positions)
        capital, framed, prompted = _ids(backend, ["A", "a", prompt.strip()])
        # sentence-transformers ignores the tokenizer's setting, and some of its cased models have it.
        asks = backend.init_kwargs.get("do_lower_case") and not settings
        uncased = recipe > 1 and (asks or config.model_type.startswith("siglip"))
        lower_case = bool(settings.get("do_lower_case") or (uncased and capital != framed))
        closing = framed[::-1].index(backend("a", add_special_tokens=False)["input_ids"][-1])
        special = (
            backend.pad_token_id or 0,
            -1 if backend.unk_token_id is None else backend.unk_token_id,
        )
        framing = Framing(
            prompt, lower_case, longest, len(prompted) - closing, closing, *special, recipe
        )
        return cls(backend, framing)

    def without_transformers(self) -> "Tokenizer | None":
        """On the tokenizers library alone, if that is what does the work."""
        if not (inner := copy(getattr(self.backend, "backend_tokenizer", None))):
            return None
        inner.no_padding()
        inner.no_truncation()
        return Tokenizer(inner, self.framing)

    @property
    def prompt_length(self) -> int:
        """The tokens that pooling leaves out with the prompt, as sentence-transformers counts them."""
        framing = self.framing
        if framing.recipe == 1:
            return framing.opening + framing.closing - 1
        return len(_ids(self.backend, [framing.prompt])[0]) - bool(framing.closing)

    def tokens(self, texts: Sequence[str]) -> list[Tokens]:
        framing = self.framing
        prompted = [(framing.prompt + text).strip() for text in texts]
        found = _ids(
            self.backend, [text.lower() for text in prompted] if framing.lower_case else prompted
        )
        if framing.recipe == 1:
            for tokens in found:
                del tokens[framing.longest - framing.closing : len(tokens) - framing.closing]
        return [tokens or [framing.padding] for tokens in found]

    def pieces(self, tokens: Tokens, at_most: int | None = None) -> list[Tokens]:
        """Even pieces that fit, each with the prompt. Of very many, some from all along the text."""
        framing = self.framing
        longest = min(framing.longest, framing.opening + at_most) if at_most else framing.longest
        if len(tokens) <= longest:
            return [tokens]
        end = len(tokens) - framing.closing
        opening, body, closing = tokens[: framing.opening], tokens[framing.opening : end], tokens[end:]
        count = -(-len(body) // (longest - len(opening) - len(closing)))
        parts = np.array_split(body, count)
        chosen = np.linspace(0, count - 1, min(count, MOST_PIECES)).round().astype(int)
        return [opening + parts[i].tolist() + closing for i in chosen]

    def problem(self, text: str, tokens: Tokens) -> str:
        """Why the encoder cannot read this text; empty if it can."""
        framing = self.framing
        if framing.recipe == 1 or text.isascii():
            return ""
        unknown, body = framing.unknown, tokens[framing.opening : len(tokens) - framing.closing]
        # An English vocabulary spells other alphabets out letter by letter, which means nothing to it.
        is_foreign = is_mostly_non_latin(text) and self._is_english
        if not is_foreign and unknown not in body:
            return ""
        if not (letters := letters_by_script(text)):
            return "the encoder does not know these symbols" * (2 * body.count(unknown) >= len(body))
        known = self.backend.decode([token for token in body if token != unknown])
        if is_foreign or 2 * letters_by_script(known).total() < letters.total():
            return f"the encoder cannot read this {letters.most_common(1)[0][0]} script"
        return ""

    @cached_property
    def _is_english(self) -> bool:
        entries = self.backend.get_vocab()
        return sum(e.lstrip(_WORD_MARKS).isascii() for e in entries) > _ENGLISH_SHARE * len(entries)


def padded(texts: Sequence[Tokens], padding: int = 0, length: int = 0) -> Arrays:
    """A network's inputs, at least `length` tokens long."""
    ends = np.array([len(text) for text in texts])
    mask = np.arange(max(length, ends.max())) < ends[:, None]
    ids = np.full(mask.shape, padding, np.int64)
    ids[mask] = list(chain.from_iterable(texts))
    return {"input_ids": ids, "attention_mask": mask.astype(np.int64)}


def _ids(backend: Any, texts: list[str]) -> list[Tokens]:
    if not callable(backend):
        return [encoding.ids for encoding in backend.encode_batch_fast(texts)]
    plain = {"return_attention_mask": False, "return_token_type_ids": False, "verbose": False}
    return list(backend(texts, **plain)["input_ids"])
