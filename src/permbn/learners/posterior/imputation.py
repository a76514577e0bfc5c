"""Drawing the missing cells, given a graph and the cells that are there."""

from collections.abc import Sequence

import numpy as np

from permbn.compiled import jit, kernel
from permbn.data.counting import Floats, Ints
from permbn.data.encoding import MISSING, Codes
from permbn.graphs.pairs import Matrix
from permbn.learners.posterior.codings import Clue
from permbn.learners.posterior.orders import MAX_PARENTS
from permbn.splitmix import State, advance, uniform

SWEEPS = 4


class Filling:
    """A table whose missing cells are filled: at first from each column's margin."""

    def __init__(self, codes: Codes, clues: Sequence[Clue], rng: np.random.Generator) -> None:
        # Each clue is two further nodes: the coding, and the record, a child of it and the column.
        self._all = np.vstack(
            [codes, *(part for clue in clues for part in (clue.coding, clue.record))]
        )
        self._missing, self._rng = self._all == MISSING, rng
        self._clue_parents = np.full((2 * len(clues), MAX_PARENTS), len(self._all), np.int16)
        self.codes = self._all[: len(codes)]
        for number, clue in enumerate(clues):
            self._clue_parents[2 * number + 1, :2] = clue.column, len(codes) + 2 * number
            self.codes[clue.column] = clue.guess
        for column in self.codes:
            if (gaps := column == MISSING).any():
                column[gaps] = 0 if gaps.all() else rng.choice(column[~gaps], gaps.sum())

    def redraw(self, parents: Codes) -> None:
        """Draw the missing cells anew, under the graph in which node v has ``parents[v]``."""
        padded = np.where(parents == len(parents), len(self._all), parents).astype(np.int16)
        sizes, seed = self._all.max(axis=1) + 1, self._rng.integers(2**64, dtype=np.uint64)
        _sweep(self._all, self._missing, sizes, np.vstack([padded, self._clue_parents]), seed)


@jit()
def _sweep(codes: Codes, missing: Matrix, sizes: Codes, parents: Codes, seed: State) -> None:
    """Gibbs sweeps over the ``missing`` cells of ``codes``, under the graph ``parents``.

    The tables are counts of the other rows, so a drawn cell is never evidence for itself.
    """
    nodes, rows = codes.shape
    # A node's counts, and the totals of its strata, are hashed into a few slots for each row.
    slots = min(16 * rows, 1 << 16) | 1
    counts = np.zeros((nodes, 2, slots), np.int32)
    for node in range(nodes):
        for row in range(rows):
            _count(codes, sizes, parents, counts, node, row, 1)
    affected, odds = np.empty(nodes, np.int32), np.empty(sizes.max())
    for _ in range(SWEEPS):
        for node in range(nodes):
            affected[0], size = node, 1
            for child in range(nodes):
                for parent in parents[child]:
                    if parent == node:
                        affected[size], size = child, size + 1
            for row in range(rows):
                if missing[node, row]:
                    seed = advance(seed)
                    _redraw_cell(codes, sizes, parents, counts, affected[:size], row, odds, seed)


@kernel
def _redraw_cell(
    codes: Codes,
    sizes: Codes,
    parents: Codes,
    counts: Ints,
    affected: Ints,
    row: int,
    odds: Floats,
    seed: State,
) -> None:
    """Draw the first of the ``affected`` nodes anew. The others are its children."""
    node, total = affected[0], 0.0
    for other in affected:
        _count(codes, sizes, parents, counts, other, row, -1)
    for level in range(sizes[node]):
        codes[node, row], chance = level, 1.0
        for other in affected:
            chance *= _count(codes, sizes, parents, counts, other, row, 0)
        total = odds[level] = total + chance + 1e-300
    level = 0
    while odds[level] < uniform(seed) * total:
        level += 1
    codes[node, row] = level
    for other in affected:
        _count(codes, sizes, parents, counts, other, row, 1)


@kernel
def _count(
    codes: Codes, sizes: Codes, parents: Codes, counts: Ints, node: int, row: int, change: int
) -> float:
    """Change the counts of the row's cell in the node's table; return that cell's probability."""
    key = np.uint64(1)
    for parent in parents[node]:
        if parent < len(codes):
            key = key * np.uint64(sizes[parent]) + np.uint64(codes[parent, row])
    slots = np.uint64(counts.shape[2])
    cell = (key * np.uint64(sizes[node]) + np.uint64(codes[node, row])) % slots
    counts[node, 0, cell] += change
    counts[node, 1, key % slots] += change
    return (counts[node, 0, cell] + 1 / sizes[node]) / (counts[node, 1, key % slots] + 1)  # type: ignore[no-any-return]
