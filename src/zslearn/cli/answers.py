"""A model's answers, a bounded batch at a time, as spreadsheet rows or on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import click
import numpy as np

from zslearn.cli.terminal import echo_table, printable, terminal_width
from zslearn.core.dataset import Examples
from zslearn.core.features import require_finite, row_chunks
from zslearn.core.problems import naming
from zslearn.core.types import Array
from zslearn.model.explain import Explanation, explain, explainable_columns
from zslearn.model.predictor import NONE_OF_THESE, Among, Predictor

_BATCH_ANSWERS = 4096
_LEAST_ROOM = 24  # characters for an input's name


@dataclass(frozen=True)
class Answers:
    """`labels` and `probabilities` have a row an input, best first. The last two are optional."""

    inputs: Sequence[Any]
    labels: Array
    probabilities: Array
    rejected: Array | None
    explanations: list[Explanation] | None

    def rows(self) -> Iterator[Sequence[Any]]:
        """The cells under `Question.header`."""
        columns: list[Sequence[Any]] = [self.inputs]
        for labels, probabilities in zip(self.labels.T, self.probabilities.T, strict=True):
            columns += [labels.tolist(), probabilities.astype(np.float64).round(6).tolist()]
        if self.rejected is not None:
            columns.append(columns[1])
            for column, instead in ((1, NONE_OF_THESE), (2, None)):
                cells = zip(columns[column], self.rejected, strict=True)
                columns[column] = [instead if rejected else cell for cell, rejected in cells]
        if self.explanations is not None:
            columns.append([explanation.runner_up for explanation in self.explanations])
            columns.append(["; ".join(map(str, e.reasons)) for e in self.explanations])
        return zip(*columns, strict=True)


@dataclass(frozen=True)
class Question:
    """What to say about each input. One that the model cannot answer is refused here, at once."""

    predictor: Predictor
    among: Among
    top: int
    explain: bool
    reject: float | None

    def __post_init__(self) -> None:
        object.__setattr__(self, "top", min(self.top, len(self.predictor.candidates(self.among))))
        if self.explain:
            explainable_columns(self.predictor, self.among)
        if self.reject:
            self.predictor.calibration.threshold(self.reject)

    @property
    def header(self) -> list[str]:
        later = [
            f"{name}_{rank}" for rank in range(2, self.top + 1) for name in ("label", "probability")
        ]
        closest = ["closest"] if self.reject else []
        reasons = ["runner_up", "explanation"] if self.explain else []
        return ["input", "label", "probability", *later, *closest, *reasons]

    def answer(self, examples: Examples, source: str) -> Iterator[Answers]:
        predictor = self.predictor
        with naming(source):
            X = predictor.features(examples)
            require_finite(X)
        for chunk in row_chunks(len(X), self.top, _BATCH_ANSWERS):
            if examples.ids is None:
                inputs = [f"{source}:{row}" for row in range(len(X))[chunk]] if len(X) > 1 else [source]
            else:
                inputs = examples.ids[chunk].tolist()
            yield Answers(
                inputs,
                *predictor.predict_top(X[chunk], self.top, self.among),
                predictor.rejects(X[chunk], self.reject) if self.reject else None,
                explain(predictor, X[chunk], self.among) if self.explain else None,
            )


def print_answers(batches: Iterable[Answers]) -> None:
    for batch in batches:
        rows = [("input", "label", "probability")]
        room = max(_LEAST_ROOM, terminal_width() - max(map(len, batch.labels.astype(str).flat)) - 16)
        for row, name in enumerate(map(str, batch.inputs)):
            answers = zip(batch.labels[row], batch.probabilities[row], strict=True)
            lines = [(label, f"{probability:.1%}") for label, probability in answers]
            if batch.rejected is not None and batch.rejected[row]:
                lines.insert(0, (NONE_OF_THESE, ""))
            shown = name if len(name) <= room else f"{name[: room // 2]}…{name[1 - room // 2 :]}"
            rows += [("" if rank else shown, *line) for rank, line in enumerate(lines)]
        echo_table(rows, [False, False, True])
        for name, explanation in zip(batch.inputs, batch.explanations or (), strict=False):
            click.echo(printable(f"{name}: {explanation}"))
