"""The identity of the model that turned images or texts into vectors."""

from dataclasses import asdict, dataclass
from typing import Literal

from zslearn.core.errors import InputError
from zslearn.core.types import Json


@dataclass(frozen=True)
class EncoderId:
    """`name` is a hub name or a folder; `revision` is the hub commit or a digest of the folder."""

    name: str
    revision: str
    kind: Literal["image", "text"]

    def __str__(self) -> str:
        return f"{self.name}@{self.revision[:12]}"


def encoder_to_json(encoder: EncoderId | None) -> Json | None:
    return asdict(encoder) if encoder else None


def encoder_from_json(fields: Json | None) -> EncoderId | None:
    return EncoderId(**fields) if fields else None


def require_same_encoder(given: EncoderId | None, expected: EncoderId | None) -> None:
    """Refuse vectors from another encoder. The revision decides, so a folder may be moved."""
    if given and expected and given.revision != expected.revision:
        raise InputError(
            f"These vectors come from the encoder {given}, but {expected} made the model's. "
            f"Encode them again with {expected.name}."
        )
