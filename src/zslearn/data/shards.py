"""Joining the examples of several files."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar, cast

import numpy as np

from zslearn.core.dataset import Examples
from zslearn.core.errors import InputError
from zslearn.core.features import row_chunks
from zslearn.core.types import Array
from zslearn.data.problems import naming
from zslearn.data.unencoded import Found, Unencoded

Piece = TypeVar("Piece", bound=Found)

_MOST_BYTES_IN_MEMORY = 1 << 28


def joined(paths: Sequence[Path], pieces: Sequence[Found]) -> Found:
    """One set of examples. Rows from a file with no labels get the label ""."""
    if len(pieces) == 1:
        return pieces[0]
    y = None
    if any(piece.y is not None for piece in pieces):
        y = np.concatenate([np.full(len(p), "") if p.y is None else p.y for p in pieces])
    matched = []
    for path, piece in zip(paths, pieces, strict=True):
        with naming(path):
            matched.append(matching(piece, pieces[0], paths[0]))
    ids = np.concatenate([_ids(path, piece) for path, piece in zip(paths, pieces, strict=True)])
    if isinstance(first := pieces[0], Unencoded):
        items = [item for piece in pieces if isinstance(piece, Unencoded) for item in piece.items]
        return Unencoded(first.kind, items, y, ids)
    vectors = [piece for piece in matched if isinstance(piece, Examples)]
    encoder = next((piece.encoder for piece in vectors if piece.encoder), None)
    return Examples(_stacked([piece.X for piece in vectors]), y, ids, encoder, first.columns)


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


def _stacked(matrices: list[Array]) -> Array:
    """The rows of all. Many are copied to a mapped scratch file, which goes with the array."""
    if sum(matrix.nbytes for matrix in matrices) <= _MOST_BYTES_IN_MEMORY:
        return np.concatenate(matrices)
    dtype = np.result_type(*{matrix.dtype for matrix in matrices})
    with tempfile.TemporaryFile() as file:
        for matrix in matrices:
            for chunk in row_chunks(*matrix.shape):
                file.write(np.ascontiguousarray(matrix[chunk], dtype).data)
        file.flush()
        return np.memmap(file, dtype, "r", shape=(sum(map(len, matrices)), matrices[0].shape[1]))
