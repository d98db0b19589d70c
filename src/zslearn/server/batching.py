"""Requests that arrive while the model is busy are answered together."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

Job = TypeVar("Job", bound=Sized)
Result = TypeVar("Result")

_PAUSES, _PAUSE_SECONDS = 4, 2e-4


class Overloaded(Exception):
    """Too many jobs are waiting."""


class Batcher(Generic[Job, Result]):
    """Runs `work` on a batch of jobs at a time, on each of its `threads`.

    Jobs wait for company only while batches have lately been larger, and for about a millisecond.
    A batch is closed once its jobs' lengths add up to `batch_size`.
    """

    def __init__(
        self,
        work: Callable[[list[Job]], list[Result]],
        batch_size: int,
        most_waiting: int,
        threads: int = 1,
    ) -> None:
        self._work, self._batch_size, self._most_waiting = work, batch_size, most_waiting
        self._waiting: deque[tuple[Job, asyncio.Future[Result]]] = deque()
        self._unanswered, self._usual_count, self._thread_count = 0, 0, threads
        self._threads, self._taking = ThreadPoolExecutor(threads), threading.Lock()

    async def __call__(self, job: Job) -> Result:
        if len(self._waiting) >= self._most_waiting:
            raise Overloaded
        future = asyncio.get_running_loop().create_future()
        self._waiting.append((job, future))
        self._unanswered += 1
        # After the other requests that have arrived are read.
        future.get_loop().call_soon(self._threads.submit, self._run_batch)
        try:
            result: Result = await future
        finally:
            self._unanswered -= 1
        return result

    def _run_batch(self) -> None:
        for _ in range(_PAUSES):  # clients that were answered together ask again together
            if 0 < len(self._waiting) < self._usual_count - 1:
                time.sleep(_PAUSE_SECONDS)
        jobs: list[Job] = []
        futures, size = [], 0
        with self._taking:
            share = max(self._unanswered, 1) / self._thread_count  # or another thread would sit idle
            while self._waiting and size < self._batch_size and len(jobs) < share:
                job, future = self._waiting.popleft()
                jobs.append(job)
                futures.append(future)
                size += len(job)
        if jobs:
            self._usual_count = max(len(jobs), self._usual_count - 1)
            futures[0].get_loop().call_soon_threadsafe(_deliver, futures, self._outcomes(jobs))

    def _outcomes(self, jobs: list[Job]) -> list[Result | Exception]:
        """A job that fails takes no other with it."""
        try:
            return list(self._work(jobs))
        except Exception as error:
            return [error] if len(jobs) == 1 else [self._outcomes([job])[0] for job in jobs]


def _deliver(futures: list[asyncio.Future[Result]], outcomes: list[Result | Exception]) -> None:
    for future, outcome in zip(futures, outcomes, strict=True):
        if future.cancelled():
            continue
        if isinstance(outcome, Exception):
            future.set_exception(outcome)
        else:
            future.set_result(outcome)
