"""What an experiment implements, and what the runner does with it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True, eq=False)
class Input:
    """Data read from outside, such as a network or a digit set, that travels with its tasks.

    Attributes:
        name: what the manifest calls it.
        checksum: stands for ``value`` in a task's identity, so it must change whenever that does.
        value: anything that pickles. The task's function receives this.
    """

    name: str
    checksum: str
    value: Any


@dataclass(frozen=True, eq=False)
class Task:
    """One call of a pure function, which may run on a machine that shares no disk with the driver.

    Its result is stored under a digest of the arguments and of the code: the modules of the
    function and of any object among the arguments, and all that those import.

    Attributes:
        function: a module-level function. It returns rows, as anything that ``pd.DataFrame``
            accepts, with JSON values in the cells. Timings go in columns whose names end in
            ``seconds``. Without a column ``seconds``, the call's CPU time is spread over the rows.
        cell: the task's place in the grid. These become the first columns of its rows, and its name
            in their column ``task``. They are neither passed to the function nor part of the key.
        arguments: the keyword arguments, the seed among them. Each is a JSON value, a small object
            such as a test, an `Input`, or another `Task`. That other task runs first, once for all
            that name it; it may return any JSON value, which is passed on and makes no rows.
        batch: tasks with the same batch, unless it is ``None``, go to one worker together,
            where they can share what a ``functools.lru_cache`` holds.
        repeatable: whether the arguments fix the result. If not, ``permbn verify`` leaves it out.
    """

    function: Callable[..., Any]
    cell: Mapping[str, Any]
    arguments: Mapping[str, Any]
    batch: Hashable = None
    repeatable: bool = True


@dataclass(frozen=True, eq=False)
class Observations:
    """A run's measures in the form that ``permbn report`` compares.

    Attributes:
        rows: one for each cell and ``repeat``, the independent unit. Two rows are a pair if they
            agree in ``repeat``, in the text ``sample``, and in the checksum of any input that
            their first label names.
        labels: words for the columns that name a cell. By default the first makes the panels, the
            second the x axis and the last the lines.
        measures: words for the columns that can be compared. The first is the default.
        titles: words for some of the labels' values.
        units: what the repeats are.
        parts: further columns that describe a cell, and go into the tables.
    """

    rows: pd.DataFrame
    labels: Mapping[str, str]
    measures: Mapping[str, str]
    titles: Mapping[str, str] = field(default_factory=dict)
    units: str = "repeats"
    parts: tuple[str, ...] = ()

    def words(self, column: str) -> str:
        return {**self.labels, **self.measures}.get(column, column.replace("_", " "))


@dataclass(kw_only=True)
class Study(ABC):
    """An experiment. A subclass is a dataclass, and its fields are the schema of its config.

    ``conf/experiment/NAME.yaml`` names the subclass under ``study`` and gives every field a value.
    """

    experiment: str
    scale: str
    seed: int

    @abstractmethod
    def plan(self) -> Iterator[Task]:
        """Check the config, raising `InputError`, and yield the tasks in the order of their rows.

        The runner walks the plan to the end before any work, and runs the tasks in another order.
        """

    @abstractmethod
    def present(self, rows: pd.DataFrame, folder: Path) -> str:
        """Write ``tables/``, ``figures/`` and ``report.md``; return a few lines for the terminal.

        The rows of failed tasks are absent, and the inputs may no longer be on this machine. It
        must import nothing that the config names, as the folder may be a stranger's.
        """

    def observe(self, rows: pd.DataFrame) -> Observations | None:
        """What runs and methods are compared by, in pairs where they share samples."""
        return None

    def remeasure(self, rows: pd.DataFrame, definitions: Mapping[str, Any]) -> pd.DataFrame:
        """The rows with a column for each of these files of ``measure/``, if it can have them."""
        return rows

    def summarise(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A simpler way than `observe`: a few means, which are compared unpaired.

        The columns are one or more labels (the last makes a figure's lines, the others its
        panels), then the measure under its own name, then its standard error ``se``.
        """
        return pd.DataFrame()
