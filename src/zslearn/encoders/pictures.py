"""Image files as upright 8-bit RGB pictures."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from zslearn.core.encoder_id import RECIPE
from zslearn.core.errors import InputError, LocatedError
from zslearn.core.types import Array

MAX_PIXELS = 150_000_000
MAX_ASPECT = 200  # encoders enlarge the short side, and the long one with it

# Pillow's other formats include some that start outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")
# Pillow's `exif_transpose` also rewrites the tags, and fails on any that a camera mistyped.
_UPRIGHT: dict[Any, Image.Transpose] = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_WHITES = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))
_NEARLY_WHITE = 225
_DECODING_HEADROOM = 2  # a JPEG is decoded at no less than this many times the model's input
_DEEP_COLOUR = re.compile(r"RGB;16[BLN]")


class UnreadableImage(LocatedError):
    """`reason` leaves out the file's name and the remedy."""

    def __init__(self, source: object, reason: str, remedy: str = "Replace or remove it.") -> None:
        super().__init__(source, reason, remedy)
        self.reason = reason

    def __str__(self) -> str:
        return "Cannot read the image {}: {}. {}".format(*self.args)


def check_header(path: Path) -> None:
    """Refuse, without decoding it, a file that is no image or is too large."""
    with _opened(path):
        pass


def read_picture(
    source: Path | Image.Image, least_side: int | None = None, recipe: int = RECIPE
) -> Image.Image:
    """Decode an image. A large JPEG is reduced while decoding, but not below `least_side`."""
    if isinstance(source, Image.Image):
        with _decoding(getattr(source, "filename", "") or "in memory"):
            return _as_rgb(_upright(source), recipe)
    with _opened(source) as image:
        if least_side:
            image.draft(None, (least_side, least_side))
        is_deep = recipe > 1 and any(_DEEP_COLOUR.search(str(tile.args)) for tile in image.tile)
        picture = _upright(image)
        return _as_rgb(_with_low_bytes(picture, source) if is_deep else picture, recipe)


def read_for_encoder(source: Path | Image.Image, side: int, recipe: int) -> Image.Image | str:
    """The picture for a model whose input has this side, or why there is none."""
    try:
        return read_picture(source, _DECODING_HEADROOM * side, recipe)
    except UnreadableImage as problem:
        return problem.reason


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    Image.init()
    formats = [name for name in _FORMATS if name in Image.OPEN]
    # Given a name instead, Pillow maps a plain TIFF into memory and garbles a rotated one.
    with _decoding(path), path.open("rb") as file, Image.open(file, formats=formats) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        if max(image.size) > MAX_ASPECT * min(image.size):
            shape = f"it is {image.width} x {image.height} pixels"
            reason = f"{shape}, so one side is over {MAX_ASPECT} times the other"
            raise UnreadableImage(path, reason, "Crop it.")
        yield image


@contextmanager
def _decoding(source: object) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Image.DecompressionBombError:
        reason = f"it is past the limit of {MAX_PIXELS:,} pixels"
        raise UnreadableImage(source, reason, "Scale it down.") from None
    except UnidentifiedImageError:
        raise UnreadableImage(source, "it is damaged, or not in a common image format") from None
    except Exception as error:  # each format's decoder fails in its own way
        raise UnreadableImage(source, getattr(error, "strerror", None) or str(error)) from None


def _upright(image: Image.Image) -> Image.Image:
    image.load()
    turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation))
    return image if turn is None else image.transpose(turn)


def _with_low_bytes(high: Image.Image, path: Path) -> Image.Image:
    """Pillow keeps the high byte of 16-bit colour. Decoding in the other order gives the low one."""

    def swapped(mode: str) -> str:
        is_big = mode.endswith("B") or (mode.endswith("N") and sys.byteorder == "big")
        return mode[:-1] + ("L" if is_big else "B")

    if np.max(np.asarray(high)) > _WHITES[-2] >> 8:
        return high
    with _opened(path) as image:
        image.tile = [
            tile._replace(
                args=swapped(a) if isinstance(a := tile.args, str) else (swapped(a[0]), *a[1:])
            )
            for tile in image.tile
        ]
        return _eight_bit(np.asarray(high, np.float32) * 256 + np.asarray(_upright(image)), _WHITES)


def _eight_bit(values: Array, usual_whites: tuple[int, ...]) -> Image.Image:
    """White is the first usual one that the values fit under: sensors fill only some of the bits."""
    values = np.nan_to_num(values, posinf=0).clip(min=0)
    top = float(values.max())
    white = next((white for white in usual_whites if top <= white), top)
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))


def _as_rgb(image: Image.Image, recipe: int) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255
        is_16_bit = image.mode.startswith("I;16")
        whites = _WHITES if is_16_bit else (1, *_WHITES)
        if recipe == 1:
            whites = (65535,) if is_16_bit else (1, 255, 65535)
        image = _eight_bit(np.asarray(image, np.float32), whites)
    if image.has_transparency_data:
        image = image.convert("RGBA")
        ground = "black" if recipe > 1 and _is_mostly_white(image) else "white"
        image = Image.alpha_composite(Image.new("RGBA", image.size, ground), image)
    picture = image.convert("RGB")
    picture.info = {}  # or reading it again would turn it again
    return picture


def _is_mostly_white(image: Image.Image) -> bool:
    """Whether most of what is not transparent would vanish on white."""
    grey, opacity = (np.asarray(band) for band in image.convert("LA").split())
    return bool(2 * opacity[grey >= _NEARLY_WHITE].sum() > opacity.sum())
