"""A task's key: a digest of its arguments, the libraries' versions and the code that it can run."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, partial
from importlib.metadata import version
from inspect import isclass, ismethod
from typing import Any
from weakref import WeakKeyDictionary

import joblib
import numpy as np

from permbn.runner.sources import Source, checksum, imported, is_permbn, parsed, plugins_of
from permbn.runner.study import Input, Task

#: The libraries that tasks compute with.
NUMERICAL = ("numba", "numpy", "pandas", "pgmpy", "scikit-learn", "scipy")
#: A learner can read a path, and a graph can show itself, but only a plug-in may ask that of them.
READING_AND_DRAWING = {
    "permbn.reading.formats",
    *(f"permbn.graphs.{name}" for name in ("page", "picture", "summary", "view")),
}

_KEYS: WeakKeyDictionary[Task, str] = WeakKeyDictionary()


def task_key(task: Task) -> str:
    """A digest of all that can change the task's result."""
    if task not in _KEYS:
        # Every result passes through this function on its way to the store.
        packing = code_digest("permbn.runner.worker")
        parts = [library_versions(), packing, task.function, dict(task.arguments)]
        text = json.dumps(parts, sort_keys=True, default=_describe)
        _KEYS[task] = hashlib.blake2b(text.encode(), digest_size=16).hexdigest()
    return _KEYS[task]


@cache
def library_versions() -> dict[str, str]:
    """The installed versions of `NUMERICAL`."""
    return {name: version(name) for name in NUMERICAL}


def parts_of(value: Any) -> Iterator[Any]:
    """A task's function and arguments, and what they hold, such as the test of a learner."""
    yield value
    if not isinstance(value, str | int | float | Input):
        state = value if isinstance(value, list | tuple | Mapping) else _state(value) or ()
        for part in state.values() if isinstance(state, Mapping) else state:
            yield from parts_of(part)


def _state(value: Any) -> dict[str, Any] | None:
    if isinstance(value, partial):
        return {"function": value.func, "first": value.args, "named": value.keywords}
    if ismethod(value):
        return {"function": value.__func__, "of": value.__self__}
    if is_dataclass(value) and not isclass(value):
        # __post_init__ or a subclass's own __init__ may keep parameters that are not fields.
        state = {field.name: getattr(value, field.name) for field in fields(value)}
        return state | getattr(value, "__dict__", {})
    return None


def _describe(value: Any) -> Any:
    """Stand in for what JSON cannot hold."""
    if isinstance(value, Task):
        return {"task": task_key(value)}
    if isinstance(value, Input):
        return {"input": value.checksum, "type": type(value.value)}
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if hasattr(value, "__qualname__") and not ismethod(value):
        module = getattr(value, "__module__", None) or "builtins"
        return [module, value.__qualname__, code_digest(module)]
    return [type(value), _state(value) or joblib.hash(value)]


def code_digest(module: str) -> str:
    """A digest of `code_of` a module."""
    return _digest(module, plugins_of([module]))


@cache
def _digest(module: str, plugins: tuple[Source, ...]) -> str:
    """``plugins`` is only for the cache: unlike permbn, they may be edited in one session."""
    digest = hashlib.sha256()
    for own in code_of(module):
        script = own.path.with_suffix(".R")
        parts = own.module, parsed(own)[0], script.exists() and checksum(script)
        digest.update(json.dumps(parts).encode())
    return digest.hexdigest()


def code_of(module: str) -> tuple[Source, ...]:
    """The module and what it imports, as far as a task can run it."""
    unused = READING_AND_DRAWING if is_permbn(module) else {"permbn.running"}
    return imported([module], unused.__contains__)
