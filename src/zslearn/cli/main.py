"""The `zslearn` command. Each subcommand is imported only when it runs."""

import io
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from zslearn import __version__

COMMANDS = {
    "demo": "Recognise letters never seen, offline, in under a minute.",
    "classify": "Classify images or texts by class names, in one step.",
    "check": "Show what was read from your files, and every problem found.",
    "fit": "Learn a model from class names or descriptions, from examples, or from both.",
    "predict": "Classify images, texts or feature vectors.",
    "learn": "Add examples, classes or both to a model.",
    "edit": "Forget examples, and remove, rename or merge classes.",
    "suggest": "List the inputs that are most worth labelling.",
    "suspects": "List the labels that look wrong.",
    "label": "Label photos or texts in the browser, while a model learns.",
    "serve": "Answer texts, images and vectors over HTTP.",
    "score": "Measure a saved model on labelled data, and show its mistakes.",
    "evaluate": "Measure and compare methods.",
    "reproduce": "Run a paper's tables beside its published figures.",
    "embed": "Turn images or texts into feature vectors.",
    "export": "Write a data set as xlsa17 files, or a model as ONNX.",
    "methods": "List the methods, or one method's settings.",
    "inspect": "Describe a model file.",
}


class UserMistake(click.ClickException):
    exit_code = 2


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"zslearn.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def main(self, *arguments: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # Windows redirects in a code page that lacks most characters. Files are UTF-8 too.
                stream.reconfigure(
                    encoding=None if stream.isatty() else "utf-8", errors="backslashreplace"
                )
        return super().main(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        from zslearn.core.errors import InputError

        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except BrokenPipeError:
                raise  # click ends quietly on this one
            except (InputError, OSError) as error:
                raise UserMistake(str(error)) from None
            except MemoryError as error:
                raise UserMistake(f"Not enough memory for this input. {error}") from None


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"Warning: {message}", file=sys.stderr)


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="zslearn")
def main() -> None:
    """Recognise classes that have a description but no examples."""
