"""Which encoders read a task's examples and its classes.

Where one encoder reads both, a class's name is a classifier before it has any example.
"""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from zslearn.core.classes import ClassTable
from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId
from zslearn.data.descriptions import Descriptions
from zslearn.encoders import source
from zslearn.encoders.inputs import Encoder, Found, Unencoded, encoded, raw_inputs
from zslearn.encoders.scripts import is_mostly_non_latin


def encode_task(
    found: Found,
    classes: ClassTable | Descriptions,
    encoder: Encoder,
    description_encoder: Encoder,
    pile: Any = None,
) -> tuple[Examples, ClassTable]:
    """A table that is encoded already is read again only to add its names, or to suit photos.

    A `pile` of unlabelled texts is not encoded here, but has its say in the choice of encoder.
    """
    is_raw = isinstance(found, Unencoded)
    given = classes if isinstance(classes, ClassTable) else None
    plain = Descriptions.of(classes) if isinstance(classes, ClassTable) else classes
    is_default = not encoder
    if isinstance(found, Unencoded) and is_default:
        encoder = _default_encoder(found, given, plain, description_encoder, pile)
    examples = encoded(found, encoder, views=is_default)
    if given is not None and (plain is None or not is_raw):
        return examples, given
    assert plain is not None

    shared = examples.encoder.text_side if examples.encoder else None
    own = given.encoder if given and not _has_default_encoder(given) else None
    reader = description_encoder or own or shared or (None if examples.encoder else encoder)
    if shared and plain.has_worded_names and _is_same(reader, shared):
        plain = plain.with_names()
    if given is not None and (not plain.texts or (not shared and not description_encoder)):
        return examples, given
    table = plain.encoded(reader or source.multilingual_if_needed(_sentences(plain)))
    if encoder and not examples.encoder and table.encoder and not description_encoder:
        examples = _made_by(examples, table)
    return examples, table


def classes_of_labels(
    labels: list[object], found: Found, encoder: Encoder
) -> ClassTable | Descriptions:
    """With no class table, labels that are words describe themselves, if the encoder reads texts."""
    names = Descriptions(labels, []).with_names()
    if isinstance(found, Unencoded):
        readable = found.kind == "text" or not encoder or source.identify(encoder, "image").text_side
    else:
        readable = found.encoder and found.encoder.text_side
    return names if readable and names.has_worded_names else ClassTable.undescribed(labels)


def _default_encoder(
    found: Unencoded,
    given: ClassTable | None,
    plain: Descriptions | None,
    description_encoder: Encoder,
    pile: Any,
) -> Encoder:
    """None is the default of that kind of input."""
    own = given.encoder if given else None
    if found.kind == "text":
        if given and own and not _has_default_encoder(given):
            return own
        more = pile if isinstance(pile, Unencoded) or pile is None else raw_inputs(pile)
        texts = found.items + (more.items if more and more.kind == "text" else [])
        classes = _sentences(plain.with_names()) if plain and not description_encoder else []
        return source.multilingual_if_needed(texts, classes, *_foreign_classes(found)) or own
    if own and own.joint:
        return replace(own, kind="image")
    in_words = plain and (plain.texts or (not len(found) and plain.has_worded_names))
    if in_words and not description_encoder and (not given or not own or _has_default_encoder(given)):
        return f"{source.JOINT_ENCODER}+{source.DEFAULT_ENCODERS['image']}"
    return None


def _foreign_classes(found: Unencoded) -> list[list[str]]:
    """The texts of each class that has only foreign ones, which would be lost however few they are."""
    groups = defaultdict(list)
    for text, label in zip(found.items, () if found.y is None else found.y, strict=False):
        groups[str(label)].append(text)
    return [texts for texts in groups.values() if all(map(is_mostly_non_latin, texts))]


def _sentences(classes: Descriptions) -> list[str]:
    return [sentence for column in classes.texts.values() for cell in column for sentence in cell]


def _has_default_encoder(table: ClassTable) -> bool:
    return table.encoder is not None and table.encoder.name == str(source.DEFAULT_ENCODERS["text"])


def _is_same(reader: Encoder, shared: EncoderId) -> bool:
    return reader is shared or source.identify(reader, "text").revision == shared.revision


def _made_by(examples: Examples, table: ClassTable) -> Examples:
    """Bare vectors, which the user says came from the encoder of the class texts."""
    assert table.encoder
    if examples.X.shape[1] not in (part.width for part in table.parts if part.kind == "text"):
        return examples
    return replace(
        examples, encoder=replace(table.encoder, kind="image" if table.encoder.joint else "text")
    )
