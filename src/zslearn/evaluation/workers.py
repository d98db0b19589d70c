"""Where cells run. Each way yields a cell with its run or failure as soon as it ends."""

import copy
import io
import sys
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import redirect_stderr

from zslearn.core.cluster import connected
from zslearn.core.types import Json
from zslearn.evaluation.cell import Cell
from zslearn.evaluation.pool import Pool

_ONE_CELL_A_PROCESS = threading.Lock()


def in_processes(cells: Sequence[Cell], pool: Pool, jobs: int) -> Iterator[tuple[Cell, Json]]:
    from joblib import Parallel, delayed

    def run(numbers: list[int]) -> Iterator[tuple[Cell, Json]]:
        parallel = Parallel(jobs, return_as="generator_unordered", batch_size=1, **imports)
        for number, outcome in parallel(delayed(_attempt)(i, cells[i], pool) for i in numbers):
            waiting.remove(number)
            yield cells[number], outcome

    # Workers left from an earlier call may not know where a user's own method lies.
    imports = {"initializer": _import_from, "initargs": (tuple(sys.path),)}
    waiting = set(range(len(cells)))
    try:
        yield from run(sorted(waiting))
    except BrokenExecutor:
        # A worker died, usually for lack of memory. One cell at a time needs less, and shows which.
        for number in sorted(waiting):
            try:
                yield from run([number])
            except BrokenExecutor as error:
                yield cells[number], cells[number].failure(error)


def on_cluster(cells: Sequence[Cell], pool: Pool, scheduler: str) -> Iterator[tuple[Cell, Json]]:
    """The data travels to the workers and the runs travel back, so no disk need be shared."""
    with connected(scheduler) as client:
        from distributed import as_completed

        # As a task's result, unlike scattered data, the data set outlives the workers that hold it.
        shared = client.submit(copy.copy, pool, pure=False)
        futures = {
            client.submit(_attempt, number, cell, shared, pure=False): cell
            for number, cell in enumerate(cells)
        }
        for future in as_completed(futures, loop=client.loop):
            try:
                outcome = future.result()[1]
            except Exception as error:
                outcome = futures[future].failure(error)
            yield futures[future], outcome


def _import_from(folders: Sequence[str]) -> None:
    sys.path += [folder for folder in folders if folder not in sys.path]


def _attempt(number: int, cell: Cell, pool: Pool) -> tuple[int, Json]:
    # A class named as module:Class got its name when the parent imported it.
    type(cell.trial.model).name = cell.trial.identity["method"]
    # Warning filters, torch's random state and the CPU clock all belong to the whole process.
    # Standard error is put aside so that workers draw no progress bars over each other.
    with _ONE_CELL_A_PROCESS, redirect_stderr(io.StringIO()):
        return number, cell.attempt(pool)
