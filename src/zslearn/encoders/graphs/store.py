"""Prepared encoders in the cache folder. Opening one needs neither torch nor transformers."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np

from zslearn.core.encoder_id import EncoderId
from zslearn.core.graph import open_session
from zslearn.encoders.cache import cache_folder, content_key
from zslearn.encoders.graphs.running import GraphImageEncoder, GraphTextEncoder, Runner
from zslearn.encoders.settings import read_json
from zslearn.encoders.source import model_folder
from zslearn.encoders.tokens import Framing, Tokenizer

GRAPH, FACTS, TOKENIZER, OVERFLOW_TEST = "graph.onnx", "facts.json", "tokenizer.json", "overflow.onnx"

_LAYOUT = 2
"""Raise it whenever the same encoder would be prepared differently."""
_MOST_KEPT = 12
_FAMILIES = {
    "text": ("bert", "distilbert", "roberta", "xlm-roberta"),
    "image": ("clip", "clip_vision_model", "dinov2", "siglip", "siglip_vision_model", "vit"),
}


def is_of_known_family(encoder: EncoderId) -> bool:
    config = read_json(model_folder(encoder.original) / "config.json")
    return config.get("model_type") in _FAMILIES[encoder.kind]


def open_prepared(encoder: EncoderId, exact: bool) -> GraphTextEncoder | GraphImageEncoder | None:
    """None if it is not there, is damaged, or was prepared for another kind of processor."""
    folder = _place(encoder, exact)
    try:
        model = _opened(folder)
    except Exception:  # the runtime and the tokenizer each fail in their own ways
        return None
    with suppress(OSError):
        os.utime(folder)
    return model


def prepare(encoder: EncoderId, exact: bool) -> GraphTextEncoder | GraphImageEncoder | None:
    """None if the encoder stays with torch, as it does where the cache cannot be written."""
    from zslearn.encoders.graphs.preparation import write_prepared
    from zslearn.encoders.graphs.tracing import Unsupported

    folder = _place(encoder, exact)
    with suppress(Unsupported, OSError):
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, ignore_cleanup_errors=True) as scratch:
            write_prepared(encoder, exact, Path(scratch))
            if model := open_prepared(encoder, exact):  # another process was quicker
                return model
            by_use = sorted(folder.parent.iterdir(), key=lambda each: -each.stat().st_mtime)
            for stale in (folder, *by_use[_MOST_KEPT:]):
                shutil.rmtree(stale, ignore_errors=True)
            Path(scratch).rename(folder)
    return open_prepared(encoder, exact)


def overflows(test: bytes) -> bool:
    """x86 processors without VNNI add products with signed weights in 16 bits, which is too few."""
    sums = open_session(test).run(None, {"levels": np.full((16, 16), 255, np.uint8)})[0]
    return bool((sums != 16 * 255 * 127).any())


def _opened(folder: Path) -> GraphTextEncoder | GraphImageEncoder | None:
    facts = read_json(folder / FACTS)
    if not facts or (facts["weights"] == "int8" and overflows((folder / OVERFLOW_TEST).read_bytes())):
        return None
    runner = Runner(folder / GRAPH)
    if "framing" not in facts:
        return GraphImageEncoder(runner, facts["width"], facts["side"], facts["recipe"])
    import tokenizers

    backend = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
    return GraphTextEncoder(runner, Tokenizer(backend, Framing(**facts["framing"])), facts["width"])


def _place(encoder: EncoderId, exact: bool) -> Path:
    key = content_key(f"{encoder.revision} {encoder.kind} {encoder.recipe} {exact} {_LAYOUT}")
    return cache_folder() / "encoders" / key.hex()[:32]
