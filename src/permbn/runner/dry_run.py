"""What a run would do, and how long that would take."""

import math
import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from joblib import effective_n_jobs
from numba.core.event import install_timer

from permbn.runner.backends import Local
from permbn.runner.config import Config, picked
from permbn.runner.execute import Executor, lacking
from permbn.runner.run import as_yaml, check
from permbn.runner.store import Store
from permbn.runner.study import Task
from permbn.runner.worker import Failure

#: Random tasks are timed for `ENOUGH_SECONDS`, and on to `FEW_TASKS` unless they are slow.
FEW_TASKS, MANY_TASKS, ENOUGH_SECONDS, LONG_SECONDS = 20, 100, 2, 30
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
    if tasks := [*lacking(planned, Store(first.store)).values()]:
        yield _estimate(tasks, effective_n_jobs(first.jobs))


def _estimate(tasks: list[Task], workers: int) -> str:
    sizes, seconds = Counter(task.batch for task in tasks if task.batch is not None), list[float]()
    with TemporaryDirectory() as scratch:
        for task in random.Random(0).sample(tasks, min(len(tasks), MANY_TASKS)):
            arguments = {"_call": task.function, "_share": sizes[task.batch], **task.arguments}
            timed = Task(_timed, {}, arguments)
            (executor := Executor([timed], Local(1, ()), Store(Path(scratch)))).run(quiet=math.inf)
            if isinstance(rows := executor.rows(timed), Failure):
                return f"No estimate of the time, as a task failed: {rows.error}"
            seconds.append(rows[0]["seconds"] + OVERHEAD_SECONDS)
            if sum(seconds) > (LONG_SECONDS if len(seconds) < FEW_TASKS else ENOUGH_SECONDS):
                break
    total = fmean(seconds) * len(tasks) / min(workers, len(tasks))
    return (
        f"About {timedelta(seconds=round(total))} with jobs={workers}, by {len(seconds)} timed "
        "tasks. Starting, compiling and drawing come on top."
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
