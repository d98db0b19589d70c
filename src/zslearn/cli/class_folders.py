"""Copying photos into a folder for each class. Nothing is ever overwritten."""

import filecmp
import re
import shutil
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from zslearn.core.errors import InputError
from zslearn.model.calibration import NONE_OF_THESE

# What any system forbids in a name or reads as a path, and a dot that would hide the folder.
_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f]|^[. ]|[. ]$')
_DEVICE = re.compile(r"(?i)^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))")
_LONGEST_BYTES = 200


class ClassFolders:
    def __init__(self, root: Path, classes: Iterable[object]) -> None:
        self.root, self.copied = root, 0
        self._folders: dict[str, str] = {}
        self._numbers: dict[Path, Iterator[int]] = defaultdict(lambda: count(1))
        taken = set()
        # A name that needs no change comes first, so that it keeps its own folder.
        for name in sorted({*map(str, classes), NONE_OF_THESE}, key=lambda n: (_safe(n) != n, n)):
            options = (_numbered(_safe(name), number) for number in count(1))
            self._folders[name] = next(option for option in options if _key(option) not in taken)
            taken.add(_key(self._folders[name]))

    def add(self, photo: Path, label: object) -> None:
        """A name that is taken gets a number, unless an earlier run put this same photo there."""
        folder = self.root / self._folders[str(label)]
        if folder.resolve().parent != self.root.resolve():
            raise InputError(f"{folder} is a link to another place. Copy the photos to a new folder.")
        folder.mkdir(parents=True, exist_ok=True)
        for number in self._numbers[folder / photo.name]:
            target = folder / f"{_numbered(photo.stem, number)}{photo.suffix}"
            try:
                target.touch(exist_ok=False)
            except FileExistsError:
                if target.is_file() and filecmp.cmp(photo, target, shallow=False):
                    return
                continue
            try:
                shutil.copyfile(photo, target)
            except BaseException:
                target.unlink()
                raise
            with suppress(OSError):  # some drives keep no modes
                shutil.copystat(photo, target)
            self.copied += 1
            return


def _safe(name: str) -> str:
    short = name.encode(errors="replace")[:_LONGEST_BYTES].decode(errors="ignore")
    return _DEVICE.sub("_", _UNSAFE.sub("_", short)) or "_"


def _numbered(name: str, number: int) -> str:
    return name if number == 1 else f"{name} ({number})"


def _key(name: str) -> str:
    """Names with one key are one folder on some drives."""
    return unicodedata.normalize("NFC", name).casefold()
