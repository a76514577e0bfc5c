"""The flags that commands share: those of the table reader, and those that choose a test."""

import functools
from collections.abc import Callable
from contextvars import copy_context
from dataclasses import Field, fields
from pathlib import Path
from typing import Any

import click

from permbn.data.advice import COMMAND_LINE
from permbn.errors import InputError
from permbn.reading.options import ReadOptions
from permbn.writing.text import terminal

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]
FILE = click.Path(dir_okay=False, path_type=Path)
#: The key under which click's ``meta`` has the command line.
TYPED = "permbn.command"


def note(sentence: str) -> None:
    """Tell the user something, on standard error."""
    click.echo(f"Note: {terminal(sentence)}", err=True)


_NOT_MISSING = click.option(
    "--not-missing", multiple=True, metavar="TEXT", help="Keep NA or ? as a level."
)
_ANALYSIS = (
    click.option(
        "--test",
        "labels",
        multiple=True,
        default=["auto"],
        metavar="TEST",
        help="By default auto: PGM on labels, and otherwise Mixed. Or another label such as PGB "
        "or FisherZ, or your own as FILE.py:CLASS or FOLDER/test/NAME.yaml. Repeat it to give "
        "each file its test.",
    ),
    click.option(
        "--alpha", type=float, default=0.05, show_default=True, help="The significance level."
    ),
    click.option(
        "--combine",
        type=click.Choice(["stratified", "fisher"]),
        help="For several files: one test stratified by file (the default, where the tests allow "
        "it), or Fisher's combination of their p-values.",
    ),
    click.option("--seed", type=int, default=0, show_default=True, help="The random seed."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
)


def was_typed(argument: str) -> bool:
    """Whether the running command's flag was given, even if with its default value."""
    source = click.get_current_context().get_parameter_source(argument)
    return source is click.core.ParameterSource.COMMANDLINE


def analysis_options(command: Command) -> Command:
    """Add the flags that choose the test and the form of the output."""
    for option in reversed(_ANALYSIS):
        command = option(command)
    return command


def reading_options(*, binning: bool = True) -> Decorator:
    """Add the reader's flags to a command, which receives them as one argument, ``reading``."""
    options = [each for each in fields(ReadOptions) if each.metadata]
    options = [each for each in options if binning or not each.name.startswith("bin")]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(*, not_missing: tuple[str, ...], **arguments: Any) -> Any:
            flags = {each.name: arguments.pop(each.name) for each in options}
            try:
                reading = ReadOptions.from_flags(not_missing=not_missing, **flags)
            except InputError as error:
                raise click.UsageError(str(error)) from None
            context = copy_context()
            context.run(COMMAND_LINE.set, True)
            return context.run(command, reading=reading, **arguments)

        decorated: Command = _NOT_MISSING(gather)
        for option in reversed(options):
            decorated = _flag(option)(decorated)
        return decorated

    return decorate


def _flag(option: Field[Any]) -> Decorator:
    name, values, default = option.name.replace("_", "-"), option.metadata["values"], option.default
    form: dict[str, Any] = (
        {"multiple": True} if isinstance(default, tuple) else {"default": default}
    )
    if isinstance(values, range):
        form |= {"type": click.IntRange(values[0], values[-1]), "metavar": "N"}
    elif isinstance(values, tuple):
        form["type"] = click.Choice(values)
    else:
        form |= {"metavar": values} if values else {"is_flag": True}
    negation = f"/--no-{name}" if values is None and default is None else ""
    return click.option(f"--{name}{negation}", help=option.metadata["help"], **form)
