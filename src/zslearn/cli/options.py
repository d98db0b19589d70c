"""Groups of options that several commands share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import click

Decorator: TypeAlias = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    """One decorator that adds these options, in this order."""

    def decorate(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def scheduler_option(command: Any) -> Any:
    """Adds `--scheduler`, and runs the command on that cluster."""

    @wraps(command)
    def with_cluster(scheduler: str | None, **options: Any) -> Any:
        if scheduler is None:
            return command(**options)
        from zslearn.core.cluster import on_cluster

        with on_cluster(scheduler):
            return command(**options)

    about = "Encode, and sum a fit's rows, on this Dask cluster."
    return click.option("--scheduler", metavar="ADDRESS", help=about)(with_cluster)
