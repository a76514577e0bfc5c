"""Batches on a dask cluster. The workers share no disk with the driver."""

import hashlib
import logging
import pickle
import sys
import threading
from collections.abc import Generator, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager, suppress
from functools import cache, lru_cache, partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Client, KilledWorker, wait

from permbn.errors import InputError
from permbn.runner.identity import library_versions
from permbn.runner.sources import Source, install
from permbn.runner.worker import Call, Outcomes, run_batch

WATCH_SECONDS = 2
Plugins = tuple[Source, ...]


@contextmanager
def connect(address: str, timeout: float, plugins: Plugins) -> Iterator["Cluster"]:
    """Reach the scheduler, or say quickly that it cannot be reached."""
    # dask and its event loop log tracebacks for a lost connection, which we report in one line.
    for name in ("distributed", "distributed.client", "tornado.application", "asyncio"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=timeout)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No dask scheduler answers at {address}. Check backend.address, "
            f"or wait longer with backend.timeout. ({error})"
        ) from error
    with client:
        yield Cluster(client, address, plugins)


class Cluster:
    """The workers of one scheduler."""

    def __init__(self, client: Any, address: str, plugins: Plugins) -> None:
        self.client, self.address, self.plugins = client, address, plugins
        self._await_worker()
        self.workers: int = max(1, sum(client.nthreads().values()))

    def map(self, batches: Iterator[list[Call]]) -> Generator[Outcomes]:
        answer = partial(_answer, self.plugins, _installation())
        running: set[Any] = set()
        try:
            while True:
                # Two for each worker, so that none is idle while its answer travels.
                for calls in islice(batches, 2 * self.workers - len(running)):
                    # As bytes: a worker can unpickle the calls only once it has the plug-ins.
                    running.add(self.client.submit(answer, pickle.dumps(calls), pure=False))
                if not running:
                    return
                done, running = self._wait(running)
                yield from (future.result() for future in done)
        except KilledWorker as error:
            raise BrokenExecutor from error
        except (CancelledError, OSError) as error:
            raise ConnectionError(
                f"Lost the dask scheduler at {self.address}. Finished tasks are stored, "
                "and the same command resumes from them."
            ) from error

    def _wait(self, running: set[Any]) -> Any:
        """The futures that are done and the others, once any is done."""
        while True:
            with suppress(TimeoutError):
                return wait(running, WATCH_SECONDS, "FIRST_COMPLETED")
            self._await_worker()

    def _await_worker(self) -> None:
        """Say so if there is no worker, as dask would wait in silence."""
        if not self.client.nthreads():
            print(f"Waiting for a worker to join {self.address}.", file=sys.stderr)
            self.client.wait_for_workers(1)


@cache
def _installation() -> dict[str, str]:
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    # A wheel has conf/ inside the package, and a checkout has it outside.
    code = b"".join(path.read_bytes() for path in sources if path.parent.name != "conf")
    return {"permbn": hashlib.sha256(code).hexdigest()[:8], **library_versions()}


# The rest runs on the workers.

# pgmpy samples from NumPy's global generator, which two threads would disturb for each other.
_ONE_AT_A_TIME = threading.Lock()


def _answer(plugins: Plugins, expected: dict[str, str], calls: bytes) -> Outcomes:
    if differing := _installation().items() - expected.items():
        name, version = min(differing)
        raise InputError(
            f"A dask worker has {name} {version} and the driver has {expected[name]}, so "
            "their results may differ. Install the same on both, and restart the workers."
        )
    with _ONE_AT_A_TIME:
        _install(plugins)
        return run_batch(pickle.loads(calls))


@lru_cache(maxsize=1)
def _install(plugins: Plugins) -> TemporaryDirectory[str]:
    """Make these sources importable, in place of an earlier run's. The cache keeps the folder."""
    folder = TemporaryDirectory(prefix="permbn-plugins-")
    install([source.write(Path(folder.name)) for source in plugins])
    return folder
