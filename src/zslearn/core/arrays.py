"""Flat dictionaries of arrays, nested by a dotted prefix. All learned state takes this form."""

from zslearn.core.types import Arrays


def nest(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def section(prefix: str, arrays: Arrays) -> Arrays:
    """The inverse of `nest`: the arrays under `prefix`, without it."""
    start = f"{prefix}."
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
