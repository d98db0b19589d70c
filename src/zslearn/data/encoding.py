"""Which encoders read a task's examples and its classes."""

from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Examples
from zslearn.data.descriptions import Descriptions
from zslearn.encoders.inputs import Encoder, Found, Unencoded, encoded


def encode_task(
    examples: Found,
    classes: ClassTable | Descriptions | None,
    encoder: Encoder,
    description_encoder: Encoder,
) -> tuple[Examples, ClassTable | None]:
    if isinstance(classes, Descriptions):
        classes = classes.encoded(description_encoder or _text_encoder(examples, encoder))
    elif classes and isinstance(examples, Unencoded) and examples.kind == "text":
        encoder = encoder or classes.encoder
    return encoded(examples, encoder), classes


def _text_encoder(examples: Found, encoder: Encoder) -> Encoder:
    """The examples' encoder, if it reads texts: descriptions then share their space."""
    if isinstance(examples, Unencoded):
        return encoder if examples.kind == "text" else None
    if examples.encoder:
        return examples.encoder if examples.encoder.kind == "text" else None
    return encoder
