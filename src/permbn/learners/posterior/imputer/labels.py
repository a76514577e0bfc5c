"""Drawing missing labels from the counts of the other rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.numerics.arrays import Codes, Floats, Ints, Matrix
from permbn.numerics.compiled import kernel
from permbn.numerics.splitmix import State, advance, uniform

SLOTS = 1 << 13


class Labels(NamedTuple):
    """A table and its graph.

    Attributes:
        intervened: ``[node, row]``, where an experiment set the node. Those rows are one stratum.
        parents: by node, padded with the number of nodes.
    """

    codes: Codes
    intervened: Matrix
    sizes: Codes
    parents: Codes


def sweep_labels(table: Labels, missing: Matrix, seeds: NDArray[np.uint64]) -> None:
    """For each seed, a Gibbs sweep over the ``missing`` cells.

    The tables are counts of the other rows, so a drawn cell is never evidence for itself.
    """
    # A node's counts, and the totals of its strata, wrap around if its table is larger than this.
    counts = np.zeros((len(missing), 2, SLOTS), np.int32)
    room = np.empty(len(missing), np.int32), np.empty(table.sizes.max())
    _sweep(table, missing, seeds, counts, *room)


@kernel
def _sweep(
    table: Labels,
    missing: Matrix,
    seeds: NDArray[np.uint64],
    counts: Ints,
    affected: Ints,
    odds: Floats,
) -> None:
    parents, (nodes, rows) = table.parents, missing.shape
    for node in range(nodes):
        for row in range(rows):
            _count(table, counts, node, row, 1)
    for seed in seeds:
        for node in range(nodes):
            affected[0], size = node, 1
            for child in range(nodes):
                for parent in parents[child]:
                    if parent == node:
                        affected[size], size = child, size + 1
            for row in range(rows):
                if missing[node, row]:
                    seed = advance(seed)
                    _redraw_cell(table, counts, affected[:size], row, odds, seed)


@kernel
def _redraw_cell(
    table: Labels, counts: Ints, affected: Ints, row: int, odds: Floats, seed: State
) -> None:
    """Draw the first of the ``affected`` nodes anew. The others are its children."""
    codes, sizes, node, total = table.codes, table.sizes, affected[0], 0.0
    for other in affected:
        _count(table, counts, other, row, -1)
    for level in range(sizes[node]):
        codes[node, row], chance = level, 1.0
        for other in affected:
            chance *= _count(table, counts, other, row, 0)
        total = odds[level] = total + chance + 1e-300
    level = 0
    while odds[level] < uniform(seed) * total:
        level += 1
    codes[node, row] = level
    for other in affected:
        _count(table, counts, other, row, 1)


@kernel
def _count(table: Labels, counts: Ints, node: int, row: int, change: int) -> float:
    """Change the counts of the row's cell in the node's table; return that cell's probability."""
    codes, intervened, sizes, parents = table
    key = np.uint64(0)
    for parent in parents[node]:
        if parent == len(codes):
            break
        key = key * np.uint64(sizes[parent]) + np.uint64(codes[parent, row])
    slots = np.uint64(SLOTS)
    if intervened[node, row]:
        key = slots - np.uint64(1)
    cell = (key * np.uint64(sizes[node]) + np.uint64(codes[node, row])) % slots
    counts[node, 0, cell] += change
    counts[node, 1, key % slots] += change
    return (counts[node, 0, cell] + 1 / sizes[node]) / (counts[node, 1, key % slots] + 1)  # type: ignore[no-any-return]
