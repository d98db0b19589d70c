"""From models and settings to the labelled trials of a comparison."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from zslearn.core.errors import InputError, listing, warn
from zslearn.core.types import Json
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.evaluation.cell import Trial
from zslearn.methods.factory import create

Models: TypeAlias = ZeroShotClassifier | Sequence[ZeroShotClassifier] | Mapping[str, ZeroShotClassifier]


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


def known_to(model: ZeroShotClassifier, settings: Mapping[str, Any]) -> Json:
    """Those of the settings that this model has."""
    known = model.get_params(deep=False)
    return {name: value for name, value in settings.items() if name in known}


def labelled(name: str, settings: Json) -> str:
    shown = ", ".join(f"{setting}={value}" for setting, value in settings.items())
    return f"{name} ({shown})" if shown else name


def trials_of(
    models: Models, grid: Mapping[str, Sequence[Any]], shots: Sequence[int | None], tasks: int | None
) -> list[Trial]:
    models = models if isinstance(models, Iterable) else [models]
    grid = {name: _values(values) for name, values in grid.items()}
    given = list(models.values() if isinstance(models, Mapping) else models)
    if not given or not all(isinstance(model, ZeroShotClassifier) for model in given):
        raise InputError("Give one or more zslearn estimators, such as zs.create('gaussian', classes).")
    known = {name for model in given for name in model.get_params(deep=False)} - {"random_state"}
    if unknown := grid.keys() - known:
        raise InputError(f"No method here has a setting {listing(sorted(unknown))} to vary.")
    variants = []
    for label, model in zip(
        models if isinstance(models, Mapping) else _labels(given), given, strict=True
    ):
        for settings in ParameterGrid(known_to(model, grid)):
            variants.append((labelled(label, settings), clone(model).set_params(**settings)))
    return [
        Trial(label, model, count, _builtin(tasks))
        for count in _values(shots)
        for label, model in variants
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
