"""Joining the examples of several files."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import numpy as np

from zslearn.core.dataset import Examples
from zslearn.core.errors import InputError
from zslearn.core.features import row_chunks
from zslearn.core.problems import naming
from zslearn.core.types import Array
from zslearn.encoders.inputs import Found, Unencoded

Piece = TypeVar("Piece", bound=Found)

_MOST_BYTES_IN_MEMORY = 1 << 27


def joined(paths: Sequence[Path], pieces: Iterable[Found]) -> Found:
    """One set of examples, from pieces that are held one at a time. A missing label is ""."""
    first, labels, ids, items, encoder = None, [], [], [], None
    with tempfile.SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as file:
        rows = _Rows(file)
        for path, piece in zip(paths, pieces, strict=True):
            if first is None:
                first = piece
            with naming(path):
                piece = matching(piece, first, paths[0])
            labels.append(np.full(len(piece), "") if piece.y is None else piece.y)
            ids.append(_ids(path, piece))
            if isinstance(piece, Unencoded):
                items += piece.items
            else:
                rows.add(piece.X)
                encoder = encoder or piece.encoder
        y = np.concatenate(labels)
        known = None if y.dtype.kind == "U" and not y.any() else y
        if isinstance(first, Unencoded):
            return Unencoded(first.kind, items, known, np.concatenate(ids), first.roles)
        columns = None if first is None else first.columns
        return Examples(rows.stacked(), known, np.concatenate(ids), encoder, columns)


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


def _ids(path: Path, piece: Found) -> Array:
    if piece.ids is not None:
        return piece.ids.astype(object)
    if isinstance(piece, Unencoded):
        return np.array(piece.items, dtype=object)
    names = [str(path)] if len(piece) == 1 else [f"{path}:{row}" for row in range(len(piece))]
    return np.array(names, dtype=object)


class _Rows:
    """Matrices copied end to end into a scratch file, which is mapped if it is large."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.runs: list[tuple[np.dtype[Any], int]] = []

    def add(self, X: Array) -> None:
        self.width = X.shape[1]
        for chunk in row_chunks(*X.shape):
            self.file.write(np.ascontiguousarray(X[chunk]).data)
        self.runs.append((X.dtype, X.nbytes))

    def stacked(self) -> Array:
        large = self.file.tell() > _MOST_BYTES_IN_MEMORY
        self.file.seek(0)
        raw = (
            np.memmap(self.file, np.uint8, "r")
            if large
            else np.frombuffer(bytearray(self.file.read()), np.uint8)
        )
        dtypes, sizes = zip(*self.runs, strict=True)
        if len(set(dtypes)) == 1:
            return raw.view(dtypes[0]).reshape(-1, self.width)
        runs = zip(np.split(raw, np.cumsum(sizes)[:-1]), dtypes, strict=True)
        return np.concatenate([run.view(dtype) for run, dtype in runs]).reshape(-1, self.width)
