"""`zslearn label`."""

import sys
import threading
import webbrowser
from pathlib import Path
from typing import Any

import click

from zslearn.cli.inputs import PATH, column_options, name_column_option
from zslearn.cli.listening import listening_options, quietly, run
from zslearn.cli.outputs import require_model_output, require_output
from zslearn.cli.terminal import echo_facts
from zslearn.core.errors import InputError
from zslearn.data.layout import Layout
from zslearn.server.access import Access
from zslearn.server.labelling.app import labelling_app
from zslearn.server.labelling.classes import read_described
from zslearn.server.labelling.learner import Learner
from zslearn.server.labelling.ledger import classes_beside, open_ledger
from zslearn.server.labelling.pile import Pile
from zslearn.server.listening import address_of, listen


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True, type=PATH)
@click.option("--classes", type=PATH, required=True, help="The class names, with any descriptions.")
@click.option("--labels", type=PATH, required=True, help="The CSV file that keeps the labels.")
@click.option("--out", type=PATH, help="A model file to keep up to date.")
@click.option("--encoder", help="The model for images or texts: a hub name or a folder.")
@click.option("--browser/--no-browser", default=True, help="Whether to open the page.")
@listening_options(port=8001)
@name_column_option
@column_options
def command(
    inputs: tuple[Path, ...],
    classes: Path,
    labels: Path,
    out: Path | None,
    encoder: str | None,
    browser: bool,
    host: str,
    port: int,
    token: str | None,
    names: tuple[str, ...],
    **layout: Any,
) -> None:
    """Label photos or texts in the browser, while a model learns from you.

    An INPUT is a folder of photos, a photo or a table of texts. Each label is saved at once, and the
    same command goes on where you stopped. `zslearn fit` reads the labels as they are.
    """
    access, own_classes = Access(host, token, names), classes_beside(labels)
    require_output(labels, [classes, tuple(path for path in inputs if not path.is_dir())])
    require_output(own_classes, [tuple(path for path in inputs if not path.is_dir())])
    if out:
        require_model_output(out, [inputs, classes])
        if out.resolve() in (labels.resolve(), own_classes.resolve()):
            raise InputError(f"{out} is for the labels. Choose another --out, such as model.zsl.")
    layout["several_tables"] = True
    with listen(host, port) as listener:
        given = read_described(classes, **layout)
        pile = Pile.read(inputs, Layout(**layout), apart=[classes, labels, own_classes])
        with open_ledger(labels, pile.kind, given) as ledger:
            learner = Learner(pile, ledger, encoder, out)
            address = address_of(listener) + ("/?token=TOKEN" if token else "")
            click.echo(f"Label your {pile.kind}s at {address} (Ctrl-C stops it)")
            if browser and sys.stdout.isatty() and not token:
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            with quietly(), learner:
                run(labelling_app(pile, ledger, learner, access), listener)
    count = sum(map(bool, ledger.entries.labels.values()))
    model = out if learner.has_saved else f"not saved. {learner.problem or 'It was not ready.'}"
    echo_facts({"Labels": f"{count:,} in {labels}", "Classes": own_classes, "Model": out and model})
