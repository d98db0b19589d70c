"""Encoding by a cluster's workers, which are sent the texts and pictures, and keep nothing."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from zslearn.core.cluster import Cluster
from zslearn.core.encoder_folders import is_folder_name, name_on_this_machine
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError
from zslearn.encoders.cache import Encoding, wants_float32
from zslearn.encoders.runtimes import Model, load

_SHARD_SIZES = {"text": (16, 2048), "image": (2, 32)}
_SHARDS_A_THREAD = 4
_ONE_SHARD_A_PROCESS = threading.Lock()  # a network has threads of its own


@dataclass(frozen=True)
class RemoteModel:
    """Stands in for the model that `load(encoder, device)` gives on a worker."""

    cluster: Cluster
    encoder: EncoderId
    device: str

    @property
    def width(self) -> int:
        return next(self.cluster.results([partial(_width, self._loader)]))

    def batches(self, inputs: Sequence[Any], **options: Any) -> Iterator[dict[int, Encoding]]:
        even = len(inputs) // (_SHARDS_A_THREAD * self.cluster.threads)
        size = int(np.clip(even, *_SHARD_SIZES[self.encoder.kind]))
        starts = range(0, len(inputs), size)
        shards = (list(map(_content, inputs[start : start + size])) for start in starts)
        tasks = (partial(_encoded, self._loader, shard, options) for shard in shards)
        for start, encodings in zip(starts, self.cluster.results(tasks), strict=True):
            yield dict(enumerate(encodings, start))

    @property
    def _loader(self) -> Callable[[], Model]:
        return partial(_loaded, self.encoder, self.device, wants_float32())


def _content(item: Any) -> Any:
    """A file as its bytes, or as the error of reading it."""
    try:
        return item.read_bytes() if isinstance(item, Path) else item
    except OSError as error:
        return error


def _loaded(encoder: EncoderId, device: str, exact: bool) -> Model:
    os.environ["ZSLEARN_FLOAT32"] = str(int(exact))  # the client's choice, under which it caches
    if is_folder_name(encoder.name) and not Path(encoder.name).is_dir():
        beside = f"./{PureWindowsPath(encoder.name).name}"
        encoder = replace(encoder, name=name_on_this_machine(beside, encoder.original.revision))
        if not Path(encoder.name).is_dir():
            raise InputError(
                f"A worker of the cluster lacks the encoder folder {beside[2:]}. Copy it to the same "
                "path on every worker, or into their working folders."
            )
    try:
        return load(encoder, device)
    except InputError as error:
        raise InputError(f"On a worker of the cluster: {error}") from None


def _width(loader: Callable[[], Model]) -> int:
    with _ONE_SHARD_A_PROCESS:
        return loader().width


def _encoded(
    loader: Callable[[], Model], contents: list[Any], options: dict[str, Any]
) -> list[Encoding]:
    with _ONE_SHARD_A_PROCESS, TemporaryDirectory() as folder:
        model, found, inputs = loader(), {}, {}
        for position, content in enumerate(contents):
            if isinstance(content, OSError):
                found[position] = Encoding(np.zeros(model.width, np.float32), str(content.strerror))
            elif isinstance(content, bytes):
                inputs[position] = file = Path(folder, str(position))
                file.write_bytes(content)
            else:
                inputs[position] = content
        positions = list(inputs)
        for batch in model.batches(list(inputs.values()), **options) if inputs else ():
            found |= {positions[i]: encoding for i, encoding in batch.items()}
    return [found[position] for position in range(len(contents))]
