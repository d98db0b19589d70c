"""Estimators by method name, new or from a file."""

from typing import Any

from zslearn.catalog import METHODS, unknown_method
from zslearn.core.classes import ClassTable
from zslearn.core.errors import InputError, ModelFileError
from zslearn.core.files import PathLike
from zslearn.core.model_file import read_model
from zslearn.core.names import with_suggestion
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.estimators.settings import check_settings
from zslearn.presets import preset_settings


def create(
    method: str, classes: ClassTable, *, preset: str | None = None, **settings: Any
) -> ZeroShotClassifier:
    """An unfitted estimator. `settings` override those of `preset`, such as "paper"."""
    if method not in METHODS:
        raise InputError(unknown_method(method))
    model: ZeroShotClassifier = METHODS[method].load()(classes)
    settings = (preset_settings(method, preset) if preset else {}) | settings
    known = model.get_params(deep=False).keys() - {"classes"}
    if unknown := sorted(settings.keys() - known):
        raise InputError(
            f"{method} has no setting {with_suggestion(unknown[0], known)}. "
            f"`zslearn methods {method}` lists its settings."
        )
    check_settings(model.set_params(**settings))
    return model


def load(path: PathLike) -> ZeroShotClassifier:
    """The full estimator in a model file, able to go on learning."""
    file = read_model(path)
    method = file.fields["method"]
    if method not in METHODS:
        raise ModelFileError(
            f"{path} holds a {method!r} model, which this zslearn lacks. Upgrade zslearn, or use "
            "load_predictor, which needs no method."
        )
    model: ZeroShotClassifier = METHODS[method].load().from_file(file, path)
    return model
