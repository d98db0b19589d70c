"""The inputs that the page may show."""

import hashlib
import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from zslearn.core.encoder_id import Kind
from zslearn.core.errors import InputError, listing, warn
from zslearn.data.examples import find_examples
from zslearn.data.layout import Layout
from zslearn.encoders.inputs import Unencoded
from zslearn.encoders.pictures import read_picture


@dataclass(frozen=True, eq=False)
class Pile:
    """`items` holds each distinct text or picture's path under its id, in a fixed, shuffled order.

    An id depends on its input alone, so a tab left open from an earlier run cannot mislabel another.
    `links` are the files that any symbolic links among the pictures led to.
    """

    kind: Kind
    items: dict[str, str]
    links: dict[str, str]

    @classmethod
    def read(cls, paths: Sequence[Path], layout: Layout, apart: Sequence[Path] = ()) -> "Pile":
        found = find_examples(list(paths), layout, apart=apart)
        if not isinstance(found, Unencoded):
            raise InputError(
                "Feature vectors cannot be shown. Give the photos or the texts themselves."
            )
        items, links = inputs_of(found), {}
        if found.kind == "image":
            items = _within(items, [str(path) for path in found.items], paths)
            links = {item: os.path.realpath(item) for item in items if Path(item).is_symlink()}
        if not (by_id := {id_of(item): item for item in items if item.strip()}):
            raise InputError(f"There is nothing to label in {listing(paths)}.")
        return cls(found.kind, dict(sorted(by_id.items())), links)

    def picture(self, item: str, side: int) -> bytes:
        """A fresh JPEG, never the file's own bytes."""
        if os.path.realpath(item) != self.links.get(item, item):
            raise InputError("This file has been replaced by a link.")
        image, content = read_picture(Path(item), side), io.BytesIO()
        image.thumbnail((side, side))
        image.save(content, "JPEG", quality=88)
        return content.getvalue()


def id_of(item: str) -> str:
    return hashlib.blake2b(item.encode(), digest_size=8).hexdigest()


def inputs_of(found: Unencoded) -> list[str]:
    """The texts, or the pictures' paths spelt the same way from whichever folder they were named."""
    if found.kind == "text":
        return found.items
    real_folder = lru_cache(Path.resolve)
    return [str(real_folder(path.parent) / path.name) for path in map(Path, found.items)]


def _within(items: list[str], as_given: list[str], inputs: Sequence[Path]) -> list[str]:
    """Leaves out what a folder holds only through a link to some other place."""
    given, real = (
        tuple(f"{spelling(path)}{os.sep}" for path in inputs if path.is_dir())
        for spelling in (Path.absolute, Path.resolve)
    )
    kept, outside, misnamed = [], [], []
    for item, path in zip(items, map(Path, as_given), strict=True):
        target = os.path.realpath(item) if path.is_symlink() else item
        if not target.startswith(real) and str(path.absolute()).startswith(given):
            outside.append(path)
        elif item.encode(errors="replace").decode() != item:
            misnamed.append(path)
        else:
            kept.append(item)
    if outside:
        warn(
            f"These lead out of the given folders, and are left out: {listing(outside)}. "
            "To label them, give the files themselves, or a table of their paths."
        )
    if misnamed:
        warn(f"These names are not UTF-8, and are left out: {listing(misnamed)}. Rename the files.")
    return kept
