"""The shape of a network: its nodes by position, their numbers of levels and their parents."""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.numerics.arrays import Codes, Floats

Integers = NDArray[Any]
# One table per node, with an axis per parent and then the node's own.
Tables = Sequence[Floats]
Parents = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Dag:
    """A directed acyclic graph. A cycle is refused."""

    names: tuple[str, ...]
    sizes: tuple[int, ...]
    parents: Parents

    def __post_init__(self) -> None:
        self.children_first()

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
