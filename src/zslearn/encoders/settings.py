"""What an encoder's own files say about how to run it. Nothing here loads torch."""

import json
from pathlib import Path
from typing import Any

from zslearn.core.encoder_id import Kind

SETTINGS = ("*.json", "*.txt", "*.model")
WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # the first kind that a model has is used

_SIGNS: dict[Kind, tuple[str, ...]] = {
    "image": ("preprocessor_config.json", "processor_config.json"),
    "text": ("tokenizer_config.json", "tokenizer.json", "vocab.txt", "vocab.json"),
}
_WIDTH_NAMES = ("hidden_size", "d_model", "dim", "n_embd")
_PROMPT_NAMES = ("classification", "Classification", "query")
# Settings of sentence-transformers that are followed only when they are empty or have these values.
_PLAIN_MODEL = {"model_type": "SentenceTransformer"}
_PLAIN_NETWORK = {
    "transformer_task": "feature-extraction",
    "processing_kwargs": None,
    "query_length": None,
    "document_length": None,
    "query_expansion": None,
}
_PLAIN_TOKENS = {"module_output_name": "token_embeddings"}
_PLAIN_MODULE = {
    "use_residual": False,
    "module_input_name": "sentence_embedding",
    "module_output_name": "sentence_embedding",
}


def read_json(file: Path) -> Any:
    """One of an encoder's optional settings files; empty if it is absent."""
    return json.loads(file.read_bytes()) if file.is_file() else {}


def kinds_read(folder: Path) -> list[Kind]:
    return [kind for kind, files in _SIGNS.items() if any((folder / f).is_file() for f in files)]


def modules(folder: Path) -> list[tuple[str, Path]]:
    """The kind and the folder of each sentence-transformers module after the network."""
    listed = [(m["type"].rpartition(".")[2], m["path"]) for m in read_json(folder / "modules.json")]
    return [(kind, folder / path) for kind, path in listed if kind != "Transformer"]


def own_prompt(folder: Path) -> str:
    settings = read_json(folder / "config_sentence_transformers.json")
    prompts = settings.get("prompts") or {}
    names = (settings.get("default_prompt_name"), *_PROMPT_NAMES)
    return next((prompts[name] for name in names if name in prompts), "")


def kept_width(folder: Path) -> int | None:
    """How many leading columns a model says to keep, if not all."""
    return read_json(folder / "config_sentence_transformers.json").get("truncate_dim")


def token_width(folder: Path) -> int | None:
    config = read_json(folder / "config.json")
    return next((config[name] for name in _WIDTH_NAMES if name in config), None)


def require_supported(folder: Path) -> None:
    """Refuse settings that are not followed here, rather than give other vectors than the library."""
    later, pools_tokens = modules(folder), kinds_read(folder) == ["text"]
    if later and not pools_tokens:
        raise ValueError(f"its {later[0][0]} module is supported only in an encoder of texts alone")
    if read_json(folder / "config.json").get("model_type", "").endswith("_text_model"):
        raise ValueError("it is the text half of an image-text model. Name the whole model")
    plain: dict[Path, dict[str, Any]] = {
        folder / "config_sentence_transformers.json": _PLAIN_MODEL,
        folder / "sentence_bert_config.json": _PLAIN_NETWORK | (_PLAIN_TOKENS if pools_tokens else {}),
    }
    for file, usual in (plain | {place / "config.json": _PLAIN_MODULE for _, place in later}).items():
        for name, value in read_json(file).items():
            if value and value != usual.get(name, value):
                raise ValueError(f"its setting {name}={value!r} is not supported")
