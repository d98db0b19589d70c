"""An encoder's files from the Hugging Face hub: all of them, or an error that says why not."""

import sys
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from zslearn.core.errors import InputError
from zslearn.encoders.cache import cache_folder
from zslearn.encoders.settings import SETTINGS, WEIGHTS, kinds_read, read_json

_LEAST_BYTES_TO_MENTION = 1_000_000


def snapshot(name: str, revision: str | None, as_first_used: bool = False) -> Path:
    """The folder of this revision, or of the one that this machine has.

    `as_first_used` accepts a download that was marked as finished without a list of its files.
    """
    from huggingface_hub import try_to_load_from_cache

    folder = None
    try:
        if isinstance(config := try_to_load_from_cache(name, "config.json", revision=revision), str):
            folder = Path(config).parent
        if folder and _was_downloaded(folder, as_first_used):
            return folder
        return _download(name, folder.name if folder else revision)
    except InputError:
        raise
    except Exception as error:  # the hub client raises its own errors and its transport's
        if folder and _is_plainly_whole(name, folder):
            return folder
        raise InputError(f"Could not get the encoder {name!r}: {_why(error, name, folder)}") from error


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import constants, snapshot_download

    for weights in WEIGHTS:
        patterns = [*SETTINGS, weights, f"*_Dense/{weights}"]
        options: dict[str, Any] = {"revision": revision, "allow_patterns": patterns}
        plan: Any = snapshot_download(name, dry_run=True, tqdm_class=_hidden_bar(), **options)
        if any(fnmatch(file.filename, weights) for file in plan):
            break
    else:
        raise InputError(f"The hub model {name!r} has no PyTorch weights. Choose another encoder.")
    size = sum(file.file_size or 0 for file in plan if file.will_download)
    if size >= _LEAST_BYTES_TO_MENTION:
        amount = f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
        print(f"Downloading {name} ({amount}), once, to {constants.HF_HUB_CACHE}", file=sys.stderr)
    if size < _LEAST_BYTES_TO_MENTION or not sys.stderr.isatty():
        options["tqdm_class"] = _hidden_bar()
    folder = Path(str(snapshot_download(name, **options)))
    with suppress(OSError):
        _file_list(folder).parent.mkdir(parents=True, exist_ok=True)
        _file_list(folder).write_text("".join(f"{file.filename}\n" for file in plan), "utf-8")
    return folder


def _hidden_bar() -> type:
    from huggingface_hub.utils import tqdm

    class Hidden(tqdm):
        def __init__(self, *arguments: Any, **options: Any) -> None:
            super().__init__(*arguments, **options | {"disable": True})

    return Hidden


def _file_list(folder: Path) -> Path:
    """Written once a download has finished. A killed one, or another program's, leaves files out."""
    return cache_folder() / "downloaded" / folder.name


def _was_downloaded(folder: Path, even_unlisted: bool) -> bool:
    try:
        files = _file_list(folder).read_text("utf-8").splitlines()
    except OSError:
        return False
    whole = all((folder / file).is_file() for file in files) and _has_weights(folder)
    return whole and bool(files or even_unlisted)


def _has_weights(folder: Path) -> bool:
    return any(any(folder.glob(weights)) for weights in WEIGHTS)


def _is_plainly_whole(name: str, folder: Path) -> bool:
    """Without the hub: whether every file that bears on the vectors is here or known not to exist."""
    from huggingface_hub import try_to_load_from_cache

    kinds, modules = kinds_read(folder), read_json(folder / "modules.json")
    wanted = ["modules.json"] if kinds == ["text"] else []
    if modules:
        wanted += ["sentence_bert_config.json", "config_sentence_transformers.json"]
        wanted += [f"{m['path']}/config.json" for m in modules if m["type"].endswith("Pooling")]
    known = all(try_to_load_from_cache(name, file, revision=folder.name) for file in wanted)
    return bool(kinds) and known and _has_weights(folder)


def _why(error: BaseException, name: str, partial: Path | None) -> str:
    from huggingface_hub import errors

    causes = [error]
    while causes[-1].__cause__:
        causes.append(causes[-1].__cause__)
    reasons = {
        errors.GatedRepoError: (
            f"it is gated. Accept its terms at https://huggingface.co/{name}, then run `hf auth login`."
        ),
        errors.RevisionNotFoundError: "the hub has no such revision of it. Check what follows the @.",
        errors.RepositoryNotFoundError: (
            "it is not a folder here, nor a public model on the hub. Check the name; for a private "
            "model, run `hf auth login`."
        ),
    }
    for kind, reason in reasons.items():
        if any(isinstance(cause, kind) for cause in causes):
            return reason
    failure = f"the download failed ({type(causes[-1]).__name__}: {str(causes[-1]).strip()})"
    if partial:
        return (
            f"the copy on this machine may lack some of its settings, and {failure}. Run this once "
            f"with a connection. If the copy is whole, name its folder as the encoder: {partial}"
        )
    return f"it is not a folder here, and {failure}. Check the connection, or name a local copy."
