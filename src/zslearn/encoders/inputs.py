"""Texts and pictures on their way to becoming vectors. Importing this loads no encoder."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from zslearn.core.dataset import ColumnRoles, Examples, column_order
from zslearn.core.encoder_id import EncoderId, Kind, require_same_encoder
from zslearn.core.errors import InputError, listing
from zslearn.core.features import as_features
from zslearn.core.files import PathLike
from zslearn.core.types import Array

Caching: TypeAlias = bool | Literal["read"]
Encoder: TypeAlias = EncoderId | PathLike | None

_TRIED_IDS = 16
_SAME_TEXT_ERROR = 0.05  # of a vector's length; precisions differ by less


@dataclass(frozen=True, eq=False)
class Unencoded:
    """`items` holds texts, or else pictures and the paths of pictures."""

    kind: Kind
    items: list[Any]
    y: Array | None = None
    ids: Array | None = None
    roles: ColumnRoles = ColumnRoles()

    def __post_init__(self) -> None:
        if self.y is not None and np.size(self.y) != len(self):
            raise InputError(f"There are {len(self)} {self.kind}s but {np.size(self.y)} labels.")

    def __len__(self) -> int:
        return len(self.items)


Found: TypeAlias = Examples | Unencoded


def encoded(
    found: Found,
    encoder: Encoder,
    cache: Caching = True,
    skip_unreadable: bool = False,
    views: bool = False,
) -> Examples:
    """Texts get their other views too. An `EncoderId` says which they have, unless `views` is set."""
    if isinstance(found, Examples):
        return found
    from zslearn.encoders.encode import encode_images, encode_texts

    if found.kind == "image":
        examples = encode_images(found.items, encoder, cache=cache, skip_unreadable=skip_unreadable)
    else:
        views = views or not isinstance(encoder, EncoderId)
        examples = encode_texts(found.items, encoder, views=views, cache=cache)
    ids = examples.ids if found.ids is None else found.ids
    return replace(examples, y=found.y, ids=ids, roles=found.roles)


def as_inputs(X: Any, y: Any = None, columns: Sequence[str] = ()) -> Found:
    """Whatever a caller may pass as `X, y`. A data frame that has `columns` is read by them."""
    found = X if isinstance(X, Examples | Unencoded) else raw_inputs(X, columns)
    if found is None:
        return Examples(X, y)
    return found if y is None else replace(found, y=y)


def examples_for(
    X: Any,
    y: Any,
    encoder: EncoderId | None,
    columns: tuple[str, ...] | None,
    roles: ColumnRoles,
    width: int,
    cache: Caching = True,
) -> Examples:
    """Inputs with any labels, read and encoded as a model's own were."""
    found = as_inputs(
        np.empty((0, width)) if isinstance(X, list | tuple) and not X else X, y, roles.inputs
    )
    if isinstance(found, Unencoded) and not encoder:
        raise InputError(
            f"This model was fitted on feature vectors, so it cannot read {found.kind}s. "
            "Give such vectors, or fit it with encoder= naming what made them."
        )
    examples = in_views(encoded(found, encoder, cache).in_columns(columns), encoder, width, cache)
    require_same_encoder(examples.encoder, encoder)
    as_features(examples.X, width)
    return examples


def in_views(
    examples: Examples, encoder: EncoderId | None, width: int, cache: Caching = True
) -> Examples:
    """Vectors of a model's text encoder, with more or fewer views than it reads, in its own."""
    given = examples.encoder
    if not given or examples.X.shape[1] == width:
        return examples
    if encoder and given.original.revision != encoder.original.revision:
        return examples
    if given.views and given.views[0] == given.original and given.views[0].width == width:
        return replace(examples, X=examples.X[:, :width], encoder=given.original)
    if not encoder or given.revision == encoder.revision:
        return examples
    if (again := encoded_from_ids(examples, encoder, cache)) is None:
        raise InputError(
            f"These vectors lack views that the model reads: they come from {given}, and its own from "
            f"{encoder}. Give the texts themselves, or encode them with the model's encoder."
        )
    return replace(examples, X=again.X, encoder=again.encoder, unreadable=again.unreadable)


def encoded_from_ids(examples: Examples, encoder: EncoderId, cache: Caching = True) -> Examples | None:
    """None unless the ids are the texts behind the vectors. A table may have given others."""
    if examples.ids is None:
        return None
    own = slice((encoder.views or (encoder,))[0].width)
    for rows in (slice(_TRIED_IDS), slice(None)):
        again = encoded(Unencoded("text", list(map(str, examples.ids[rows]))), encoder, cache)
        new, old = again.X[:, own], examples.X[rows, own]
        if (np.linalg.norm(new - old, axis=1) > _SAME_TEXT_ERROR * np.linalg.norm(old, axis=1)).any():
            return None
    return again


def raw_inputs(X: Any, columns: Sequence[str] = ()) -> Unencoded | None:
    """`X` as texts or pictures, if it holds any: a str is a text, and a path is a picture's."""
    if hasattr(X, "columns") and hasattr(X, "dtypes"):
        return _from_frame(X, columns)
    if _kind(X):
        X = [X]
    elif not isinstance(X, Sequence) and (getattr(X, "ndim", 0) != 1 or _is_numeric(X)):
        return None
    items = list(X)
    if not (kind := next(filter(None, map(_kind, items)), None)):
        return None
    if odd := [row for row, item in enumerate(items) if _kind(item) != kind]:
        raise InputError(
            f"Input {odd[0]} (counting from 0) is {items[odd[0]]!r}, but others are {kind}s."
        )
    return Unencoded(kind, items)


def _from_frame(frame: Any, wanted: Sequence[str]) -> Unencoded | None:
    names = tuple(map(str, frame.columns))
    order = column_order(names, tuple(wanted)) if wanted and len(names) > 1 else range(len(names))
    if not wanted and all(getattr(dtype, "kind", "O") != "O" for dtype in frame.dtypes):
        return None
    series = [frame[frame.columns[j]] for j in order]
    # A blank cell beside other texts is only a shorter text.
    found = [raw_inputs(s.fillna("") if len(series) > 1 and not _is_numeric(s) else s) for s in series]
    columns, roles = [each for each in found if each], ColumnRoles(tuple(names[j] for j in order))
    if len(found) == 1 or not columns:
        return replace(columns[0], roles=roles) if columns else None
    if len(columns) < len(found) or any(column.kind != "text" for column in columns):
        raise InputError(
            f"The columns {listing(roles.inputs)} are not all numbers or all texts. "
            "Pass only those to classify by."
        )
    rows = zip(*(column.items for column in columns), strict=True)
    return Unencoded("text", ["\n".join(filter(None, row)) for row in rows], roles=roles)


def _is_numeric(values: Any) -> bool:
    return getattr(values.dtype, "kind", "O") in "fiubc"


def _kind(item: object) -> Kind | None:
    pillow = sys.modules.get("PIL.Image")  # whoever holds a picture has imported it
    if isinstance(item, os.PathLike) or (pillow and isinstance(item, pillow.Image)):
        return "image"
    return "text" if isinstance(item, str) else None
