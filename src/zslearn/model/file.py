"""The model file: safetensors arrays with versioned JSON metadata, and no code."""

import hashlib
import json
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from zslearn.core.arrays import section
from zslearn.core.errors import ModelFileError
from zslearn.core.files import PathLike, replacing
from zslearn.core.types import Array, Arrays, Json
from zslearn.model import multi_label
from zslearn.model.migration import upgrade_format_1
from zslearn.model.predictor import Predictor

FORMAT_VERSION = 2
_KEY = "zslearn"


@dataclass(frozen=True)
class ModelFile:
    """`digest` identifies the whole content, arrays included."""

    fields: Json
    arrays: Arrays
    digest: str

    @property
    def predictor(self) -> Predictor:
        kind = (
            multi_label.MultiLabelPredictor
            if self.fields["method"] == multi_label.METHOD
            else Predictor
        )
        return kind.unpack(self.fields["predictor"], section("predictor", self.arrays))


def write_model(path: PathLike, fields: Json, arrays: Arrays) -> str:
    """Replace the file in one step, and return its digest."""
    arrays = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    content = {"fields": fields, "checksums": {name: _checksum(a) for name, a in arrays.items()}}
    body = json.dumps(content, sort_keys=True, default=lambda value: value.tolist())
    header = {"format": FORMAT_VERSION, "digest": _digest(body), "body": body}
    with replacing(path) as scratch:
        try:
            save_file(arrays, scratch, metadata={_KEY: json.dumps(header)})
        except SafetensorError as error:
            raise ModelFileError(f"Could not write {path}, which is unchanged: {error}") from None
    return _digest(body)


def read_model(path: PathLike, only: str | None = None) -> ModelFile:
    """Read and verify the metadata and the arrays; with `only`, just the arrays nested under it."""
    if not Path(path).is_file():
        raise ModelFileError(f"There is no model file at {path}.")
    try:
        with safe_open(path, framework="np") as file:
            version, digest, content = _parse_header(path, file.metadata() or {})
            checksums = content["checksums"]
            names = [name for name in checksums if only is None or name.startswith(f"{only}.")]
            arrays = {name: file.get_tensor(name) for name in names}
    except (SafetensorError, json.JSONDecodeError, KeyError, TypeError):
        raise ModelFileError(_why_unreadable(path)) from None
    if any(_checksum(array) != checksums[name] for name, array in arrays.items()):
        raise ModelFileError(_why_unreadable(path))
    if version == 1:
        upgrade_format_1(content["fields"], arrays)
    return ModelFile(content["fields"], arrays, digest)


def load_predictor(path: PathLike) -> Predictor:
    """Load what prediction needs from a model file. On vectors it needs numpy alone.

    Parameters
    ----------
    path : path
        A file written by ``save`` or ``zslearn fit``.

    Returns
    -------
    Predictor
    """
    return read_model(path, only="predictor").predictor


def _parse_header(path: PathLike, metadata: dict[str, str]) -> tuple[int, str, Json]:
    header = json.loads(metadata[_KEY])
    if header["format"] > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} has model format {header['format']}, from a newer zslearn; this one reads "
            f"up to format {FORMAT_VERSION}. Upgrade zslearn."
        )
    if _digest(str(header["body"])) != header["digest"]:
        raise ModelFileError(_why_unreadable(path))
    return header["format"], header["digest"], json.loads(header["body"])


def _why_unreadable(path: PathLike) -> str:
    with Path(path).open("rb") as file:
        start = file.read(64)
    if not start:
        return f"{path} is empty. Copy the model again, or fit it again."
    if f'"{_KEY}"'.encode() in start:
        return f"{path} is a truncated or damaged zslearn model. Copy it again, or fit it again."
    return f"{path} is not a zslearn model. Models are written by `zslearn fit` or `model.save`."


def _checksum(array: Array) -> int:
    return zlib.crc32(array.data, zlib.crc32(f"{array.dtype}{array.shape}".encode()))


def _digest(body: str) -> str:
    return hashlib.sha256(body.encode()).hexdigest()
