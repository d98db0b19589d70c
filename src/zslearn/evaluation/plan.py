"""The runs of an evaluation: checked, matched with stored ones, and carried out."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import TypeAlias

from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from zslearn.core.errors import InputError, warn
from zslearn.core.files import PathLike
from zslearn.core.progress import progress
from zslearn.core.types import Json
from zslearn.estimators.settings import check_settings
from zslearn.evaluation.budget import require_rows_to_label
from zslearn.evaluation.cell import Cell
from zslearn.evaluation.pool import Pool
from zslearn.evaluation.provenance import describe_data
from zslearn.evaluation.results import Result, shots_in_words
from zslearn.evaluation.store import Store, result_of
from zslearn.evaluation.trial import Trial
from zslearn.evaluation.tuning import folds
from zslearn.evaluation.workers import in_processes, on_cluster

Seeds: TypeAlias = int | Iterable[int]


class Plan:
    """The cells of some trials, checked and matched with those already in `folder`.

    Trials that differ only in their label share their cells. Those that cannot apply are left out.
    """

    def __init__(
        self, trials: Sequence[Trial], pool: Pool, seeds: Seeds, folder: PathLike | None = None
    ) -> None:
        trials = _applicable([trial.on(pool) for trial in trials], pool)
        self.trials, self.pool, self.seeds = trials, pool, _seed_list(seeds)
        for trial in trials:
            _check(trial, pool, self.seeds[0])
        self.data = describe_data(pool)
        self.store = None if folder is None else Store(folder, self.data)
        # Seed by seed, so that a sweep cut short has already compared every method.
        self.cells = {
            (trial.key, seed): Cell(trial, seed, illustrated=seed == self.seeds[0])
            for seed in self.seeds
            for trial in trials
        }
        stored = {cell: self.store.load(cell) for cell in self.cells.values()} if self.store else {}
        self.runs = {cell: run for cell, run in stored.items() if run}

    @property
    def waiting(self) -> list[Cell]:
        return [cell for cell in self.cells.values() if cell not in self.runs]

    def run(
        self, jobs: int = 1, scheduler: str | None = None, stop_on_error: bool = False
    ) -> list[Result]:
        """One result a trial."""
        waiting = self.waiting
        with progress(
            f"Runs ({len(self.runs)} reused)" if self.runs else "Runs", len(waiting)
        ) as advance:
            for cell, run in _outcomes(waiting, self.pool, jobs, scheduler, stop_on_error):
                self.runs[cell] = run
                if self.store:
                    self.store.save(cell, run)
                advance(1)
        results = [self._result(trial) for trial in self.trials]
        _warn(results)
        return results

    def _result(self, trial: Trial) -> Result:
        outcomes = [self.runs[self.cells[trial.key, seed]] for seed in self.seeds]
        return result_of(trial.label, trial.identity, trial.described_by, self.data, outcomes)


def _seed_list(seeds: Seeds) -> list[int]:
    numbers = list(range(seeds)) if isinstance(seeds, Integral) else seeds
    numbers = list(dict.fromkeys(numbers)) if isinstance(numbers, Iterable) else []
    if not numbers or not all(isinstance(seed, Integral) and seed >= 0 for seed in numbers):
        raise InputError(f"seeds must be a count from 1 or a list of whole numbers, not {seeds!r}.")
    return [int(seed) for seed in numbers]


def _applicable(trials: Sequence[Trial], pool: Pool) -> list[Trial]:
    obstacles = {trial: trial.obstacle(pool.dataset.train) for trial in trials}
    labels: dict[str, list[str]] = {}
    for trial, obstacle in obstacles.items():
        if obstacle:
            labels.setdefault(obstacle, []).append(trial.label + " with 0 shots" * (trial.shots == 0))
    messages = [f"{', '.join(dict.fromkeys(own))}: {obstacle}." for obstacle, own in labels.items()]
    if all(obstacles.values()):
        raise InputError(" ".join(f"Cannot run {message}" for message in messages))
    for message in messages:
        warn(f"Leaving out {message}")
    return [trial for trial in trials if not obstacles[trial]]


def _check(trial: Trial, pool: Pool, seed: int) -> None:
    """Refuse, before any training, what would make every run fail."""
    for settings in ParameterGrid(trial.tune):
        check_settings(clone(trial.model).set_params(**settings))
    for name, least in (("shots", 0), ("tasks", 1), ("budget", 1)):
        value = getattr(trial, name)
        if value is not None and not (isinstance(value, Integral) and int(value) >= least):
            raise InputError(f"{name} must be a whole number from {least}, not {value!r}.")
    rows = trial.draw(pool, seed)
    trial.table.rows(pool.names)
    if trial.unlabelled == "given" and not len(rows.pile("given")):
        raise InputError(
            "The pile has no rows but test rows. To learn from those, ask for the transductive "
            "protocol: unlabelled='test' (--unlabelled test)."
        )
    if trial.tune:
        next(folds(rows, trial.table, seed))
    if trial.budget:
        require_rows_to_label(rows, trial.budget)


def _outcomes(
    cells: Sequence[Cell], pool: Pool, jobs: int, scheduler: str | None, stop_on_error: bool
) -> Iterator[tuple[Cell, Json]]:
    if jobs == 0:
        raise InputError("jobs must be a number of processes, or -1 for one a core.")
    if cells and scheduler:
        return on_cluster(cells, pool, scheduler)
    if len(cells) > 1 and jobs != 1:
        return in_processes(cells, pool, jobs)
    return ((cell, cell.run(pool) if stop_on_error else cell.attempt(pool)) for cell in cells)


def _warn(results: Sequence[Result]) -> None:
    """Each message once, here, wherever its run took place."""
    messages = []
    for result in results:
        messages += [f"{result.label}: {text}" for text in result.warnings]
        name = f"{result.label}, shots {shots_in_words(result.shots)}"
        messages += [f"{name}, seed {run['seed']} failed: {run['error']}" for run in result.failures]
    for message in dict.fromkeys(messages):
        warn(message)
