"""Naming an option in a message: as a flag to the user of a command, else as a keyword."""

import shlex
from contextvars import ContextVar

#: Whether a command is running.
COMMAND_LINE = ContextVar("command_line", default=False)
_KIND_FLAGS = {"numbers": "numeric", "labels": "categorical"}


def option(name: str, value: object = ...) -> str:
    """``--case merge`` or ``case='merge'``. Without a value, the option's name alone."""
    if not COMMAND_LINE.get():
        return f"{name}={'...' if value is ... else repr(value)}"
    flag = name.replace("_", "-")
    if value is ... or isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    values = value if isinstance(value, list) else [value]
    return " ".join(f"--{flag} {shlex.quote(str(each))}" for each in values)


def declaration(name: str, kind: str) -> str:
    """How to say that a column holds "numbers" or "labels"."""
    return option(_KIND_FLAGS[kind], name) if COMMAND_LINE.get() else option("kinds", {name: kind})
