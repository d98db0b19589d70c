"""Which runtime an encoder gets: a prepared graph on a processor if it has one, and otherwise torch."""

import os
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Protocol

from zslearn.core.device import is_cpu
from zslearn.core.encoder_folders import is_folder_name
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError
from zslearn.encoders.cache import Encoding, wants_float32
from zslearn.encoders.source import model_folder


class Model(Protocol):
    @property
    def width(self) -> int: ...

    @property
    def batches(self) -> Callable[..., Iterator[dict[int, Encoding]]]: ...


def load(encoder: EncoderId, device: str) -> Model:
    return loaded(encoder, device, wants_float32(), os.getpid())  # a fork has lost its parent's threads


def needs_float32(encoder: EncoderId) -> bool:
    """The first recipe's models were fitted before 8 bits, and keep their answers."""
    return wants_float32() or encoder.recipe == 1


@lru_cache(maxsize=4)
def loaded(encoder: EncoderId, device: str, exact: bool, _process: int) -> Model:
    if encoder.is_finetuned and not encoder.adapter:
        raise InputError("Only the model file holds a fine-tuned encoder. Use the model's own encoder.")
    if is_folder_name(encoder.name):
        model_folder(encoder.original)  # refuses one that has changed
    if is_cpu(device):
        from zslearn.encoders.graphs.store import is_of_known_family, open_prepared, prepare

        model = open_prepared(encoder, needs_float32(encoder))
        if not model and is_of_known_family(encoder):
            model = prepare(encoder, needs_float32(encoder))
        if model:
            return model
    from zslearn.encoders.torch_models import load_with_torch

    return load_with_torch(encoder, device, exact)
