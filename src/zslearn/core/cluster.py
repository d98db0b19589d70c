"""Work on a Dask cluster. Importing this module does not load Dask."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from zslearn import __version__
from zslearn.core.errors import InputError, warn

Result = TypeVar("Result")

_TASKS_A_THREAD = 3  # under way at once: workers stay busy, and memory stays bounded


@dataclass(frozen=True)
class Cluster:
    client: Any

    @property
    def threads(self) -> int:
        return max(sum(self.client.nthreads().values()), 1)

    def results(self, tasks: Iterable[Callable[[], Result]]) -> Iterator[Result]:
        """In order. A task is taken only when there is room for it."""
        waiting, running = iter(tasks), deque[Any]()
        while True:
            for task in islice(waiting, max(_TASKS_A_THREAD * self.threads - len(running), 0)):
                running.append(self.client.submit(task, pure=False))
            if not running:
                return
            yield running.popleft().result()

    def on_each_worker(self, task: Callable[[], Result]) -> list[Result | Exception]:
        return list(self.client.run(task, on_error="return").values())


_CURRENT: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


def current_cluster() -> Cluster | None:
    return _CURRENT.get()


@contextmanager
def on_cluster(scheduler: str) -> Iterator[None]:
    """Within this context, encode texts and photos on a Dask cluster, and sum a fit's rows there.

    Parameters
    ----------
    scheduler : str
        The cluster's address, such as ``tcp://10.0.0.1:8786``. Its workers need this release of
        zslearn, but not this machine's disk.
    """
    with connected(scheduler) as client:
        from concurrent.futures import CancelledError

        import dask
        from distributed import KilledWorker
        from distributed.comm import CommClosedError

        token = _CURRENT.set(Cluster(client))
        try:
            with dask.config.set(scheduler=client.get):
                yield
        except KilledWorker:
            raise InputError(
                f"Workers of the cluster at {scheduler} kept dying, usually for lack of memory. "
                "See their logs, and raise their --memory-limit."
            ) from None
        except (CancelledError, CommClosedError):
            raise InputError(
                f"The cluster at {scheduler} was lost. Start it and run this again."
            ) from None
        finally:
            _CURRENT.reset(token)


@contextmanager
def connected(scheduler: str) -> Iterator[Any]:
    """A `distributed.Client`."""
    try:
        from distributed import Client
        from distributed.comm import resolve_address
    except ImportError:
        from zslearn.core.extras import missing_extra

        raise missing_extra("dask", "A scheduler") from None
    try:
        resolve_address(scheduler)  # a client that is given a malformed address cannot be closed
        client = Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {scheduler} ({error}). "
            "Give the address that `dask scheduler` prints."
        ) from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        if not client.nthreads():
            warn(f"The cluster at {scheduler} has no workers yet. Waiting for one.")
        _require_this_release(client)
        yield client


def _require_this_release(client: Any) -> None:
    from pkgutil import resolve_name

    for found in Cluster(client).on_each_worker(partial(resolve_name, "zslearn:__version__")):
        if found != __version__:
            has = "no zslearn" if isinstance(found, Exception) else f"zslearn {found}"
            raise InputError(
                f"A worker of the cluster has {has}. Install zslearn {__version__} on the scheduler "
                "and on every worker."
            )
