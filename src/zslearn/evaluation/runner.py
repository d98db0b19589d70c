"""Evaluating one model or many. Every entry point runs a `Plan`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, TypeAlias

from zslearn.core.dataset import Dataset, Examples
from zslearn.core.encoder_id import require_same_encoder
from zslearn.core.errors import InputError, warn
from zslearn.core.features import require_finite
from zslearn.core.files import PathLike
from zslearn.core.problems import naming
from zslearn.core.progress import progress
from zslearn.core.types import Json
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.estimators.settings import check_settings
from zslearn.evaluation.cell import Cell, Trial
from zslearn.evaluation.draws import draw
from zslearn.evaluation.lineup import Models, trials_of
from zslearn.evaluation.provenance import describe_data
from zslearn.evaluation.results import Result
from zslearn.evaluation.store import Store
from zslearn.evaluation.workers import in_processes, on_cluster

Seeds: TypeAlias = int | Iterable[int]


def evaluate(
    model: ZeroShotClassifier, dataset: Dataset, *, shots: int | None = None, seeds: Seeds = 1
) -> Result:
    """Fit a copy of a model for each seed, and score it on the test rows.

    Parameters
    ----------
    model : ZeroShotClassifier
        The method with its settings. Without classes of its own it takes the data set's.
    dataset : Dataset
        The rows. With no test set, classes and rows are held out.
    shots : int, optional
        The training rows to draw from each seen class; by default, all.
    seeds : int or list of int, default=1
        A count or a list. A seed sets both the draw and `random_state`.

    Returns
    -------
    Result
    """
    return Plan(trials_of([model], {}, [shots], None), dataset, seeds).run(stop_on_error=True)[0]


def evaluate_continual(
    model: ZeroShotClassifier,
    dataset: Dataset,
    *,
    tasks: int,
    shots: int | None = None,
    seeds: Seeds = 1,
) -> Result:
    """Teach a copy of a model the classes in batches, and score it after each.

    Parameters
    ----------
    model : ZeroShotClassifier
        The method with its settings. Without classes of its own it takes the data set's.
    dataset : Dataset
        The rows. With no test set, classes and rows are held out.
    tasks : int
        The number of batches.
    shots : int, optional
        The training rows to draw from each seen class; by default, all.
    seeds : int or list of int, default=1
        A count or a list. A seed sets both the draw and `random_state`.

    Returns
    -------
    Result
    """
    return Plan(trials_of([model], {}, [shots], tasks), dataset, seeds).run(stop_on_error=True)[0]


def sweep(
    models: Models,
    dataset: Dataset,
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    shots: int | Sequence[int | None] | None = None,
    tasks: int | None = None,
    seeds: Seeds = 1,
    folder: PathLike | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> list[Result]:
    """Evaluate every model at every number of shots, on the same draws.

    A run that fails is listed in its result's `failures`, and the others go on.

    Parameters
    ----------
    models : estimator, list or dict
        One model, several, or several by label.
    dataset : Dataset
        The rows. With no test set, classes and rows are held out.
    grid : dict, optional
        Values to try for settings, each on the models that have it.
    shots : int or list, optional
        The training rows to draw from each seen class; None is all.
    tasks : int, optional
        Learn the classes in this many batches.
    seeds : int or list of int, default=1
        A count or a list. A seed sets both the draw and `random_state`.
    folder : path, optional
        Keeps a file for each run, so that a repeated call resumes.
    jobs : int, default=1
        Processes to run in; -1 is one a core.
    scheduler : str, optional
        The address of a Dask cluster to run on instead.

    Returns
    -------
    list of Result
    """
    counts = list(dict.fromkeys(shots)) if isinstance(shots, Iterable) else [shots]
    trials = trials_of(models, grid or {}, counts, tasks)
    return Plan(trials, dataset, seeds, folder).run(jobs, scheduler)


class Plan:
    """The cells of some trials, checked and matched with those already in `folder`.

    Trials that differ only in their label share their cells.
    """

    def __init__(
        self, trials: Sequence[Trial], dataset: Dataset, seeds: Seeds, folder: PathLike | None = None
    ) -> None:
        dataset = _aligned(dataset)
        trials = [trial.on(dataset) for trial in trials]
        self.trials, self.dataset, self.seeds = trials, dataset, _seed_list(seeds)
        _check(trials, dataset)
        self.data = describe_data(dataset)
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
            for cell, run in _outcomes(waiting, self.dataset, jobs, scheduler, stop_on_error):
                self.runs[cell] = run
                if self.store:
                    self.store.save(cell, run)
                advance(1)
        results = [self._result(trial) for trial in self.trials]
        _warn(results)
        return results

    def _result(self, trial: Trial) -> Result:
        outcomes = [self.runs[self.cells[trial.key, seed]] for seed in self.seeds]
        return Result(
            trial.model.name,
            trial.label,
            trial.settings,
            trial.shots,
            trial.tasks,
            self.data,
            runs=[run for run in outcomes if "error" not in run],
            failures=[run for run in outcomes if "error" in run],
        )


def _seed_list(seeds: Seeds) -> list[int]:
    numbers = list(range(seeds)) if isinstance(seeds, Integral) else seeds
    numbers = list(dict.fromkeys(numbers)) if isinstance(numbers, Iterable) else []
    if not numbers or not all(isinstance(seed, Integral) and seed >= 0 for seed in numbers):
        raise InputError(f"seeds must be a count from 1 or a list of whole numbers, not {seeds!r}.")
    return [int(seed) for seed in numbers]


def _aligned(dataset: Dataset) -> Dataset:
    """The data set, with its test features in the order of the training ones."""
    if not isinstance(dataset, Dataset) or not (
        isinstance(dataset.train, Examples) and isinstance(dataset.test, Examples | None)
    ):
        raise InputError(
            "Give the data as zs.read_dataset(path), or as zs.Dataset(classes, zs.Examples(X, y))."
        )
    if dataset.test is None:
        return dataset
    return replace(dataset, test=dataset.test.in_columns(dataset.train.columns))


def _check(trials: Sequence[Trial], dataset: Dataset) -> None:
    """Refuse, before any training, what would make every run fail."""
    train, test = dataset.train, dataset.test
    if not len(train):
        raise InputError("There are no examples to learn from.")
    if test is not None:
        if not len(test):
            raise InputError("The test set is empty. Leave it out to hold out training rows instead.")
        if test.X.shape[1] != train.X.shape[1]:
            raise InputError(
                f"The test features have width {test.X.shape[1]}, but the training features "
                f"{train.X.shape[1]}. Make both the same way."
            )
        require_same_encoder(test.encoder, train.encoder)
        with naming("The test examples"):
            require_finite(test.X)
    with naming("The training examples"):
        require_finite(train.X)
    for trial in trials:
        check_settings(trial.model)
        for name, value in (("shots", trial.shots), ("tasks", trial.tasks)):
            if value is not None and not (isinstance(value, Integral) and value >= 1):
                raise InputError(f"{name} must be a whole number from 1, not {value!r}.")
    for tasks in {trial.tasks for trial in trials}:
        names = draw(dataset, None, tasks, 0).names
        for table in {trial.table for trial in trials}:
            table.rows(names)


def _outcomes(
    cells: Sequence[Cell], dataset: Dataset, jobs: int, scheduler: str | None, stop_on_error: bool
) -> Iterator[tuple[Cell, Json]]:
    if jobs == 0:
        raise InputError("jobs must be a number of processes, or -1 for one a core.")
    if cells and scheduler:
        return on_cluster(cells, dataset, scheduler)
    if len(cells) > 1 and jobs != 1:
        return in_processes(cells, dataset, jobs)
    return ((cell, cell.run(dataset) if stop_on_error else cell.attempt(dataset)) for cell in cells)


def _warn(results: Sequence[Result]) -> None:
    """Each message once, here, wherever its run took place."""
    messages = []
    for result in results:
        messages += [f"{result.label}: {text}" for text in result.warnings]
        messages += [
            f"{result.label}, shots {result.shots or 'all'}, seed {run['seed']} failed: {run['error']}"
            for run in result.failures
        ]
    for message in dict.fromkeys(messages):
        warn(message)
