"""Joining the examples of several files."""

import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import numpy as np

from zslearn.core.errors import InputError
from zslearn.core.features import row_chunks
from zslearn.core.problems import naming
from zslearn.core.types import Array
from zslearn.data.cluster_shards import shared_shards
from zslearn.encoders.inputs import Found, Unencoded

Piece = TypeVar("Piece", bound=Found)

_MOST_BYTES_IN_MEMORY = 1 << 27


def joined(paths: Sequence[Path], pieces: Iterable[Found]) -> Found:
    """One set of examples, from pieces that are held one at a time. A missing label is ""."""
    first, encoder, labels, ids, items, runs, reasons = None, None, [], [], [], [], []
    shared = shared_shards(paths)
    with tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as file:
        for path, piece in zip(paths, pieces, strict=True):
            first = piece if first is None else first
            with naming(path):
                piece = matching(piece, first, paths[0])
            labels.append(np.full(len(piece), "") if piece.y is None else piece.y)
            ids += _ids(path, piece, bool(first.roles.id))
            if isinstance(piece, Unencoded):
                items += piece.items
            elif shared is None:
                file.writelines(
                    np.ascontiguousarray(piece.X[c]).data for c in row_chunks(*piece.X.shape)
                )
                runs.append((piece.X.dtype, file.tell()))
                reasons += [""] * len(piece) if piece.unreadable is None else list(piece.unreadable)
                encoder = encoder or piece.encoder
        assert first is not None
        y = np.concatenate(labels)
        known, names = None if y.dtype.kind == "U" and not y.any() else y, np.array(ids, object)
        if isinstance(first, Unencoded):
            return replace(first, items=items, y=known, ids=names)
        X = _read_back(file, runs).reshape(-1, first.X.shape[1]) if shared is None else shared
        unreadable = np.array(reasons, object) if any(reasons) else None
        return replace(first, X=X, y=known, ids=names, encoder=encoder, unreadable=unreadable)


def _read_back(file: IO[bytes], runs: list[tuple[np.dtype[Any], int]]) -> Array:
    """The numbers of a scratch file, which is mapped if it is large. Each run has its type and end."""
    dtypes, ends = zip(*runs, strict=True)
    file.seek(0)
    large = ends[-1] > _MOST_BYTES_IN_MEMORY
    raw = np.memmap(file, np.uint8, "r") if large else np.frombuffer(bytearray(file.read()), np.uint8)
    if len(set(dtypes)) == 1:
        return raw.view(dtypes[0])
    return np.concatenate(list(map(np.ndarray.view, np.split(raw, ends[:-1]), dtypes)))


def matching(piece: Piece, first: Found, first_path: Path | str) -> Piece:
    """`piece` with the columns of `first`. Examples of another kind, width or encoder are refused."""
    if _kind(piece) != _kind(first):
        raise InputError(f"This holds {_kind(piece)}s, but {first_path} holds {_kind(first)}s.")
    if isinstance(piece, Unencoded) or isinstance(first, Unencoded):
        return piece
    X = (aligned := piece.in_columns(first.columns)).X
    if X.shape[1] != first.X.shape[1]:
        raise InputError(
            f"The features have width {X.shape[1]}, but those of {first_path} have width "
            f"{first.X.shape[1]}. Make them all the same way; if these are labels, give --labels."
        )
    if piece.encoder and first.encoder and piece.encoder.revision != first.encoder.revision:
        raise InputError(
            f"These vectors come from the encoder {piece.encoder}, but those of {first_path} from "
            f"{first.encoder}. Encode them all with one."
        )
    return cast(Piece, aligned)


def _kind(piece: Found) -> str:
    return piece.kind if isinstance(piece, Unencoded) else "feature vector"


def _ids(path: Path, piece: Found, named: bool) -> list[Any]:
    """Texts do not stand in among rows that are `named`, whose ids may be written to a file."""
    if piece.ids is not None:
        return list(piece.ids.tolist())
    if isinstance(piece, Unencoded) and (piece.kind == "image" or not named):
        return piece.items
    return [str(path)] if len(piece) == 1 else [f"{path}:{row}" for row in range(len(piece))]
