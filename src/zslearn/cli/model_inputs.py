"""Reading new examples the way a model's own were read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError
from zslearn.data.examples import find_examples
from zslearn.data.layout import Layout
from zslearn.encoders.inputs import Found
from zslearn.model.predictor import Predictor

encoder_option = click.option(
    "--encoder", help="Where the model's encoder is now, if it has moved or the model names none."
)


def chosen_encoder(recorded: EncoderId | None, option: str | None) -> EncoderId | str | None:
    """The model's own encoder, at the place that --encoder gives if it does."""
    if not option or not recorded:
        return recorded or option
    from zslearn.encoders.source import relocated

    return relocated(recorded, option)


def require_encoder(encoder: EncoderId | str | None) -> None:
    if not encoder:
        raise InputError(
            "This model was fitted on feature vectors, and does not know what made them. "
            "Give such vectors, or name their encoder with --encoder."
        )


def find_for_model(
    paths: Sequence[Path],
    predictor: Predictor,
    encoder: EncoderId | str | None,
    labels: Path | None = None,
    **columns: Any,
) -> Found:
    """Never lets the default encoder stand in for an unknown one that has the same width."""
    layout = Layout(**columns).expecting(predictor)
    found = find_examples(list(paths), layout, labels, encoder)
    if not isinstance(found, Examples):
        require_encoder(encoder)
    return found
