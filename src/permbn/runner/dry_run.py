"""What a run would do, and how long that would take."""

import random
from collections.abc import Iterator, Sequence
from contextlib import chdir
from datetime import timedelta
from itertools import compress
from multiprocessing import TimeoutError as TooSlow
from pathlib import Path
from tempfile import TemporaryDirectory

from permbn.runner.backends import Local
from permbn.runner.config import Config, picked
from permbn.runner.execute import Executor
from permbn.runner.forecast import MIN_TIMED
from permbn.runner.run import as_yaml, check
from permbn.runner.sources import plugins_of
from permbn.runner.store import Store

#: After the tasks that the forecast needs, so many more are timed, unless those took this long.
EXTRA_TASKS, EXTRA_SECONDS = 30, 5
TIMEOUT_SECONDS = 120


def dry_run(points: Sequence[Config]) -> Iterator[str]:
    """Yield the keys of a single run, each point's plan, and at last the time for them all."""
    plans, first = [check(point) for point in points], points[0]
    if len(points) == 1:
        yield as_yaml(picked(first.settings))
    for point, plan in zip(points, plans, strict=True):
        yield f"{point.output}: {plan}\n{plan.grid()}"
    tasks = [task for plan in plans for task in plan.named.values()]
    plugins = plugins_of(module for plan in plans for module in plan.modules)
    backend = Local(first.jobs, plugins, TIMEOUT_SECONDS)
    with TemporaryDirectory() as scratch, chdir(first.directory):
        executor = Executor(tasks, backend, Store(Path(scratch), below=Store(first.store)))
        waiting = random.Random(0).sample([*executor.pending.values()], len(executor.pending))
        if not waiting:
            return
        telling = [*compress(waiting, executor.forecast.telling([task] for task in waiting))]
        try:
            executor.run(lambda: None, only=telling + waiting[:MIN_TIMED])
            if executor.forecast.spent < EXTRA_SECONDS:
                executor.run(lambda: None, only=waiting[:EXTRA_TASKS])
        except TooSlow:
            yield f"No estimate of the time: one task took over {TIMEOUT_SECONDS} seconds."
            return
    for failure in list(executor.failures.values())[:1]:
        yield f"Of the tasks that were timed, {len(executor.failures):,} failed: {failure.error}"
    if (left := executor.forecast.seconds()) is not None:
        workers = min(backend.workers, len(waiting))
        clock = timedelta(seconds=round((left + executor.forecast.spent) / workers))
        yield (
            f"About {clock} with jobs={backend.workers}, by {len(waiting) - len(executor.pending)} "
            "timed tasks. Starting, compiling and drawing come on top."
        )
