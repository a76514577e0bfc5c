"""A network's fields, apart from `Network` so that the modules it calls can import them."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from math import inf
from typing import Any

import numpy as np

from permbn.data.bins import Cuts
from permbn.data.encoding import label
from permbn.errors import InputError, unknown
from permbn.networks.dag import Dag, Parents
from permbn.networks.variable import Variable
from permbn.numerics.arrays import Floats
from permbn.numerics.seeds import derive_seed

SUM_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class BaseNetwork:
    """The fields of a `Network`, which documents them, and what follows from them alone."""

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    parents: Parents
    tables: tuple[Floats, ...]
    name: str = ""
    cuts: Cuts = field(default_factory=dict)
    chosen: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        vars(self).update(  # The class is frozen.
            names=tuple(map(str, self.names)),
            levels=tuple(tuple(map(label, own)) for own in self.levels),
            parents=tuple(map(tuple, self.parents)),
            tables=tuple(np.asarray(table, float) for table in self.tables),
        )
        nodes = range(len(self.names))
        if {len(self.levels), len(self.parents), len(self.tables)} != {len(set(self.names))}:
            raise InputError("Each node needs a name of its own, levels, parents and a table.")
        for name, levels, parents in zip(self.names, self.levels, self.parents, strict=True):
            if not levels or len(set(levels)) < len(levels):
                raise InputError(f"Node {name!r} must have levels, all different.")
            if len({parent for parent in parents if parent in nodes}) < len(parents):
                raise InputError(
                    f"The parents of node {name!r} must be positions in names, each given once."
                )
        for node, (name, table) in enumerate(zip(self.names, self.tables, strict=True)):
            if table.shape != (shape := self.dag.shape(node)):
                raise InputError(
                    f"The table of node {name!r} has shape {table.shape}, not {shape}."
                )
            if not ((table >= 0).all() and (abs(table.sum(axis=-1) - 1) < SUM_TOLERANCE).all()):
                raise InputError(f"The table of node {name!r} must hold probabilities of sum 1.")
        for name, cuts in self.cuts.items():
            count = len(self.levels[self.position(name)]) - 1
            if len(cuts) != count or not all(a < b for a, b in pairwise((-inf, *cuts, inf))):
                raise InputError(f"Node {name!r} must have {count} cut points, ascending.")
        edges = self.edges if self.chosen else ()
        if strangers := [pair for pair in self.chosen if pair not in edges]:
            raise InputError(f"The chosen direction {strangers[0]} is not an edge.")

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A classifier that release 0.1.0 pickled has no cuts.
        vars(self).update({"cuts": {}} | state)

    def __eq__(self, other: object) -> bool:
        # By content, so that a cache recognises a network after it is pickled and loaded.
        return isinstance(other, BaseNetwork) and self._digest == other._digest

    def __hash__(self) -> int:
        return self._digest

    def __repr__(self) -> str:
        return f"<Network of {len(self.names)} nodes and {len(self.edges)} edges>"

    @cached_property
    def _digest(self) -> int:
        tables = [hashlib.sha256(table.tobytes()).hexdigest() for table in self.tables]
        return derive_seed(self.names, self.levels, self.edges, tables, dict(self.cuts))

    @cached_property
    def dag(self) -> Dag:
        return Dag(self.names, tuple(map(len, self.levels)), self.parents)

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        return tuple(map(Variable, self.names, self.levels, map(self.cuts.get, self.names)))

    def position(self, name: object) -> int:
        """Where a node is in ``names``."""
        if str(name) not in self.names:
            raise unknown("node", name, self.names)
        return self.names.index(str(name))

    @property
    def entries(self) -> int:
        """The number of probabilities in all tables."""
        return sum(table.size for table in self.tables)

    @property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """The (parent, child) pairs."""
        families = zip(self.names, self.parents, strict=True)
        return tuple((self.names[at], child) for child, parents in families for at in parents)

    def to_pgmpy(self) -> Any:
        """Convert the network for pgmpy.

        Returns:
            A ``pgmpy.models.DiscreteBayesianNetwork`` with the same levels and tables.
        """
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

        model = DiscreteBayesianNetwork()
        model.add_nodes_from(self.names)
        model.add_edges_from(self.edges)
        for node, table in enumerate(self.tables):
            states = {self.names[at]: list(self.levels[at]) for at in self.dag.family(node)}
            *given, name = states
            *given_sizes, size = table.shape
            columns = table.reshape(-1, size).T
            model.add_cpds(TabularCPD(name, size, columns, given, given_sizes, states))
        return model
