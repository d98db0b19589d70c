"""Encoding with a prepared graph, on ONNX Runtime."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from zslearn.core.graph import open_session
from zslearn.core.threads import Item, Result
from zslearn.core.types import Array
from zslearn.encoders.cache import Encoding
from zslearn.encoders.texts import TextEncoder, cut_into_batches
from zslearn.encoders.tokens import Tokenizer, Tokens, padded

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor

    from PIL.Image import Image

Run: TypeAlias = Callable[..., Array]

_BATCH_TOKENS = 512  # small batches stay in a core's cache
_MOST_THREADS_A_RUN = 8
_WAITING_RUNS_A_THREAD = 4
_CROWDED_SECONDS = 1.0


class Runner:
    """Many runs get a core each, which wastes least. A few share the cores, to answer sooner."""

    def __init__(self, graph: Path) -> None:
        self._graph, self._threads = graph, _thread_count()
        self._shared = open_session(graph, min(self._threads, _MOST_THREADS_A_RUN))
        self._sharing, self._crowded_until = threading.Lock(), 0.0

    def map(self, work: Callable[[Run, Item], Result], items: Sequence[Item]) -> Iterator[Result]:
        if self._threads == 1 or len(items) <= -(-self._threads // _MOST_THREADS_A_RUN):
            yield from (work(self._run_in_this_thread, item) for item in items)
            return
        run, waiting = partial(_run, self._single), deque["Future[Result]"]()
        try:
            for item in items:
                waiting.append(self._pool.submit(work, run, item))
                if len(waiting) > _WAITING_RUNS_A_THREAD * self._threads:
                    yield waiting.popleft().result()
            yield from (each.result() for each in waiting)
        finally:
            for each in waiting:
                each.cancel()

    def _run_in_this_thread(self, **inputs: Array) -> Array:
        """Helped by the other cores, unless other callers have lately needed them."""
        if monotonic() > self._crowded_until:
            if self._sharing.acquire(blocking=False):
                try:
                    return _run(self._shared, **inputs)
                finally:
                    self._sharing.release()
            self._crowded_until = monotonic() + _CROWDED_SECONDS
        return _run(self._single if self._threads > 1 else self._shared, **inputs)

    @cached_property
    def _pool(self) -> "ThreadPoolExecutor":
        from concurrent.futures import ThreadPoolExecutor  # not for a command that predicts one input

        return ThreadPoolExecutor(self._threads)

    @cached_property
    def _single(self) -> Any:
        with suppress(Exception):  # the cache may have been deleted meanwhile
            return open_session(self._graph)
        return self._shared


class GraphTextEncoder(TextEncoder):
    def __init__(self, runner: Runner, tokenizer: Tokenizer, width: int) -> None:
        self._runner, self.tokenizer, self.width = runner, tokenizer, width

    def _in_batches(self, pieces: list[Tokens], views: bool) -> Iterator[Array]:
        batches, columns = (
            list(cut_into_batches(pieces, _BATCH_TOKENS)),
            slice(None if views else self.width),
        )
        return self._runner.map(lambda run, batch: run(**padded(batch))[:, columns], batches)


class GraphImageEncoder:
    def __init__(self, runner: Runner, width: int, side: int, recipe: int) -> None:
        self._runner, self.width, self._side, self._recipe = runner, width, side, recipe

    def batches(self, pictures: "Sequence[Path | Image]") -> Iterator[dict[int, Encoding]]:
        """Encodings by position in `pictures`."""
        return ({i: encoding} for i, encoding in enumerate(self._runner.map(self._encode, pictures)))

    def _encode(self, run: Run, source: "Path | Image") -> Encoding:
        from zslearn.encoders.pictures import read_for_encoder

        if isinstance(picture := read_for_encoder(source, self._side, self._recipe), str):
            return Encoding(np.zeros(self.width, np.float32), picture)
        return Encoding(run(picture=np.asarray(picture))[0])


def _run(session: Any, **inputs: Array) -> Array:
    return np.asarray(session.run(None, inputs)[0])


def _thread_count() -> int:
    if (stated := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(stated):
        return int(stated)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
