"""Writing a file so that a crash or a second writer never damages the earlier one."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TypeAlias

from zslearn.core.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]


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
    scratch = target.with_name(f".{target.stem}.{os.urandom(4).hex()}.partial{target.suffix}")
    try:
        scratch.touch()
        usual_mode = scratch.stat().st_mode
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.chmod(usual_mode)
        if target.exists():
            shutil.copymode(target, scratch)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def locked(path: PathLike) -> AbstractContextManager[object]:
    """A re-entrant lock between processes on one file. A killed holder releases it."""
    from filelock import FileLock

    target = require_writable(path)
    return FileLock(target.with_name(f".{target.name}.lock"), is_singleton=True)
