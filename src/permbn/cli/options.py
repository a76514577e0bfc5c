"""The flags that commands share: those of the table reader, and those that choose a test."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from permbn.errors import InputError
from permbn.reading.options import ReadOptions, named_separator
from permbn.writing.text import terminal

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def note(sentence: str) -> None:
    """Tell the user something, on standard error."""
    click.echo(f"Note: {terminal(sentence)}", err=True)


def _separator(context: click.Context, parameter: click.Parameter, value: str | None) -> str | None:
    try:
        return None if value is None else named_separator(value)
    except InputError as error:
        raise click.BadParameter(str(error)) from None


def _columns(flag: str, description: str) -> Decorator:
    return click.option(flag, multiple=True, metavar="A,B", help=description)


_READING = (
    _columns("--columns", "Read only these columns."),
    _columns("--drop", "Leave these columns out."),
    _columns("--categorical", "Take these columns' values as levels, exactly as typed."),
    click.option(
        "--missing",
        multiple=True,
        metavar="TEXT",
        help="A cell that means missing, besides NA, ? and an empty one. Repeat it for several.",
    ),
    click.option("--not-missing", multiple=True, metavar="TEXT", help="Keep NA or ? as a level."),
    click.option(
        "--case",
        type=click.Choice(["keep", "merge"]),
        help="Whether Yes and yes are two levels or one.",
    ),
    click.option(
        "--header/--no-header",
        default=None,
        help="Whether the first row names the columns. Without names they are V1, V2, ...",
    ),
    click.option(
        "--skip",
        type=click.IntRange(0, 10**9),
        default=0,
        metavar="N",
        help="Lines above the table.",
    ),
    click.option("--keep-rows", is_flag=True, help="Take no row for totals or a footnote."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="The encoding if not Unicode, such as cp1252."),
    click.option(
        "--separator",
        callback=_separator,
        metavar="CHAR",
        help="What separates cells: a character, tab or space.",
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
)
_BINNING = (
    _columns("--bin", "Cut these columns of numbers into groups of equal size."),
    click.option("--bin-all", is_flag=True, help="Cut every column of measurements."),
    click.option(
        "--bins",
        type=click.IntRange(2, 1000),
        default=ReadOptions.bins,
        metavar="N",
        help=f"The number of groups; {ReadOptions.bins} by default.",
    ),
)
_ANALYSIS = (
    click.option(
        "--test",
        "labels",
        multiple=True,
        default=["PGM"],
        metavar="TEST",
        help="PGM (the default), another label such as PGB or FisherZ, or your own as "
        "FILE.py:CLASS or FOLDER/test/NAME.yaml. Repeat it to give each file its test.",
    ),
    click.option(
        "--alpha", type=float, default=0.05, show_default=True, help="The significance level."
    ),
    click.option(
        "--combine",
        type=click.Choice(["stratified", "fisher"]),
        help="How several files combine. Stratified by default, if the tests allow it.",
    ),
    click.option("--seed", type=int, default=0, show_default=True, help="For Monte Carlo steps."),
    click.option("--json", "as_json", is_flag=True, help="Print JSON."),
)


def analysis_options(command: Command) -> Command:
    """Add the flags that choose the test and the form of the output."""
    for option in reversed(_ANALYSIS):
        command = option(command)
    return command


def reading_options(*, binning: bool = True) -> Decorator:
    """Add the reader's flags to a command, which receives them as one argument, ``reading``."""

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def gather(*, not_missing: tuple[str, ...], **arguments: Any) -> Any:
            markers = dict.fromkeys((*ReadOptions.missing, *arguments["missing"]))
            arguments["missing"] = tuple(text for text in markers if text not in not_missing)
            names = [field.name for field in fields(ReadOptions) if field.name in arguments]
            reading = ReadOptions(**{name: arguments.pop(name) for name in names})
            return command(reading=reading, **arguments)

        decorated: Command = gather
        for option in reversed((*_BINNING, *_READING) if binning else _READING):
            decorated = option(decorated)
        return decorated

    return decorate
