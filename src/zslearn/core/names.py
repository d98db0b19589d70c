"""How two spellings of one class name are matched."""

import difflib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

import numpy as np

from zslearn.core.errors import listing, warn

_NUMBERING = re.compile(r"^\d+\.(?=\s*[^\W\d])")
_SEPARATORS = re.compile(r"_|(?<=\s)-+(?=\s)|(?<=\w)(?:-+|\+)(?=\w)")


def as_name(label: object) -> str:
    """The text of a label. A whole float counts as its integer: spreadsheets turn 1 into 1.0."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return label.decode() if isinstance(label, bytes) else str(label)


def name_key(name: str) -> str:
    """One key for `grizzly+bear`, `Grizzly Bear` and `002.Grizzly_bear`; not for `A-` and `A`."""
    folded = unicodedata.normalize("NFKC", name).strip().casefold()
    return " ".join(_SEPARATORS.sub(" ", _NUMBERING.sub("", folded)).split())


def numbered_apart(name: str, other: str) -> bool:
    """Whether both are numbered, and differently, as `1. Notice` and `2. Notice` are."""
    first, second = (_NUMBERING.match(text.strip()) for text in (name, other))
    return bool(first and second and first[0].lstrip("0") != second[0].lstrip("0"))


def with_suggestion(name: str, known: Iterable[str]) -> str:
    """Quote an unmatched name, with the known names that are close to it."""
    known = list(known)
    close_keys = difflib.get_close_matches(name_key(name), set(map(name_key, known)), n=2)
    close = [repr(other) for key in close_keys for other in known if name_key(other) == key]
    return f"{name!r} (did you mean {' or '.join(close)}?)" if close else repr(name)


def warn_of_alike(names: Iterable[str]) -> None:
    """Letters and symbols may well differ by case alone, but words seldom do."""
    keys = {name: name_key(name).rstrip(".") for name in names if len(name) > 2}
    uses = Counter(keys.values())
    if alike := listing(name for name, key in keys.items() if uses[key] > 1):
        warn(f"{alike} are spelt almost alike, yet are separate classes.")
