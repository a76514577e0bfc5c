"""``permbn compile``: compiling kernels before they are needed, side by side."""

import json
import os
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING

import click

from permbn.writing.progress import progress

if TYPE_CHECKING:
    from permbn.numerics.signatures import Form

#: Each further process must first import the compiler, so more would gain little.
MAX_PROCESSES = 6


@click.command("compile", short_help="Compile now what the other commands would at first use.")
def command() -> None:
    """Compile permbn's inner loops for this machine, and keep them for every later run.

    Without this, each command compiles those that it needs when it is first used.
    """
    compile_ahead()
    click.echo("Everything is compiled.")


def compile_ahead(tasks: Iterable[str] | None = None) -> None:
    """Compile what these tasks, or all, lack. See `numerics.signatures`."""
    from permbn.numerics.signatures import forms_by_task

    known = forms_by_task()
    forms = {repr(own): own for task in (known if tasks is None else tasks) for own in known[task]}
    if not (waiting := deque(own for own in forms.values() if not own.is_stored())):
        return
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with progress(len(waiting), "parts compiled", quiet=0.1) as advance:
        count = min(cores, len(waiting), MAX_PROCESSES) - 1
        helpers = [Thread(target=_delegate, args=(waiting, advance)) for _ in range(count)]
        for helper in helpers:
            helper.start()
        try:
            for form in _taken(waiting):
                form.compile()
                advance()
        finally:
            waiting.clear()
            for helper in helpers:
                helper.join()


def _taken(waiting: "deque[Form]") -> Iterator["Form"]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()


def _delegate(waiting: "deque[Form]", advance: Callable[[], None]) -> None:
    """numba compiles one kernel at a time in a process. If this one fails, first use compiles."""
    words, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    with subprocess.Popen(words, 0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child:
        assert child.stdin and child.stdout
        child.stdout.readline()  # It takes no form before it has started.
        with suppress(BrokenPipeError):
            for form in _taken(waiting):
                child.stdin.write(f"{json.dumps(form)}\n".encode())
                if not child.stdout.readline():
                    break
                advance()
        child.kill()


if __name__ == "__main__":
    import gc

    from permbn.numerics.signatures import Form

    gc.disable()
    while True:
        Form(*json.loads(input("ready\n"))).compile()
