"""`zslearn evaluate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from zslearn.catalog import DEFAULT_METHOD, METHODS
from zslearn.cli.inputs import PATH, dataset_options, load_dataset
from zslearn.cli.outputs import require_output
from zslearn.cli.running import exit_if_failed, print_json, print_tables, running_options, save_charts
from zslearn.cli.settings import parse_value, read_settings, settings_options
from zslearn.core.errors import InputError
from zslearn.core.types import Json
from zslearn.presets import presets_of

if TYPE_CHECKING:
    from zslearn.core.dataset import Dataset, Examples
    from zslearn.estimators.base import ZeroShotClassifier

_USES = ("none", "rest", "test")


@click.command()
@dataset_options
@click.option("--test", multiple=True, type=PATH, help="Test examples. Otherwise some are held out.")
@click.option(
    "--method",
    "methods",
    multiple=True,
    metavar="NAME",
    help=f"A method, module:Class, or all. May be repeated. [default: {DEFAULT_METHOD}]",
)
@click.option(
    "--shots",
    multiple=True,
    metavar="K",
    help="Examples of each seen class, or a list: 0,1,5,all. 0 is the names alone.",
)
@click.option("--seeds", default=1, type=click.IntRange(1), help="Runs to average, each on a new draw.")
@click.option("--tasks", type=click.IntRange(2), help="Learn the classes in this many tasks, in turn.")
@click.option("--shuffle-tasks", is_flag=True, help="Let each seed shuffle the order of the tasks.")
@click.option(
    "--unlabelled",
    multiple=True,
    is_flag=False,
    flag_value="",
    metavar="[rest|test|none|INPUT]",
    help="Also learn, without labels, from the training rows that were not drawn, from the test rows "
    "(transductive) or from files. May be repeated. Alone, it compares none, rest and test.",
)
@click.option(
    "--budget",
    type=click.IntRange(1),
    metavar="N",
    help="Also measure accuracy as up to N more rows get labels, suggested or random.",
)
@settings_options
@click.option("--vary", multiple=True, metavar="NAME=A,B", help="Try each value of a setting.")
@click.option(
    "--tune",
    multiple=True,
    metavar="NAME=A,B",
    help="Let each run choose a setting on held-out classes.",
)
@running_options
def command(
    methods: tuple[str, ...],
    shots: tuple[str, ...],
    seeds: int,
    tasks: int | None,
    shuffle_tasks: bool,
    unlabelled: tuple[str, ...],
    budget: int | None,
    preset: str | None,
    config: Path | None,
    assignments: tuple[str, ...],
    vary: tuple[str, ...],
    tune: tuple[str, ...],
    as_json: bool,
    reports: tuple[Path, ...],
    charts: Path | None,
    folder: Path | None,
    jobs: int,
    scheduler: str | None,
    **inputs: Any,
) -> None:
    """Measure and compare methods on DATA, all on the same draws.

    A setting or preset applies to each of the methods that has it.
    """
    from zslearn.evaluation.comparison import results_to_json
    from zslearn.evaluation.runner import sweep
    from zslearn.report.files import require_report_path, write_report
    from zslearn.report.tables import notes_of, tables_of

    counts, grid, choices = _shot_counts(shots), _grid("--vary", vary), _grid("--tune", tune)
    models = _models(_method_names(methods), preset, read_settings(config, assignments))
    uses, pile = _uses(unlabelled, counts)
    for path in reports:
        require_output(path, [config, pile, *inputs.values()], [require_report_path(path)])
    if charts:
        charts.mkdir(parents=True, exist_ok=True)
    dataset = load_dataset(**inputs)
    results = sweep(
        models,
        dataset,
        grid=grid,
        tune=choices,
        shots=counts,
        tasks=tasks,
        shuffle_tasks=shuffle_tasks,
        unlabelled=[*uses, *([_read_pile(pile, dataset, inputs)] if pile else [])],
        budget=budget,
        seeds=seeds,
        folder=folder,
        jobs=jobs,
        scheduler=scheduler,
    )
    notes = notes_of(results)
    if grid:
        notes.append("These are test figures, so do not choose a setting by them. Use --tune for that.")
    if "" in unlabelled and "rest" not in uses:
        notes.append("Every training row was labelled. With --shots, the others make a pile too.")
    if as_json:
        print_json(results_to_json(results))
        for note in notes:
            click.echo(note, err=True)
    else:
        print_tables(tables_of(results), notes)
    for path in reports:
        write_report(results, path)
        click.echo(f"Wrote {path}.", err=True)
    save_charts(results, charts)
    exit_if_failed(results)


def _listed(texts: Sequence[str]) -> list[str]:
    return [item.strip() for text in texts for item in text.split(",")]


def _method_names(methods: Sequence[str]) -> list[str]:
    names = [name for item in _listed(methods) for name in (METHODS if item == "all" else [item])]
    return list(dict.fromkeys(names)) or [DEFAULT_METHOD]


def _shot_counts(shots: Sequence[str]) -> list[int | None]:
    items = _listed(shots) or ["all"]
    for item in items:
        if item != "all" and not item.isdecimal():
            raise InputError(f"--shots takes whole numbers from 0, or all, not {item!r}.")
    return [None if item == "all" else int(item) for item in items]


def _uses(
    options: Sequence[str], shots: Sequence[int | None]
) -> tuple[list[str | None], tuple[Path, ...]]:
    """The sources that words name, and the files of a separate pile."""
    words, paths = list[str](), list[Path]()
    for option in options or ["none"]:
        if not option:
            words += ["none", "test"] if set(shots) == {None} else _USES
        elif set(_listed([option])) <= set(_USES):
            words += _listed([option])
        elif Path(option).exists():
            paths.append(Path(option))
        else:
            raise InputError(
                f"--unlabelled takes rest, test, none or a file or folder, not {option!r}."
            )
    return [None if word == "none" else word for word in words], tuple(paths)


def _read_pile(paths: Sequence[Path], dataset: "Dataset", options: Json) -> "Examples":
    """As the training rows were read, but for the columns that only they have."""
    from zslearn.data.examples import find_examples
    from zslearn.data.layout import Layout
    from zslearn.encoders.inputs import encoded

    encoder = dataset.train.encoder or options["encoder"]
    layout = Layout(input_columns=options["input_columns"], decimal=options["decimal"])
    return encoded(find_examples(list(paths), layout.expecting(dataset.train), None, encoder), encoder)


def _grid(option: str, texts: Sequence[str]) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for text in texts:
        name, _, values = text.partition("=")
        if not values:
            raise InputError(f"{option} takes NAME=A,B, not {text!r}.")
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
