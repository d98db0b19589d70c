"""The errors and warnings that are about a user's input rather than about a bug."""

import warnings
from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


class LocatedError(InputError):
    """One whose message already names the file at fault."""


class ModelFileError(InputError):
    """A model file that cannot be read, or cannot be written without losing an update."""


class TrainingError(InputError):
    """Training that diverged under the given settings."""


class ZslearnWarning(UserWarning):
    """Something about the data that makes results weaker than the user may expect."""


def warn(message: str) -> None:
    warnings.warn(message, ZslearnWarning, stacklevel=3)


def listing(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items for a message, and count the rest."""
    names = [repr(str(item)) for item in items]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
