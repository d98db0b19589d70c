"""`zslearn methods`."""

import inspect
from dataclasses import fields
from typing import get_type_hints

import click

from zslearn.catalog import DEFAULT_METHOD, METHODS, Method, unknown_method
from zslearn.cli.outputs import echo_table
from zslearn.core.errors import InputError
from zslearn.presets import presets_of


@click.command()
@click.argument("name", required=False)
def command(name: str | None) -> None:
    """List the methods, or the settings, defaults and presets of the method NAME."""
    if name is None:
        rows = [
            (m.name + " *" * (m.name == DEFAULT_METHOD), m.summary, m.paper) for m in METHODS.values()
        ]
        echo_table([("method", "what it is", "from"), *rows])
        click.echo("\n* The default. `zslearn methods NAME` lists a method's settings.")
    elif name in METHODS:
        _describe(METHODS[name])
    else:
        raise InputError(unknown_method(name))


def _describe(method: Method) -> None:
    from zslearn.estimators.settings import wording_of

    estimator = method.load()
    hints = get_type_hints(estimator, include_extras=True)
    click.echo(f"{method.name}: {method.summary} ({method.paper}). In Python, zs.{method.class_name}.")
    click.echo(f"\n{inspect.getdoc(estimator)}\n")
    settings = sorted((f.name, f.default) for f in fields(estimator) if f.name != "classes")
    presets = presets_of(method.name)
    paper = presets.pop("paper", {})
    rows = [(name, default, paper.get(name, ""), wording_of(hints[name])) for name, default in settings]
    table = [("setting", "default", "preset paper", "takes"), *rows]
    echo_table(table if paper else [(*row[:2], row[3]) for row in table])
    for preset, values in presets.items():
        changes = [f"{key}={value}" for key, value in values.items() if paper.get(key) != value]
        click.echo(f"\nPreset {preset}: {', '.join(['paper', *changes])}", nl=False)
    click.echo(
        "\n" * bool(presets) + "\nChange them with --set NAME=VALUE, --config FILE or --preset NAME."
    )
