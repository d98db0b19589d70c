"""Shards of features that a Dask cluster's workers read for themselves."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from zslearn.core.cluster import current_cluster
from zslearn.core.errors import InputError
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
        from zslearn.core.extras import missing_extra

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


def shared_shards(paths: Sequence[Path]) -> Any:
    """As `dask_shards`, if the workers of a current cluster see these very files; otherwise None."""
    cluster = current_cluster()
    if not cluster or any(path.suffix.lower() != ".npy" for path in paths):
        return None
    stamps = partial(_stamps, [path.resolve() for path in paths])
    ours, theirs = stamps(), cluster.on_each_worker(stamps)
    with suppress(InputError):  # such as files of one vector each, which the plain reader takes
        return dask_shards(paths) if theirs and all(found == ours for found in theirs) else None
    return None


def _stamps(paths: Sequence[Path]) -> list[tuple[int, int]]:
    return [(status.st_size, status.st_mtime_ns) for status in map(Path.stat, paths)]


def _mapped(path: Path) -> Array:
    if path.suffix.lower() != ".npy":
        raise InputError("A shard for a cluster must be a .npy file. Write it with numpy.save.")
    (rows,) = read_variables(path).values()
    return as_features(rows)
