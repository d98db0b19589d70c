"""Errors that name the file, and that list every problem instead of the first."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from zslearn.core.errors import InputError, LocatedError

_MOST_SHOWN = 10


class FileProblems(LocatedError):
    """One or more problems, each of which names its file."""

    def __init__(self, problems: Sequence[str]) -> None:
        super().__init__(list(problems))
        self.problems = list(problems)

    def __str__(self) -> str:
        return "\n".join(self.problems)


def summed(problems: Sequence[str]) -> list[str]:
    """The first few problems of one kind, and a line that counts the rest."""
    hidden = len(problems) - _MOST_SHOWN
    return (
        [*problems[:_MOST_SHOWN], f"{hidden:,} more are like these."] if hidden > 1 else list(problems)
    )


def refuse(path: Path, problems: Sequence[str]) -> None:
    if problems:
        raise FileProblems([f"{path}: {problem}" for problem in summed(problems)])


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Put the file's name in front of an `InputError` that lacks it."""
    try:
        yield
    except LocatedError:
        raise
    except InputError as error:
        raise FileProblems([f"{path}: {error}"]) from None


@contextmanager
def parsing(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a format's library raises on a bad file into a message about that file."""
    try:
        yield
    except (InputError, MemoryError, PermissionError, ImportError):
        raise
    except Exception as error:
        with path.open("rb") as file:
            start = file.read(256).lstrip().lower()
        if start.startswith((b"<!doctype html", b"<html")):
            cause = f"This is a web page, not {kind}. Download the file itself."
        elif start.startswith(b"version https://git-lfs"):
            cause = f"This is a Git LFS pointer, not {kind}. Run `git lfs pull`."
        else:
            cause = f"This is not {kind}, or it is damaged ({error}). Copy it or save it again."
        raise FileProblems([f"{path}: {cause}"]) from None


def as_path(path: object, instead: str) -> Path:
    """`instead` says how to give the same data when it is in memory."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(
            f"Give a file's path, not a {type(path).__name__}. For data in memory, use {instead}."
        )
    return Path(path)


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Refuse what is no file with content, and name the file in later errors."""
    require_readable(path)
    with naming(path):
        if path.is_dir():
            raise InputError("This is a folder. Name a file.")
        yield


def require_readable(path: Path) -> None:
    if not path.exists():
        refuse(path, ["There is no such file or folder."])
    if path.is_file() and not path.stat().st_size:
        refuse(path, ["The file is empty. Copy it or save it again."])
