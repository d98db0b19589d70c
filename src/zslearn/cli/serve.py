"""`zslearn serve`."""

import os
import sys
from pathlib import Path
from typing import Any

import click

from zslearn.cli.inputs import PATH
from zslearn.cli.listening import listening_options, quietly, run
from zslearn.server.access import Access
from zslearn.server.listening import address_of, listen
from zslearn.server.live_model import LiveModel
from zslearn.server.serving import serving_app


@click.command()
@click.argument("model_file", metavar="MODEL", type=PATH)
@listening_options(port=8000)
@click.option("--encoder", help="Where the model's encoder is now, if it has moved.")
def command(model_file: Path, port: int, encoder: str | None, **rules: Any) -> None:
    """Answer texts, images and vectors over HTTP.

    POST /predict takes {"texts": [...]}, {"vectors": [...]} or uploaded images. When MODEL is
    replaced, the new model takes over. /openapi.json describes every route.
    """
    # Waking its threads takes longer than tokenising a small batch.
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    sys.setswitchinterval(2e-4)  # a finished batch should not wait 5 ms for the interpreter
    access = Access(**rules)
    with listen(access.host, port) as listener:
        app = serving_app(LiveModel(model_file, encoder), access)
        click.echo(f"Serving {model_file} at {address_of(listener)} (Ctrl-C stops it)")
        with quietly():
            run(app, listener)
