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
from zslearn.core.classes import ClassTable, Part
from zslearn.core.dataset import Dataset, Examples
from zslearn.core.encoder_id import encoder_to_json
from zslearn.core.features import row_chunks
from zslearn.core.types import Array, Json
from zslearn.data.descriptions import NAME_PART
from zslearn.evaluation.pool import Pool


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
    """Its fields are spelt out here, so that a table has the same hash in every release."""
    fields = {
        "names": table.labels,
        "attributes": table.attributes,
        "parts": [{"name": part.name, "kind": part.kind, "width": part.width} for part in table.parts],
        "encoder": encoder_to_json(table.encoder),
    }
    return digest(fields, table.vectors)


def description_kind(table: ClassTable, dataset: Dataset) -> str:
    """Such as "sentences + names". Unnamed columns may be anything, so their file is named."""
    if not table.is_described:
        return "nothing"
    file = dataset.classes_file if table_digest(table) == table_digest(dataset.classes) else None
    numbers = "attributes" if table.attributes else f"numbers in {file}" if file else "numbers"

    def kind(part: Part) -> str:
        if part.kind == "text":
            return "names" if part.name == NAME_PART else "sentences"
        return f"{part.width:,} {numbers}" if part.kind == "attributes" else part.kind

    return " + ".join(dict.fromkeys(map(kind, table.parts)))


def describe_data(pool: Pool) -> Json:
    dataset = pool.dataset
    train, test = np.split(np.arange(len(pool.names)), [len(dataset.train)])

    def examples_digest(examples: Examples | None) -> str | None:
        if examples is None:
            return None
        return digest(dataset.classes.rows(examples.labels), examples.X)

    return {
        "name": dataset.name,
        "classes": len(dataset.classes),
        "width": dataset.train.X.shape[1],
        "train_rows": len(train),
        "test_rows": len(test),
        "test_rows_in_train": int(pool.repeats(test, train).sum()),
        "encoder": encoder_to_json(dataset.train.encoder),
        "hashes": {
            "classes": table_digest(dataset.classes),
            "train": examples_digest(dataset.train),
            "test": examples_digest(dataset.test),
        },
    }


@cache
def versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn", "torch")}
    system = f"{platform.system()} {platform.machine()}"
    return {"zslearn": __version__, "python": platform.python_version(), **libraries, "system": system}
