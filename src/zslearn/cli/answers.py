"""A model's answers, a bounded batch at a time, as columns or on a terminal."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import click
import numpy as np

from zslearn.cli.terminal import echo_table, printable, terminal_width
from zslearn.core.dataset import Examples
from zslearn.core.errors import InputError, warn
from zslearn.core.features import require_finite, row_chunks
from zslearn.core.problems import naming
from zslearn.model.drift import drift
from zslearn.model.explain import explain, explainable_columns
from zslearn.model.multi_label import MultiLabelPredictor
from zslearn.model.predictor import NONE_OF_THESE, Among, Predictor

Columns: TypeAlias = dict[str, Sequence[Any]]
"""A batch of answers. A multi-label model's `label` and `probability` hold a list an input."""

_BATCH_ANSWERS = 4096
_LEAST_ROOM = 24  # characters for an input's name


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
        if isinstance(self.predictor, MultiLabelPredictor) and (self.explain or self.reject):
            raise InputError(
                "A multi-label model takes neither --explain nor --reject. Where no label fits, "
                "it gives none."
            )
        if self.explain:
            explainable_columns(self.predictor, self.among)
        if self.reject:
            self.predictor.calibration.threshold(self.reject)

    @property
    def header(self) -> list[str]:
        ranks = [name for rank in range(self.top) for name in _ranked(rank)]
        closest = ["closest"] if self.reject else []
        return ["input", *ranks, *closest, *(["runner_up", "explanation"] if self.explain else [])]

    def answer(self, examples: Examples, source: str) -> Iterator[tuple[slice, Columns]]:
        """The columns of `header` and `problem`, with the rows that they are about."""
        with naming(source):
            X = self.predictor.features(examples)
            require_finite(X)
        problems = examples.unreadable
        if how := drift(self.predictor, X if problems is None else X[~problems.astype(bool)]):
            warn(f"{source}: these inputs are unlike the training data: {how}.")
        for chunk in row_chunks(len(X), self.top, _BATCH_ANSWERS):
            if examples.ids is None:
                inputs = [f"{source}:{row}" for row in range(len(X))[chunk]] if len(X) > 1 else [source]
            else:
                inputs = examples.ids[chunk].tolist()
            columns, reasons = self._columns(X[chunk]), [None] * len(inputs)
            if problems is not None:
                reasons = [problem or None for problem in problems[chunk]]
                columns = {name: _unless(reasons, cells, None) for name, cells in columns.items()}
            yield chunk, {"input": inputs, **columns, "problem": reasons}

    def _columns(self, X: np.ndarray) -> Columns:
        predictor = self.predictor
        if isinstance(predictor, MultiLabelPredictor) and self.top == 1:
            found = predictor.predict_labels(X, self.among)
            probabilities = [[round(value, 6) for value in own.values()] for own in found]
            return {"label": list(map(list, found)), "probability": probabilities}
        names, values = predictor.predict_top(X, self.top, self.among)
        columns: Columns = {}
        for rank in range(self.top):
            cells = names[:, rank].tolist(), values[:, rank].astype(np.float64).round(6).tolist()
            columns |= dict(zip(_ranked(rank), cells, strict=True))
        if self.reject:
            rejected = predictor.rejects(X, self.reject)
            columns["closest"] = columns["label"]
            columns["label"] = _unless(rejected, map(str, columns["label"]), NONE_OF_THESE)
            columns["probability"] = _unless(rejected, columns["probability"], None)
        if self.explain:
            explanations = explain(predictor, X, self.among)
            columns["runner_up"] = [each.runner_up for each in explanations]
            columns["explanation"] = ["; ".join(map(str, each.reasons)) for each in explanations]
        return columns


def print_answers(batches: Iterable[Columns]) -> None:
    for batch in batches:
        rows = [dict(zip(batch, cells, strict=True)) for cells in zip(*batch.values(), strict=True)]
        answers, table = list(map(_lines, rows)), [("input", "label", "probability")]
        widest = max(len(label) for lines in answers for label, _ in lines)
        room = max(_LEAST_ROOM, terminal_width() - widest - 16)
        for name, lines in zip(map(str, batch["input"]), answers, strict=True):
            shown = name if len(name) <= room else f"{name[: room // 2]}…{name[1 - room // 2 :]}"
            table += [("" if rank else shown, *line) for rank, line in enumerate(lines)]
        echo_table(table, [False, False, True])
        for row in (row for row in rows if row.get("explanation") is not None):
            choice = f"{row.get('closest', row['label'])} rather than {row['runner_up']}"
            reasons = row["explanation"] or "no named attribute favours it"
            click.echo(printable(f"{row['input']}: {choice}: {reasons}"))


def _lines(row: dict[str, Any]) -> list[tuple[str, str]]:
    if row["problem"]:
        return [(f"no label: {row['problem']}", "")]
    if isinstance(row["label"], list):
        pairs = list(zip(row["label"], row["probability"], strict=True)) or [(NONE_OF_THESE, None)]
    else:
        ranks = map(_ranked, range(len(row)))
        pairs = [(row[label], row[probability]) for label, probability in ranks if label in row]
        if row["probability"] is None:
            pairs.insert(1, (f"closest: {row['closest']}", None))
    return [(str(label), "" if value is None else f"{value:.1%}") for label, value in pairs]


def _ranked(rank: int) -> tuple[str, str]:
    return (f"label_{rank + 1}", f"probability_{rank + 1}") if rank else ("label", "probability")


def _unless(marks: Iterable[Any], cells: Iterable[Any], instead: Any) -> list[Any]:
    return [instead if marked else cell for marked, cell in zip(marks, cells, strict=True)]
