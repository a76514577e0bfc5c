"""Computing the tasks that the store lacks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import count, groupby, islice

from permbn.runner.backends import Backend, Numbered, WorkerDiedError
from permbn.runner.identity import task_key
from permbn.runner.store import Store
from permbn.runner.study import Task
from permbn.runner.worker import Call, Failure

#: Tasks in hand per worker. The plan is read this far ahead, which bounds the driver's memory.
WINDOW = 2000
MAX_BATCH = 200
MAX_DEATHS = 20


def prerequisites(tasks: Iterable[Task]) -> dict[str, Task]:
    """The distinct tasks among these tasks' arguments, by key."""
    arguments = (argument for task in tasks for argument in task.arguments.values())
    return {task_key(argument): argument for argument in arguments if isinstance(argument, Task)}


class Executor:
    """Runs tasks on a back end and stores each result as it arrives.

    Attributes:
        failures: by key, the tasks that raised, crashed their worker or lack a prerequisite.
    """

    def __init__(self, backend: Backend, store: Store, advance: Callable[[], None]) -> None:
        self.backend, self.store, self.advance = backend, store, advance
        self.failures: dict[str, Failure] = {}
        self._deaths = 0

    def run(self, tasks: Iterable[Task], *, makes_rows: bool = True) -> None:
        """Compute those of ``tasks`` that are not stored, after their prerequisites."""
        keyed = ((task_key(task), task) for task in tasks)
        missing = (
            pair for pair in keyed if pair[0] not in self.store and pair[0] not in self.failures
        )
        while window := dict(islice(missing, WINDOW * self.backend.workers)):
            self.run(prerequisites(window.values()).values(), makes_rows=False)
            queue = deque(self._batches(window, makes_rows))
            window.clear()
            self._drain(queue)

    def _batches(self, tasks: dict[str, Task], makes_rows: bool) -> Iterator[list[Call]]:
        # Without workers a batch saves nothing, and a task alone is stored the sooner.
        size = MAX_BATCH if self.backend.workers > 1 else 1
        for batch, members in groupby(tasks.items(), key=lambda pair: pair[1].batch):
            calls = (self._call(key, task, makes_rows) for key, task in members)
            yield from _split([call for call in calls if call], 1 if batch is None else size)

    def _call(self, key: str, task: Task, makes_rows: bool) -> Call | None:
        arguments = dict(task.arguments)
        for name, argument in task.arguments.items():
            if isinstance(argument, Task):
                if cause := self.failures.get(task_key(argument)):
                    self._record(key, Failure(dict(task.cell), cause.error, cause.traceback))
                    return None
                arguments[name] = self.store.get(task_key(argument))
        return Call(key, dict(task.cell), task.function, arguments, makes_rows)

    def _drain(self, queue: deque[list[Call]]) -> None:
        """A death may be chance, so the lost batches get a second try together, then one by one."""
        while queue:
            again = deque(self._attempt(queue))
            while again:
                suspects = [call for batch in self._attempt(again) for call in batch]
                for call in suspects:
                    if self._attempt(deque([[call]])):
                        error = "Its worker died: it crashed, or ran out of memory."
                        self._record(call.key, Failure(call.cell, error))

    def _attempt(self, queue: deque[list[Call]]) -> list[list[Call]]:
        """Take batches from the queue and run them. Return those that a worker's death lost."""
        sent: dict[int, list[Call]] = {}

        def feed() -> Iterator[Numbered]:
            for number in count():
                if not queue:
                    return
                sent[number] = queue.popleft()
                yield number, sent[number]

        try:
            with closing(self.backend.map(feed())) as answers:
                for number, outcomes in answers:
                    calls = sent.pop(number)
                    for call, outcome in zip(calls, outcomes, strict=False):
                        self._record(call.key, outcome)
                    # The batch ran out of time: the rest goes back in pieces of the size that fit.
                    queue.extendleft(reversed(_split(calls[len(outcomes) :], len(outcomes))))
        except WorkerDiedError as error:
            self._deaths += 1
            if self._deaths == MAX_DEATHS:
                raise ChildProcessError(
                    f"Workers died {MAX_DEATHS} times. If memory is short, lower jobs. "
                    "Finished tasks are stored, and the same command resumes from them."
                ) from error
        return list(sent.values())

    def _record(self, key: str, outcome: bytes | Failure) -> None:
        if isinstance(outcome, Failure):
            self.failures[key] = outcome
        else:
            self.store.put(key, outcome)
        self.advance()


def _split(calls: list[Call], size: int) -> list[list[Call]]:
    return [calls[start : start + size] for start in range(0, len(calls), size)]
