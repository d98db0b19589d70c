"""Reading examples from any of their formats."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import numpy as np

from zslearn.core.dataset import Examples
from zslearn.core.encoder_id import EncoderId
from zslearn.core.files import PathLike
from zslearn.data.problems import naming, require_readable
from zslearn.data.variables import read_variables
from zslearn.data.vectors import as_labels, read_vectors

Source: TypeAlias = PathLike | Sequence[PathLike]


def as_paths(source: Source) -> list[Path]:
    return [Path(source)] if isinstance(source, str | os.PathLike) else list(map(Path, source))


def read_examples(
    source: Source, *, encoder: str | EncoderId | None = None, labels: PathLike | None = None
) -> Examples:
    """Read feature vectors."""
    pieces = []
    for path in as_paths(source):
        require_readable(path)
        with naming(path):
            piece = read_vectors(path)
        if piece.ids is None:
            ids = [str(path)] if len(piece) == 1 else [f"{path}:{row}" for row in range(len(piece))]
            piece = replace(piece, ids=np.array(ids))
        pieces.append(piece)
    examples = pieces[0]
    if len(pieces) > 1:
        examples = Examples(
            *(
                None
                if getattr(examples, f) is None
                else np.concatenate([getattr(p, f) for p in pieces])
                for f in ("X", "y", "ids")
            ),
            examples.encoder,
        )
    return replace(examples, y=as_labels(read_variables(Path(labels))["X"])) if labels else examples
