"""Progress bars on standard error, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar by a count. Bars may be nested."""
    if not sys.stderr.isatty():
        yield lambda count: None
        return
    display = _display()
    bar = display.add_task(description, total=total)
    display.start()
    try:
        yield lambda count: display.advance(bar, count)
    finally:
        display.remove_task(bar)
        if not display.tasks:
            display.stop()


@cache
def _display() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    return Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
