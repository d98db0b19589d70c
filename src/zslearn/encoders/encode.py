"""Images and texts to feature vectors. What the cache holds needs neither torch nor a network."""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any

import numpy as np

from zslearn.core.cluster import current_cluster
from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError, LocatedError, warn
from zslearn.core.files import PathLike
from zslearn.core.progress import progress
from zslearn.encoders.cache import Encoding, VectorCache, content_key
from zslearn.encoders.inputs import Caching, Encoder
from zslearn.encoders.runtimes import Model, load
from zslearn.encoders.source import (
    MULTILINGUAL_ENCODER,
    identify,
    with_text_views,
)

if TYPE_CHECKING:
    from PIL.Image import Image

_SECONDS_BETWEEN_WRITES = 1.0  # the most work that a killed run loses, beyond its last batch
_MOST_NAMED = 10


def encode_texts(
    texts: Iterable[str],
    encoder: Encoder = None,
    *,
    views: bool = False,
    device: str = "auto",
    cache: Caching = True,
) -> Examples:
    """Turn texts into vectors.

    Parameters
    ----------
    texts : iterable of str
        One past the encoder's maximum length is encoded in pieces, whose vectors are averaged.
    encoder : str, path or EncoderId, optional
        A hub name, ``name@revision``, a folder, or the encoder of a model or of earlier vectors.
    views : bool, default=False
        Whether two more views follow the model's own vector, as when a fit reads texts: one of the
        text's words, and one of how it opens. They come from the same pass.
    device : str, default="auto"
        "auto", "cpu", "cuda" or "cuda:N".
    cache : bool or "read", default=True
        Whether to look vectors up on disk and keep new ones there. "read" keeps nothing.

    Returns
    -------
    Examples
        One float32 row a text. `ids` holds the texts, and `unreadable` the reason for each that is
        empty or in a script that the encoder cannot read, if any is.
    """
    given = [texts] if isinstance(texts, str) else list(texts)
    if odd := [row for row, text in enumerate(given) if not isinstance(text, str)]:
        raise InputError(f"Text {odd[0]} (counting from 0) is {given[odd[0]]!r}, not a string.")
    cleaned = [text.encode(errors="replace").decode().strip() for text in given]
    if empty := cleaned.count(""):
        warn(f"{empty} of the {len(given)} texts are empty, so they cannot be classified.")
    identity = identify(encoder, "text")
    found = _Run(cleaned, device, cache).examples(with_text_views(identity) if views else identity)
    if found.unreadable is not None and found.encoder:
        rows = np.flatnonzero(found.unreadable)
        remedy = f" Fit with a multilingual encoder, such as {MULTILINGUAL_ENCODER}."
        warn(
            f"{len(rows):,} of the {len(given):,} texts cannot be classified with "
            f"{found.encoder.name}; for text {rows[0]} (counting from 0), {found.unreadable[rows[0]]}."
            + remedy
            * (found.encoder.name != MULTILINGUAL_ENCODER)
        )
    if empty and found.encoder and found.encoder.recipe > 1:
        reasons = np.full(len(given), "", object) if found.unreadable is None else found.unreadable
        reasons[[not text for text in cleaned]] = "the text is empty"
        found = replace(found, unreadable=reasons)
    return replace(found, ids=np.array(given, dtype=object))


