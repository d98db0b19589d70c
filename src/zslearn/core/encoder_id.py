"""The identity of the model that turned images or texts into vectors."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from zslearn.core.errors import InputError
from zslearn.core.types import Json

Kind: TypeAlias = Literal["image", "text"]


@dataclass(frozen=True)
class EncoderId:
    """`name` is a hub name or a folder; `revision` is the hub commit or a digest of the folder.

    A vector may join several `views` of its input, side by side. Each of those has a `width`.
    """

    name: str
    revision: str
    kind: Kind
    views: tuple["EncoderId", ...] = ()
    width: int | None = field(default=None, compare=False)

    def __str__(self) -> str:
        return " + ".join(map(str, self.views)) or f"{self.name}@{self.revision[:12]}"


def encoder_to_json(encoder: EncoderId | None) -> Json | None:
    if encoder is None:
        return None
    views = [{**(encoder_to_json(view) or {}), "width": view.width} for view in encoder.views]
    fields: Json = {"name": encoder.name, "revision": encoder.revision, "kind": encoder.kind}
    return fields | {"views": views} if views else fields


def encoder_from_json(fields: Json | None) -> EncoderId | None:
    if not fields:
        return None
    views = tuple(filter(None, map(encoder_from_json, fields.get("views", ()))))
    return EncoderId(fields["name"], fields["revision"], fields["kind"], views, fields.get("width"))


def require_same_encoder(given: EncoderId | None, expected: EncoderId | None) -> None:
    """Refuse vectors from another encoder. The revision decides, so a folder may be moved."""
    if given and expected and given.revision != expected.revision:
        raise InputError(
            f"These vectors come from the encoder {given}, but {expected} made the model's. "
            f"Encode them again with {expected.name}."
        )
