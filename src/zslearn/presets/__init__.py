"""The papers' settings: one TOML file a method.

The table `[paper]` holds the method as published, and `[paper-cub]` and the like what differs on
one benchmark.
"""

import tomllib
from importlib.resources import files

from zslearn.core.errors import InputError
from zslearn.core.types import Json

BENCHMARKS = ("cub", "awa1", "awa2", "sun", "apy")


def presets_of(method: str) -> dict[str, Json]:
    file = files(__name__) / f"{method}.toml"
    tables = tomllib.loads(file.read_text(encoding="utf-8")) if file.is_file() else {}
    return {name: tables["paper"] | settings for name, settings in tables.items()}


def preset_settings(method: str, preset: str) -> Json:
    """The settings of "paper", or of "paper-" and a benchmark's name."""
    presets = presets_of(method)
    if preset in presets:
        return presets[preset]
    if presets and preset in (f"paper-{name}" for name in BENCHMARKS):
        return presets["paper"]
    raise InputError(f"{method} has no preset {preset!r}. It has: {', '.join(presets) or 'none'}.")
