"""The shape of a classifier's network, and what the modules of this package pass around."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from permbn.data.encoding import MISSING
from permbn.errors import InputError

CLASS = 0
MAX_ENTRIES = 20_000_000

Floats = NDArray[np.float64]
Integers = NDArray[Any]
# codes[node, row] is a level counted from 0, or MISSING. The class is never missing in training.
Codes = NDArray[np.int16]
# One table per node, with an axis per parent and then the node's own.
Tables = Sequence[Floats]
Parents = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Dag:
    """Nodes with their numbers of levels and their parents, in ascending order. Class first."""

    names: tuple[str, ...]
    sizes: tuple[int, ...]
    parents: Parents

    def __post_init__(self) -> None:
        self.children_first()
        entries = [math.prod(self.shape(node)) for node in self.nodes]
        if sum(entries) > MAX_ENTRIES:
            node = entries.index(max(entries))
            raise InputError(
                f"The tables would have {sum(entries):,} entries; the limit is {MAX_ENTRIES:,}. "
                f"The largest is that of {self.names[node]!r}, with {entries[node]:,}: "
                "give it fewer parents or levels."
            )

    @property
    def nodes(self) -> range:
        return range(len(self.names))

    def family(self, node: int) -> tuple[int, ...]:
        """The nodes along the axes of this node's table."""
        return (*self.parents[node], node)

    def shape(self, node: int) -> tuple[int, ...]:
        return tuple(self.sizes[member] for member in self.family(node))

    def children_first(self) -> list[int]:
        """The nodes, each before its parents."""
        try:
            return list(TopologicalSorter(dict(enumerate(self.parents))).static_order())[::-1]
        except CycleError as error:
            cycle = " -> ".join(repr(self.names[node]) for node in error.args[1])
            raise InputError(f"The structure has a cycle: {cycle}.") from None

    def cells(self, codes: Codes, members: Sequence[int]) -> Integers:
        """Each row's position in a flat table over ``members``; MISSING if one of them is."""
        cells = np.zeros(codes.shape[1], np.int32)
        lowest = np.zeros(codes.shape[1], np.int16)
        for member in members:
            cells *= self.sizes[member]
            cells += codes[member]
            np.minimum(lowest, codes[member], out=lowest)
        cells[lowest == MISSING] = MISSING
        return cells


def parents_from_matrix(matrix: ArrayLike, nodes: int) -> Parents:
    """Read an adjacency matrix, whose entry (i, j) is 1 where i is a parent of j."""
    adjacency = np.asarray(matrix)
    if adjacency.shape != (nodes, nodes):
        raise InputError(
            f"The adjacency matrix must be {nodes} x {nodes} (the class, then the features), "
            f"not of shape {adjacency.shape}."
        )
    if not np.isin(adjacency, (0, 1)).all():
        raise InputError("The adjacency matrix must hold only 0 and 1.")
    return tuple(tuple(np.flatnonzero(column).tolist()) for column in adjacency.T)
