"""A table as the kernels of regressions read it."""

from typing import NamedTuple

import numpy as np

from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import kernel

#: The `Roles` of a parent's terms.
PLAIN, MAPPED, CURVED, SPREAD = range(4)
#: What a child has. See `Layout`.
INCLUDED, GRAM, OUTCOME, LABELS, LEVELS, CONTRASTS, ORDERED = range(TARGETS := 7)


class Layout(NamedTuple):
    """Where a matrix has each node's terms and outcomes. Its rows are padded to whole lanes.

    Attributes:
        grams: the products of the matrix's rows, but for the labels. The first is over all the
            table's rows, and each of the others over those of one node's fit.
        spans: ``[node, role]`` is the first row of those terms, and the one after the last.
        targets: by node, the row of the matrix that is 1 where its regression is `INCLUDED`; its
            `GRAM`, or -1; the first of the two rows with its `OUTCOME`; and the row with its
            `LABELS`, which is -1 where they are left out. Then their `LEVELS`, the first row of
            their `CONTRASTS`, and whether they are `ORDERED`. What a node lacks is 0.
        contrasts: ``[level, contrast]`` of each label, and after them its log odds by contrast.
    """

    matrix: Floats
    grams: Floats
    spans: Ints
    targets: Ints
    contrasts: Floats
    codes: Codes


def room_for_strata(rows: int) -> Ints:
    return np.empty((2, max(6 * rows, 1 << 16)), np.int32)


@kernel
def find_strata(layout: Layout, parents: Codes, room: Ints) -> int:
    """Put each row's stratum of the labelled parents in ``room[0]``. Returns how many there are.

    That is 0 if the room cannot hold their keys.
    """
    codes, places, numbers, strata = layout.codes, room[0], room[1], 1
    for row in range(codes.shape[1]):
        places[row] = 0
    for parent in parents:
        if layout.targets[parent, OUTCOME] or parent == len(codes):
            continue
        levels = layout.spans[parent, CURVED, 1] - layout.spans[parent, PLAIN, 0] + 1
        if strata * levels > len(numbers):
            return 0
        for key in range(strata * levels):
            numbers[key] = 0
        for row in range(codes.shape[1]):
            places[row] = places[row] * levels + codes[parent, row]
            numbers[np.uint32(places[row])] = 1
        keys, strata = strata * levels, 0
        for key in range(keys):
            numbers[key], strata = strata, strata + numbers[key]
        for row in range(codes.shape[1]):
            places[row] = numbers[np.uint32(places[row])]
    return strata
