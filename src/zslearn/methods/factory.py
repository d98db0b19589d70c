"""Estimators by method name, new or from a file."""

from typing import Any, cast

from zslearn.catalog import METHODS, unknown_method
from zslearn.core.errors import InputError, ModelFileError
from zslearn.core.files import PathLike
from zslearn.core.names import with_suggestion
from zslearn.data.classes import Classes
from zslearn.estimators.base import ZeroShotClassifier
from zslearn.estimators.settings import check_settings
from zslearn.model import multi_label
from zslearn.model.file import read_model
from zslearn.presets import preset_settings


def create(
    method: str, classes: Classes | None = None, *, preset: str | None = None, **settings: Any
) -> ZeroShotClassifier:
    """Make an unfitted estimator by its method's name.

    Parameters
    ----------
    method : str
        A name that ``zslearn methods`` lists, such as "meta-vgan".
    classes : list, dict, DataFrame, path or ClassTable, optional
        Every class, as the estimators take them.
    preset : str, optional
        Named settings: "paper", or "paper-cub" and the like.
    **settings
        The method's settings, which override the preset's.

    Returns
    -------
    ZeroShotClassifier
    """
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
    """Load the full estimator in a model file, able to go on learning.

    Parameters
    ----------
    path : path
        A file written by ``save`` or ``zslearn fit``.

    Returns
    -------
    ZeroShotClassifier
        Or a `MultiLabel`, if the file holds one.
    """
    file = read_model(path)
    method = file.fields["method"]
    if method == multi_label.METHOD:
        from zslearn.methods.multi_label import MultiLabel

        return cast(ZeroShotClassifier, MultiLabel._from_file(file))
    if method not in METHODS:
        raise ModelFileError(
            f"{path} holds a {method!r} model, which this zslearn lacks. Upgrade zslearn, or use "
            "load_predictor, which needs no method."
        )
    model: ZeroShotClassifier = METHODS[method].load()._from_file(file, path)
    return model
