"""The account of what was read: readers note each choice that they make, and commands print it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from zslearn.core.errors import listing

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
    """The last note under a title stands, so that a folder of shards is described once."""
    if (notes := _NOTES.get()) is not None and text:
        notes[title] = text


def note_columns(title: str, **roles: Iterable[object]) -> None:
    """Note which of a table's columns had each role."""
    named = {role: listing(filter(None, columns)) for role, columns in roles.items()}
    note(title, "; ".join(f"{role} {names}" for role, names in named.items() if names))
