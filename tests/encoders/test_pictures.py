import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

import zslearn as zs
from zslearn.encoders.pictures import read_picture

GREY = np.add.outer(np.arange(16) * 4, np.arange(24) * 8).astype(np.uint8)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("grey.png", Image.fromarray(GREY)),
        ("palette.gif", Image.fromarray(GREY).convert("P")),
        ("cmyk.JPG", Image.fromarray(GREY).convert("CMYK")),
        ("16-bit.png", Image.fromarray(GREY.astype(np.uint16) * 257)),
        ("16-bit.tif", Image.fromarray(GREY.astype(">u2") * 257)),
        ("float.tif", Image.fromarray(GREY.astype(np.float32) / 255)),
        ("black ink on nothing.png", Image.fromarray(np.dstack([0 * GREY] * 3 + [255 - GREY]))),
        ("white ink on nothing.png", Image.fromarray(np.dstack([0 * GREY + 255] * 3 + [GREY]))),
        ("grey ink on nothing.png", Image.fromarray(np.dstack([0 * GREY, 255 - GREY]))),
    ],
)
def test_every_colour_mode_gives_the_same_picture(tmp_path, name, image):
    image.save(tmp_path / name, quality=100)
    assert np.abs(np.asarray(read_picture(tmp_path / name), int) - GREY[..., None]).max() <= 2


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp"])
def test_exif_rotation_is_applied(tmp_path, suffix):
    exif, path = Image.Exif(), tmp_path / f"sideways{suffix}"
    exif[0x0112] = 6  # shown after a quarter turn clockwise
    Image.fromarray(np.rot90(GREY)).save(path, exif=exif, quality=100)
    assert np.abs(np.asarray(read_picture(path), int) - GREY[..., None]).max() <= 4


@pytest.mark.parametrize("orientation", range(10))
def test_a_picture_is_turned_once_as_pillow_turns_it(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(GREY).save(path := tmp_path / "turned.png", exif=exif)
    expected = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    for source in (path, Image.open(path), read_picture(path)):
        np.testing.assert_array_equal(read_picture(source), expected)


def test_a_mistyped_tag_does_not_keep_a_photo_from_being_turned(tmp_path):
    orientation = struct.pack("<HHII", 0x0112, 3, 1, 6)
    resolution_as_text = struct.pack("<HHI4s", 0x011A, 2, 3, b"72")
    tags = b"II*\0" + struct.pack("<IH", 8, 2) + orientation + resolution_as_text + bytes(4)
    Image.fromarray(np.rot90(GREY)).save(tmp_path / "odd.jpg", exif=b"Exif\0\0" + tags, quality=100)
    assert np.abs(np.asarray(read_picture(tmp_path / "odd.jpg"), int) - GREY[..., None]).max() <= 4


def save_deep_colour_png(path, values):
    """Pillow cannot write one."""
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in values)
    header = struct.pack(">IIBBBBB", values.shape[1], len(values), 16, 2, 0, 0, 0)
    chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND")
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_data_that_fills_only_some_of_16_bits_keeps_its_tones(tmp_path, bits):
    colour = np.dstack([GREY, GREY[::-1], GREY // 2])
    deep = np.rint(colour * ((2**bits - 1) / 255)).astype(np.uint16)
    save_deep_colour_png(tmp_path / "colour.png", deep)
    assert np.abs(np.asarray(read_picture(tmp_path / "colour.png"), int) - colour).max() <= 1
    for name, kind in (("grey.png", np.uint16), ("grey.tif", np.uint16), ("wide.tif", np.int32)):
        Image.fromarray(deep[..., 0].astype(kind)).save(tmp_path / name)
        assert np.abs(np.asarray(read_picture(tmp_path / name), int) - GREY[..., None]).max() <= 1


def test_an_earlier_model_sees_pictures_as_it_did_in_its_fit():
    ten_bit, white_ink = GREY.astype(np.uint16) * 4, np.dstack([0 * GREY + 255, GREY])
    assert np.max(read_picture(Image.fromarray(ten_bit), recipe=1)) == 4
    assert np.min(read_picture(Image.fromarray(white_ink), recipe=1)) == 255


@pytest.mark.parametrize("suffix", [".avif", ".webp", ".png", ".jpg", ".tif", ".gif", ".jp2", ".bmp"])
@pytest.mark.filterwarnings("ignore")
def test_a_damaged_file_is_read_or_named(tmp_path, suffix):
    rng, path, named = np.random.default_rng(0), tmp_path / f"damaged{suffix}", 0
    Image.fromarray(rng.integers(256, size=(24, 24, 3), dtype=np.uint8)).save(path)
    whole = path.read_bytes()
    for end in np.linspace(0, len(whole), 20, dtype=int):
        for content in (whole[:end], whole[:end].ljust(len(whole), b"\0")):
            path.write_bytes(content)
            try:
                assert read_picture(path).mode == "RGB"
            except zs.InputError as error:
                assert path.name in str(error)
                named += 1
    assert named > 10
