"""From a fit's examples to the texts that fine-tune its encoder, and back."""

import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError, ZslearnWarning
from zslearn.core.types import Array
from zslearn.encoders.inputs import Found, Unencoded, encoded, encoded_from_ids
from zslearn.estimators.labels import checked_weights, is_labelled


def frozen_with_texts(found: Found, examples: Examples) -> Examples:
    """The examples without any earlier fine-tuned view, and with their texts as `ids`."""
    encoder = examples.encoder
    if isinstance(found, Unencoded) and found.kind == "text":
        examples = replace(examples, ids=np.array(found.items, object))
    elif not (encoder and encoder.kind == "text" and encoded_from_ids(examples, encoder)):
        raise InputError("finetune adapts a text encoder, so it needs the texts of the examples.")
    if not (encoder and encoder.is_finetuned):
        return examples
    *frozen, last = encoder.views
    earlier = EncoderId.joining(frozen) if len(frozen) > 1 else frozen[0]
    return replace(examples, X=examples.X[:, : -(last.width or 0)], encoder=earlier)


def distinct_texts(
    examples: Examples, sample_weight: ArrayLike | None
) -> tuple[Examples, Array | None]:
    """Each text that can be learned, with its weight. A copy would leak into the held-out rows."""
    weights = None if sample_weight is None else checked_weights(sample_weight, len(examples))
    usable = is_labelled(examples.labels) & (True if weights is None else weights > 0)
    rows = np.flatnonzero(
        usable if examples.unreadable is None else usable & (examples.unreadable == "")
    )
    rows = rows[np.unique(np.asarray(examples.ids)[rows], return_index=True)[1]]
    return examples.take(rows), None if weights is None else weights[rows]


def with_view(examples: Examples, view: EncoderId) -> Examples:
    assert examples.encoder and examples.ids is not None
    with warnings.catch_warnings(action="ignore", category=ZslearnWarning):  # they were given once
        more = encoded(Unencoded("text", examples.ids.tolist()), view).X
    views = examples.encoder.views or (replace(examples.encoder, width=examples.X.shape[1]),)
    return replace(examples, X=np.hstack([examples.X, more]), encoder=EncoderId.joining([*views, view]))
