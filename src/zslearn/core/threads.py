"""Work on small matrices: side by side in threads, with one BLAS thread each."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_LARGEST_SMALL_MATRIX = 2048
_MOST_THREADS = 8
_LIMITING = threading.Lock()


def blas_threads() -> int:
    return min((library["num_threads"] for library in _blas().info()), default=1)


def is_small(*sides: int) -> bool:
    return max(sides) <= _LARGEST_SMALL_MATRIX


@contextmanager
def one_blas_thread(when: bool = True) -> Iterator[None]:
    """numpy and scipy each have threads that spin while they wait.

    Alternating between the two on small matrices is tens of times slower on a busy machine than
    one thread is. The limit is the whole process's, and only the thread that set it can lift it,
    so any other caller meanwhile just shares it.
    """
    with ExitStack() as stack:
        if when and _LIMITING.acquire(blocking=False):
            stack.callback(_LIMITING.release)
            stack.enter_context(_blas().limit(limits=1))
        yield


def in_threads(
    work: Callable[[Item], Result], items: Sequence[Item], when: bool = True, most: int = _MOST_THREADS
) -> Iterator[Result]:
    """`map`, on the threads that BLAS would have had. Only one result a thread is held at a time."""
    threads = min(blas_threads(), len(items), most) if when and len(items) > 1 else 1
    if threads <= 1:
        yield from map(work, items)
        return
    from concurrent.futures import ThreadPoolExecutor  # not for a command that predicts a few rows

    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(items), threads):
            with one_blas_thread():
                results = list(pool.map(work, items[start : start + threads]))
            yield from results


def _blas() -> Any:
    return _loaded_blas("scipy.linalg" in sys.modules)


@cache
def _loaded_blas(with_scipy: bool) -> Any:
    """scipy brings a BLAS of its own, which a controller made earlier does not know."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
