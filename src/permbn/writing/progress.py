"""Progress and time left, on standard error."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

LOG_SECONDS, BAR_SECONDS = 15, 0.5
MIN_STEPS = 5


@contextmanager
def progress(total: int, unit: str = "tasks", quiet: float = 0) -> Iterator[Callable[[], None]]:
    """Yield the function to call after each step. A terminal gets a bar, and a log gets lines.

    Nothing is shown of the first ``quiet`` seconds, and then nothing is left behind at the end.
    The time left follows from the pace so far, so the steps should be alike or in random order.
    """
    # Imported here, since a command that shows no progress starts sooner without them.
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    start = shown = time.monotonic()
    steps: list[float] = []
    bar = bars.Progress(
        bars.BarColumn(),
        bars.TextColumn("{task.description}"),
        console=console,
        transient=quiet > 0,
        refresh_per_second=2,
    )
    line = bar.add_task(f"0/{total:,} {unit}", total=total)

    def advance() -> None:
        nonlocal shown
        steps.append(now := time.monotonic())
        done, as_bar = len(steps), console.is_terminal and now - start >= quiet
        last = done == total and (as_bar or not quiet)
        if not last and now - shown < (BAR_SECONDS if as_bar else LOG_SECONDS):
            return
        shown, text = now, f"{done:,}/{total:,} {unit} in {_clock(now - start)}"
        if MIN_STEPS < done < total:
            # By the later half, as the first steps may compile.
            pace = (now - steps[-1 - done // 2]) / (done // 2)
            text += f", about {_clock(pace * (total - done))} left"
        if as_bar:
            bar.start()
            bar.update(line, completed=done, description=text)
        else:
            console.out(text)

    if console.is_terminal and not quiet:
        bar.start()
    try:
        yield advance
    finally:
        bar.live.stop()


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
