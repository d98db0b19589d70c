"""What `serve` and `label` share: the options that say where to listen, and running until Ctrl-C."""

import socket
import warnings
from contextlib import suppress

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


def run(app: FastAPI, listener: socket.socket) -> None:
    # Warnings about each batch of inputs would repeat without end.
    with warnings.catch_warnings(action="ignore", category=ZslearnWarning), suppress(KeyboardInterrupt):
        server_of(app).run([listener])
