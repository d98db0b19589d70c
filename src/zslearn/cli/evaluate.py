"""`zslearn evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zslearn.catalog import DEFAULT_METHOD, METHODS, unknown_method
from zslearn.cli.inputs import PATH, dataset_options, load_dataset
from zslearn.cli.outputs import require_output
from zslearn.cli.running import exit_if_failed, print_json, print_tables, running_options
from zslearn.cli.settings import parse_value, read_settings, settings_options
from zslearn.core.errors import InputError
from zslearn.core.types import Json
from zslearn.presets import presets_of

if TYPE_CHECKING:
    from zslearn.estimators.base import ZeroShotClassifier


@click.command()
@dataset_options
@click.option("--test", multiple=True, type=PATH, help="Test examples. Otherwise some are held out.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help=f"A method, or all. May be repeated. [default: {DEFAULT_METHOD}]",
)
@click.option(
    "--shots", multiple=True, metavar="K", help="Examples of each seen class, or a list: 1,5,all."
)
@click.option("--seeds", default=1, type=click.IntRange(1), help="Runs to average, each on a new draw.")
@click.option("--tasks", type=click.IntRange(2), help="Learn the classes in this many tasks, in turn.")
@settings_options
@click.option("--vary", multiple=True, metavar="NAME=A,B", help="Try each value of a setting.")
@running_options
def command(
    methods: tuple[str, ...],
    shots: tuple[str, ...],
    seeds: int,
    tasks: int | None,
    preset: str | None,
    config: Path | None,
    assignments: tuple[str, ...],
    vary: tuple[str, ...],
    as_json: bool,
    reports: tuple[Path, ...],
    folder: Path | None,
    jobs: int,
    scheduler: str | None,
    **inputs: Any,
) -> None:
    """Measure and compare methods on DATA, all on the same draws.

    A setting or preset applies to each of the methods that has it.
    """
    from zslearn.evaluation.results import results_to_json
    from zslearn.evaluation.runner import sweep
    from zslearn.report.files import require_report_path, write_report
    from zslearn.report.tables import notes_of, tables_of

    names, counts, grid = _method_names(methods), _shot_counts(shots), _grid(vary)
    settings = read_settings(config, assignments)
    for path in reports:
        require_output(path, [config, *inputs.values()], [require_report_path(path)])
    dataset = load_dataset(**inputs)
    results = sweep(
        _models(names, preset, settings),
        dataset,
        grid=grid,
        shots=counts,
        tasks=tasks,
        seeds=seeds,
        folder=folder,
        jobs=jobs,
        scheduler=scheduler,
    )
    if as_json:
        print_json(results_to_json(results))
        for note in notes_of(results):
            click.echo(note, err=True)
    else:
        print_tables(tables_of(results), notes_of(results))
    for path in reports:
        write_report(results, path)
        click.echo(f"Wrote {path}.", err=True)
    exit_if_failed(results)


def _listed(texts: Sequence[str]) -> list[str]:
    return [item.strip() for text in texts for item in text.split(",")]


def _method_names(methods: Sequence[str]) -> list[str]:
    names = [name for item in _listed(methods) for name in (METHODS if item == "all" else [item])]
    for name in names:
        if name not in METHODS:
            raise InputError(unknown_method(name))
    return list(dict.fromkeys(names)) or [DEFAULT_METHOD]


def _shot_counts(shots: Sequence[str]) -> list[int | None]:
    items = _listed(shots) or ["all"]
    for item in items:
        if item != "all" and not (item.isdecimal() and int(item) > 0):
            raise InputError(f"--shots takes whole numbers from 1, or all, not {item!r}.")
    return [None if item == "all" else int(item) for item in items]


def _grid(vary: Sequence[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for text in vary:
        name, _, values = text.partition("=")
        if not values:
            raise InputError(f"--vary takes NAME=A,B, not {text!r}.")
        grid.setdefault(name.strip(), []).extend(map(parse_value, _listed([values])))
    return grid


def _models(
    names: Sequence[str], preset: str | None, settings: Json
) -> dict[str, "ZeroShotClassifier"]:
    """By label. A preset that no method has goes to all, so that `create` refuses it."""
    from zslearn.evaluation.lineup import share_settings
    from zslearn.methods.factory import create

    with_presets = [name for name in names if presets_of(name)] or names
    models = {}
    for name, own in share_settings(names, settings).items():
        own_preset = preset if name in with_presets else None
        label = f"{name} ({own_preset})" if own_preset else name
        models[label] = create(name, preset=own_preset, **own)
    return models
