"""The model that a file holds now."""

import shutil
import sys
import tempfile
import threading
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image

from zslearn.core.errors import InputError, ModelFileError
from zslearn.core.files import PathLike
from zslearn.encoders.inputs import Unencoded, encoded
from zslearn.encoders.source import relocated
from zslearn.model.file import read_model
from zslearn.model.predictor import Predictor

_SECONDS_TO_WAIT_FOR_A_MODEL = 1.0


@dataclass(frozen=True)
class Loaded:
    """`problem` says why the file no longer holds this model."""

    predictor: Predictor
    digest: str
    problem: str | None = None


class LiveModel:
    """Follows a model file. The last good model answers until a newer one is wholly ready.

    `encoder` is where the model's encoder is now, if it has moved.
    """

    def __init__(self, path: PathLike, encoder: str | None = None) -> None:
        self._path, self._encoder = Path(path), encoder
        self._seen, self._loading = file_stamp(self._path), threading.Lock()
        self._loaded = self._load()

    def current(self) -> Loaded:
        """A model that loads quickly answers the very next request; a slow one holds none up."""
        stamp = file_stamp(self._path)
        if stamp != self._seen and self._loading.acquire(blocking=False):
            self._seen = stamp
            thread = threading.Thread(target=self._reload, daemon=True)
            thread.start()
            thread.join(_SECONDS_TO_WAIT_FOR_A_MODEL)
        return self._loaded

    def _reload(self) -> None:
        try:
            self._loaded = self._load()
        except (InputError, OSError) as error:
            self._loaded = replace(self._loaded, problem=str(error))
            print(f"Warning: {error} The earlier model goes on answering.", file=sys.stderr)
        finally:
            self._loading.release()

    def _load(self) -> Loaded:
        # A model is read by mapping it, and `cp` onto a mapped file would kill the process.
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "model")
            if self._path.is_file():
                shutil.copyfile(self._path, copy)
            try:
                file = read_model(copy, only="predictor")
            except ModelFileError as error:
                raise ModelFileError(str(error).replace(str(copy), str(self._path))) from None
        predictor = file.predictor
        if self._encoder:
            if not predictor.encoder:
                raise InputError(f"{self._path} was fitted on bare vectors. Leave --encoder out.")
            predictor = replace(predictor, encoder=relocated(predictor.encoder, self._encoder))
        if encoder := predictor.encoder:  # loads it, and shows that it runs
            sample = "ready" if encoder.kind == "text" else Image.new("RGB", (64, 64))
            predictor.features(encoded(Unencoded(encoder.kind, [sample]), encoder, cache=False))
        return Loaded(predictor, file.digest)


def file_stamp(path: Path) -> tuple[int, ...] | None:
    """Changes whenever the file is written or replaced."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
