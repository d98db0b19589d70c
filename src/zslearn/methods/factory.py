"""Estimators by method name, new or from a file."""

import sys
from importlib import import_module
from inspect import isabstract
from pathlib import Path
from typing import Any, cast

from zslearn.catalog import METHODS, unknown_method
from zslearn.core.errors import InputError, ModelFileError, listing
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
        A name that ``zslearn methods`` lists, such as "meta-vgan", or "module:Class" for a subclass
        of `ZeroShotClassifier` that can be imported or lies in the working directory.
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
    model = method_class(method)(classes)
    settings = (preset_settings(method, preset) if preset else {}) | settings
    known = model.get_params(deep=False).keys() - {"classes"}
    if unknown := sorted(settings.keys() - known):
        advice = f" `zslearn methods {method}` lists its settings." if method in METHODS else ""
        raise InputError(f"{method} has no setting {with_suggestion(unknown[0], known)}.{advice}")
    check_settings(model.set_params(**settings))
    return model


def load(path: PathLike, method: str | None = None) -> ZeroShotClassifier:
    """Load the full estimator in a model file, able to go on learning.

    Parameters
    ----------
    path : path
        A file written by ``save`` or ``zslearn fit``.
    method : str, optional
        "module:Class", for a model of your own method. A file never says what to import.

    Returns
    -------
    ZeroShotClassifier
        Or a `MultiLabel`, if the file holds one.
    """
    file = read_model(path)
    saved = file.fields["method"]
    if saved == multi_label.METHOD:
        from zslearn.methods.multi_label import MultiLabel

        return cast(ZeroShotClassifier, MultiLabel._from_file(file))
    if method is None and saved not in METHODS:
        raise ModelFileError(
            f"{path} holds a {saved!r} model, which this zslearn lacks. If the method is your own, "
            "name its class: --method module:Class, or load(path, method='module:Class'). Otherwise "
            "upgrade zslearn. To predict, load_predictor needs no method."
        )
    estimator = method_class(method or saved)
    if saved not in (getattr(base, "name", None) for base in estimator.__mro__):
        raise ModelFileError(f"{path} holds a {saved!r} model, not one of {method}.")
    return estimator._from_file(file, path)


def method_class(method: str) -> type[ZeroShotClassifier]:
    """The class behind a name in the catalog, or behind "module:Class"."""
    if method in METHODS:
        return cast(type[ZeroShotClassifier], METHODS[method].load())
    module, _, class_name = method.partition(":")
    if not all(part.isidentifier() for part in (*module.split("."), class_name)):
        raise InputError(unknown_method(method))
    if (here := str(Path.cwd())) not in sys.path:  # unlike `python -m`, a command leaves it out
        sys.path.append(here)
    try:
        found = getattr(import_module(module), class_name)
    except (ImportError, AttributeError) as error:
        raise InputError(f"Cannot import the method {method}: {error}.") from error
    if not (isinstance(found, type) and issubclass(found, ZeroShotClassifier)):
        raise InputError(f"{method} is not a subclass of zslearn.ZeroShotClassifier.")
    if isabstract(found):
        raise InputError(f"{method} must define {listing(sorted(found.__abstractmethods__))}.")
    # Its results and files must not pass for those of the method that it extends.
    found.name = vars(found).get("name", class_name)
    return found
