"""Which encoder a name means, and where its files are. Nothing here loads torch."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from zslearn.core.encoder_folders import is_folder_name
from zslearn.core.encoder_id import TEXT_VIEWS, EncoderId, Kind, require_same_encoder
from zslearn.core.errors import InputError
from zslearn.core.files import PathLike
from zslearn.encoders.cache import content_key
from zslearn.encoders.hub import snapshot
from zslearn.encoders.inputs import Encoder
from zslearn.encoders.scripts import is_mostly_non_latin
from zslearn.encoders.settings import SETTINGS, WEIGHTS, kinds_read, token_width

DEFAULT_ENCODERS = {"image": "facebook/dinov2-small", "text": "sentence-transformers/all-MiniLM-L6-v2"}
JOINT_ENCODER = "google/siglip2-base-patch16-224"
"""Reads photos beside the default image encoder, where the classes are described in words."""
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

_WIDEST_WITH_VIEWS = 1024  # a fit's time grows with the cube of the whole width
_STRAY_SHARE = 0.01  # fewer foreign texts than this do not cost the rest the better English encoder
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


def relocated(recorded: EncoderId, place: PathLike) -> EncoderId:
    """A model's encoder, read from where it is now. Any other encoder is refused."""
    found = identify(place, recorded.kind)
    require_same_encoder(found, recorded.original)
    names = {view.revision: view.name for view in found.views or (found,)}
    views = tuple(replace(view, name=names[view.original.revision]) for view in recorded.views)
    return replace(recorded, name=found.name, views=views)


def with_text_views(encoder: EncoderId) -> EncoderId:
    """A text encoder's own vector, and the other views that the same pass gives."""
    if encoder.views or encoder.joint or not (width := token_width(model_folder(encoder))):
        return encoder
    others = [encoder.varied(variant, width) for variant in TEXT_VIEWS]
    return EncoderId.joining([encoder, *others]) if width <= _WIDEST_WITH_VIEWS else encoder


def multilingual_if_needed(*groups: Sequence[str]) -> str | None:
    """The encoder for these groups of texts, where the default one cannot read their scripts."""
    foreign = (sum(map(is_mostly_non_latin, texts)) > _STRAY_SHARE * len(texts) for texts in groups)
    return MULTILINGUAL_ENCODER if any(foreign) else None


def model_folder(encoder: EncoderId) -> Path:
    """The files of exactly this revision, downloaded if need be."""
    if not is_folder_name(encoder.name):
        return snapshot(encoder.name, encoder.revision, as_first_used=encoder.recipe == 1)
    folder = Path(encoder.name)
    if not folder.is_dir() or _digest(folder) != encoder.revision:
        raise InputError(
            f"The encoder folder {encoder.name} has "
            f"{'changed' if folder.is_dir() else 'gone, or is on another machine,'} since the "
            "model was fitted. Name a copy of the original with --encoder (--description-encoder if it "
            "read only the classes), or fit the model again."
        )
    return folder


def family_prefix(name: str) -> str:
    """What a family of text encoders expects before each text, going by the encoder's name."""
    model = Path(name).name.lower()
    return next((prefix for family, prefix in _PREFIXES.items() if re.search(family, model)), "")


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
        folder = snapshot(name, wanted or None)
        revision = folder.name
    else:
        raise InputError(f"The encoder {encoder} is neither a folder nor a hub name like owner/model.")
    kinds = kinds_read(folder)
    if not kinds or not (folder / "config.json").is_file():
        raise InputError(
            f"{encoder} is not a transformers model of images or texts. It needs config.json, "
            "weights, and a tokenizer or preprocessor_config.json, as save_pretrained writes them."
        )
    return EncoderId(
        name, revision, preferred if preferred in kinds else kinds[0], joint=len(kinds) > 1
    )


def _digest(folder: Path) -> str:
    patterns = (*SETTINGS, *WEIGHTS)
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
