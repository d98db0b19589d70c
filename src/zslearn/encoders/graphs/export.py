"""A model's whole encoder inside another graph, to run on any processor without zslearn."""

from copy import copy
from dataclasses import dataclass
from typing import Any

from tokenizers import normalizers

from zslearn.core.encoder_id import EncoderId
from zslearn.core.errors import InputError
from zslearn.core.graph import End, Graph
from zslearn.core.types import Arrays
from zslearn.encoders.graphs.preparation import faithful_graph
from zslearn.encoders.graphs.store import is_of_known_family
from zslearn.encoders.graphs.text_graph import TextGraph
from zslearn.encoders.graphs.tracing import Unsupported
from zslearn.encoders.runtimes import needs_float32
from zslearn.encoders.tokens import Tokenizer


@dataclass(frozen=True)
class WrittenEncoder:
    """`probe` is an example of the `inputs`. For texts, `tokenizer` is the JSON of what makes them."""

    inputs: dict[str, End]
    probe: Arrays
    tokenizer: str | None = None


def write_encoder(graph: Graph, encoder: EncoderId) -> WrittenEncoder:
    """Its result is the value `features`."""
    if encoder.kind == "text" and encoder.original.views:
        raise InputError("Joined text encoders cannot be exported, since each has its own tokenizer.")
    blocks = []
    for own, *other_views in encoder.passes:
        try:
            if not is_of_known_family(own):
                raise Unsupported
            source, weights, _ = faithful_graph(own, None if needs_float32(own) else "uint8")
        except Unsupported:
            raise InputError(
                f"The encoder {own.name} runs only in torch, so it cannot be exported. "
                "Export the model without it."
            ) from None
        options = {"views": bool(other_views)} if isinstance(source, TextGraph) else {}
        blocks.append(source.write(graph, weights, **options))
    graph.add("Concat", *blocks, axis=1, name="features")
    tokenizer = _complete(source.tokenizer).to_str() if isinstance(source, TextGraph) else None
    return WrittenEncoder(source.INPUTS, source.probes[-1], tokenizer)


def _complete(tokenizer: Tokenizer) -> Any:
    """One that adds the prompt, cuts and pads by itself."""
    backend, framing = copy(tokenizer.backend), tokenizer.framing
    steps = [
        normalizers.Strip(),
        normalizers.Prepend(framing.prompt) if framing.prompt else None,
        normalizers.Lowercase() if framing.lower_case else None,
        backend.normalizer,
    ]
    backend.normalizer = normalizers.Sequence([step for step in steps if step is not None])
    backend.enable_truncation(framing.longest)
    backend.enable_padding(pad_id=framing.padding, pad_token=backend.id_to_token(framing.padding))
    return backend
