"""Running `zslearn serve` or `zslearn label` on a free loopback port, inside the test process."""

import queue
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from unittest import mock

import httpx2

from zslearn.cli import listening
from zslearn.cli.main import main
from zslearn.server.listening import address_of, server_of

PATIENCE = 120


@contextmanager
def running(*arguments):
    """Yields a client of the command's server, which stops as it does on Ctrl-C."""
    started = queue.Queue()

    def announcing(app):
        server = server_of(app)
        run = server.run
        server.run = lambda listeners: (started.put((server, address_of(*listeners))), run(listeners))
        return server

    with ThreadPoolExecutor(1) as thread:
        with mock.patch.object(listening, "server_of", announcing):
            command = thread.submit(main, [*map(str, arguments), "--port", "0"], standalone_mode=False)
            command.add_done_callback(lambda _: started.put(None))
            server, address = started.get(timeout=PATIENCE) or command.result()
        try:
            with httpx2.Client(base_url=address, timeout=PATIENCE, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            command.result()


def eventually(check):
    """The first true value of `check()`."""
    deadline = time.monotonic() + PATIENCE
    while not (value := check()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return value
