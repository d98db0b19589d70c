"""Evaluating one model or many. Every entry point runs a `Plan`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from zslearn.core.dataset import Dataset, Examples
from zslearn.core.encoder_id import require_same_encoder
from zslearn.core.errors import InputError
from zslearn.core.features import require_finite
from zslearn.core.files import PathLike
from zslearn.core.problems import naming
from zslearn.encoders.inputs import examples_for
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.evaluation.draws import Use
from zslearn.evaluation.lineup import Grid, Models, trials_of
from zslearn.evaluation.plan import Plan, Seeds
from zslearn.evaluation.pool import Pool
from zslearn.evaluation.results import Result


def evaluate(
    model: ZeroShotClassifier,
    dataset: Dataset,
    *,
    shots: int | None = None,
    seeds: Seeds = 1,
    tune: Grid | None = None,
    unlabelled: Any = None,
    budget: int | None = None,
) -> Result:
    """Fit a copy of a model for each seed, and score it on the test rows.

    Parameters
    ----------
    model : ZeroShotClassifier
        The method with its settings. Without classes of its own it takes the data set's.
    dataset : Dataset
        The rows. With no test set, classes and rows are held out.
    shots : int, optional
        The training rows to draw from each seen class; by default, all. 0 is the names alone.
    seeds : int or list of int, default=1
        A count or a list. A seed sets both the draw and `random_state`.
    tune : dict, optional
        Values for settings. Each run chooses among them on classes held out of its training rows.
    unlabelled : {"rest", "test"}, texts, pictures or array-like, optional
        What each fit gets without labels: the training rows that were not drawn, the test rows (the
        transductive protocol), or these inputs. The result's label says which.
    budget : int, optional
        Also measure accuracy as up to this many more training rows get labels, suggested or random.

    Returns
    -------
    Result
    """
    pool, uses = _pool(dataset, unlabelled)
    if len(uses) > 1:
        raise InputError("evaluate takes one source of unlabelled rows. To compare several, use sweep.")
    trials = trials_of([model], {}, tune or {}, [shots], None, False, uses, budget)
    return Plan(trials, pool, seeds).run(stop_on_error=True)[0]


def evaluate_continual(
    model: ZeroShotClassifier,
    dataset: Dataset,
    *,
    tasks: int,
    shots: int | None = None,
    seeds: Seeds = 1,
    shuffle_tasks: bool = False,
    tune: Grid | None = None,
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
    shuffle_tasks : bool, default=False
        Let each seed shuffle the order of the tasks.
    tune : dict, optional
        Values for settings. Each run chooses among them on classes held out of its first task.

    Returns
    -------
    Result
    """
    trials = trials_of([model], {}, tune or {}, [shots], tasks, shuffle_tasks, [None], None)
    return Plan(trials, _pool(dataset, None)[0], seeds).run(stop_on_error=True)[0]


def sweep(
    models: Models,
    dataset: Dataset,
    *,
    grid: Grid | None = None,
    tune: Grid | None = None,
    shots: int | Sequence[int | None] | None = None,
    tasks: int | None = None,
    shuffle_tasks: bool = False,
    unlabelled: Any = None,
    budget: int | None = None,
    seeds: Seeds = 1,
    folder: PathLike | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
) -> list[Result]:
    """Evaluate every model at every number of shots, on the same draws.

    A run that fails is listed in its result's `failures`, and the others go on. A model that
    cannot apply to the data is left out, with a warning.

    Parameters
    ----------
    models : estimator, list or dict
        One model, several, or several by label.
    dataset : Dataset
        The rows. With no test set, classes and rows are held out.
    grid : dict, optional
        Values to try for settings, each on the models that have it. Each gives a result.
    tune : dict, optional
        Values for settings. Each run chooses among them on classes held out of its training rows.
    shots : int or list, optional
        The training rows to draw from each seen class; None is all, and 0 the names alone.
    tasks : int, optional
        Learn the classes in this many batches.
    shuffle_tasks : bool, default=False
        Let each seed shuffle the order of the tasks.
    unlabelled : {"rest", "test"}, inputs or list, optional
        As for `evaluate`, on the models that can learn from such rows. A list of None, "rest", "test"
        and one `Examples` gives a result for each.
    budget : int, optional
        Also measure accuracy as up to this many more training rows get labels, suggested or random.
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
    pool, uses = _pool(dataset, unlabelled)
    trials = trials_of(models, grid or {}, tune or {}, shots, tasks, shuffle_tasks, uses, budget)
    return Plan(trials, pool, seeds, folder).run(jobs, scheduler)


def _pool(dataset: Dataset, unlabelled: Any) -> tuple[Pool, list[Use | None]]:
    """The checked rows, and the uses of unlabelled ones that were asked for."""
    dataset, uses, pile = _checked(dataset), list[Use | None](), None
    train = dataset.train
    for source in _sources(unlabelled):
        if _is_use(source):
            uses.append(source)
        elif isinstance(source, str) or pile is not None:
            raise InputError(
                "unlabelled takes 'rest', 'test' or one pile of inputs, such as zs.read_examples(path)."
            )
        else:
            with naming("The unlabelled rows"):
                pile = examples_for(
                    source, None, train.encoder, train.columns, train.roles, train.X.shape[1]
                )
                require_finite(pile.X)
            uses.append("given")
    return Pool.of(dataset, pile), uses


def _sources(unlabelled: Any) -> Sequence[Any]:
    is_list = isinstance(unlabelled, list | tuple) and len(unlabelled) > 0
    several = is_list and all(_is_use(item) or isinstance(item, Examples) for item in unlabelled)
    return unlabelled if several else [unlabelled]


def _is_use(source: Any) -> bool:
    return source is None or (isinstance(source, str) and source in ("rest", "test"))


def _checked(dataset: Dataset) -> Dataset:
    """The data set, with its test features in the order of the training ones."""
    if not isinstance(dataset, Dataset) or not (
        isinstance(dataset.train, Examples) and isinstance(dataset.test, Examples | None)
    ):
        raise InputError(
            "Give the data as zs.read_dataset(path), or as zs.Dataset(classes, zs.Examples(X, y))."
        )
    train = dataset.train
    if not len(train):
        raise InputError("There are no examples to learn from.")
    with naming("The training examples"):
        require_finite(train.X)
    if dataset.test is None:
        return dataset
    test = dataset.test.in_columns(train.columns)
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
    return replace(dataset, test=test)
