"""From rows to the non-empty cells of a query's tables.

A cell is a row (stratum, x, y, count). Cells come out in lexicographic order of (given
variables, x, y), so nothing downstream depends on the order of the rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.compiled import inlined, kernel
from permbn.data.encoding import MAX_LEVELS, Codes

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]

STRATUM, X, Y, COUNT = range(4)
# Rows are keyed a block at a time, so that the keys stay in the first-level cache.
BLOCK = 2048


class Counter(NamedTuple):
    """Scratch space for counting. ``bins`` is all zeros between queries."""

    bins: Ints
    keys: Ints
    order: Ints
    spare: Ints
    starts: Ints


def new_counter(rows: int) -> Counter:
    """Scratch space for data sets of up to ``rows`` rows."""
    sizes = (_dense_limit(rows) + 1, BLOCK, rows, rows, MAX_LEVELS + 1)
    return Counter(*(np.zeros(size, np.int32) for size in sizes))


@kernel
def _dense_limit(rows: int) -> int:
    """The table size past which sorting the rows beats scanning the empty cells."""
    return min(12 * rows + 256, 1 << 20)


@kernel
def table_size(sizes: Ints, query: Ints) -> float:
    """The cells of the declared table, as a float because it can pass any integer."""
    size = 1.0
    for variable in query:
        size *= sizes[variable]
    return size


@kernel
def count_cells(
    codes: Codes, first: int, last: int, sizes: Ints, query: Ints, counter: Counter, cells: Ints
) -> int:
    """Fill ``cells`` from rows first..last that are complete in ``query``; return their number.

    ``query`` is (x, y, given...), and ``cells`` needs one row more than there are data rows.
    """
    size = table_size(sizes, query)
    if size == 0:
        return 0
    if size <= _dense_limit(last - first):
        _fill_bins(codes, first, last, sizes, query, counter.keys, counter.bins)
        return _drain_bins(counter.bins, int(size), sizes[query[0]], sizes[query[1]], cells)
    order = _sort_rows(codes, first, last, sizes, query, counter)
    return _count_runs(codes, query, order, cells)


@kernel
def _fill_bins(
    codes: Codes, first: int, last: int, sizes: Ints, query: Ints, keys: Ints, bins: Ints
) -> None:
    """Count each row in bin 1 + its cell's index, or in bin 0 if a value is missing."""
    width = len(query)
    for start in range(first, last, BLOCK):
        rows = min(BLOCK, last - start)
        for i in range(rows):
            keys[i] = 0
        for position in range(2, width + 2):
            variable = query[position if position < width else position - width]
            column, size = codes[variable, start : start + rows], sizes[variable]
            for i in range(rows):
                key, code = keys[i], np.int32(column[i])
                keys[i] = np.int32(key * size + code) if np.int32(key | code) >= 0 else -1
        for i in range(rows):
            bins[np.uint32(keys[i] + 1)] += 1


@kernel
def _drain_bins(bins: Ints, size: int, x_levels: int, y_levels: int, cells: Ints) -> int:
    filled, position = 0, 1
    for stratum in range(size // (x_levels * y_levels)):
        for x in range(x_levels):
            for y in range(y_levels):
                # Writing every cell and keeping the non-empty ones needs no branch.
                count, at = bins[np.uint32(position)], np.uint32(filled)
                cells[at, STRATUM], cells[at, X], cells[at, Y] = stratum, x, y
                cells[at, COUNT] = count
                filled += count > 0
                position += 1
    bins[: size + 1] = 0
    return filled


@inlined
def _sort_rows(
    codes: Codes, first: int, last: int, sizes: Ints, query: Ints, counter: Counter
) -> Ints:
    """The complete rows in order of (given, x, y): a radix sort that drops missing values."""
    order, spare, starts = counter.order, counter.spare, counter.starts
    rows, width = last - first, len(query)
    for i in range(rows):
        order[i] = first + i
    for step in range(width):
        variable = query[1 - step if step < 2 else width + 1 - step]
        column, size = codes[variable], sizes[variable]
        starts[: size + 1] = 0
        for i in range(rows):
            starts[np.uint32(column[np.uint32(order[i])] + 1)] += 1
        complete = starts[0] = 0
        for code in range(size):
            starts[code], complete = complete, complete + starts[code + 1]
        for i in range(rows):
            code = column[np.uint32(order[i])]
            if code >= 0:
                spare[np.uint32(starts[code])] = order[i]
                starts[code] += 1
        order, spare, rows = spare, order, complete
    return order[:rows]


@kernel
def _count_runs(codes: Codes, query: Ints, order: Ints, cells: Ints) -> int:
    filled, stratum = 0, 0
    for i in range(len(order)):
        row, previous = np.uint32(order[i]), np.uint32(order[max(i - 1, 0)])
        moved = i == 0
        for position in range(2, len(query)):
            moved |= codes[query[position], row] != codes[query[position], previous]
        x, y = codes[query[0], row], codes[query[1], row]
        if moved or x != cells[filled - 1, X] or y != cells[filled - 1, Y]:
            stratum += moved
            cells[filled, STRATUM], cells[filled, X], cells[filled, Y] = stratum, x, y
            cells[filled, COUNT] = 0
            filled += 1
        cells[filled - 1, COUNT] += 1
    return filled
