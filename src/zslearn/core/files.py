"""Writing a file so that a crash or a second writer never damages the earlier one."""

import errno
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from zslearn.core.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]

_SCRATCH = ".{}.{}.partial"
_ABANDONED_AFTER_SECONDS = 24 * 3600  # where there are no locks to tell
_OPEN_FILES = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")
_UNSUPPORTED = (errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOLCK, errno.EINVAL)


def is_stream(path: PathLike) -> bool:
    """Whether this is a pipe, a device or an open file, which is used but never replaced."""
    file = Path(path)
    return str(file).startswith(_OPEN_FILES) or (
        file.exists() and not (file.is_file() or file.is_dir())
    )


def require_writable(path: PathLike) -> Path:
    """The real path of an output file. Call it before long work, so a typo costs nothing."""
    if is_stream(path):
        return Path(path)
    target = Path(path).resolve()
    if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: the folder {target.parent} does not exist.")
    _scratch_folder(target).rmdir()  # permissions alone do not tell, on a network drive or as root
    return target


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` in one step if the block succeeds."""
    target = require_writable(path)
    if is_stream(target):
        from tempfile import TemporaryDirectory

        with TemporaryDirectory() as place:
            yield (scratch := Path(place, target.name))
            with scratch.open("rb") as file, target.open("ab") as stream:
                shutil.copyfileobj(file, stream)
        return
    remove_scratch(target)
    # A folder, because some writers leave files of their own beside the one they write.
    folder = _scratch_folder(target)
    scratch = folder / target.name
    try:
        with _claiming(folder):
            scratch.touch()
            usual_mode = scratch.stat().st_mode
            yield scratch
            with scratch.open("rb+") as file, _where_supported():
                os.fsync(file.fileno())
            with suppress(PermissionError), _where_supported():  # a memory stick has no modes
                scratch.chmod(target.stat().st_mode if target.exists() else usual_mode)
            scratch.replace(target)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def remove_scratch(path: PathLike) -> None:
    """Delete what killed writers left beside `path`. A living one holds a lock on its folder."""
    for folder in Path(path).resolve().parent.glob(_SCRATCH.format("*", "[0-9a-f]" * 8)):
        scratch = folder / folder.name[1:].rsplit(".", 2)[0]
        with suppress(OSError):
            idle_seconds = time.time() - scratch.stat().st_mtime  # it is made only under the lock
            with _claiming(folder) as is_ours:
                if is_ours or idle_seconds > _ABANDONED_AFTER_SECONDS:
                    shutil.rmtree(folder)


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """A re-entrant lock between processes on one file. A killed holder releases it."""
    from filelock import FileLock, SoftFileLock

    target = require_writable(path)
    lock, held = target.with_name(f".{target.name}.lock"), is_stream(target)
    with ExitStack() as stack:
        if not held:
            with _where_supported():
                held = bool(stack.enter_context(FileLock(lock, is_singleton=True)))
        if not held:
            stack.enter_context(SoftFileLock(f"{lock}-soft", is_singleton=True))
        yield


def _scratch_folder(target: Path) -> Path:
    folder = target.with_name(_SCRATCH.format(target.name, os.urandom(4).hex()))
    try:
        folder.mkdir()
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}. Choose another place.") from None
    return folder


@contextmanager
def _claiming(folder: Path) -> Iterator[bool]:
    """Lock a folder if it is free and the system can. Importing filelock would slow `predict`."""
    with ExitStack() as stack:
        try:
            import fcntl

            stack.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except (ImportError, OSError):
            is_ours = False
        yield is_ours


@contextmanager
def _where_supported() -> Iterator[None]:
    """Some drives cannot lock, flush or set modes."""
    try:
        yield
    except OSError as error:
        if error.errno not in _UNSUPPORTED:
            raise
