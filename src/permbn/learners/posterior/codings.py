"""Columns that the data sets code differently: with other labels, or with coarser levels.

Other labels are matched to the finest data set's by how common they are. A wrong match does no
harm to the graph, as the data set may be a parent of any column.

A coarse cell does not say which fine level it was, so conditioning on it would not separate the
column's neighbours. It counts as missing, and is drawn given the coarse level that was recorded.
"""

from collections.abc import Container
from typing import NamedTuple

import numpy as np

from permbn.data.encoding import MISSING
from permbn.numerics.arrays import Codes

# A data set lacks levels by design, and not by chance, if this many of its rows should have them.
EXPECTED = 6


class Coarsening(NamedTuple):
    """What the coarse data sets say of a column.

    Attributes:
        coding: by row, 0 in a fine data set, and else the number of its set of levels.
        record: by row, 0 in a fine data set or a missing cell, and else 1 plus the cell's code.
    """

    column: int
    coding: Codes
    record: Codes


def align_codings(codes: Codes, source: Codes, skip: Container[int]) -> list[Coarsening]:
    """Match labels and blank the coarse cells, in place. ``source`` is each row's data set."""
    coarsenings = []
    for position, column in enumerate(codes):
        counts = np.zeros((source.max() + 1, column.max() + 2), int)
        np.add.at(counts, (source, column), 1)
        counts = counts[:, :-1]  # The last are the missing cells.
        has, rows = counts > 0, counts.sum(axis=1)
        finest = np.lexsort((rows, has.sum(axis=1)))[-1]
        shares = counts[finest] / max(rows[finest], 1)
        odd = rows * (~has @ shares) > EXPECTED
        # One known level is no coding, but a condition that set the column.
        odd &= (has.sum(axis=1) > 1) | (has & ~has[finest]).any(axis=1)
        if position in skip or not odd.any():
            continue
        known = has[~odd].any(axis=0)
        matches = np.tile(np.append(known.cumsum() - 1, MISSING), (len(has), 1))
        for d in np.flatnonzero(odd):
            foreign = [k for k in np.argsort(-counts[d], kind="stable") if has[d, k] > known[k]]
            lacking = [k for k in np.argsort(-shares, kind="stable") if known[k] > has[d, k]]
            lacking = lacking[: len(foreign)]
            matches[d, foreign], has[d, foreign], has[d, lacking] = matches[d, lacking], False, True
        column[:] = matches[source, column]
        if (coarse := odd & (rows * (~has @ shares) > EXPECTED)).any():
            codings = np.zeros(len(coarse), np.int16)
            codings[coarse] = 1 + np.unique(has[coarse], axis=0, return_inverse=True)[1]
            coarsenings.append(Coarsening(position, codings[source], (column + 1) * coarse[source]))
            column[coarse[source]] = MISSING
    return coarsenings
