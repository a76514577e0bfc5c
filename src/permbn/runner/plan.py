"""One walk through a study's plan, which checks it and counts what is left to do."""

from dataclasses import dataclass, field
from typing import Any

from permbn.runner.execute import prerequisites
from permbn.runner.identity import parts_of, task_key
from permbn.runner.store import Store
from permbn.runner.study import Input, Study, Task

MAX_VALUES = 25


@dataclass
class Survey:
    """What a plan holds.

    Attributes:
        missing: the planned tasks that are not stored.
        shared: the keys of the prerequisites that those need and that are not stored.
        axes: the first distinct values of each key of the cells.
        inputs: checksums by name.
        modules: where the tasks' functions and objects are defined.
    """

    tasks: int = 0
    missing: int = 0
    shared: set[str] = field(default_factory=set)
    axes: dict[str, list[Any]] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    modules: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        shared = f", after {len(self.shared):,} that they share" if self.shared else ""
        stored = self.tasks - self.missing
        return f"{self.tasks:,} tasks: {stored:,} stored, {self.missing:,} to run{shared}."

    def grid(self) -> str:
        """The axes, one to a line."""
        lines = []
        for key, values in self.axes.items():
            shown = [*values[:-1], "..."] if len(values) > MAX_VALUES else values
            lines.append(f"  {key}: {', '.join(map(str, shown))}")
        return "\n".join(lines)


def survey(study: Study, store: Store) -> Survey:
    """Walk the whole plan, so that a mistake anywhere in it is raised before any work."""
    found = Survey()
    for task in study.plan():
        found.tasks += 1
        if task_key(task) not in store:
            found.missing += 1
            _note_shared(task, store, found.shared)
        for key, value in task.cell.items():
            values = found.axes.setdefault(key, [])
            if len(values) <= MAX_VALUES and value not in values:
                values.append(value)
        for part in parts_of(task):
            if isinstance(part, Input):
                found.inputs[part.name] = part.checksum
            found.modules.add(getattr(part, "__module__", "builtins"))
    return found


def _note_shared(task: Task, store: Store, keys: set[str]) -> None:
    for key, prerequisite in prerequisites([task]).items():
        if key not in keys and key not in store:
            keys.add(key)
            _note_shared(prerequisite, store, keys)
