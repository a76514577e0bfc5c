"""Computing the tasks that the store lacks."""

import random
import sys
from collections import defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing
from itertools import chain
from threading import Timer
from typing import Any

from permbn.runner.backends import Backend
from permbn.runner.identity import task_key
from permbn.runner.store import Store
from permbn.runner.study import Task
from permbn.runner.worker import Call, Failure
from permbn.writing.progress import progress

MAX_BATCH = 200
MAX_DEATHS = 20
PATIENCE_SECONDS = 10
Batch = list[Task]


class Executor:
    """Runs tasks, each after its prerequisites, and stores each result as it arrives."""

    def __init__(self, tasks: Iterable[Task], backend: Backend, store: Store) -> None:
        self.backend, self.store = backend, store
        tasks = list(tasks)
        self._planned = set(map(task_key, tasks))
        self.pending = lacking(tasks, store)
        self.failures: dict[str, Failure] = {}
        self._queue: deque[Batch] = deque()
        self._blocked: dict[str, list[Batch]] = defaultdict(list)
        self._deaths = 0

    def run(self, quiet: float = 0) -> None:
        """Compute the pending tasks, and show the progress after ``quiet`` seconds."""
        groups: dict[Hashable, Batch] = defaultdict(list)
        depths: dict[str, int] = {}
        for key, task in self.pending.items():
            # A batch holds tasks of one depth, so that none waits for another in it.
            depths[key] = sum(depths.get(task_key(own), -1) + 1 for own in _needs(task).values())
            groups[key if task.batch is None else (task.batch, depths[key])].append(task)
        # In random order, the pace so far foretells the rest. A group's parts stay together, since
        # a worker keeps only the last few samples that it drew.
        shuffled = random.Random(0).sample([*groups.values()], len(groups))
        # The driver cannot tell when workers are compiling, so it explains a slow start.
        slow = "No task has finished yet. On first use, workers compile their code, and save it."
        self._timer = Timer(PATIENCE_SECONDS, print, [slow], {"file": sys.stderr})
        if self.backend.workers > 1:
            self._timer.start()
        try:
            with progress(len(self._planned & self.pending.keys()), quiet=quiet) as self._advance:
                for batch in (part for group in shuffled for part in _split(group, MAX_BATCH)):
                    self._offer(batch)
                self._drain()
        finally:
            self._timer.cancel()

    def rows(self, task: Task) -> list[dict[str, Any]] | Failure:
        """A task's rows, each led by its cell, or why it has none."""
        key = task_key(task)
        try:
            return [{**task.cell, **record} for record in self.store.get(key)]
        except KeyError:
            return self.failures.get(key, Failure("Its stored result was deleted during the run."))

    def _offer(self, batch: Batch) -> None:
        """Put a batch at the front of the queue, or let it wait for a prerequisite."""
        needs = {task: [*map(task_key, _needs(task).values())] for task in batch}
        if unmet := [key for keys in needs.values() for key in keys if key in self.pending]:
            self._blocked[unmet[-1]].append(batch)
            return
        for task, keys in needs.items():
            if causes := [self.failures[key] for key in keys if key in self.failures]:
                self._record(task, causes[0])
        if ready := [task for task in batch if task_key(task) in self.pending]:
            self._queue.appendleft(ready)

    def _call(self, task: Task) -> Call:
        results = {name: self.store.get(task_key(own)) for name, own in _needs(task).items()}
        key, arguments = task_key(task), {**task.arguments, **results}
        return Call(key, task.function, arguments, key in self._planned)

    def _drain(self) -> None:
        """Run the queue. Batches lost with a worker are retried together, then a task at a time."""
        while self._queue:
            again = deque(self._attempt(self._queue))
            while again:
                for task in chain.from_iterable(self._attempt(again)):
                    if self._attempt(deque([[task]])):
                        error = "Its worker died: it crashed, or ran out of memory."
                        self._record(task, Failure(error))

    def _attempt(self, queue: deque[Batch]) -> list[Batch]:
        """Take batches from the queue and run them. Return those that a worker's death lost."""
        sent: dict[str, Batch] = {}  # By a batch's first key.

        def feed() -> Iterator[list[Call]]:
            while queue:
                batch = queue.popleft()
                sent[task_key(batch[0])] = batch
                yield [*map(self._call, batch)]

        try:
            with closing(self.backend.map(feed())) as answers:
                for outcomes in answers:
                    batch = sent.pop(next(iter(outcomes)))
                    # The batch ran out of time: the rest goes back in pieces of the size that fit.
                    queue.extendleft(reversed(_split(batch[len(outcomes) :], len(outcomes))))
                    for task, outcome in zip(batch, outcomes.values(), strict=False):
                        self._record(task, outcome)
        except BrokenExecutor as error:
            self._deaths += 1
            if self._deaths == MAX_DEATHS:
                raise ChildProcessError(
                    f"Workers died {MAX_DEATHS} times. If memory is short, lower jobs. "
                    "Finished tasks are stored, and the same command resumes from them."
                ) from error
        return list(sent.values())

    def _record(self, task: Task, result: bytes | Failure) -> None:
        key = task_key(task)
        if isinstance(result, Failure):
            self.failures[key] = result
        else:
            self.store.put(key, result)
        del self.pending[key]
        self._timer.cancel()
        for batch in self._blocked.pop(key, []):
            self._offer(batch)
        if key in self._planned:
            self._advance()


def lacking(tasks: Iterable[Task], store: Store) -> dict[str, Task]:
    """By their keys, the tasks that are not stored, each after such of its prerequisites."""
    found: dict[str, Task] = {}
    for task in tasks:
        if (key := task_key(task)) not in store:
            found |= lacking(_needs(task).values(), store) | {key: task}
    return found


def _needs(task: Task) -> dict[str, Task]:
    return {name: own for name, own in task.arguments.items() if isinstance(own, Task)}


def _split(batch: Batch, size: int) -> list[Batch]:
    return [batch[start : start + size] for start in range(0, len(batch), size)]
