"""Shards of features that a Dask cluster's workers read for themselves."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from zslearn.core.errors import InputError
from zslearn.core.extras import missing_extra
from zslearn.core.features import as_features
from zslearn.core.files import PathLike
from zslearn.core.problems import reading
from zslearn.core.types import Array
from zslearn.data.variables import read_variables


def dask_shards(paths: Iterable[PathLike]) -> Any:
    """Open shards of features as one Dask array, which the workers read for themselves.

    Parameters
    ----------
    paths : iterable of path
        ``.npy`` files. Workers must see them at the same paths.

    Returns
    -------
    dask.array.Array
    """
    try:
        import dask.array
    except ImportError:
        raise missing_extra("dask", "Reading shards on a cluster") from None
    chunks: list[Any] = []
    for path in map(Path, paths):
        with reading(path):
            rows = _mapped(path)
            if chunks and rows.shape[1] != chunks[0].shape[1]:
                raise InputError(
                    f"This shard has width {rows.shape[1]}, but the first has {chunks[0].shape[1]}. "
                    "Make them all the same way."
                )
        chunks.append(
            dask.array.from_delayed(dask.delayed(_mapped)(path.resolve()), rows.shape, rows.dtype)
        )
    if not chunks:
        raise InputError("There are no shards to read. Give the paths of .npy files.")
    return dask.array.concatenate(chunks)


def _mapped(path: Path) -> Array:
    if path.suffix.lower() != ".npy":
        raise InputError("A shard for a cluster must be a .npy file. Write it with numpy.save.")
    (rows,) = read_variables(path).values()
    return as_features(rows)
