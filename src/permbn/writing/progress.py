"""Progress and time left, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

LOG_SECONDS = 15


@contextmanager
def progress(total: int, unit: str = "tasks", quiet: float = 0) -> Iterator[Callable[[], None]]:
    """Yield the function to call after each step. A terminal gets a bar, and a log gets lines.

    Nothing is shown of the first ``quiet`` seconds, and then nothing is left behind at the end.
    """
    # Imported here, since a command that shows no progress starts sooner without them.
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    start = logged = first = time.monotonic()
    done = 0
    bar = bars.Progress(
        bars.BarColumn(),
        bars.TextColumn("{task.description}"),
        console=console,
        transient=quiet > 0,
        refresh_per_second=2,
    )
    line = bar.add_task(f"0/{total:,} {unit}", total=total)

    def advance() -> None:
        nonlocal done, logged, first
        done += 1
        now = time.monotonic()
        text = f"{done:,}/{total:,} {unit} in {_clock(now - start)}"
        # The mean of all steps but the first, which may compile. A recent rate swings too widely.
        if done == 1:
            first = now
        else:
            text += f", about {_clock((now - first) * max(total - done, 0) / (done - 1))} left"
        if console.is_terminal and now - start >= quiet:
            bar.start()
            bar.update(line, completed=done, description=text)
        elif now - logged > LOG_SECONDS or (done == total and not quiet):
            console.out(text)
            logged = now

    if console.is_terminal and not quiet:
        bar.start()
    try:
        yield advance
    finally:
        bar.live.stop()


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