def encode_images(
    paths: "Iterable[PathLike | Image]",
    encoder: Encoder = None,
    *,
    device: str = "auto",
    cache: Caching = True,
    skip_unreadable: bool = False,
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
    cache : bool or "read", default=True
        Whether to look vectors up on disk and keep new ones there. "read" keeps nothing.
    skip_unreadable : bool, default=False
        Give a missing or damaged file a row of zeros and a reason, instead of refusing them all.

    Returns
    -------
    Examples
        One float32 row a picture. `ids` holds the paths, and `unreadable` the reason for each that
        was skipped, if any was.
    """
    from zslearn.encoders.pictures import read_picture

    given = list(paths) if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    items = [Path(p) if isinstance(p, str | os.PathLike) else p for p in given]
    absent = [file for file in items if isinstance(file, Path) and not file.is_file()]
    if absent and not skip_unreadable:
        raise InputError(f"There is no image file at {absent[0]}.")
    identity = identify(encoder, "image")
    pictures = [p if isinstance(p, Path) else read_picture(p, None, identity.recipe) for p in items]
    found = _Run(pictures, device, cache, skip_unreadable).examples(identity)
    ids = [str(p) if isinstance(p, str | os.PathLike) else f"picture {i}" for i, p in enumerate(given)]
    return replace(found, ids=np.array(ids, dtype=object))


class _Run:
    """One call's inputs. Each distinct one that the cache lacks is encoded once by each network."""

    def __init__(self, inputs: list[Any], device: str, caching: Caching, skips: bool = False) -> None:
        self._inputs, self._device, self._caching, self._skips = inputs, device, caching, skips
        self._keys = list(map(_key, inputs))

    def examples(self, encoder: EncoderId) -> Examples:
        blocks, views, problems = [], [], [""] * len(self._keys)
        for own, *others in encoder.passes:
            found = self._encodings(own, others)
            beside = sum(view.width or 0 for view in others)
            width = len(found[0].vector) if found else self._model(own).width + beside
            blocks.append(np.array([each.vector for each in found], np.float32).reshape(-1, width))
            views += [replace(own, width=width - beside), *others]
            problems = [old or new.problem for old, new in zip(problems, found, strict=True)]
        return Examples(
            np.hstack(blocks) if len(blocks) > 1 else blocks[0],
            encoder=replace(encoder, views=tuple(views)) if encoder.views else encoder,
            unreadable=np.array(problems, dtype=object) if any(problems) else None,
        )

    def _model(self, encoder: EncoderId) -> Model:
        if not (cluster := current_cluster()):
            return load(encoder, self._device)
        from zslearn.encoders.remote import RemoteModel

        return RemoteModel(cluster, encoder, self._device)

    def _encodings(self, encoder: EncoderId, others: list[EncoderId]) -> list[Encoding]:
        distinct = dict(zip(self._keys, self._inputs, strict=True))
        revision = "+".join(view.revision for view in (encoder, *others))
        cache = VectorCache(replace(encoder, revision=revision), self._caching)
        known = cache.get(sorted(distinct))
        if missing := {key: item for key, item in distinct.items() if key not in known}:
            if encoder.kind == "image" and not self._skips:  # before the model takes seconds to load
                _check_images(missing.values())
            known |= self._encode(missing, encoder, bool(others), cache)
        return [known[key] for key in self._keys]

    def _encode(
        self, inputs: dict[bytes, Any], encoder: EncoderId, views: bool, cache: VectorCache
    ) -> dict[bytes, Encoding]:
        keys, model = list(inputs), self._model(encoder)
        done: dict[bytes, Encoding] = {}
        unsaved: dict[bytes, Encoding] = {}
        written, advance, shown = monotonic(), None, 0
        with ExitStack() as stack:
            stack.callback(cache.put, unsaved)
            for batch in model.batches(list(inputs.values()), **{"views": True} if views else {}):
                for position, encoding in batch.items():
                    done[keys[position]] = encoding
                    if encoder.kind == "text" or not encoding.problem:
                        unsaved[keys[position]] = encoding
                    elif not self._skips:
                        _refuse(inputs[keys[position]], encoding.problem)
                if len(done) < len(keys) and monotonic() - written > _SECONDS_BETWEEN_WRITES:
                    cache.put(unsaved)
                    unsaved.clear()
                    title = f"Encoding {len(keys):,} {encoder.kind}s"
                    advance = advance or stack.enter_context(progress(title, len(keys)))
                    advance(len(done) - shown)
                    written, shown = monotonic(), len(done)
        return done


def _key(item: Any) -> bytes:
    try:
        return content_key(item)
    except OSError:  # decoding the file will say why
        return os.fsencode(item)


def _refuse(picture: Any, reason: str) -> None:
    from zslearn.encoders.pictures import UnreadableImage

    raise UnreadableImage(picture, reason)


def _check_images(pictures: Iterable[Any]) -> None:
    from zslearn.encoders.pictures import check_header

    problems = []
    for file in (picture for picture in pictures if isinstance(picture, Path)):
        try:
            check_header(file)
        except InputError as problem:
            problems.append(str(problem))
    if problems:
        rest = [f"And {len(problems) - _MOST_NAMED} more images."] * (len(problems) > _MOST_NAMED)
        raise LocatedError("\n".join(problems[:_MOST_NAMED] + rest))
