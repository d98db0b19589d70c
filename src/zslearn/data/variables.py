"""The named arrays inside NumPy, MATLAB, HDF5, safetensors and torch files."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from zslearn.core.errors import InputError
from zslearn.core.problems import parsing
from zslearn.core.types import Array, Arrays
from zslearn.tables.suffixes import TENSORS

_MAP_FROM_BYTES = 1 << 24


def read_variables(path: Path) -> Arrays:
    """The arrays of a file by name. The one array of a .npy file is called "X"."""
    readers = {".mat": _read_mat, ".h5": _read_hdf5, ".hdf5": _read_hdf5} | dict.fromkeys(
        TENSORS, _read_tensors
    )
    return readers.get(path.suffix.lower(), _read_numpy)(path)


def pick(variables: Arrays, names: Iterable[str]) -> str | None:
    """The first of `names` that the file has, in any letter case."""
    spelling = {name.lower(): name for name in variables}
    return next((spelling[name] for name in names if name in spelling), None)


def _read_numpy(path: Path) -> Arrays:
    with parsing(path, "a NumPy file"), path.open("rb") as file:
        try:
            mapped = path.suffix.lower() == ".npy" and path.stat().st_size >= _MAP_FROM_BYTES
            content = np.load(path, mmap_mode="r") if mapped else np.load(file)
            return {"X": content} if isinstance(content, np.ndarray) else dict(content)
        except ValueError as error:
            file.seek(0)
            if "object" in str(error).lower() and file.read(1) in b"\x93P\x80":
                raise InputError(
                    "This holds pickled Python objects, and reading them could run code. If you "
                    "trust the file, load it with np.load(path, allow_pickle=True) and save "
                    "features as .astype('float32') and names as .astype(str)."
                ) from None
            raise


def _read_mat(path: Path) -> Arrays:
    from pymatreader import read_mat

    with parsing(path, "a MATLAB file"):
        content = read_mat(str(path))
        return {name: _plain(value) for name, value in content.items() if not name.startswith("__")}


def _plain(value: object) -> Array:
    if hasattr(value, "toarray"):
        return np.asarray(value.toarray())
    try:
        return np.atleast_1d(np.asarray(value))
    except ValueError:  # a ragged cell array, which holds neither features nor names
        return np.empty(0)


def _read_hdf5(path: Path) -> Arrays:
    import h5py

    variables = {}

    def collect(name: str, node: object) -> None:
        if isinstance(node, h5py.Dataset) and node.shape:
            offset = node.id.get_offset()
            if h5py.check_string_dtype(node.dtype):
                variables[name] = node.asstr("utf-8")[()].astype(str)
            elif node.nbytes >= _MAP_FROM_BYTES and offset and node.dtype.kind in "fiu":
                variables[name] = np.memmap(path, node.dtype, "r", offset, node.shape)
            else:
                variables[name] = node[()]

    with parsing(path, "an HDF5 file"), h5py.File(path, "r") as file:
        file.visititems(collect)
    return variables


def _read_tensors(path: Path) -> Arrays:
    import torch
    from safetensors.torch import load_file

    with parsing(path, "a file of plain tensors"):
        safe = path.suffix.lower() == ".safetensors"
        content = load_file(path) if safe else torch.load(path, "cpu", weights_only=True)
        if not isinstance(content, dict):
            content = (
                dict(zip("Xy", content, strict=True)) if isinstance(content, tuple) else {"X": content}
            )
        wide = {
            n: v.detach().float()
            for n, v in content.items()
            if torch.is_tensor(v) and v.is_floating_point()
        }
        return {str(name): np.asarray(value) for name, value in (content | wide).items()}
