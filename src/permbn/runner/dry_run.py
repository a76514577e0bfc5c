"""What a run would do, and how long that would take."""

import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import chdir
from datetime import timedelta
from multiprocessing import TimeoutError as TooSlow
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from numba.core.event import install_timer

from permbn.runner.backends import Local
from permbn.runner.config import Config, picked
from permbn.runner.execute import Executor
from permbn.runner.identity import task_key
from permbn.runner.plan import lacking
from permbn.runner.run import as_yaml, check
from permbn.runner.sources import plugins_of
from permbn.runner.store import Store
from permbn.runner.study import Task
from permbn.runner.worker import Failure

#: Random tasks are timed a round at a time, until there are enough or they have taken long enough.
ROUND, ENOUGH_TASKS, ENOUGH_SECONDS = 20, 100, 2
TIMEOUT_SECONDS = 120
#: What it costs to send a task and store its result.
OVERHEAD_SECONDS = 0.001


def dry_run(points: Sequence[Config]) -> Iterator[str]:
    """Yield the keys of a single run, each point's plan, and at last the time for them all."""
    plans, first = [check(point) for point in points], points[0]
    if len(points) == 1:
        yield as_yaml(picked(first.settings))
    for point, plan in zip(points, plans, strict=True):
        yield f"{point.output}: {plan}\n{plan.grid()}"
    planned = (task for plan in plans for task in plan.named.values())
    tasks = list({task_key(task): task for task in lacking(planned, Store(first.store))}.values())
    sizes, seconds = Counter(task.batch for task in tasks if task.batch is not None), list[float]()
    sample = [
        Task(_timed, {}, {"_call": task.function, "_share": sizes[task.batch], **task.arguments})
        for task in random.Random(0).sample(tasks, min(len(tasks), ENOUGH_TASKS))
    ]
    plugins = plugins_of(module for plan in plans for module in plan.modules)
    backend = Local(first.jobs, plugins, TIMEOUT_SECONDS)
    with TemporaryDirectory() as scratch, chdir(first.directory):
        for some in (sample[start : start + ROUND] for start in range(0, len(sample), ROUND)):
            try:
                (executor := Executor(some, backend, Store(Path(scratch)))).run(lambda: None)
            except TooSlow:
                yield f"No estimate of the time: one task took over {TIMEOUT_SECONDS} seconds."
                return
            for rows in map(executor.rows, some):
                if isinstance(rows, Failure):
                    yield f"No estimate of the time, as a task failed: {rows.error}"
                    return
                seconds.append(rows[0]["seconds"] + OVERHEAD_SECONDS)
            if sum(seconds) > ENOUGH_SECONDS:
                break
    if seconds:
        total = fmean(seconds) * len(tasks) / min(backend.workers, len(tasks))
        yield (
            f"About {timedelta(seconds=round(total))} with jobs={backend.workers}, by "
            f"{len(seconds)} timed tasks. Starting, compiling and drawing come on top."
        )


def _timed(_call: Callable[..., Any], _share: int, **arguments: Any) -> list[dict[str, float]]:
    """A second call finds the data drawn, which a batch of ``_share`` tasks pays for once."""
    modules, compiling, start = len(sys.modules), list[float](), time.monotonic()
    # numba takes this lock to compile a kernel, and to load a stored one.
    with install_timer("numba:compiler_lock", compiling.append):
        _call(**arguments)
    first, start = time.monotonic() - start, time.monotonic()
    _call(**arguments)
    second = time.monotonic() - start
    warm = not compiling and len(sys.modules) == modules
    return [{"seconds": second + warm * (first - second) / max(_share, 1)}]
