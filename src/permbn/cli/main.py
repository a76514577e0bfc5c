"""The ``permbn`` command."""

import atexit
import gc
import importlib
import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

import click

from permbn.cli.options import TYPED, note
from permbn.errors import InputError

COMMANDS = (
    "run",
    "report",
    "verify",
    "test",
    "learn",
    "draw",
    "check",
    "query",
    "effect",
    "fit",
    "predict",
    "impute",
    "sample",
    "likelihood",
    "compile",
)


class _Commands(click.Group):
    """Imports only the command that is asked for, and prints a user's mistake as one line."""

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        """Run as a program. Searching the libraries' objects for garbage would slow every start."""
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        return super().__call__(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = copy(importlib.import_module(f"permbn.cli.{cmd_name}").command)
        command.callback = command.callback and announce_compiling()(command.callback)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[TYPED] = ["permbn", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # Redirected on Windows, it has a code page that lacks most of the letters in names.
            sys.stdout.reconfigure(errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.showwarning = _show_warning
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader, such as `head`, has had enough.
        except (InputError, OSError) as error:
            raise click.ClickException(" ".join(str(error).splitlines())) from error


@contextmanager
def announce_compiling() -> Iterator[None]:
    """Say once that a kernel is being compiled. One that loads from the cache raises no event."""
    # Imported here so that --help is quick.
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        said = False

        def on_start(self, started: Any) -> None:
            if not self.said and started.data["dispatcher"].__module__.startswith("permbn."):
                self.said = True
                note("Compiling for this machine. The result is kept for later runs.")

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="permbn")
def main() -> None:
    """Reproducible experiments on Bayesian networks, and the same methods for your own data."""
