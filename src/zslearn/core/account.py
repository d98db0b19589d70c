"""The account of what was read: readers note each choice that they make, and commands print it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_NOTES: ContextVar[dict[str, str] | None] = ContextVar("notes", default=None)


@contextmanager
def taking_notes() -> Iterator[dict[str, str]]:
    notes: dict[str, str] = {}
    token = _NOTES.set(notes)
    try:
        yield notes
    finally:
        _NOTES.reset(token)


def note(title: str, text: str) -> None:
    """The first note under a title stands, so that a folder of shards is described once."""
    if (notes := _NOTES.get()) is not None:
        notes.setdefault(title, text)
