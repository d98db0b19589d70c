"""Writing a file so that a crash or a second writer never damages the earlier one."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeAlias

from zslearn.core.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

_SCRATCH = ".{}.{}.partial"


def require_writable(path: PathLike) -> Path:
    """The real path of an output file. Call it before long work, so a typo costs nothing."""
    target = Path(path).resolve()
    if target.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` in one step if the block succeeds."""
    target = require_writable(path)
    # A folder, because some writers leave files of their own beside the one they write.
    folder = target.with_name(_SCRATCH.format(target.name, os.urandom(4).hex()))
    folder.mkdir()
    scratch = folder / target.name
    try:
        scratch.touch()
        usual_mode = scratch.stat().st_mode
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.chmod(target.stat().st_mode if target.exists() else usual_mode)
        scratch.replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_scratch(path: PathLike) -> None:
    """Delete what killed writers of `path` left. Only safe while holding its lock."""
    target = Path(path).resolve()
    for folder in target.parent.glob(_SCRATCH.format(glob.escape(target.name), "[0-9a-f]" * 8)):
        shutil.rmtree(folder, ignore_errors=True)


def locked(path: PathLike) -> AbstractContextManager[object]:
    """A re-entrant lock between processes on one file. A killed holder releases it."""
    from filelock import FileLock

    target = require_writable(path)
    return FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True)
