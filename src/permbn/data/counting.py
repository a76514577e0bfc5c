"""From rows to the non-empty cells of a query's tables.

A cell is a row (stratum, x, y, count). Cells come out in lexicographic order of (given
variables, x, y), so nothing downstream depends on the order of the rows.
"""

from typing import NamedTuple

import numpy as np

from permbn.data.bitsets import BLOCK_WORDS, Words, bit_count, fill_bins_from_sets, suits_sets
from permbn.data.encoding import MAX_LEVELS
from permbn.data.recall import Memory, keep, new_memory, recall, worth_keeping
from permbn.numerics.arrays import Codes, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import aligned, nonzero_bits
from permbn.numerics.sorting import WHOLE, sort_by_digit

STRATUM, X, Y, COUNT = range(4)
# Rows are keyed a block at a time, so that the keys stay in the first-level cache.
BLOCK = 2048
# Past these sizes of table, sorting the rows beats scanning the empty cells.
BINS_PER_ROW = 32
MAX_BINS = 1 << 20


class Counter(NamedTuple):
    """Scratch space for counting. ``bins[1:]`` is all zeros between queries."""

    bins: Ints
    short_keys: Codes
    keys: Ints
    order: Ints
    spare: Ints
    starts: Ints
    mask: Words
    memory: Memory


def new_counter(rows: int) -> Counter:
    """Scratch space for one array of codes, with ``rows`` rows."""
    sizes = (1 + min(BINS_PER_ROW * rows + 1024, MAX_BINS) + 64, BLOCK, rows, rows, MAX_LEVELS + 1)
    bins, keys, order, spare, starts = (np.zeros(size, np.int32) for size in sizes)
    short_keys, mask = np.empty(BLOCK, np.int16), aligned(3, BLOCK_WORDS).view(np.uint64)
    return Counter(bins, short_keys, keys, order, spare, starts, mask, new_memory(rows))


@kernel
def table_size(sizes: Ints, query: Ints) -> float:
    """The cells of the declared table, as a float because it can pass any integer."""
    size = 1.0
    for variable in query:
        size *= sizes[variable]
    return size


@kernel
def count_cells(
    codes: Codes,
    sets: Words,
    first: int,
    last: int,
    sizes: Ints,
    query: Ints,
    counter: Counter,
    cells: Ints,
    filled: bool,
) -> int:
    """Fill ``cells`` from rows first..last that are complete in ``query``; return their number.

    ``query`` is (x, y, given...), all different. ``cells`` needs one row more than the data has.
    ``filled`` says that `fill_bins` has counted them already.
    """
    size, bins = table_size(sizes, query), counter.bins
    if size == 0:
        return 0
    if size > BINS_PER_ROW * (last - first) + 1024 or size > MAX_BINS:
        rows = _sort_rows(codes, first, last, sizes, query, counter)
        return _count_runs(codes, query, counter.order[:rows], cells)
    if not filled:
        fill_bins(codes, sets, first, last, sizes, query, counter)
    return _drain_bins(bins, int(size), sizes[query[0]], sizes[query[1]], cells)


@kernel
def fill_bins(
    codes: Codes, sets: Words, first: int, last: int, sizes: Ints, query: Ints, counter: Counter
) -> None:
    """Count rows first..last in ``counter.bins``, which must have room for the table."""
    size, bins = table_size(sizes, query), counter.bins
    table, memorable = bins[1 : 1 + int(size)], worth_keeping(last - first, size)
    if memorable and recall(counter.memory, first, sizes, query, table):
        return
    if suits_sets(sets, last - first, size, sizes, query):
        fill_bins_from_sets(sets, first, last, int(size), sizes, query, counter.mask, bins)
    elif size < 2**15:  # Twice as many of these keys fit a vector instruction.
        _fill_bins(codes, first, last, sizes, query, counter.short_keys, bins)
    else:
        _fill_bins(codes, first, last, sizes, query, counter.keys, bins)
    if memorable:
        keep(counter.memory, first, query, table)


@kernel
def _fill_bins(
    codes: Codes, first: int, last: int, sizes: Ints, query: Ints, keys: Ints | Codes, bins: Ints
) -> None:
    """Count each row in bin 1 + its cell's index, or in bin 0 if a value is missing."""
    width, narrow = len(query), keys.dtype.type
    for start in range(first, last, BLOCK):
        rows = min(BLOCK, last - start)
        column = codes[query[2 % width], start : start + rows]
        for i in range(rows):
            keys[i] = column[i]
        for position in range(3, width + 2):
            variable = query[position % width]
            column, size = codes[variable, start : start + rows], sizes[variable]
            one = narrow(position == width + 1)  # The last pass turns a key into its bin.
            for i in range(rows):
                key, code = keys[i], narrow(column[i])
                keys[i] = narrow((key * size + code if narrow(key | code) >= 0 else -1) + one)
        for i in range(rows):
            bins[np.uint32(keys[i])] += 1


@kernel
def _drain_bins(bins: Ints, size: int, x_levels: int, y_levels: int, cells: Ints) -> int:
    """List the non-empty bins as cells, and empty them. Bins are read in whole blocks of 64."""
    # Multiplying by these and shifting divides any position under MAX_BINS exactly.
    per_x, per_y, filled = (1 << 40) // x_levels + 1, (1 << 40) // y_levels + 1, 0
    for start in range(0, size, 64):
        block, used = bins[1 + start :], nonzero_bits(bins, 1 + start)
        while used != 0:
            i = bit_count(np.uint64(~used & (used - 1)))
            used &= used - 1
            line = (start + i) * per_y >> 40
            stratum, at = line * per_x >> 40, np.uint32(filled)
            cells[at, STRATUM], cells[at, X] = stratum, line - stratum * x_levels
            cells[at, Y], cells[at, COUNT] = start + i - line * y_levels, block[np.uint32(i)]
            block[np.uint32(i)] = 0
            filled += 1
    return filled


@kernel
def _sort_rows(
    codes: Codes, first: int, last: int, sizes: Ints, query: Ints, counter: Counter
) -> int:
    """Put the complete rows in ``counter.order`` by (given, x, y), and return their number."""
    order, spare, starts = counter.order, counter.spare, counter.starts
    rows, width = last - first, len(query)
    # Each pass of this radix sort swaps the two lists.
    if width % 2:
        order, spare = spare, order
    for i in range(rows):
        order[i] = first + i
    for step in range(width):
        variable = query[1 - step if step < 2 else width + 1 - step]
        own = starts[: sizes[variable] + 1]
        rows = sort_by_digit(codes[variable], 0, WHOLE, order[:rows], own, spare)
        order, spare = spare, order
    return rows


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
