"""Which encoder a name means, and where its files are. Nothing here loads torch."""

import hashlib
import json
import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from zslearn.core.encoder_id import EncoderId, Kind
from zslearn.core.errors import InputError
from zslearn.core.files import PathLike
from zslearn.encoders.cache import cache_folder, content_key
from zslearn.encoders.inputs import Encoder

DEFAULT_ENCODERS = {"image": "facebook/dinov2-small", "text": "sentence-transformers/all-MiniLM-L6-v2"}
JOINT_ENCODER = "google/siglip2-base-patch16-224"
"""Reads photos beside the default image encoder, where the classes are described in words."""

_SETTINGS = ("*.json", "*.txt", "*.model")
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")  # the first kind that a model has is used
_TEXT_FILES = ("tokenizer_config.json", "tokenizer.json", "vocab.txt", "vocab.json")
_IMAGE_FILES = ("preprocessor_config.json", "processor_config.json")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(@[\w./-]+)?")
# These families ask for a prefix in their model cards only.
_PREFIXES = {r"(^|-)e5-(small|base|large)(?!.*instruct)": "query: "}


def identify(encoder: Encoder, kind: Kind) -> EncoderId:
    """Pin a hub name, `name@revision` or a folder to one revision. None means the default.

    A hub name means the revision already on this machine, if there is one.
    """
    found = _identified(encoder or DEFAULT_ENCODERS[kind], kind)
    if found.kind != kind:
        raise InputError(
            f"The encoder {found.name} reads {found.kind}s, not {kind}s. "
            f"Give {found.kind}s, or use an encoder such as {DEFAULT_ENCODERS[kind]}. "
            "In Python, a str is a text and a pathlib.Path is a picture."
        )
    return found


def model_folder(encoder: EncoderId) -> Path:
    """The files of exactly this revision, downloaded if need be."""
    if not Path(encoder.name).is_absolute():
        return _snapshot(encoder.name, encoder.revision)
    folder = Path(encoder.name)
    if not folder.is_dir() or _digest(folder) != encoder.revision:
        raise InputError(
            f"The encoder folder {folder} has {'changed' if folder.is_dir() else 'gone'} since the "
            "model was fitted. Name a copy of the original with --encoder (--description-encoder if it "
            "read only the classes), or fit the model again."
        )
    return folder


def family_prefix(name: str) -> str:
    """What a family of text encoders expects before each text, going by the encoder's name."""
    model = Path(name).name.lower()
    return next((prefix for family, prefix in _PREFIXES.items() if re.search(family, model)), "")


def read_json(file: Path) -> Any:
    """One of an encoder's optional settings files; empty if it is absent."""
    return json.loads(file.read_bytes()) if file.is_file() else {}


def _identified(encoder: EncoderId | PathLike, preferred: Kind) -> EncoderId:
    if isinstance(encoder, EncoderId):
        return encoder
    folder = Path(encoder).expanduser()
    if folder.is_dir():
        name, revision = str(folder.resolve()), _digest(folder.resolve())
    elif isinstance(encoder, str) and "+" in encoder:
        return EncoderId.joining([identify(view.strip(), preferred) for view in encoder.split("+")])
    elif isinstance(encoder, str) and _HUB_NAME.fullmatch(encoder):
        name, _, wanted = encoder.partition("@")
        folder = _snapshot(name, wanted or None)
        revision = folder.name
    else:
        raise InputError(f"The encoder {encoder} is neither a folder nor a hub name like owner/model.")
    signs: dict[Kind, tuple[str, ...]] = {"image": _IMAGE_FILES, "text": _TEXT_FILES}
    kinds = [kind for kind, files in signs.items() if any((folder / f).is_file() for f in files)]
    if not kinds or not (folder / "config.json").is_file():
        raise InputError(
            f"{encoder} is not a transformers model of images or texts. It needs config.json, "
            "weights, and a tokenizer or preprocessor_config.json, as save_pretrained writes them."
        )
    return EncoderId(
        name, revision, preferred if preferred in kinds else kinds[0], joint=len(kinds) > 1
    )


def _snapshot(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str) and _is_complete(Path(config).parent):
            return Path(config).parent
        for weights in _WEIGHTS:
            patterns = [*_SETTINGS, weights, f"*_Dense/{weights}"]
            folder = Path(str(snapshot_download(name, revision=revision, allow_patterns=patterns)))
            if any(folder.glob(weights)):
                _mark_complete(folder)
                return folder
    except Exception as error:  # the hub client raises its own errors and its transport's
        raise InputError(
            f"Could not get the encoder {name!r}: it is not a folder here, and the model hub gave "
            f"{type(error).__name__}. Check the name and the connection, or name a local copy."
        ) from error
    raise InputError(f"The hub model {name!r} has no PyTorch weights. Choose another encoder.")


def _marker(snapshot: Path) -> Path:
    """A file that exists once a download has finished; a killed one leaves some files out."""
    return cache_folder() / "downloaded" / snapshot.name


def _is_complete(snapshot: Path) -> bool:
    return _marker(snapshot).exists() and any(any(snapshot.glob(weights)) for weights in _WEIGHTS)


def _mark_complete(snapshot: Path) -> None:
    with suppress(OSError):
        _marker(snapshot).parent.mkdir(parents=True, exist_ok=True)
        _marker(snapshot).touch()


def _digest(folder: Path) -> str:
    patterns = (*_SETTINGS, *_WEIGHTS)
    files = {file for p in patterns for depth in ("", "[0-9]_*/") for file in folder.glob(depth + p)}
    digest = hashlib.sha256(family_prefix(folder.name).encode())
    for file in sorted(files):
        status = file.stat()
        digest.update(file.relative_to(folder).as_posix().encode())
        digest.update(_file_digest(file, status.st_size, status.st_ctime_ns, status.st_mtime_ns))
    return digest.hexdigest()


@lru_cache(maxsize=256)
def _file_digest(file: Path, *_stamp: int) -> bytes:
    return content_key(file)
