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
from threadpoolctl import ThreadpoolController

from permbn.runner.store import pack
from permbn.runner.study import Input

#: A batch hands back what it has after this long, so that results do not wait to be stored.
BATCH_SECONDS = 1.0


@dataclass(frozen=True)
class Call:
    """A task whose prerequisites have been replaced by their results."""

    key: str
    function: Callable[..., Any]
    arguments: dict[str, Any]
    makes_rows: bool


@dataclass(frozen=True)
class Failure:
    """Why a task has no result."""

    error: str
    traceback: str = ""


#: By the calls' keys, in their order.
Outcomes = dict[str, bytes | Failure]


def run_batch(calls: Sequence[Call]) -> Outcomes:
    """The outcomes of the first calls: all of them, unless `BATCH_SECONDS` run out."""
    deadline = time.monotonic() + BATCH_SECONDS
    outcomes = {}
    # One thread: the cores are taken by other workers, and sums must not depend on their number.
    # That holds for a plug-in's own use of joblib too.
    with _thread_pools(len(sys.modules)).limit(limits=1), parallel_config("sequential"):
        for call in calls:
            outcomes[call.key] = _run(call)
            if time.monotonic() > deadline:
                break
    return outcomes


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> Any:
    """The search takes milliseconds, so it is repeated only after an import."""
    return ThreadpoolController()


def _run(call: Call) -> bytes | Failure:
    try:
        # Copies, so that a test object that keeps state cannot carry it to the next task.
        arguments = {
            name: value.value if isinstance(value, Input) else copy.deepcopy(value)
            for name, value in call.arguments.items()
        }
        start = time.process_time()
        result = call.function(**arguments)
        seconds = time.process_time() - start
        return pack(_records(result, seconds) if call.makes_rows else result)
    except (Exception, SystemExit) as error:
        return Failure(f"{type(error).__name__}: {error}", traceback.format_exc())


def _records(result: Any, seconds: float) -> list[dict[str, Any]]:
    # Making a frame takes longer than the cheapest tasks do.
    if not (isinstance(result, list) and all(isinstance(row, dict) for row in result)):
        result = pd.DataFrame(result).to_dict("records")
    return [{**row, "seconds": row.get("seconds", seconds / len(result))} for row in result]
