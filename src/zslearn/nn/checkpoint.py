"""The state of an unfinished training run, on disk."""

import json
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from zslearn.core.errors import InputError
from zslearn.core.files import replacing
from zslearn.core.types import Json
from zslearn.nn.buffers import Weights


@dataclass(frozen=True)
class Checkpoint:
    """`fingerprint` identifies the data and settings; `interval` is the seconds between saves."""

    path: Path
    fingerprint: str
    interval: float

    def save(self, fields: Json, tensors: Weights) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path) as scratch:
            save_file(tensors, scratch, {"fingerprint": self.fingerprint, "run": json.dumps(fields)})

    def load(self) -> tuple[Json, Weights] | None:
        if not self.path.exists():
            return None
        try:
            with safe_open(self.path, framework="pt") as file:
                metadata, names = file.metadata() or {}, file.keys()
                if metadata.get("fingerprint") == self.fingerprint:
                    return json.loads(metadata["run"]), {n: file.get_tensor(n) for n in names}
        except SafetensorError:
            raise InputError(f"The checkpoint {self.path} is damaged. Delete it.") from None
        raise InputError(
            f"The checkpoint {self.path} is of a run with other data or settings. "
            "Repeat that run to finish it, or delete the checkpoint."
        )
