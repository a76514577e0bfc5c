"""Tables that were counted before, for a later query on the same columns in any order.

Over half of a search's queries are such. A table in its bins has the given variables first, then x
and then y.
"""

from typing import NamedTuple

import numpy as np

from permbn.numerics.arrays import Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.splitmix import mix

# Counting again is as quick in a shorter data set, or with fewer rows for each bin.
FEWEST_ROWS, ROWS_PER_BIN = 2048, 8
MOST_KEPT, SLOTS = 1 << 22, 1 << 15
# An entry has its first row, its query's length, that query and its bins.
FIRST, WIDTH, QUERY = range(3)


class Memory(NamedTuple):
    """``kept`` has entries up to ``kept[0]``. A slot has the place of one, or 0."""

    slots: Ints
    kept: Ints


def new_memory(rows: int) -> Memory:
    """An empty memory for the tables of one array of codes, with this many rows."""
    slots, room = (SLOTS, min(256 * rows, MOST_KEPT)) if rows >= FEWEST_ROWS else (1, 1)
    memory = Memory(np.zeros(slots, np.int32), np.empty(room, np.int32))
    memory.kept[0] = 1
    return memory


@kernel
def worth_keeping(rows: int, size: float) -> bool:
    return rows >= FEWEST_ROWS and size <= min(rows / ROWS_PER_BIN, MOST_KEPT / 256)


@kernel
def keep(memory: Memory, first: int, query: Ints, bins: Ints) -> None:
    """Keep the table of the data set that starts at row ``first``. A full memory starts anew."""
    slots, kept = memory
    length = QUERY + len(query) + len(bins)
    if kept[0] + length > len(kept):
        kept[0] = 1
        for slot in range(len(slots)):
            slots[slot] = 0
    entry, slots[_slot(first, query)], kept[0] = kept[kept[0] :], kept[0], kept[0] + length
    entry[FIRST], entry[WIDTH], counts = first, len(query), entry[QUERY + len(query) :]
    for k in range(len(query)):
        entry[QUERY + k] = query[k]
    for k in range(len(bins)):
        counts[k] = bins[k]


@kernel
def recall(memory: Memory, first: int, sizes: Ints, query: Ints, bins: Ints) -> bool:
    """Whether the table was kept. If so, it is now in ``bins``, which were all zeros."""
    place, width = memory.slots[_slot(first, query)], len(query)
    entry = memory.kept[place:]
    if place == 0 or entry[FIRST] != first or entry[WIDTH] != width:
        return False
    former, counts = entry[QUERY : QUERY + width], entry[QUERY + width :]
    for k in range(width):
        if _stride(query[k], former, sizes) == 0:
            return False
    # Each bin first gets its place in the kept table, from the variable that varies fastest on.
    done = 1
    for k in range(width):
        variable = query[(width + 1 - k) % width]
        stride = _stride(variable, former, sizes)
        for level in range(1, sizes[variable]):
            own = bins[level * done :]
            for i in range(done):
                own[i] = bins[i] + level * stride
        done *= sizes[variable]
    for i in range(done):
        bins[i] = counts[np.uint32(bins[i])]
    return True


@kernel
def _stride(variable: int, query: Ints, sizes: Ints) -> int:
    """The bins from one of the variable's levels to the next, or 0 if the query lacks it."""
    stride = 1
    for k in range(len(query)):
        own = query[(len(query) + 1 - k) % len(query)]
        if own == variable:
            return stride
        stride *= sizes[own]
    return 0


@kernel
def _slot(first: int, query: Ints) -> np.uint64:
    key = np.uint64(first)
    for variable in query:
        key += mix(np.uint64(variable + 1))
    return key % np.uint64(SLOTS)
