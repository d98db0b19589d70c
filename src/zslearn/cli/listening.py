"""What `serve` and `label` share: the options that say where to listen, and running until Ctrl-C."""

import signal
import socket
import threading
import warnings
from contextlib import AbstractContextManager, suppress

import click
from fastapi import FastAPI

from zslearn.cli.options import Decorator, together
from zslearn.core.errors import ZslearnWarning
from zslearn.server.listening import server_of


def listening_options(port: int) -> Decorator:
    """Adds `port` and the fields of `Access`."""
    return together(
        click.option(
            "--host",
            default="127.0.0.1",
            show_default=True,
            help="The address to listen on. One that other machines can reach needs a token.",
        ),
        click.option(
            "--port",
            type=click.IntRange(0, 65535),
            default=port,
            show_default=True,
            help="0 takes any free one.",
        ),
        click.option(
            "--token",
            envvar="ZSLEARN_TOKEN",
            show_envvar=True,
            help="A secret that every request must carry.",
        ),
        click.option(
            "--allow-host",
            "names",
            multiple=True,
            metavar="NAME",
            help="A host name by which clients call this server. May be repeated.",
        ),
    )


def quietly() -> AbstractContextManager[object]:
    """Warnings about each batch of inputs would repeat without end."""
    return warnings.catch_warnings(action="ignore", category=ZslearnWarning)


def run(app: FastAPI, listener: socket.socket) -> None:
    """Until Ctrl-C or a plain `kill`, after which the command finishes as usual."""
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        server_of(app).run([listener])
