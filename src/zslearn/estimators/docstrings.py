"""Each setting is described once, in the docstring of the class that declares it."""

import inspect
import re

_PARAMETERS = re.compile(r"^Parameters\n-+\n((?:.+\n)+)", re.MULTILINE)
_ENTRY = re.compile(r"^(\w+) : (.+?)(?:, default=.*)?\n((?: .+\n)+)", re.MULTILINE)


def described_settings(cls: type) -> dict[str, tuple[str, str]]:
    """Each setting's type and meaning, from the docstrings of a class and of its bases."""
    sections = (_PARAMETERS.search(_docstring(base)) for base in reversed(cls.__mro__))
    entries = (entry for section in sections if section for entry in _ENTRY.findall(section[1]))
    return {name: (kind, meaning) for name, kind, meaning in entries}


def with_every_setting(cls: type) -> str:
    """The class's docstring, with the settings that it inherits and with its own defaults."""
    entries = (
        f"{name} : {kind}, default={getattr(cls, name, None)!r}\n{meaning}"
        for name, (kind, meaning) in described_settings(cls).items()
    )
    section, own = f"Parameters\n----------\n{''.join(entries)}", _docstring(cls)
    if _PARAMETERS.search(own):
        return _PARAMETERS.sub(lambda _: section, own)
    summary, *later = re.split(r"(?m)^(?=\w+\n-{3,}\n)", own, maxsplit=1)
    return "\n".join([summary.rstrip() + "\n", section, *later])


def _docstring(cls: type) -> str:
    return inspect.cleandoc(vars(cls).get("__doc__") or "") + "\n"
