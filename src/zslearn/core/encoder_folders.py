"""Where this machine has the encoders that are folders, so that files need not hold their paths.

The notes are kept apart from the cache, because deleting a cache must not break a model.
"""

import hashlib
import os
from pathlib import Path, PureWindowsPath

from zslearn.core.errors import warn


def is_folder_name(name: str) -> bool:
    """Whether a recorded name is a folder's, from any system, rather than a hub model's."""
    return name.startswith("./") or bool(PureWindowsPath(name).anchor)


def name_for_files(name: str, revision: str) -> str:
    """A folder is written as `./NAME`, and its place is noted on this machine."""
    if not is_folder_name(name):
        return name
    short = f"./{PureWindowsPath(name).name}"
    if Path(name).is_absolute() and _places(short, revision)[-1:] != [name]:
        try:
            notes = _notes(short, revision)
            notes.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with notes.open("ab") as file:
                file.write(os.fsencode(name) + b"\n")
        except (OSError, RuntimeError) as error:
            warn(f"Could not note where the encoder is ({error}). Give it later as --encoder {name}.")
    return short


def name_on_this_machine(name: str, revision: str) -> str:
    """The inverse of `name_for_files`. With no note, `./NAME` means the working folder's."""
    places = _places(name, revision)[::-1] if name.startswith("./") else []
    return next((place for place in places if Path(place).is_dir()), name)


def _places(name: str, revision: str) -> list[str]:
    try:
        return list(map(os.fsdecode, _notes(name, revision).read_bytes().splitlines()))
    except (OSError, RuntimeError):  # the latter where there is no home folder
        return []


def _notes(name: str, revision: str) -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    return data / "zslearn" / "encoders" / hashlib.sha256(os.fsencode(name + revision)).hexdigest()
