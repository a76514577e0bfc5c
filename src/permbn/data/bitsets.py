"""Counting a small table 64 rows at a time, from a set of rows for each level of each column."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from permbn.numerics.arrays import Codes, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import LANES, aligned, bit_counts, both, full, load, store, total

Words = NDArray[np.uint64]

# Up to this many levels, the sets take no more memory than the codes.
MOST_LEVELS = 16
# Shorter data sets gain less than the sets cost to make.
FEWEST_ROWS = 256
# Words counted at a time, so that a query's sets stay in the processor's cache.
BLOCK_WORDS = 256


def level_sets(codes: Codes, sizes: Ints) -> Words:
    """Bit r of ``sets[column, level]`` says that row r has that level.

    ``sizes`` has a row for each data set. Columns with too many levels get only some sets.
    """
    columns, rows = codes.shape
    levels = sizes[sizes <= MOST_LEVELS].max(initial=0) if rows >= FEWEST_ROWS * len(sizes) else 0
    # One row is spare, as there may be no sets.
    memory = aligned(columns * levels + 1, rows // 64 + 1).view(np.uint8)
    memory[:] = 0
    sets = memory[1:].reshape(columns, levels, memory.shape[1])
    for level in range(levels):
        sets[:, level, : -(-rows // 8)] = np.packbits(codes == level, axis=1, bitorder="little")
    return sets.view(np.uint64)


def _bit_count(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, words: builder.ctpop(*words)


bit_count: Any = intrinsic(_bit_count)


@kernel
def suits_sets(sets: Words, rows: int, size: float, sizes: Ints, query: Ints) -> bool:
    """Whether the query's columns have sets, and a pass for each cell beats one over the rows."""
    covered = True
    for variable in query:
        covered &= sizes[variable] <= sets.shape[1]
    return covered and size * (rows / 64 + 24) <= 5 * rows


@kernel
def fill_bins_from_sets(
    sets: Words, first: int, last: int, size: int, sizes: Ints, query: Ints, mask: Words, bins: Ints
) -> None:
    """Count rows first..last in bin 1 + their cell's index. ``mask`` is scratch space."""
    x, y, end = query[0], query[1], (last + 63) // 64
    for start in range(first // (64 * LANES) * LANES, end, BLOCK_WORDS):
        words = min(BLOCK_WORDS, end - start)
        for i in range(words + -words % LANES):
            mask[0, i] = _below(last - 64 * (start + i)) & ~_below(first - 64 * (start + i))
        for stratum in range(size // (sizes[x] * sizes[y])):
            rest, level, counts = np.uint32(stratum), np.uint32(0), full(1.0)
            for position in range(len(query) - 1, 1, -1):  # The last one varies first.
                variable, counts = query[position], full(0.0)
                rest, level = divmod(rest, np.uint32(sizes[variable]))
                for i in range(0, words, LANES):
                    within = load(mask, (position < len(query) - 1, i))
                    within = both(within, load(sets, (variable, level, start + i)))
                    store(mask, (1, i), within)
                    counts += bit_counts(within)
            for row in range(sizes[x] if total(counts) else 0):
                for column in range(sizes[y]):
                    counts = full(0.0)
                    for i in range(0, words, LANES):
                        cell = both(
                            load(sets, (x, row, start + i)), load(sets, (y, column, start + i))
                        )
                        counts += bit_counts(both(cell, load(mask, (len(query) > 2, i))))
                    bins[np.uint32(1 + (stratum * sizes[x] + row) * sizes[y] + column)] += int(
                        total(counts)
                    )


@kernel
def _below(count: int) -> np.uint64:
    """A word whose first ``count`` bits are set, as far as it has them."""
    return ~np.uint64(0) if count >= 64 else np.uint64((1 << max(count, 0)) - 1)
