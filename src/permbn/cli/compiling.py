"""Telling the user why a first command is slow."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from permbn.cli.options import note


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
                note("Compiling for this machine, which can take half a minute. It is done once.")

        def on_end(self, ended: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
