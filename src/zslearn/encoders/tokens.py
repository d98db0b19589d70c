"""A text as the tokens that an encoder reads: with its prompt, and in pieces if it is too long."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import transformers

from zslearn.encoders.scripts import is_mostly_non_latin, letters_by_script
from zslearn.encoders.settings import own_prompt, read_json

Tokens: TypeAlias = list[int]

MOST_PIECES = 64

_ENGLISH_SHARE = 0.9  # of a vocabulary's entries in ASCII; multilingual ones have far fewer
_WORD_MARKS = "▁Ġ#"


class Tokenizer:
    def __init__(self, folder: Path, config: Any, usual_prefix: str, recipe: int) -> None:
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        self._recipe, self.prompt = recipe, own_prompt(folder) or usual_prefix
        self.padding = self._tokenizer.pad_token_id or 0
        settings = read_json(folder / "sentence_bert_config.json")
        positions = getattr(config.get_text_config(), "max_position_embeddings", 512)
        self.longest = settings.get("max_seq_length") or min(
            self._tokenizer.model_max_length, positions
        )
        # sentence-transformers ignores the tokenizer's setting, and some of its cased models have it.
        asks = self._tokenizer.init_kwargs.get("do_lower_case") and not settings
        uncased = recipe > 1 and (asks or config.model_type.startswith("siglip"))
        self._lower_case = settings.get("do_lower_case") or (
            uncased and self._ids("A") != self._ids("a")
        )
        framed, bare = self._ids("a"), self._ids("a", add_special_tokens=False)
        self.closing = framed[::-1].index(bare[-1])
        self.opening = len(self._ids(self.prompt.strip())) - self.closing

    @property
    def prompt_length(self) -> int:
        """The tokens that pooling leaves out with the prompt, as sentence-transformers counts them."""
        if self._recipe == 1:
            return self.opening + self.closing - 1
        return len(self._ids(self.prompt)) - bool(self.closing)

    def tokens(self, texts: Sequence[str]) -> list[Tokens]:
        prompted = [(self.prompt + text).strip() for text in texts]
        cut = {"truncation": True, "max_length": self.longest} if self._recipe == 1 else {}
        found = self._ids([text.lower() for text in prompted] if self._lower_case else prompted, **cut)
        return [tokens or [self.padding] for tokens in found]

    def pieces(self, tokens: Tokens, at_most: int | None = None) -> list[Tokens]:
        """Even pieces that fit, each with the prompt. Of very many, some from all along the text."""
        longest = min(self.longest, self.opening + at_most) if at_most else self.longest
        if len(tokens) <= longest:
            return [tokens]
        end = len(tokens) - self.closing
        opening, body, closing = tokens[: self.opening], tokens[self.opening : end], tokens[end:]
        count = -(-len(body) // (longest - len(opening) - len(closing)))
        parts = np.array_split(body, count)
        chosen = np.linspace(0, count - 1, min(count, MOST_PIECES)).round().astype(int)
        return [opening + parts[i].tolist() + closing for i in chosen]

    def problem(self, text: str, tokens: Tokens) -> str:
        """Why the encoder cannot read this text; empty if it can."""
        if self._recipe == 1 or text.isascii():
            return ""
        unknown, body = (
            self._tokenizer.unk_token_id,
            tokens[self.opening : len(tokens) - self.closing],
        )
        # An English vocabulary spells other alphabets out letter by letter, which means nothing to it.
        is_foreign = is_mostly_non_latin(text) and self._is_english
        if not is_foreign and unknown not in body:
            return ""
        if not (letters := letters_by_script(text)):
            return "the encoder does not know these symbols" * (2 * body.count(unknown) >= len(body))
        known = self._tokenizer.decode([token for token in body if token != unknown])
        if is_foreign or 2 * letters_by_script(known).total() < letters.total():
            return f"the encoder cannot read this {letters.most_common(1)[0][0]} script"
        return ""

    @cached_property
    def _is_english(self) -> bool:
        entries = self._tokenizer.get_vocab()
        return sum(e.lstrip(_WORD_MARKS).isascii() for e in entries) > _ENGLISH_SHARE * len(entries)

    def _ids(self, texts: str | list[str], **options: Any) -> Any:
        plain = {"return_attention_mask": False, "return_token_type_ids": False, "verbose": False}
        return self._tokenizer(texts, **plain, **options)["input_ids"]
