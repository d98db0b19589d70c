"""Images and texts that have been found and labelled, but not yet encoded."""

from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId
from zslearn.core.types import Array

Encoder: TypeAlias = str | EncoderId | None


@dataclass(frozen=True, eq=False)
class Unencoded:
    """`items` holds texts, or the paths of images."""

    kind: Literal["image", "text"]
    items: list[str]
    y: Array | None = None
    ids: Array | None = None

    def __len__(self) -> int:
        return len(self.items)


Found: TypeAlias = Examples | Unencoded


def encoded(found: Found, encoder: Encoder) -> Examples:
    if isinstance(found, Examples):
        return found
    from zslearn.encoders.encode import encode_images, encode_texts

    examples = (encode_images if found.kind == "image" else encode_texts)(found.items, encoder)
    return replace(examples, y=found.y, ids=examples.ids if found.ids is None else found.ids)
