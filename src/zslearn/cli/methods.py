"""`zslearn methods`."""

import click

from zslearn.catalog import DEFAULT_METHOD, METHODS, Method, unknown_method
from zslearn.cli.terminal import echo_prose, echo_table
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
    from zslearn.estimators.docstrings import described_settings
    from zslearn.estimators.settings import settings_of, wording_of

    model, presets = method.load()(), presets_of(method.name)
    paper, described = presets.pop("paper", {}), described_settings(type(model))
    click.echo(f"{method.name}: {method.summary}. In Python, zs.{method.class_name}.\n")
    for name, hint in sorted(settings_of(model).items()):
        published = f"; in the preset paper, {paper[name]}" if name in paper else ""
        echo_prose(f"{name} = {getattr(model, name)} ({wording_of(hint)}{published})", bold=True)
        click.echo(described[name][1], nl=False)
    for preset, values in presets.items():
        changes = [f"{key}={value}" for key, value in values.items() if paper.get(key) != value]
        click.echo(f"\nPreset {preset}: {', '.join(['paper', *changes])}", nl=False)
    click.echo(
        "\n" * bool(presets) + "\nChange them with --set NAME=VALUE, --config FILE or --preset NAME."
    )
