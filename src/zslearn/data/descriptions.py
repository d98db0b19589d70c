"""Class descriptions as read from a table, before any text is encoded."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from zslearn.core.classes import ClassTable, Part
from zslearn.core.encoder_id import EncoderId
from zslearn.core.types import Array
from zslearn.encoders.inputs import Encoder

NAME_PART = "class name"
"""The text part of a table whose classes are described by their names alone."""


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

    def encoded(self, encoder: Encoder) -> ClassTable:
        """A class with several sentences gets the mean of their vectors."""
        from zslearn.encoders.encode import encode_texts

        if not self.texts:
            return self._table([], None)
        cells = [cell for column in self.texts.values() for cell in column]
        found = encode_texts([sentence for cell in cells for sentence in cell], encoder)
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
            texts=[
                dict(zip(self.texts, row, strict=True))
                for row in zip(*self.texts.values(), strict=True)
            ],
        )


def numbered(name: str, width: int) -> list[str]:
    return [f"{name}[{position}]" for position in range(width)]
