"""Counting a small table 64 rows at a time, from a set of rows for each level of each column."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from permbn.numerics.arrays import Codes, Ints
from permbn.numerics.compiled import kernel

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
    sets = np.zeros((columns, levels, -(-rows // 64) * 8), np.uint8)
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
    return covered and size * (rows / 64 + 24) <= 1.8 * rows


@kernel
def fill_bins_from_sets(
    sets: Words, first: int, last: int, size: int, sizes: Ints, query: Ints, mask: Words, bins: Ints
) -> None:
    """Count rows first..last in bin 1 + their cell's index. ``mask`` is scratch space."""
    y, width, every = query[1], len(query), ~np.uint64(0)
    end = (last + 63) // 64
    for start in range(first // 64, end, BLOCK_WORDS):
        words = min(BLOCK_WORDS, end - start)
        for line in range(size // sizes[y]):
            # A line of the table fixes x and the given variables, the last of which varies first.
            rest, own = line // sizes[query[0]], sets[query[0], line % sizes[query[0]], start:]
            for i in range(words):
                mask[i] = own[i]
            for position in range(width - 1, 1, -1):
                variable = query[position]
                rest, own = rest // sizes[variable], sets[variable, rest % sizes[variable], start:]
                for i in range(words):
                    mask[i] &= own[i]
            if start == first // 64:
                mask[0] &= every << np.uint64(first % 64)
            if start + words == end:
                mask[words - 1] &= every >> np.uint64(64 * end - last)
            for level in range(sizes[y]):
                count, own = 0, sets[y, level, start:]
                for i in range(words):
                    count += bit_count(mask[i] & own[i])
                bins[1 + line * sizes[y] + level] += count
