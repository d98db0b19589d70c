"""Images and texts to feature vectors. What the cache holds needs neither torch nor a network."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError, warn
from zslearn.core.files import PathLike
from zslearn.core.progress import progress
from zslearn.core.types import Array
from zslearn.encoders.cache import VectorCache, content_key
from zslearn.encoders.inputs import Encoder
from zslearn.encoders.source import family_prefix, identify, model_folder

if TYPE_CHECKING:
    from PIL.Image import Image

_SECONDS_BETWEEN_WRITES = 1.0  # the most work that a killed run loses, beyond its last batch


class _Model(Protocol):
    width: int

    def batches(self, inputs: Sequence[Any], /) -> Iterator[tuple[Sequence[int], Array]]: ...


def encode_texts(texts: Iterable[str], encoder: Encoder = None, *, device: str = "auto") -> Examples:
    """Turn texts into vectors.

    Parameters
    ----------
    texts : iterable of str
        One past the encoder's maximum length is cut there.
    encoder : str, path or EncoderId, optional
        A hub name, ``name@revision``, a folder, or the encoder of a model or of earlier vectors.
    device : str, default="auto"
        "auto", "cpu", "cuda" or "cuda:N".

    Returns
    -------
    Examples
        One float32 row a text; `ids` holds the texts.
    """
    given = [texts] if isinstance(texts, str) else list(texts)
    if odd := [row for row, text in enumerate(given) if not isinstance(text, str)]:
        raise InputError(f"Text {odd[0]} (counting from 0) is {given[odd[0]]!r}, not a string.")
    cleaned = [text.encode(errors="replace").decode().strip() for text in given]
    if empty := cleaned.count(""):
        warn(f"{empty} of the {len(given)} texts are empty, so their vectors mean nothing.")
    identity = identify(encoder, "text")
    X, identity = _views(cleaned, identity, device, check=lambda texts: None)
    return Examples(X, ids=np.array(given, dtype=object), encoder=identity)


def encode_images(
    paths: "Iterable[PathLike | Image]", encoder: Encoder = None, *, device: str = "auto"
) -> Examples:
    """Turn pictures into vectors.

    Parameters
    ----------
    paths : iterable of path or PIL image
        The pictures.
    encoder : str, path or EncoderId, optional
        A hub name, ``name@revision``, a folder, or the encoder of a model or of earlier vectors.
    device : str, default="auto"
        "auto", "cpu", "cuda" or "cuda:N".

    Returns
    -------
    Examples
        One float32 row a picture; `ids` holds the paths.
    """
    from zslearn.encoders.pictures import read_picture

    given = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    pictures = [Path(p) if isinstance(p, str | os.PathLike) else read_picture(p) for p in given]
    if absent := [file for file in pictures if isinstance(file, Path) and not file.is_file()]:
        raise InputError(f"There is no image file at {absent[0]}.")
    identity = identify(encoder, "image")
    X, identity = _views(pictures, identity, device, check=_check_images)
    ids = [str(p) if isinstance(p, str | os.PathLike) else f"picture {i}" for i, p in enumerate(given)]
    return Examples(X, ids=np.array(ids, dtype=object), encoder=identity)


def _views(
    inputs: Sequence[Any], encoder: EncoderId, device: str, check: Callable[[list[Any]], None]
) -> tuple[Array, EncoderId]:
    """Each view's vectors side by side, and the encoder with their widths."""
    if not encoder.views:
        return _vectors(inputs, encoder, device, check), encoder
    blocks = [_vectors(inputs, view, device, check) for view in encoder.views]
    views = (replace(view, width=X.shape[1]) for view, X in zip(encoder.views, blocks, strict=True))
    return np.hstack(blocks), replace(encoder, views=tuple(views))


def _vectors(
    inputs: Sequence[Any], encoder: EncoderId, device: str, check: Callable[[list[Any]], None]
) -> Array:
    """`check` sees the inputs that are not cached, before the model is loaded."""
    if not inputs:
        return np.empty((0, _load(encoder, device).width), np.float32)
    keys = [content_key(item) for item in inputs]
    distinct = dict(zip(keys, inputs, strict=True))
    cache = VectorCache(encoder)
    known = dict(cache.get(sorted(distinct)))
    if missing := {key: item for key, item in distinct.items() if key not in known}:
        check(list(missing.values()))
        known |= _encode(missing, encoder, device, cache)
    return np.array([known[key] for key in keys], dtype=np.float32)


def _encode(
    inputs: dict[bytes, Any], encoder: EncoderId, device: str, cache: VectorCache
) -> dict[bytes, Array]:
    keys = list(inputs)
    done: dict[bytes, Array] = {}
    unsaved: dict[bytes, Array] = {}
    with progress(f"Encoding {len(keys):,} {encoder.kind}s", len(keys)) as advance:
        model, written = _load(encoder, device), monotonic()
        try:
            for positions, vectors in model.batches(list(inputs.values())):
                batch = {keys[i]: vector for i, vector in zip(positions, vectors, strict=True)}
                done |= batch
                unsaved |= batch
                if monotonic() - written > _SECONDS_BETWEEN_WRITES:
                    cache.put(unsaved)
                    unsaved, written = {}, monotonic()
                advance(len(batch))
        finally:
            cache.put(unsaved)
    return done


def _check_images(pictures: list[Any]) -> None:
    from zslearn.encoders.pictures import check_header

    problems = []
    for file in (picture for picture in pictures if isinstance(picture, Path)):
        try:
            check_header(file)
        except InputError as problem:
            problems.append(str(problem))
    if problems:
        rest = [f"And {len(problems) - 10} more images."] if len(problems) > 10 else []
        raise InputError("\n".join(problems[:10] + rest))


@lru_cache(maxsize=3)
def _load(encoder: EncoderId, device: str) -> _Model:
    folder = model_folder(encoder)
    from zslearn.encoders.network import loading

    with loading(encoder.name):
        if encoder.kind == "image":
            from zslearn.encoders.images import ImageEncoder

            return ImageEncoder(folder, device)
        from zslearn.encoders.texts import TextEncoder

        return TextEncoder(folder, device, family_prefix(encoder.name))
