"""Image files as upright 8-bit RGB pictures."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from zslearn.core.errors import InputError

MAX_PIXELS = 150_000_000
MAX_ASPECT = 200  # encoders enlarge the short side, and the long one with it

# Pillow's other formats include some that start outside programs.
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "PPM", "JPEG2000", "AVIF")
_UNREADABLE = (OSError, ValueError, SyntaxError, EOFError)


def check_header(path: Path) -> None:
    """Refuse, without decoding it, a file that is no image or is too large."""
    with _opened(path):
        pass


def read_picture(source: Path | Image.Image, least_side: int | None = None) -> Image.Image:
    """Decode an image. A large JPEG is reduced while decoding, but not below `least_side`."""
    if isinstance(source, Image.Image):
        return _as_rgb(ImageOps.exif_transpose(source))
    with _opened(source) as image:
        if least_side:
            image.draft(None, (least_side, least_side))
        image.load()
        ImageOps.exif_transpose(image, in_place=True)
        return _as_rgb(image)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    too_large = f"{path} is past the limit of {MAX_PIXELS:,} pixels. Scale it down."
    Image.init()
    formats = [name for name in _FORMATS if name in Image.OPEN]
    try:
        # Given a name instead, Pillow maps a plain TIFF into memory and garbles a rotated one.
        with path.open("rb") as file, Image.open(file, formats=formats) as image:
            if image.width * image.height > MAX_PIXELS:
                raise InputError(too_large)
            if max(image.size) > MAX_ASPECT * min(image.size):
                raise InputError(
                    f"{path} is {image.width} x {image.height} pixels: one side is over "
                    f"{MAX_ASPECT} times the other. Crop it."
                )
            yield image
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(too_large) from None
    except _UNREADABLE as error:
        why = "it is damaged, or not in a common image format"
        why = why if isinstance(error, UnidentifiedImageError) else str(error)
        raise InputError(f"Cannot read the image {path}: {why}. Replace or remove it.") from None


def _as_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion clips these at 255
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0).clip(min=0)
        top = float(values.max())
        usual_whites = (65535,) if image.mode.startswith("I;16") else (1, 255, 65535)
        white = next((white for white in usual_whites if top <= white), top)
        image = Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
