"""Checks of an estimator's settings against their type annotations."""

import math
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeAlias, Union, get_args, get_origin, get_type_hints

import numpy as np

from zslearn.core.errors import InputError


@dataclass(frozen=True)
class Range:
    low: float
    high: float = math.inf
    wording: str = ""


Count: TypeAlias = Annotated[int, Range(1, wording="a whole number from 1")]
Whole: TypeAlias = Annotated[int, Range(0, wording="a whole number from 0")]
Weight: TypeAlias = Annotated[float, Range(0, 1e30, "a number from 0")]
Positive: TypeAlias = Annotated[float, Range(1e-30, 1e30, "a number above 0")]
Fraction: TypeAlias = Annotated[float, Range(0, 0.999, "a number from 0 to 0.999")]
Share: TypeAlias = Annotated[float, Range(0, 1, "a number from 0 to 1")]


INPUT_PARAMETERS = ("classes", "encoder", "description_encoder", "inputs")
"""An estimator's parameters that describe the data, unlike its settings."""


def settings_of(estimator: Any) -> dict[str, Any]:
    """Each setting's annotation, by name."""
    hints = _hints(estimator.__class__)
    return {
        name: hints[name] for name in estimator.get_params(deep=False) if name not in INPUT_PARAMETERS
    }


@cache
def _hints(method: type) -> dict[str, Any]:
    return get_type_hints(method, include_extras=True)


def check_settings(estimator: Any) -> None:
    for name, hint in settings_of(estimator).items():
        if not _fits(value := getattr(estimator, name), hint):
            raise InputError(f"The setting {name} must be {wording_of(hint)}, not {value!r}.")


def _fits(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _fits(value, arguments[0]) and arguments[1].low <= value <= arguments[1].high
    if origin in (Union, UnionType):
        return any(_fits(value, option) for option in arguments)
    if origin is Literal:
        return isinstance(value, str) and value in arguments
    if hint in (int, float):
        return isinstance(value, Integral if hint is int else Real) and not isinstance(value, bool)
    return isinstance(value, bool | np.bool_ if hint is bool else origin or hint)


def wording_of(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return str(arguments[1].wording)
    if origin in (Union, UnionType):
        return " or ".join(map(wording_of, arguments))
    if origin is Literal:
        return " or ".join(map(repr, arguments))
    return {bool: "true or false", NoneType: "None"}.get(hint, f"a {(origin or hint).__name__}")
