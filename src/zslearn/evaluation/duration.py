"""How long cells will take, extrapolated from a short run of each method."""

from collections.abc import Sequence
from dataclasses import replace
from time import perf_counter

from sklearn.base import clone

from zslearn.evaluation.cell import Cell
from zslearn.evaluation.pool import Pool
from zslearn.evaluation.protocols import known_to
from zslearn.nn.loop import abridged


def estimate_seconds(cells: Sequence[Cell], pool: Pool) -> float:
    """In one process, with no early stop. One cell stands for all of its method and shots."""
    kinds = [(cell.trial.model.name, cell.trial.shots) for cell in cells]
    seconds = {}
    for kind, cell in dict(zip(kinds, cells, strict=True)).items():
        start = perf_counter()
        with abridged() as skipped:
            model = clone(cell.trial.model).set_params(
                **known_to(cell.trial.model, {"checkpoint": None})
            )
            Cell(replace(cell.trial, model=model), cell.seed).attempt(pool)
        seconds[kind] = perf_counter() - start + sum(skipped)
    return sum(seconds[kind] for kind in kinds)


def in_words(seconds: float) -> str:
    """
    >>> in_words(0.2), in_words(700), in_words(400_000)
    ('2 seconds', '12 minutes', '5 days')
    """
    for unit, length in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{max(seconds, 2):.0f} seconds"
