"""Contingency tables as arrays, for tests written in Python."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from permbn.data.counting import (
    COUNT,
    STRATUM,
    Ints,
    X,
    Y,
    new_counter,
    table_size,
)
from permbn.data.dataset import Dataset
from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.independence.kernels.batch import Stack, stack_cells

MAX_TABLE_CELLS = 100_000_000


@dataclass(frozen=True)
class Levels:
    """The declared domain of a query, whether or not every level was observed.

    Attributes:
        x, y: the numbers of levels of X and Y (the largest, when data sets are stacked).
        strata: the number of joint levels of the given variables.
        df: the nominal degrees of freedom, (x - 1)(y - 1) strata, summed over data sets.
    """

    x: int
    y: int
    strata: float
    df: float


def level_counts(datasets: Sequence[Dataset], names: Sequence[str]) -> Ints:
    """The number of levels by data set and column; 0 where a data set lacks the column."""
    counts = [dict(zip(data.names, map(len, data.levels), strict=True)) for data in datasets]
    return np.array([[own.get(name, 0) for name in names] for own in counts], np.int32)


def stack_data(datasets: Sequence[Dataset], names: Sequence[str]) -> Stack:
    """Put data sets one below the other on the columns ``names``, which they may lack."""
    starts = np.cumsum([0, *map(len, datasets)])
    sizes = level_counts(datasets, names)
    if len(datasets) == 1 and datasets[0].names == tuple(names):
        return Stack(np.ascontiguousarray(datasets[0].codes), starts, sizes)
    codes = np.full((len(names), starts[-1]), MISSING, np.int16)
    column = {name: position for position, name in enumerate(names)}
    for d, data in enumerate(datasets):
        for name, values in zip(data.names, data.codes, strict=True):
            if name in column:
                codes[column[name], starts[d] : starts[d + 1]] = values
    return Stack(codes, starts, sizes)


class Tabulator:
    """Counts queries on one stack, reusing its scratch space."""

    def __init__(self, stack: Stack) -> None:
        rows = int(stack.starts[-1])
        self.stack = stack
        self.counter = new_counter(rows)
        self.cells = np.empty((rows + 1, 4), np.int32)
        self.ends = np.zeros(len(stack.starts), np.int32)

    def tabulate(self, query: Ints) -> tuple[NDArray[np.int64], Levels, float]:
        """The observed strata's tables, the declared levels, and the rows per declared cell."""
        power, df = stack_cells(self.stack, query, self.counter, self.cells, self.ends)
        cells = self.cells[: self.ends[-1]]
        sizes = self.stack.sizes[np.diff(self.ends) > 0]
        x, y = sizes[:, query[:2]].max(axis=0, initial=0).tolist()
        levels = Levels(x, y, sum(table_size(own, query[2:]) for own in sizes), df)
        observed, strata = np.unique(cells[:, STRATUM], return_inverse=True)
        if len(observed) * x * y > MAX_TABLE_CELLS:
            raise InputError(
                f"A test written in Python would need {len(observed):,} tables of {x} by {y}; "
                f"the limit is {MAX_TABLE_CELLS:,} cells. Bin the variables or use a built-in test."
            )
        tables = np.zeros((len(observed), x, y), np.int64)
        tables[strata, cells[:, X], cells[:, Y]] = cells[:, COUNT]
        return tables, levels, power


def tabulate(datasets: Sequence[Dataset], query: Sequence[str]) -> tuple[NDArray[np.int64], Levels]:
    """The tables of (x, y, given...) over the observed strata of all the data sets."""
    tabulator = Tabulator(stack_data(datasets, query))
    return tabulator.tabulate(np.arange(len(query), dtype=np.int32))[:2]


def to_cells(tables: NDArray[np.int64]) -> Ints:
    """The non-empty cells of ``tables[stratum, x, y]``, as the kernels take them."""
    tables = np.asarray(tables)
    if tables.ndim != 3 or (tables < 0).any() or (tables % 1 != 0).any():
        raise InputError("Tables must be an array of counts with axes (stratum, x, y).")
    where = np.nonzero(tables)
    return np.ascontiguousarray(np.column_stack([*where, tables[where]]), np.int32)
