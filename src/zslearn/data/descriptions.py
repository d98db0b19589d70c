"""Class descriptions as read from a table, before any text is encoded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from zslearn.core.classes import ClassTable, Part
from zslearn.core.encoder_id import EncoderId
from zslearn.core.types import Array
from zslearn.encoders.inputs import Encoder
from zslearn.tables.headers import words

NAME_PART = "class name"
"""The text part that holds the classes' names as words."""

_WORD = re.compile(r"[^\W\d_]{3}|[^\W\d\x00-\u2e7f]")  # three letters, or one ideograph


@dataclass(frozen=True, eq=False)
class Block:
    """Attributes or one-hot categories: a `Part` with its column names and values."""

    part: Part
    columns: list[str] | None
    values: Array


@dataclass(frozen=True, eq=False)
class Descriptions:
    """`texts` holds each class's sentences, under the name of each text column."""

    names: list[Any]
    blocks: list[Block]
    texts: dict[str, list[list[str]]] = field(default_factory=dict)
    codes: Sequence[str] = ()

    @classmethod
    def of(cls, table: ClassTable) -> "Descriptions | None":
        """A table as it was before encoding, if it kept its sentences."""
        blocks, texts = [], {}
        for part, span in zip(table.parts, table.part_slices, strict=True):
            if part.kind != "text":
                columns = list(table.attributes[span]) if table.attributes else None
                blocks.append(Block(part, columns, table.vectors[:, span]))
            elif all(part.name in own for own in table.texts):
                texts[part.name] = [list(own[part.name]) for own in table.texts]
            else:
                return None
        return cls(table.labels.tolist(), blocks, texts, table.codes)

    @property
    def has_worded_names(self) -> bool:
        """Whether most names are words, unlike `7` or `A12`."""
        return 2 * sum(bool(_WORD.search(str(name))) for name in self.names) > len(self.names)

    def with_names(self) -> "Descriptions":
        """With the names as one more text part."""
        names = [[words(str(name))] for name in self.names]
        return replace(self, texts=self.texts | {NAME_PART: self.texts.get(NAME_PART, names)})

    def encoded(self, encoder: Encoder) -> ClassTable:
        """A class with several sentences gets the mean of their vectors."""
        from zslearn.encoders.encode import encode_texts
        from zslearn.encoders.source import multilingual_if_needed

        if not self.texts:
            return self._table([], None)
        cells = [cell for column in self.texts.values() for cell in column]
        if getattr(encoder, "joint", False):  # it learned from captions, which a bare name is not
            captions = {
                str(cell): [*cell, f"a photo of a {cell[0]}."] for cell in self.texts.get(NAME_PART, ())
            }
            cells = [captions.get(str(cell), cell) for cell in cells]
        sentences = [sentence for cell in cells for sentence in cell]
        reader = getattr(encoder, "original", encoder) or multilingual_if_needed(sentences)
        found = encode_texts(sentences, reader)
        sizes = np.array([len(cell) for cell in cells])
        means = np.add.reduceat(found.X, sizes.cumsum() - sizes) / sizes[:, None]
        return self._table(np.split(means, len(self.texts)), found.encoder)

    @cached_property
    def outline(self) -> ClassTable:
        """The table with one number for each distinct text: enough to check it without an encoder."""
        columns = (np.array(list(map(str, cells)), dtype=object) for cells in self.texts.values())
        codes = [np.unique(column, return_inverse=True)[1] for column in columns]
        return self._table([column[:, None] for column in codes], None)

    def _table(self, vectors: list[Array], encoder: EncoderId | None) -> ClassTable:
        blocks = self.blocks + [
            Block(Part(name, "text", values.shape[1]), None, values)
            for name, values in zip(self.texts, vectors, strict=True)
        ]
        attributes = [
            column
            for block in blocks
            for column in block.columns or numbered(block.part.name, block.part.width)
        ]
        return ClassTable(
            self.names,
            np.hstack([block.values for block in blocks]),
            attributes if any(block.columns for block in blocks) else None,
            parts=[block.part for block in blocks],
            encoder=encoder,
            codes=self.codes,
            texts=[
                dict(zip(self.texts, row, strict=True))
                for row in zip(*self.texts.values(), strict=True)
            ],
        )


def numbered(name: str, width: int) -> list[str]:
    return [f"{name}[{position}]" for position in range(width)]
