"""What happens in a worker: calls come in, packed results go back."""

import copy
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import pandas as pd
from joblib import parallel_config
from numba.core.event import install_timer
from threadpoolctl import ThreadpoolController

from permbn.runner.store import pack
from permbn.runner.study import Input

#: A batch hands back what it has after this long, so that results do not wait to be stored.
BATCH_SECONDS = 1.0


@dataclass(frozen=True)
class Call:
    """A task whose prerequisites have been replaced by their results.

    Attributes:
        stands_for: 0, or the size of the batch for which this lone call is timed.
    """

    key: str
    function: Callable[..., Any]
    arguments: dict[str, Any]
    makes_rows: bool
    stands_for: int


@dataclass(frozen=True)
class Failure:
    """Why a task has no result."""

    error: str
    traceback: str = ""


#: By the calls' keys, in their order: a result, and its seconds unless it compiled or imported.
Outcomes = dict[str, tuple[bytes | Failure, float | None]]


def run_batch(calls: Sequence[Call]) -> Outcomes:
    """The outcomes of the first calls: all of them, unless `BATCH_SECONDS` run out."""
    deadline = time.monotonic() + BATCH_SECONDS
    outcomes = {}
    # One thread: the cores are taken by other workers, and sums must not depend on their number.
    # That holds for a plug-in's own use of joblib too.
    with _thread_pools(len(sys.modules)).limit(limits=1), parallel_config("sequential"):
        for call in calls:
            outcomes[call.key] = (_timed if call.stands_for else _run)(call)
            if time.monotonic() > deadline:
                break
    return outcomes


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()


def _timed(call: Call) -> tuple[bytes | Failure, float | None]:
    """A second call finds all compiled, and the data drawn, which a batch pays for once."""
    (_, first), (result, second) = _run(call), _run(call)
    return result, second and second + max((first or 0) - second, 0) / call.stands_for


def _run(call: Call) -> tuple[bytes | Failure, float | None]:
    start, modules, compiling = time.monotonic(), len(sys.modules), list[float]()
    try:
        # numba takes this lock to compile a kernel, and to load a stored one.
        with install_timer("numba:compiler_lock", compiling.append):
            result = packed(call)
    except (Exception, SystemExit) as error:
        return Failure(f"{type(error).__name__}: {error}", traceback.format_exc()), None
    return result, None if compiling or len(sys.modules) != modules else time.monotonic() - start


def packed(call: Call) -> bytes:
    """The call's result, as it is stored."""
    # Copies, so that a test object that keeps state cannot carry it to the next task.
    arguments = {
        name: value.value if isinstance(value, Input) else copy.deepcopy(value)
        for name, value in call.arguments.items()
    }
    start = time.process_time()
    result = call.function(**arguments)
    seconds = time.process_time() - start
    return pack(_records(result, seconds) if call.makes_rows else result)


def _records(result: Any, seconds: float) -> list[dict[str, Any]]:
    # Making a frame takes longer than the cheapest tasks do.
    if not (isinstance(result, list) and all(isinstance(row, dict) for row in result)):
        result = pd.DataFrame(result).to_dict("records")
    return [{**row, "seconds": row.get("seconds", seconds / len(result))} for row in result]
