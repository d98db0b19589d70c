"""The identity of the model that turned images or texts into vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from zslearn.core.encoder_folders import name_for_files, name_on_this_machine
from zslearn.core.errors import InputError
from zslearn.core.types import Arrays, Json

Kind: TypeAlias = Literal["image", "text"]

RECIPE = 2
"""Raise it whenever the same input and encoder would give another vector."""

TEXT_VIEWS = ("words", "opening")
"""What one pass of a text encoder gives beside its own vector, which keeps little but the topic."""
FINETUNED = "finetuned-"


@dataclass(frozen=True)
class EncoderId:
    """`name` is a hub name or a folder; `revision` is the hub commit or a digest of the folder.

    A `joint` encoder maps pictures and texts into one space.

    A vector may join several `views` of its input, side by side. Each of those has a `width`.
    A view that is not a model's own vector names its `variant` at the end of `revision`. For a
    fine-tuned one that is a digest of its `adapter`, the changes to the model's weights.

    `recipe` numbers the way that inputs are prepared. A model keeps its own, and so its answers.
    Recipes share a space, so vectors of one are accepted by a model of another.
    """

    name: str = field(compare=False)
    revision: str
    kind: Kind
    views: tuple["EncoderId", ...] = ()
    width: int | None = field(default=None, compare=False)
    joint: bool = field(default=False, compare=False)
    recipe: int = RECIPE
    adapter: Arrays | None = field(default=None, compare=False, repr=False)

    @classmethod
    def joining(cls, views: Sequence["EncoderId"]) -> "EncoderId":
        name = "+".join(view.name for view in views if not view.variant)
        return cls(name, "+".join(view.revision for view in views), views[0].kind, tuple(views))

    def varied(self, variant: str, width: int) -> "EncoderId":
        return replace(self, revision=f"{self.revision}#{variant}", width=width)

    @property
    def variant(self) -> str:
        return "" if self.views else self.revision.partition("#")[2]

    @property
    def is_finetuned(self) -> bool:
        """Whether its last view is."""
        return (self, *self.views)[-1].variant.startswith(FINETUNED)

    @property
    def original(self) -> "EncoderId":
        """The models' own vectors, without the variants."""
        if not self.views:
            return replace(self, revision=self.revision.partition("#")[0], adapter=None)
        own = [view for view in self.views if not view.variant]
        return own[0] if len(own) == 1 else EncoderId.joining(own)

    @property
    def passes(self) -> list[list["EncoderId"]]:
        """The views that each run of a network gives."""
        passes: list[list[EncoderId]] = []
        for view in self.views or (self,):
            if passes and view.variant in TEXT_VIEWS:
                passes[-1].append(view)
            else:
                passes.append([view])
        return passes

    @property
    def text_side(self) -> "EncoderId | None":
        """The encoder that puts a text into the space of these vectors, or of one of their views."""
        readers = (view for view in self.views or (self,) if view.kind == "text" or view.joint)
        return next((replace(view, kind="text") for view in readers), None)

    def __str__(self) -> str:
        return " + ".join(map(str, self.views)) or self.variant or f"{self.name}@{self.revision[:12]}"


def encoder_to_json(encoder: EncoderId | None) -> Json | None:
    """The fields hold no path: this machine remembers where a folder is."""
    if encoder is None:
        return None
    views = [{**(encoder_to_json(view) or {}), "width": view.width} for view in encoder.views]
    own = encoder.original
    name = "+".join(name_for_files(view.name, view.revision) for view in own.views or (own,))
    fields: Json = {"name": name, "revision": encoder.revision, "kind": encoder.kind}
    later = {"views": views, "joint": encoder.joint, "recipe": encoder.recipe > 1 and encoder.recipe}
    return fields | {key: value for key, value in later.items() if value}


def encoder_from_json(fields: Json | None) -> EncoderId | None:
    if not fields:
        return None
    if views := list(filter(None, map(encoder_from_json, fields.get("views", ())))):
        return EncoderId.joining(views)
    name = name_on_this_machine(fields["name"], fields["revision"].partition("#")[0])
    later = fields.get("width"), fields.get("joint", False), fields.get("recipe", 1)
    return EncoderId(name, fields["revision"], fields["kind"], (), *later)


def adapter_of(encoder: EncoderId | None) -> Arrays:
    """What a model file holds of an encoder beside its JSON."""
    return (encoder.views[-1].adapter or {}) if encoder and encoder.views else {}


def with_adapter(encoder: EncoderId | None, adapter: Arrays) -> EncoderId | None:
    if not (encoder and adapter):
        return encoder
    return replace(encoder, views=(*encoder.views[:-1], replace(encoder.views[-1], adapter=adapter)))


def require_same_encoder(given: EncoderId | None, expected: EncoderId | None) -> None:
    """Refuse vectors from another encoder. The revision decides, so a folder may be moved."""
    if given and expected and given.revision != expected.revision:
        raise InputError(
            f"These vectors come from the encoder {given}, but {expected} made the model's. "
            f"Encode them again with {expected.name}."
        )
