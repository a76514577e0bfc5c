"""Progress and time left, on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

LOG_SECONDS, BAR_SECONDS = 15, 0.5
MIN_STEPS = 5
_BAR, _LINE = 16, 79


@contextmanager
def progress(total: int, unit: str = "tasks", quiet: float = 0) -> Iterator[Callable[[], None]]:
    """Yield the function to call after each step. A terminal gets a bar, and a log gets lines.

    Nothing is shown of the first ``quiet`` seconds, and then nothing is left behind at the end.
    The time left follows from the pace so far, so the steps should be alike or in random order.
    """
    start = shown = time.monotonic()
    steps: list[float] = []
    terminal = bool(sys.stderr and sys.stderr.isatty())

    def draw(text: str) -> None:
        # The cursor goes back, so that the next bar or message writes over this one.
        print(text.ljust(_LINE), end="\r", file=sys.stderr, flush=True)

    def advance() -> None:
        nonlocal shown
        steps.append(now := time.monotonic())
        done, as_bar = len(steps), terminal and now - start >= quiet
        last = done == total and not quiet
        if not last and now - shown < (BAR_SECONDS if as_bar else LOG_SECONDS):
            return
        shown, text = now, f"{done:,}/{total:,} {unit} in {_clock(now - start)}"
        if MIN_STEPS < done < total:
            # By the later half, as the first steps may compile.
            pace = (now - steps[-1 - done // 2]) / (done // 2)
            text += f", about {_clock(pace * (total - done))} left"
        if as_bar and not last:
            draw(f"[{'#' * (_BAR * done // total):{_BAR}}] {text}")
        else:
            print(text.ljust(_LINE * terminal), file=sys.stderr)

    if terminal and not quiet:
        draw(f"0/{total:,} {unit}")
    try:
        yield advance
    finally:
        if terminal:
            draw("")


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
