"""The text of a file."""

import gzip
from pathlib import Path

from zslearn.core.errors import warn
from zslearn.core.problems import parsing


def read_text(path: Path) -> str:
    """Read UTF-8, UTF-16 with its byte-order mark, or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    with (
        parsing(path, "a gzip file"),
        (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file,
    ):
        content = file.read()
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    if not str(decoded.original_encoding).startswith("utf"):
        warn(
            f"{path} was read as {decoded.original_encoding}. If letters look wrong, save it as UTF-8."
        )
    return decoded.unicode_markup or ""
