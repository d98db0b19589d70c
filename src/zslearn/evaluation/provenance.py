"""The hashes and versions that say what a result was measured on."""

import hashlib
import json
import math
import platform
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from zslearn import __version__
from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Dataset, Examples
from zslearn.core.encoder_id import encoder_to_json
from zslearn.core.features import row_chunks
from zslearn.core.types import Array, Json


def plain(value: Any) -> Any:
    """The same value in the types of strict JSON. NaN and the infinities become None."""
    if isinstance(value, np.ndarray) and value.dtype.kind != "f":
        return value.tolist()
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)


def digest(fields: Any, matrix: Array | None = None) -> str:
    """The SHA-256 of JSON fields and of a matrix, which is read in chunks."""
    sha = hashlib.sha256(json.dumps(plain(fields), sort_keys=True).encode())
    if matrix is not None:
        sha.update(f"{matrix.dtype.str}{matrix.shape}".encode())
        for chunk in row_chunks(*matrix.shape):
            sha.update(np.ascontiguousarray(matrix[chunk]).data)
    return sha.hexdigest()


def table_digest(table: ClassTable) -> str:
    fields = table.to_json()
    return digest(
        {key: fields[key] for key in ("names", "attributes", "parts", "encoder")}, table.vectors
    )


def describe_data(dataset: Dataset) -> Json:
    def examples_digest(examples: Examples | None) -> str | None:
        if examples is None:
            return None
        return digest(dataset.classes.rows(examples.labels), examples.X)

    return {
        "name": dataset.name,
        "classes": len(dataset.classes),
        "width": dataset.train.X.shape[1],
        "train_rows": len(dataset.train),
        "test_rows": 0 if dataset.test is None else len(dataset.test),
        "test_rows_in_train": _repeated_rows(dataset),
        "encoder": encoder_to_json(dataset.train.encoder),
        "hashes": {
            "classes": table_digest(dataset.classes),
            "train": examples_digest(dataset.train),
            "test": examples_digest(dataset.test),
        },
    }


def _repeated_rows(dataset: Dataset) -> int:
    if dataset.test is None:
        return 0
    train, test = (
        np.array([hash(np.asarray(row, np.float32).tobytes()) for row in examples.X])
        for examples in (dataset.train, dataset.test)
    )
    return int(np.isin(test, train).sum())


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "torch")}
    system = f"{platform.system()} {platform.machine()}"
    return {"zslearn": __version__, "python": platform.python_version(), **libraries, "system": system}
