"""Texts to vectors on any runtime: in pieces if they are long, and in batches of like length."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from zslearn.core.errors import warn
from zslearn.core.types import Array
from zslearn.encoders.cache import Encoding
from zslearn.encoders.tokens import MOST_PIECES, Tokenizer, Tokens

_SORTED_TOGETHER = 8192


class TextEncoder(ABC):
    tokenizer: Tokenizer
    width: int

    @abstractmethod
    def _in_batches(self, pieces: list[Tokens], views: bool) -> Iterator[Array]:
        """The vectors of pieces that are sorted from the longest, some rows at a time."""

    def batches(self, texts: Sequence[str], views: bool = False) -> Iterator[dict[int, Encoding]]:
        """Encodings by position in `texts`. With `views`, each vector joins all of its text's."""
        tokenizer, partly_read = self.tokenizer, 0
        most = tokenizer.framing.longest * (MOST_PIECES if tokenizer.framing.recipe > 1 else 1)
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
        """Each text's vector, once its last piece has run."""
        pieces = [(i, piece) for i, text in enumerate(texts) for piece in text]
        pieces.sort(key=lambda entry: -len(entry[1]))
        parts: dict[int, list[Array]] = defaultdict(list)
        start = 0
        for vectors in self._in_batches([piece for _, piece in pieces], views):
            owners = [i for i, _ in pieces[start : start + len(vectors)]]
            for i, vector in zip(owners, vectors, strict=True):
                parts[i].append(vector)
            yield {i: _mean(parts.pop(i)) for i in set(owners) if len(parts[i]) == len(texts[i])}
            start += len(vectors)


def cut_into_batches(
    pieces: list[Tokens], tokens: int, least_length: int = 0
) -> Iterator[list[Tokens]]:
    """Of about so many tokens, with their padding. The pieces are sorted from the longest."""
    start = 0
    while start < len(pieces):
        size = max(1, tokens // max(len(pieces[start]), least_length))
        yield pieces[start : start + size]
        start += size


def _mean(vectors: list[Array]) -> Array:
    """As long as its pieces' vectors, since a plain mean is shorter the more they differ."""
    if len(vectors) == 1:
        return vectors[0]
    mean = np.mean(vectors, axis=0)
    return np.asarray(mean * np.linalg.norm(vectors, axis=1).mean() / (np.linalg.norm(mean) or 1))
