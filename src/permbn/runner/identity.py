"""The key under which a task's result is stored: a digest of all that can change it."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import version
from inspect import isclass, isfunction
from typing import Any

import joblib
import numpy as np

from permbn.runner.imports import code_digest
from permbn.runner.study import Input, Task

#: The libraries that tasks compute with.
NUMERICAL = ("numba", "numpy", "pandas", "pgmpy", "scikit-learn", "scipy")


def task_key(task: Task) -> str:
    """A digest of the task's code, its arguments and the libraries' versions."""
    # Every result passes through the worker's module on its way to the store.
    parts = [
        library_versions(),
        code_digest("permbn.runner.worker"),
        task.function,
        dict(task.arguments),
    ]
    text = json.dumps(parts, sort_keys=True, default=_describe)
    return hashlib.blake2b(text.encode(), digest_size=16).hexdigest()


@cache
def library_versions() -> dict[str, str]:
    """The installed versions of `NUMERICAL`."""
    return {name: version(name) for name in NUMERICAL}


def parts_of(value: Any) -> Iterator[Any]:
    """A task's function and arguments, and what they hold, such as the test of a learner."""
    yield value
    if isinstance(value, Task):
        value = [value.function, *value.arguments.values()]
    elif is_dataclass(value) and not isinstance(value, Input | type):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, list | tuple):
        for part in value:
            yield from parts_of(part)


def _describe(value: Any) -> Any:
    """Stand in for what JSON cannot hold."""
    if isinstance(value, Task):
        return {"task": task_key(value)}
    if isinstance(value, Input):
        return {"input": value.checksum}
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isclass(value) or isfunction(value) or hasattr(value, "__wrapped__"):
        return [value.__module__, value.__qualname__, code_digest(value.__module__)]
    if is_dataclass(value):
        state = {field.name: getattr(value, field.name) for field in fields(value)}
        # __post_init__ or a subclass's own __init__ may keep parameters that are not fields.
        return [type(value), state | getattr(value, "__dict__", {})]
    return [type(value), joblib.hash(value)]
