"""The identity of the model that turned images or texts into vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from zslearn.core.errors import InputError
from zslearn.core.types import Json

Kind: TypeAlias = Literal["image", "text"]


@dataclass(frozen=True)
class EncoderId:
    """`name` is a hub name or a folder; `revision` is the hub commit or a digest of the folder.

    A `joint` encoder maps pictures and texts into one space.

    A vector may join several `views` of its input, side by side. Each of those has a `width`.
    """

    name: str
    revision: str
    kind: Kind
    views: tuple["EncoderId", ...] = ()
    width: int | None = field(default=None, compare=False)
    joint: bool = field(default=False, compare=False)

    @classmethod
    def joining(cls, views: Sequence["EncoderId"]) -> "EncoderId":
        name, revision = "+".join(v.name for v in views), "+".join(v.revision for v in views)
        return cls(name, revision, views[0].kind, tuple(views))

    @property
    def text_side(self) -> "EncoderId | None":
        """The encoder that puts a text into the space of these vectors, or of one of their views."""
        readers = (view for view in self.views or (self,) if view.kind == "text" or view.joint)
        return next((replace(view, kind="text") for view in readers), None)

    def __str__(self) -> str:
        return " + ".join(map(str, self.views)) or f"{self.name}@{self.revision[:12]}"


def encoder_to_json(encoder: EncoderId | None) -> Json | None:
    if encoder is None:
        return None
    views = [{**(encoder_to_json(view) or {}), "width": view.width} for view in encoder.views]
    fields: Json = {"name": encoder.name, "revision": encoder.revision, "kind": encoder.kind}
    return fields | {key: value for key, value in (("views", views), ("joint", encoder.joint)) if value}


def encoder_from_json(fields: Json | None) -> EncoderId | None:
    if not fields:
        return None
    views = tuple(filter(None, map(encoder_from_json, fields.get("views", ()))))
    later = views, fields.get("width"), fields.get("joint", False)
    return EncoderId(fields["name"], fields["revision"], fields["kind"], *later)


def require_same_encoder(given: EncoderId | None, expected: EncoderId | None) -> None:
    """Refuse vectors from another encoder. The revision decides, so a folder may be moved."""
    if given and expected and given.revision != expected.revision:
        raise InputError(
            f"These vectors come from the encoder {given}, but {expected} made the model's. "
            f"Encode them again with {expected.name}."
        )
