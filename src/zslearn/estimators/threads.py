"""Keeping BLAS to one thread where more would slow it down."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (loads its BLAS, for the controller to find)
from threadpoolctl import ThreadpoolController

_LARGEST_SMALL_MATRIX = 2048
_LOCK, _LIMIT = threading.Lock(), ExitStack()
_holders = 0


def blas_threads() -> int:
    return min((library["num_threads"] for library in _blas().info()), default=1)


def is_small(*sides: int) -> bool:
    return max(sides) <= _LARGEST_SMALL_MATRIX


@contextmanager
def one_blas_thread(when: bool = True) -> Iterator[None]:
    """numpy and scipy each have threads that spin while they wait.

    Alternating between the two on small matrices is tens of times slower on a busy machine than
    one thread is. The limit is the whole process's, so the last holder to leave lifts it.
    """
    global _holders
    with _LOCK:
        if when and not _holders:
            _LIMIT.enter_context(_blas().limit(limits=1))
        _holders += when
    try:
        yield
    finally:
        with _LOCK:
            _holders -= when
            if not _holders:
                _LIMIT.close()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
