"""How two spellings of one class name are matched."""

import difflib
import re
import unicodedata
from collections.abc import Iterable

import numpy as np

_NUMBERING = re.compile(r"^\d+\.(?=\s*[^\W\d])")
_SEPARATORS = re.compile(r"[\s_-]+|(?<=\w)\+(?=\w)")


def as_name(label: object) -> str:
    """The text of a label. A whole float counts as its integer: spreadsheets turn 1 into 1.0."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return label.decode() if isinstance(label, bytes) else str(label)


def name_key(name: str) -> str:
    """One key for `grizzly+bear`, `Grizzly Bear` and `002.Grizzly_bear`."""
    folded = unicodedata.normalize("NFKC", name).strip().casefold()
    return _SEPARATORS.sub(" ", _NUMBERING.sub("", folded)).strip()


def with_suggestion(name: str, known: Iterable[str]) -> str:
    """Quote an unmatched name, with the known names that are close to it."""
    known = list(known)
    close_keys = difflib.get_close_matches(name_key(name), set(map(name_key, known)), n=2)
    close = [repr(other) for key in close_keys for other in known if name_key(other) == key]
    return f"{name!r} (did you mean {' or '.join(close)}?)" if close else repr(name)
