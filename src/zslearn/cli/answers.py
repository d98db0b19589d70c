"""A model's answers, a bounded batch at a time, as spreadsheet rows or on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from zslearn.core.dataset import Examples
from zslearn.core.explain import Explanation, explain, explainable_columns
from zslearn.core.features import require_finite, row_chunks
from zslearn.core.predictor import NONE_OF_THESE, Among, Predictor
from zslearn.core.types import Array
from zslearn.data.problems import naming

_BATCH_ANSWERS = 4096
_PAGE_INPUTS = 200  # rich lays a whole table out before it prints a line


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
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    def text(value: object, style: str = "") -> Text:
        return Text("".join(c if c.isprintable() else " " for c in str(value)), style)

    console = Console()
    for batch in batches:
        for page in row_chunks(len(batch.inputs), 1, _PAGE_INPUTS):
            columns = [Column(name, overflow="fold") for name in ("input", "label")]
            columns.append(Column("probability", justify="right"))
            table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
            reasons = []
            for row in range(page.start, page.stop):
                answers = zip(batch.labels[row], batch.probabilities[row], strict=True)
                lines = [(label, f"{probability:.1%}") for label, probability in answers]
                if batch.rejected is not None and batch.rejected[row]:
                    lines.insert(0, (NONE_OF_THESE, ""))
                table.add_row(text(batch.inputs[row]), text(lines[0][0], "bold"), lines[0][1])
                for label, probability in lines[1:]:
                    table.add_row("", text(label), probability, style="dim")
                if batch.explanations:
                    reasons.append(text(f"{batch.inputs[row]}: {batch.explanations[row]}"))
            console.print(table, *([""] if reasons else []), *reasons, sep="\n")
