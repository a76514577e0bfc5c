"""Counting a query in several data sets at once."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.data.bitsets import Words
from permbn.data.counting import COUNT, STRATUM, Counter, count_cells, table_size
from permbn.numerics.arrays import Codes, Ints
from permbn.numerics.compiled import kernel


class Stack(NamedTuple):
    """Data sets one below the other, on the union of their columns.

    Data set d has rows ``starts[d]`` to ``starts[d + 1]`` of ``codes``, and ``sizes[d, column]``
    levels: none in a column that it lacks. ``sets`` are the `level_sets` of ``codes``.
    """

    codes: Codes
    starts: NDArray[np.int64]
    sizes: Ints
    sets: Words


@kernel
def stack_cells(
    stack: Stack, query: Ints, counter: Counter, cells: Ints, ends: Ints, filled: bool
) -> float:
    """Count every data set; the cells of set d are ``cells[ends[d] : ends[d + 1]]``.

    Returns the sum of the nominal degrees of freedom of those that have rows. ``filled`` is as
    for `count_cells`.
    """
    df = 0.0
    for d in range(len(stack.sizes)):
        sizes, start = stack.sizes[d], ends[d]
        first, last = stack.starts[d], stack.starts[d + 1]
        ends[d + 1] = start + count_cells(
            stack.codes, stack.sets, first, last, sizes, query, counter, cells[start:], filled
        )
        if ends[d + 1] > start:
            df += nominal_df(sizes, query)
            if start > 0:
                # Strata of different data sets must not share a number.
                own = cells[start : ends[d + 1]]
                shift = cells[start - 1, STRATUM] + 1 - own[0, STRATUM]
                for k in range(len(own)):
                    own[k, STRATUM] += shift
    return df


@kernel
def power(stack: Stack, query: Ints, cells: Ints, ends: Ints, counted: bool) -> float:
    """The sum over the data sets of the rows per cell. Before counting, all rows are taken."""
    total = 0.0
    for d in range(len(stack.sizes)):
        size, rows = table_size(stack.sizes[d], query), stack.starts[d + 1] - stack.starts[d]
        if counted:
            rows = cells[ends[d] : ends[d + 1], COUNT].sum()
        total += rows / size if size else 0.0
    return total


@kernel
def nominal_df(sizes: Ints, query: Ints) -> float:
    """(levels of x - 1)(levels of y - 1) times the joint levels of the given variables."""
    pair = (sizes[query[0]] - 1.0) * (sizes[query[1]] - 1.0)
    return float(pair * table_size(sizes, query[2:])) if pair > 0 else 0.0
