"""The radix sort of rows: a stable pass for each digit of their keys, the least significant first.

A digit is a column's code, or some bits of a longer key.
"""

import numpy as np
from numpy.typing import NDArray

from permbn.numerics.arrays import Codes, Ints
from permbn.numerics.compiled import kernel

#: As a mask, this keeps a key whole.
WHOLE = -1


@kernel
def sort_by_digit(
    keys: Codes | NDArray[np.int64], shift: int, mask: int, rows: Ints, starts: Ints, out: Ints
) -> int:
    """Put ``rows`` in ``out`` by ``keys[row] >> shift & mask``, and return how many are kept.

    A row is dropped if its digit is -1, the code of a missing cell. ``starts`` is scratch space,
    with one entry more than there are digits.
    """
    for digit in range(len(starts)):
        starts[digit] = 0
    for i in range(len(rows)):
        starts[np.uint32((keys[np.uint32(rows[i])] >> shift & mask) + 1)] += 1
    kept = 0
    for digit in range(len(starts) - 1):
        starts[digit], kept = kept, kept + starts[digit + 1]
    for i in range(len(rows)):
        digit = keys[np.uint32(rows[i])] >> shift & mask
        if digit >= 0:
            out[np.uint32(starts[digit])] = rows[i]
            starts[digit] += 1
    return kept
