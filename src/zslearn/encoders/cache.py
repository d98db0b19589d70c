"""Vectors by the content they were made from, in one SQLite file an encoder.

SQLite's transactions make the file safe between processes and when one is killed.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import warn
from zslearn.core.types import Array

if TYPE_CHECKING:
    from PIL.Image import Image

_RECIPE = 1  # raise it whenever the same input and encoder would give another vector
_KEYS_PER_QUERY = 900
_WAIT_SECONDS = 120


def cache_folder() -> Path:
    if moved := os.environ.get("ZSLEARN_CACHE"):
        return Path(moved).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "zslearn"


def content_key(content: "Path | str | Image") -> bytes:
    """The digest of a file's bytes, of a text or of a picture's pixels."""
    if isinstance(content, str):
        return hashlib.sha256(content.encode()).digest()
    if not isinstance(content, Path):
        return hashlib.sha256(str(content.size).encode() + content.tobytes()).digest()
    with content.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class VectorCache:
    """A cache that cannot be read or written warns once, and from then on holds nothing."""

    def __init__(self, encoder: EncoderId) -> None:
        name = content_key(f"{encoder.revision} {_RECIPE}").hex()[:24]
        self.path = cache_folder() / "vectors" / f"{encoder.kind}-{name}.sqlite"
        self._usable = True

    def get(self, keys: Sequence[bytes]) -> Iterator[tuple[bytes, Array]]:
        """The keys that are stored, each with its vector."""
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            some, rows = keys[start : start + _KEYS_PER_QUERY], []
            with self._transaction() as database:
                slots = ",".join("?" * len(some))
                rows = database.execute(
                    f"SELECT * FROM vectors WHERE key IN ({slots})", some
                ).fetchall()
            yield from ((key, np.frombuffer(vector, "<f4")) for key, vector in rows)

    def put(self, vectors: dict[bytes, Array]) -> None:
        rows = ((key, vector.astype("<f4").tobytes()) for key, vector in vectors.items())
        with self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with closing(self._connect()) as database:
            try:
                with database:
                    yield database
            except sqlite3.Error as error:
                self._give_up(error)

    def _connect(self) -> sqlite3.Connection:
        try:
            if self._usable:
                # Vectors reveal much of the texts and photos behind them.
                self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            database = sqlite3.connect(self.path if self._usable else ":memory:", timeout=_WAIT_SECONDS)
            database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            return database
        except (OSError, sqlite3.Error) as error:
            self._give_up(error)
            return self._connect()

    def _give_up(self, error: Exception) -> None:
        self._usable = False
        warn(
            f"Encoding without the cache {self.path}: {error}. "
            "Delete that file, or set ZSLEARN_CACHE to a writable folder."
        )
