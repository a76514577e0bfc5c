"""Where batches run: in this process, or in worker processes on this machine."""

import gc
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from joblib import Parallel, delayed, effective_n_jobs, parallel_config

from permbn.runner.sources import Source, install
from permbn.runner.worker import Call, Outcomes, run_batch


class Backend(Protocol):
    """Runs batches."""

    workers: int

    def map(self, batches: Iterator[list[Call]]) -> Generator[Outcomes]:
        """Yield each batch's outcomes as it ends. A worker's death raises `BrokenExecutor`."""


class Local:
    """``jobs`` worker processes, or this process alone if that is 1."""

    def __init__(self, jobs: int, plugins: Sequence[Source]) -> None:
        self.workers: int = effective_n_jobs(jobs)
        self.plugins = tuple(plugins)

    def map(self, batches: Iterator[list[Call]]) -> Generator[Outcomes]:
        if self.workers == 1:
            # Here a batch saves no time, and would delay storing its results.
            yield from (run_batch(calls[:1]) for calls in batches)
            return
        # joblib reuses an earlier run's workers only if these are the same.
        state = os.getpid(), tuple(sys.path), Path.cwd(), self.plugins
        with parallel_config("loky", inner_max_num_threads=1), warnings.catch_warnings():
            # joblib's advice when a run stops early is meant for a programmer.
            warnings.filterwarnings("ignore", category=UserWarning, module="joblib")
            parallel = Parallel(
                self.workers,
                return_as="generator_unordered",
                batch_size=1,
                max_nbytes=None,
                initializer=_start_worker,
                initargs=state,
            )
            with _ignoring_ctrl_c():
                answers = parallel(map(delayed(run_batch), batches))
            yield from answers


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Workers started here ignore Ctrl-C, which reaches every process. The driver stops them."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _start_worker(driver: int, path: tuple[str, ...], cwd: Path, plugins: list[Source]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    sys.path[:] = path
    os.chdir(cwd)
    install(plugins)
    gc.set_threshold(200_000)  # Importing and compiling make many objects, and little garbage.
    threading.Thread(target=_exit_with, args=(driver,), daemon=True).start()


def _exit_with(driver: int) -> None:
    """A driver that is killed outright cannot stop its workers, so they watch for that."""
    while os.getppid() == driver:
        time.sleep(0.2)
    os._exit(1)
