"""From models and settings to the labelled trials of a comparison."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from zslearn.core.errors import InputError, listing, warn
from zslearn.core.types import Json
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.estimators.settings import INPUT_PARAMETERS
from zslearn.evaluation.draws import Use
from zslearn.evaluation.protocols import known_to
from zslearn.evaluation.trial import Trial
from zslearn.methods.factory import create

Models: TypeAlias = ZeroShotClassifier | Sequence[ZeroShotClassifier] | Mapping[str, ZeroShotClassifier]
Grid: TypeAlias = Mapping[str, Sequence[Any]]


def share_settings(methods: Iterable[str], settings: Json) -> dict[str, Json]:
    """Each method's own settings. One that none has goes to all, so that `create` refuses it."""
    if "random_state" in settings:
        warn("The setting random_state is ignored: each run's seed sets it.")
    known = {method: create(method).get_params(deep=False) for method in methods}
    unknown = settings.keys() - {name for own in known.values() for name in own}
    return {
        method: {name: value for name, value in settings.items() if name in own or name in unknown}
        for method, own in known.items()
    }


def labelled(name: str, settings: Json) -> str:
    shown = ", ".join(f"{setting}={value}" for setting, value in settings.items())
    return f"{name} ({shown})" if shown else name


def trials_of(
    models: Models,
    grid: Grid,
    tune: Grid,
    shots: int | Sequence[int | None] | None,
    tasks: int | None,
    shuffled: bool,
    uses: Sequence[Use | None],
    budget: int | None,
) -> list[Trial]:
    """An option goes to the trials that it applies to. One that applies to none is refused."""
    grid, tune = ({name: _values(values) for name, values in own.items()} for own in (grid, tune))
    trials: dict[object, Trial] = {}
    for count, wanted, (label, model) in product(_values(shots), uses, _variants(models, grid, tune)):
        has_rows = count is not None or wanted != "rest"
        use = wanted if model.learns_from_unlabelled and has_rows else None
        own_tune = known_to(model, tune) if count != 0 else {}
        own_budget = budget if count is not None and use != "test" else None
        trial = Trial(
            label, model, count, _builtin(tasks), shuffled, use, own_tune, _builtin(own_budget)
        )
        trials.setdefault((count, use, model), trial)
    if tasks is not None and (any(uses) or budget is not None or 0 in _values(shots)):
        raise InputError("Tasks cannot be combined with unlabelled rows, a budget or 0 shots.")
    if shuffled and tasks is None:
        raise InputError("There are no tasks to shuffle. Give their number.")
    if any(uses) and not any(trial.model.learns_from_unlabelled for trial in trials.values()):
        raise InputError("No method here learns from unlabelled rows. Add gaussian, which does.")
    if "rest" in uses and not any(trial.unlabelled == "rest" for trial in trials.values()):
        raise InputError("Every training row is labelled, so none is left for the pile. Give shots.")
    if budget is not None and all(trial.budget is None for trial in trials.values()):
        raise InputError(
            "A budget labels the training rows that were not drawn, so it needs shots, such as 0 or 1, "
            "and a protocol that is not transductive."
        )
    if tune and not any(trial.tune for trial in trials.values()):
        raise InputError("With 0 shots there are no examples to tune on.")
    return list(trials.values())


def _variants(models: Models, grid: Grid, tune: Grid) -> list[tuple[str, ZeroShotClassifier]]:
    models = models if isinstance(models, Iterable) else [models]
    given = list(models.values() if isinstance(models, Mapping) else models)
    if not given or not all(isinstance(model, ZeroShotClassifier) for model in given):
        raise InputError("Give one or more zslearn estimators, such as zs.create('gaussian', classes).")
    known = {name for model in given for name in model.get_params(deep=False)} - {"random_state"}
    if unknown := grid.keys() - known:
        raise InputError(f"No method here has a setting {listing(sorted(unknown))} to vary.")
    if unknown := tune.keys() - (known - set(INPUT_PARAMETERS)):
        raise InputError(f"No method here has a setting {listing(sorted(unknown))} to tune.")
    if both := grid.keys() & tune.keys():
        raise InputError(f"Either vary {listing(sorted(both))} or tune it, not both.")
    if empty := [name for name, values in {**grid, **tune}.items() if not values]:
        raise InputError(f"There are no values to try for {listing(empty)}.")
    labels = models if isinstance(models, Mapping) else _labels(given)
    return [
        (labelled(label, settings), clone(model).set_params(**settings))
        for label, model in zip(labels, given, strict=True)
        for settings in ParameterGrid(known_to(model, grid))
    ]


def _values(values: Any) -> list[Any]:
    several = isinstance(values, Iterable) and not isinstance(values, str)
    return list(map(_builtin, values if several else [values]))


def _builtin(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _labels(models: Sequence[ZeroShotClassifier]) -> list[str]:
    names = [model.name for model in models]
    uses = Counter(names)
    return [
        name if uses[name] == 1 else f"{name} #{names[: place + 1].count(name)}"
        for place, name in enumerate(names)
    ]
