"""Counting the tasks of a plan that the store lacks, and computing them."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, groupby, islice
from typing import Any

from permbn.runner.backends import Backend
from permbn.runner.identity import parts_of, task_key
from permbn.runner.store import Store
from permbn.runner.study import Input, Study, Task
from permbn.runner.worker import Call, Failure

MAX_VALUES = 25
#: The plan is read this many tasks ahead per worker, which bounds the driver's memory.
WINDOW = 2000
MAX_BATCH = 200
MAX_DEATHS = 20


@dataclass
class Survey:
    """What a plan holds.

    Attributes:
        missing: the planned tasks that are not stored.
        axes: the first distinct values of each key of the cells.
        inputs: checksums by name.
        modules: where the tasks' functions and objects are defined.
    """

    tasks: int = 0
    missing: int = 0
    axes: dict[str, list[Any]] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    modules: set[str] = field(default_factory=set)

    def __str__(self) -> str:
        stored = self.tasks - self.missing
        return f"{self.tasks:,} tasks: {stored:,} stored, {self.missing:,} to run."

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
        found.missing += task_key(task) not in store
        for key, value in task.cell.items():
            values = found.axes.setdefault(key, [])
            if len(values) <= MAX_VALUES and value not in values:
                values.append(value)
        for part in parts_of(task):
            if isinstance(part, Input):
                found.inputs[part.name] = part.checksum
            found.modules.add(getattr(part, "__module__", "builtins"))
    return found


class Executor:
    """Runs tasks on a back end and stores each result as it arrives.

    ``advance`` is called after each task that makes rows, so not after a prerequisite.
    """

    def __init__(self, backend: Backend, store: Store, advance: Callable[[], None]) -> None:
        self.backend, self.store, self.advance = backend, store, advance
        self.failures: dict[str, Failure] = {}
        self._deaths = self.finished = 0

    def run(self, tasks: Iterable[Task], *, makes_rows: bool = True) -> None:
        """Compute those of ``tasks`` that are not stored, after their prerequisites."""
        keyed = ((task_key(task), task) for task in tasks)
        missing = (
            pair for pair in keyed if pair[0] not in self.store and pair[0] not in self.failures
        )
        while window := dict(islice(missing, WINDOW * self.backend.workers)):
            arguments = (value for task in window.values() for value in task.arguments.values())
            self.run((value for value in arguments if isinstance(value, Task)), makes_rows=False)
            queue = deque(self._batches(window, makes_rows))
            window.clear()
            self._drain(queue)

    def rows(self, task: Task) -> list[dict[str, Any]] | Failure:
        """A task's rows, each led by its cell, or why it has none."""
        key = task_key(task)
        try:
            return [{**task.cell, **record} for record in self.store.get(key)]
        except KeyError:
            gone = "Its stored result was deleted, or its input changed, during the run."
            return self.failures.get(key, Failure(gone))

    def _batches(self, tasks: dict[str, Task], makes_rows: bool) -> Iterator[list[Call]]:
        # Without worker processes a batch saves no time, and would delay storing its results.
        size = MAX_BATCH if self.backend.workers > 1 else 1
        for batch, members in groupby(tasks.items(), key=lambda pair: pair[1].batch):
            calls = (self._call(key, task, makes_rows) for key, task in members)
            yield from _split([call for call in calls if call], 1 if batch is None else size)

    def _call(self, key: str, task: Task, makes_rows: bool) -> Call | None:
        call = Call(key, task.function, dict(task.arguments), makes_rows)
        for name, argument in task.arguments.items():
            if isinstance(argument, Task):
                if cause := self.failures.get(task_key(argument)):
                    self._record(call, cause)
                    return None
                call.arguments[name] = self.store.get(task_key(argument))
        return call

    def _drain(self, queue: deque[list[Call]]) -> None:
        """Run the queue. Batches lost with a worker are retried together, then a task at a time."""
        while queue:
            again = deque(self._attempt(queue))
            while again:
                for call in chain.from_iterable(self._attempt(again)):
                    if self._attempt(deque([[call]])):
                        error = "Its worker died: it crashed, or ran out of memory."
                        self._record(call, Failure(error))

    def _attempt(self, queue: deque[list[Call]]) -> list[list[Call]]:
        """Take batches from the queue and run them. Return those that a worker's death lost."""
        sent: dict[str, list[Call]] = {}  # By a batch's first key.

        def feed() -> Iterator[list[Call]]:
            while queue:
                calls = queue.popleft()
                sent[calls[0].key] = calls
                yield calls

        try:
            with closing(self.backend.map(feed())) as answers:
                for outcomes in answers:
                    calls = sent.pop(next(iter(outcomes)))
                    for call in calls[: len(outcomes)]:
                        self._record(call, outcomes[call.key])
                    # The batch ran out of time: the rest goes back in pieces of the size that fit.
                    queue.extendleft(reversed(_split(calls[len(outcomes) :], len(outcomes))))
        except BrokenExecutor as error:
            self._deaths += 1
            if self._deaths == MAX_DEATHS:
                raise ChildProcessError(
                    f"Workers died {MAX_DEATHS} times. If memory is short, lower jobs. "
                    "Finished tasks are stored, and the same command resumes from them."
                ) from error
        return list(sent.values())

    def _record(self, call: Call, outcome: bytes | Failure) -> None:
        if isinstance(outcome, Failure):
            self.failures[call.key] = outcome
        else:
            self.store.put(call.key, outcome)
        self.finished += 1
        if call.makes_rows:
            self.advance()


def _split(calls: list[Call], size: int) -> list[list[Call]]:
    return [calls[start : start + size] for start in range(0, len(calls), size)]
