"""Counting a small table 64 rows at a time, from a set of rows for each level of each column."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from permbn.numerics.arrays import Codes, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.simd import LANES, NO_BITS, add_bits, aligned, both, full, load, store, total

Words = NDArray[np.uint64]

# Up to this many levels, the sets take no more memory than the codes.
MOST_LEVELS = 16
# Shorter data sets gain less than the sets cost to make.
FEWEST_ROWS = 256
# Words counted at a time, so that a query's sets stay in the processor's cache.
BLOCK_WORDS = 256


def level_sets(codes: Codes, sizes: Ints) -> Words:
    """Bit r of ``sets[column, level]`` says that row r has that level.

    After the levels comes the set of the rows that are not missing.
    ``sizes`` has a row for each data set. Columns with too many levels get only some sets.
    """
    columns, rows = codes.shape
    levels = sizes[sizes <= MOST_LEVELS].max(initial=0) if rows >= FEWEST_ROWS * len(sizes) else 0
    sets = aligned(columns * (levels + 1), rows // 64 + 1 if levels else 1).view(np.uint8)
    sets = sets.reshape(columns, levels + 1, -1)
    sets[:] = 0
    for level in range(levels + 1 if levels else 0):
        has = codes == level if level < levels else codes >= 0
        sets[:, level, : -(-rows // 8)] = np.packbits(has, axis=1, bitorder="little")
    return sets.view(np.uint64)


def _bit_count(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda context, builder, _, words: builder.ctpop(*words)


bit_count: Any = intrinsic(_bit_count)


@kernel
def suits_sets(sets: Words, rows: int, size: float, sizes: Ints, query: Ints) -> bool:
    """Whether the query's columns have sets, and a pass for each cell beats one over the rows."""
    covered = True
    for variable in query:
        covered &= sizes[variable] < sets.shape[1]
    return covered and size * (rows / 64 + 24) <= 3.5 * rows


@kernel
def fill_bins_from_sets(
    sets: Words, first: int, last: int, size: int, sizes: Ints, query: Ints, mask: Words, bins: Ints
) -> None:
    """Count rows first..last in bin 1 + their cell's index. ``mask`` is scratch space."""
    x, y, end = query[0], query[1], (last + 63) // 64
    x_levels, y_levels = sizes[x], sizes[y]
    for start in range(first // (64 * LANES) * LANES, end, BLOCK_WORDS):
        words = min(BLOCK_WORDS, end - start)
        for i in range(words + -words % LANES):
            within = _below(last - 64 * (start + i)) & ~_below(first - 64 * (start + i))
            mask[0, i] = within & sets[y, -1, start + i]
        for stratum in range(size // (x_levels * y_levels)):
            rest, level, own = np.uint32(stratum), np.uint32(0), mask[0]
            for position in range(len(query) - 1, 1, -1):  # The last one varies first.
                rest, level = divmod(rest, np.uint32(sizes[query[position]]))
                _intersect(own, sets[query[position], level], start, words, mask[1])
                own = mask[1]
            # Most cells of a sparse table need no pass, as their stratum or row has no rows left.
            in_stratum = _count_shared(own, sets[x, -1], start, words)
            for row in range(x_levels):
                if not in_stratum:
                    break
                _intersect(own, sets[x, row], start, words, mask[2])
                left = in_stratum
                if row < x_levels - 1:
                    left = _count_shared(own, sets[x, row], start, words)
                in_stratum, at = in_stratum - left, 1 + (stratum * x_levels + row) * y_levels
                for column in range(y_levels - 1):
                    if not left:
                        break
                    count = _count_shared(mask[2], sets[y, column], start, words)
                    bins[np.uint64(at + column)] += count
                    left -= count
                bins[np.uint64(at + y_levels - 1)] += left


@kernel
def _intersect(block: Words, whole: Words, start: int, words: int, shared: Words) -> None:
    """Of a block of words, and those of a whole set from ``start``."""
    for i in range(0, words, LANES):
        store(shared, i, both(load(block, i), load(whole, start + i)))


@kernel
def _count_shared(block: Words, whole: Words, start: int, words: int) -> int:
    counts = full(NO_BITS)
    for i in range(0, words, LANES):
        counts = add_bits(counts, both(load(block, i), load(whole, start + i)))
    return int(total(counts - NO_BITS))


@kernel
def _below(count: int) -> np.uint64:
    """A word whose first ``count`` bits are set, as far as it has them."""
    return ~np.uint64(0) if count >= 64 else np.uint64((1 << max(count, 0)) - 1)
