"""`zslearn fit`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np

from zslearn.catalog import DEFAULT_METHOD
from zslearn.cli.inputs import PATH, echo_account, read_task, reading_options, unlabelled_option
from zslearn.cli.options import scheduler_option
from zslearn.cli.outputs import OutputFile, echo_saved, model_facts, require_model_output
from zslearn.cli.settings import finetune_option, read_settings, settings_options
from zslearn.cli.terminal import echo_facts
from zslearn.core.dataset import Examples, required_labels
from zslearn.core.errors import InputError
from zslearn.core.problems import naming, refuse
from zslearn.core.types import Json
from zslearn.data.datasets import FoundDataset
from zslearn.data.labels import label_counts, label_problems, warn_of_conflicts
from zslearn.data.splits import draw_shots
from zslearn.encoders.inputs import Found
from zslearn.model.multi_label import SEPARATOR


@click.command()
@click.argument("data", nargs=-1, type=PATH)
@reading_options
@unlabelled_option
@click.option(
    "--inputs",
    type=click.Choice(["images", "texts"]),
    help="What will be classified, if there is no DATA.",
)
@click.option(
    "--multi-label", is_flag=True, help=f"An input has any number of labels, with {SEPARATOR} between."
)
@finetune_option
@click.option("--out", type=OutputFile(), required=True, help="The model file to write.")
@click.option("--method", default=DEFAULT_METHOD, show_default=True, help="See `zslearn methods`.")
@click.option("--shots", type=click.IntRange(1), help="Use only this many examples of each class.")
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), help="Seeds --shots and training. [default: 0]"
)
@settings_options
@scheduler_option
def command(
    data: tuple[Path, ...],
    classes: Path | None,
    description_encoder: str | None,
    inputs: str | None,
    multi_label: bool,
    finetune: bool,
    out: Path,
    method: str,
    shots: int | None,
    seed: int | None,
    preset: str | None,
    config: Path | None,
    assignments: tuple[str, ...],
    **reading: Any,
) -> None:
    """Learn a model from class names or descriptions, from examples, or from both.

    DATA is a folder of images, a table of texts or a features file. Classes that the table
    describes but DATA has no examples of are unseen: the model recognises them too.
    """
    if not data and not classes:
        raise InputError("There is nothing to learn. Give examples, --classes, or both.")
    require_model_output(out, [data, classes, config, *reading.values()])
    settings = read_settings(config, assignments) | ({"finetune": True} if finetune else {})
    seeding: Json = {"random_state": settings.get("random_state", 0) if seed is None else seed}
    from zslearn.methods.factory import create

    model = create(method, None, preset=preset, **settings | seeding)  # before any long encoding
    task = read_task(data, classes, match_labels=False, **reading)
    given = {"classes": task.classes, "encoder": reading["encoder"], "inputs": inputs}
    if multi_label or _has_several_labels(task):
        others: Json = {"--method": method != DEFAULT_METHOD, "--shots": shots, "--preset": preset}
        others |= {"--unlabelled": task.unlabelled, "--description-encoder": description_encoder}
        refused = [option for option, used in others.items() if used] + sorted(
            settings.keys() - {"shared_space"}
        )
        if refused:
            raise InputError(f"{refused[0]} does not apply with several labels an input.")
        _fit_several_labels(task, given | settings, out)
        return
    if task.train:
        refuse(data[0], label_problems(task.train, [task.outline] if task.outline else [], True))
        warn_of_conflicts(task.train)
        task.train = _drawn(task.train, task, shots, model.random_state) if shots else task.train
    echo_account(task)
    model.set_params(**given, description_encoder=description_encoder)
    with naming(", ".join(map(str, data[:3] or [classes]))):
        model.fit(task.train, unlabelled=task.unlabelled)
    model.save(out)
    echo_saved(model, out)


def _has_several_labels(task: FoundDataset) -> bool:
    """Whether some cell lists classes, rather than naming one."""
    table = task.outline
    cells = [
        c for c in label_counts(task.train) if SEPARATOR in c and (not table or table.find(c) is None)
    ]
    if cells and not table:
        raise InputError(
            f"The label {cells[0]!r} may be one class or several. Give --multi-label, or list the "
            "classes with --classes."
        )
    return any(table and table.find(cell.split(SEPARATOR)[0].strip()) is not None for cell in cells)


def _fit_several_labels(task: FoundDataset, parameters: Json, out: Path) -> None:
    from zslearn.methods.multi_label import MultiLabel

    echo_account(task)
    model = MultiLabel(**parameters).fit(task.train)
    model.save(out)
    facts = model_facts(model.name, model.predictor_, int(model.counts_.sum()), None)
    echo_facts(facts | {"Examples": f"{len(task.train or ()):,}", "Expect": None, "Saved": out})


def _drawn(found: Found, task: FoundDataset, shots: int, seed: int | None) -> Found:
    """Before encoding, so that the other rows cost nothing. Rows with no label all stay."""
    y = required_labels(found.y)
    labelled, blank = np.flatnonzero(y != ""), np.flatnonzero(y == "")
    classes = task.outline.rows(y[labelled]) if task.outline else y[labelled]
    rows = np.union1d(labelled[draw_shots(classes, shots, seed)], blank)
    if isinstance(found, Examples):
        return found.take(rows)
    ids = None if found.ids is None else found.ids[rows]
    return replace(found, items=[found.items[row] for row in rows], y=y[rows], ids=ids)
