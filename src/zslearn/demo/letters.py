"""The demo's data: accented letters, drawn on the spot in the fonts that matplotlib ships.

A letter's description is its Unicode decomposition, a base letter and an accent. So ẽ can be
recognised with no drawing of it, from drawings of é and ã.
"""

import string
import unicodedata
from collections import Counter
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.ft2font import FT2Font
from PIL import Image, ImageDraw, ImageFont

from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Dataset, Examples
from zslearn.core.types import Array

WIDTH, HEIGHT = 24, 32
FEATURED, FEATURED_FROM = "ẽ", "éã"

_SHOTS, _TEST_DRAWINGS, _UNSEEN_SHARE = 5, 5, 0.2
_FEWEST_SEEN_USES = 2  # of each base letter and accent that an unseen letter has
_FONT_SIZE, _BASELINE, _OVERSAMPLING = 22, 24, 3
_LATIN = [*range(0xC0, 0x250), *range(0x1E00, 0x1F00)]
_FONT_FILES = ("DejaVuSans*.ttf", "DejaVuSerif*.ttf", "STIXGeneral*.ttf")


def draw_letters(seed: int = 0) -> Dataset:
    """Five drawings of each seen letter to train on; five of each letter in other fonts to test."""
    rng = np.random.default_rng(seed)
    fonts = _fonts_by_letter()
    unseen = _choose_unseen(list(fonts), rng)
    train, test = [], []
    for letter, able in fonts.items():
        order = rng.permutation(len(able))[: _TEST_DRAWINGS + _SHOTS]
        test += [(_draw(letter, able[i], rng), letter) for i in order[:_TEST_DRAWINGS]]
        if letter not in unseen:
            train += [(_draw(letter, able[i], rng), letter) for i in order[_TEST_DRAWINGS:]]
    return Dataset(_describe(list(fonts)), _examples(train), _examples(test), "letters")


def _examples(drawings: list[tuple[Array, str]]) -> Examples:
    X, y = zip(*drawings, strict=True)
    return Examples(np.array(X), np.array(y))


def _parts(letter: str) -> tuple[str, str]:
    base, accent = list(unicodedata.normalize("NFD", letter))
    case = "capital" if base.isupper() else "small"
    return f"{case} {base}", unicodedata.name(accent).removeprefix("COMBINING ").lower()


def _describe(letters: list[str]) -> ClassTable:
    bases, accents = zip(*map(_parts, letters), strict=True)
    attributes = sorted(set(bases)) + sorted(set(accents))
    vectors = [[name in parts for name in attributes] for parts in map(_parts, letters)]
    return ClassTable(letters, vectors, attributes)


def _fonts_by_letter() -> dict[str, list[ImageFont.FreeTypeFont]]:
    """Each letter with one accent that enough fonts can draw, and those fonts."""
    folder = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
    files = sorted(str(file) for pattern in _FONT_FILES for file in folder.glob(pattern))
    size, layout = _FONT_SIZE * _OVERSAMPLING, ImageFont.Layout.BASIC
    fonts = [
        (ImageFont.truetype(f, size, layout_engine=layout), FT2Font(f).get_charmap()) for f in files
    ]
    found = {}
    for code in _LATIN:
        base, *accents = list(unicodedata.normalize("NFD", chr(code)))
        able = [font for font, codes in fonts if code in codes]
        if base in string.ascii_letters and len(accents) == 1 and len(able) >= _SHOTS + _TEST_DRAWINGS:
            found[chr(code)] = able
    return found


def _choose_unseen(letters: list[str], rng: np.random.Generator) -> set[str]:
    uses = Counter(part for letter in letters for part in _parts(letter))
    others = [letter for letter in letters if letter not in FEATURED + FEATURED_FROM]
    unseen: set[str] = set()
    for letter in [FEATURED, *rng.permutation(others).tolist()]:
        spare = all(uses[part] > _FEWEST_SEEN_USES for part in _parts(letter))
        if spare and len(unseen) < round(_UNSEEN_SHARE * len(letters)):
            unseen.add(letter)
            uses.subtract(_parts(letter))
    return unseen


def _draw(letter: str, font: ImageFont.FreeTypeFont, rng: np.random.Generator) -> Array:
    """Ink from 0 to 1, up to a third of a pixel off centre."""
    canvas = Image.new("L", (WIDTH * _OVERSAMPLING, HEIGHT * _OVERSAMPLING))
    x, y = np.array([WIDTH // 2, _BASELINE]) * _OVERSAMPLING + rng.integers(-1, 2, size=2)
    ImageDraw.Draw(canvas).text((int(x), int(y)), letter, fill=255, font=font, anchor="ms")
    return np.asarray(canvas.reduce(_OVERSAMPLING), np.float32).ravel() / 255
