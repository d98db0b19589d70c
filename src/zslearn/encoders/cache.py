"""Vectors by their encoder and the content they were made from, in one SQLite file of bounded size.

SQLite's transactions make the file safe between processes and when one is killed.
"""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError, warn
from zslearn.core.types import Array
from zslearn.encoders.inputs import Caching

if TYPE_CHECKING:
    from PIL.Image import Image

_USUAL_MEGABYTES = "2000"
_KEYS_PER_QUERY = 900
_WAIT_SECONDS = 120
_TABLE = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB, problem TEXT)"
_BYTES_IN_USE = (
    "SELECT (page_count - freelist_count) * page_size "
    "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
)


class Encoding(NamedTuple):
    """`problem` says why the vector means nothing, if it does not."""

    vector: Array
    problem: str = ""


def cache_folder() -> Path:
    if moved := os.environ.get("ZSLEARN_CACHE"):
        return Path(moved).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "zslearn"


def wants_float32() -> bool:
    """Whether the user has given up faster encoding for the exact vectors of a model's own library."""
    return os.environ.get("ZSLEARN_FLOAT32", "") not in ("", "0")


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

    def __init__(self, encoder: EncoderId, caching: Caching = True) -> None:
        self.path = cache_folder() / "vectors" / "all.sqlite"
        self._prefix = content_key(
            f"{encoder.revision} {encoder.kind} {encoder.recipe}" + " float32" * wants_float32()
        )[:12]
        self._limit = _size_limit()
        self._reads = bool(caching and self._limit) and os.access(self.path, os.R_OK)
        self._writes = caching is True and bool(self._limit)

    def get(self, keys: Sequence[bytes]) -> dict[bytes, Encoding]:
        """Those of the keys that are stored."""
        found: dict[bytes, Encoding] = {}
        for start in range(0, len(keys), _KEYS_PER_QUERY):
            if not self._reads:
                break
            some = [self._prefix + key for key in keys[start : start + _KEYS_PER_QUERY]]
            query = f"SELECT * FROM vectors WHERE key IN ({','.join('?' * len(some))})"
            with self._giving_up(), self._transaction() as database:
                for key, vector, problem in database.execute(query, some):
                    found[key[len(self._prefix) :]] = Encoding(np.frombuffer(vector, "<f4"), problem)
        return found

    def put(self, encodings: dict[bytes, Encoding]) -> None:
        if not (encodings and self._writes):
            return
        rows = (
            (self._prefix + key, vector.astype("<f4").tobytes(), problem)
            for key, (vector, problem) in encodings.items()
        )
        with self._giving_up(), self._transaction() as database:
            database.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?, ?)", rows)
            self._drop_oldest(database)

    def _drop_oldest(self, database: sqlite3.Connection) -> None:
        """A tenth at a time, until the rest fits."""
        tenth = "SELECT (9 * min(rowid) + max(rowid)) / 10 FROM vectors"
        while database.execute(_BYTES_IN_USE).fetchone()[0] > self._limit:
            if not database.execute(f"DELETE FROM vectors WHERE rowid <= ({tenth})").rowcount:
                break

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        # Vectors reveal much of the texts and photos behind them.
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        is_new = not self.path.exists()
        with closing(sqlite3.connect(self.path, timeout=_WAIT_SECONDS)) as database, database:
            if is_new:
                database.execute("PRAGMA auto_vacuum = FULL")  # so that the file shrinks too
            database.execute(_TABLE)
            yield database

    @contextmanager
    def _giving_up(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            self._reads = self._writes = False
            warn(
                f"Encoding without the cache {self.path}: {error}. "
                "Delete that file, or set ZSLEARN_CACHE to a writable folder."
            )


def _size_limit() -> int:
    megabytes = os.environ.get("ZSLEARN_CACHE_MB") or _USUAL_MEGABYTES
    if not megabytes.isdecimal():
        raise InputError(f"ZSLEARN_CACHE_MB must be a whole number of megabytes, not {megabytes!r}.")
    return int(megabytes) * 1_000_000
