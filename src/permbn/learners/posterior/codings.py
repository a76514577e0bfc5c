"""Columns that some data sets record more coarsely than others, as with two age bands for four.

A coarse cell does not say which fine level it was, and conditioning on it would leave dependence
behind. So it counts as missing, with its record as a clue from which it is drawn.
"""

from typing import NamedTuple

import numpy as np

from permbn.data.encoding import MISSING, Codes

# A data set lacks levels by design, and not by chance, if this many of its rows should have them.
EXPECTED = 6


class Clue(NamedTuple):
    """What the coarse data sets say of a column.

    Attributes:
        coding: by row, 0 in a fine data set, and else the number of its set of levels.
        record: by row, the level that was recorded.
        guess: by row, that level if the fine data sets have it too; else missing.
    """

    column: int
    coding: Codes
    record: Codes
    guess: Codes


def take_clues(codes: Codes, source: Codes) -> list[Clue]:
    """Replace each coarse cell by a missing one, in place. ``source`` is each row's data set."""
    clues = []
    for position, column in enumerate(codes):
        counts = np.zeros((source.max() + 1, column.max() + 2))
        np.add.at(counts, (source, column), 1)
        counts = counts[:, :-1]  # Those of the missing cells.
        has, rows = counts > 0, counts.sum(axis=1)
        finest = has.sum(axis=1) == has.sum(axis=1).max()
        shares = counts[finest].sum(axis=0) / max(rows[finest].sum(), 1)
        coarse = ~finest & (rows * (~has @ shares) > EXPECTED)
        if coarse.any():
            codings = np.zeros(len(coarse), np.int16)
            codings[coarse] = 1 + np.unique(has[coarse], axis=0, return_inverse=True)[1]
            fine = np.append(has[~coarse].any(axis=0), False)
            record = np.where(coarse[source], column + 1, 0).astype(np.int16)
            column[:] = np.where(fine, fine.cumsum() - 1, MISSING)[column]
            clues.append(Clue(position, codings[source], record, column.copy()))
            column[coarse[source]] = MISSING
    return clues
