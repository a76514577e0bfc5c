"""How long the remaining tasks will take.

The times of a grid's tasks differ a thousandfold, so the mean of the first ones says little. A
task's time is taken as a product, with a factor for its network, one for its learner, and so on.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from permbn.runner.plan import axes
from permbn.runner.study import Task

#: What it costs to send a task and store its result.
OVERHEAD_SECONDS = 0.001
#: Draws each factor towards 1, so that a few timings fix many factors.
RIDGE = 0.3
MIN_TIMED = 4
MAX_FACTORS = 60
Factors = frozenset[tuple[str, str]]


class Forecast:
    """Learns the factors from the tasks that have ended."""

    def __init__(self, tasks: Collection[Task]) -> None:
        self._keys = [key for key, values in axes(tasks).items() if _sets_cost(values)]
        self._left = Counter(map(self._factors, tasks))
        self._timed, self._seconds = Counter[Factors](), dict.fromkeys(self._left, 0.0)

    def _factors(self, task: Task) -> Factors:
        own = ((key, str(task.cell[key])) for key in self._keys if key in task.cell)
        return frozenset([("", getattr(task.function, "__name__", "")), *own])

    def telling(self, batches: Iterable[Sequence[Task]]) -> list[bool]:
        """Whether each batch has a factor that those before it lack. Such ones should run first."""
        seen, answers = set[tuple[str, str]](), []
        for batch in batches:
            answers.append(not seen.issuperset(own := set().union(*map(self._factors, batch))))
            seen |= own
        return answers

    def note(self, task: Task, seconds: float | None) -> None:
        """Count a task as ended. Its time is None if it failed, compiled or imported."""
        self._left[own := self._factors(task)] -= 1
        if seconds is not None:
            self._timed[own] += 1
            self._seconds[own] += seconds + OVERHEAD_SECONDS

    @property
    def spent(self) -> float:
        return sum(self._seconds.values())

    def seconds(self) -> float | None:
        """The time that one worker needs for the rest, once every factor in it has been timed."""
        known, left = list(set().union(*self._timed)), +self._left
        if not left:
            return 0.0
        if self._timed.total() < MIN_TIMED or not set().union(*left).issubset(known):
            return None
        timed, rest = (
            np.array([[factor in own for factor in known] for own in kinds], float)
            for kinds in (self._timed, left)
        )
        counts = np.array([*self._timed.values()])
        spent = np.array([self._seconds[own] for own in self._timed])
        logs = np.log(spent / counts)
        normal = timed.T @ timed + RIDGE * np.eye(len(known))
        weights = np.linalg.solve(normal, timed.T @ (logs - logs.mean()))
        # Scaled so that the timed tasks' sum comes out right.
        scale = spent.sum() / (counts @ np.exp(timed @ weights))
        return float(scale * np.exp(rest @ weights) @ [*left.values()])


def _sets_cost(values: Collection[str]) -> bool:
    """Consecutive numbers are taken to count repeats, which cost the same."""
    numbers = [int(value) for value in values if value.isdecimal()]
    counting = len(numbers) == len(values) and max(numbers) - min(numbers) < len(numbers)
    return not counting and len(values) <= MAX_FACTORS
