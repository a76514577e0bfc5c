"""The shape of a network: its nodes by position, their numbers of levels and their parents."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from numpy.typing import NDArray

from permbn.errors import InputError, unknown
from permbn.numerics.arrays import Floats

Integers = NDArray[Any]
# One table per node, with an axis per parent and then the node's own.
Tables = Sequence[Floats]
Parents = tuple[tuple[int, ...], ...]


@dataclass(frozen=True)
class Dag:
    """A directed acyclic graph. A cycle is refused. A number has the size 0."""

    names: tuple[str, ...]
    sizes: tuple[int, ...]
    parents: Parents

    def __post_init__(self) -> None:
        self.children_first()

    @property
    def nodes(self) -> range:
        return range(len(self.names))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: node for node, name in enumerate(self.names)}

    def position(self, name: object) -> int:
        """Where a node is in ``names``."""
        if str(name) not in self._positions:
            raise unknown("node", name, self.names)
        return self._positions[str(name)]

    @property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """The (parent, child) pairs."""
        families = zip(self.names, self.parents, strict=True)
        return tuple((self.names[at], child) for child, parents in families for at in parents)

    @cached_property
    def children(self) -> list[list[int]]:
        found: list[list[int]] = [[] for _ in self.nodes]
        for node, parents in enumerate(self.parents):
            for parent in parents:
                found[parent].append(node)
        return found

    def family(self, node: int) -> tuple[int, ...]:
        """The nodes along the axes of this node's table."""
        return (*self.parents[node], node)

    def shape(self, node: int) -> tuple[int, ...]:
        return tuple(self.sizes[member] for member in self.family(node))

    def _entries(self, node: int) -> float:
        # NumPy's arrays have at most 64 axes, which parents of one level could pass.
        return math.prod(self.shape(node)) if len(self.parents[node]) < 60 else math.inf

    @property
    def entries(self) -> float:
        """The probabilities that tables would hold, for the nodes that have only labels."""
        return sum(map(self._entries, self.nodes))

    def limited(self, limit: int) -> "Dag":
        """This graph, unless its tables would hold over ``limit`` probabilities."""
        if self.entries > limit:
            widest = max(self.nodes, key=self._entries)
            raise InputError(
                f"The tables would be too large; the limit is {limit:,} probabilities. The largest "
                f"is that of {self.names[widest]!r}, with {len(self.parents[widest])} parents: "
                "give it fewer parents or levels."
            )
        return self

    def children_first(self) -> list[int]:
        """The nodes, each before its parents."""
        try:
            return list(TopologicalSorter(dict(enumerate(self.parents))).static_order())[::-1]
        except CycleError as error:
            cycle = " -> ".join(repr(self.names[node]) for node in error.args[1])
            raise InputError(f"The structure has a cycle: {cycle}.") from None
