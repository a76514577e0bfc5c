"""A study's tasks by name."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

from permbn.errors import InputError, listed
from permbn.runner.identity import parts_of, task_key
from permbn.runner.sources import Source, plugins_of
from permbn.runner.store import Store
from permbn.runner.study import Input, Study, Task

MAX_TASKS = 1_000_000
MAX_VALUES = 25


@dataclass(frozen=True)
class Plan:
    """A study's tasks.

    Attributes:
        named: the tasks in the order of their rows, by the names that those rows give them.
        missing: how many of them are not stored.
        inputs: checksums by name.
        plugins: the users' modules that the study and its tasks may run.
    """

    named: dict[str, Task]
    missing: int
    inputs: dict[str, str]
    plugins: tuple[Source, ...]

    def __str__(self) -> str:
        tasks = len(self.named)
        return f"{tasks:,} tasks: {tasks - self.missing:,} stored, {self.missing:,} to run."

    def grid(self) -> str:
        """The values of each key of the cells, a key to a line."""
        axes: dict[str, dict[str, None]] = {}
        for task in self.named.values():
            for key, value in task.cell.items():
                if value is not None:
                    axes.setdefault(key, {})[str(value)] = None
        return "\n".join(f"  {key}: {listed(values, MAX_VALUES)}" for key, values in axes.items())


def survey(study: Study, store: Store) -> Plan:
    """Walk the whole plan, so that a mistake anywhere in it is raised before any work."""
    tasks = list(islice(study.plan(), MAX_TASKS + 1))
    if len(tasks) > MAX_TASKS:
        raise InputError(f"A run is limited to {MAX_TASKS:,} tasks. Split it by a sweep.")
    named, counts, inputs, modules = {}, Counter[str](), {}, {type(study).__module__}
    for task in tasks:
        counts[name := describe_cell(task.cell)] += 1
        named[name if counts[name] == 1 else f"{name} #{counts[name]}"] = task
        for part in parts_of(task):
            if isinstance(part, Input):
                inputs[part.name], part = part.checksum, part.value
            modules.add(getattr(part, "__module__", None) or "builtins")
    missing = sum(task_key(task) not in store for task in tasks)
    return Plan(named, missing, inputs, plugins_of(modules))


def describe_cell(cell: Mapping[str, Any]) -> str:
    """A task's place in the grid."""
    return " ".join(f"{key}={value}" for key, value in cell.items() if value is not None)
