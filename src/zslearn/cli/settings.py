"""The options that choose a method's settings."""

import json
import tomllib
from pathlib import Path
from typing import Any

import click

from zslearn.cli.options import together
from zslearn.core.errors import InputError
from zslearn.core.types import Json

settings_options = together(
    click.option("--preset", help="Named settings: paper, or paper-cub and the like."),
    click.option(
        "--config",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A TOML file of settings. Overrides --preset.",
    ),
    click.option(
        "--set",
        "assignments",
        multiple=True,
        metavar="NAME=VALUE",
        help="One setting, by its Python name. Overrides --config.",
    ),
)
"""Adds `preset`, `config` and `assignments`; pass the last two to `read_settings`."""

finetune_option = click.option(
    "--finetune", is_flag=True, help="Also adapt the text encoder to the examples, if that helps."
)


def read_settings(config: Path | None, assignments: tuple[str, ...]) -> Json:
    try:
        settings = tomllib.loads(config.read_text(encoding="utf-8-sig")) if config else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{config} is not a UTF-8 TOML file: {error}") from None
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set takes NAME=VALUE, not {assignment!r}.")
        settings[name.strip()] = parse_value(text)
    return settings


def parse_value(text: str) -> Any:
    """A number, true, false, None or a list where the text spells one; otherwise the text."""
    try:
        return json.loads("null" if text == "None" else text.lower())
    except json.JSONDecodeError:
        return text.strip()
