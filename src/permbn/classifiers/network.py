"""A fitted classifier as plain data."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from permbn.classifiers.dag import CLASS, Codes, Dag, Floats, Parents
from permbn.classifiers.encoding import apply_codes
from permbn.data.encoding import MISSING
from permbn.errors import InputError

SUM_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class ClassifierNetwork:
    """A discrete Bayesian network whose first node is the class.

    ``parents[node]`` holds ascending positions in ``names``. ``tables[node]`` has an axis for each
    parent and a last one for the node's own ``levels``, along which it sums to one.
    """

    names: tuple[str, ...]
    levels: tuple[tuple[str, ...], ...]
    parents: Parents
    tables: tuple[Floats, ...]

    def __post_init__(self) -> None:
        nodes = range(len(self.names))
        if {len(self.levels), len(self.parents), len(self.tables)} != {len(set(self.names))}:
            raise InputError("Each node needs a name of its own, levels, parents and a table.")
        for name, levels, parents in zip(self.names, self.levels, self.parents, strict=True):
            if not levels or len(set(levels)) < len(levels):
                raise InputError(f"Node {name!r} must have levels, all different.")
            if list(parents) != sorted({parent for parent in parents if parent in nodes}):
                raise InputError(f"The parents of node {name!r} must be ascending positions.")
        for node, (name, table) in enumerate(zip(self.names, self.tables, strict=True)):
            if table.shape != self.dag.shape(node):
                raise InputError(
                    f"The table of node {name!r} has shape {table.shape}, "
                    f"not {self.dag.shape(node)}."
                )
            if not ((table >= 0).all() and (abs(table.sum(axis=-1) - 1) < SUM_TOLERANCE).all()):
                raise InputError(f"The table of node {name!r} must hold probabilities of sum 1.")

    @cached_property
    def dag(self) -> Dag:
        return Dag(self.names, tuple(len(levels) for levels in self.levels), self.parents)

    @property
    def entries(self) -> int:
        """The number of probabilities in all tables."""
        return sum(table.size for table in self.tables)

    @property
    def edges(self) -> tuple[tuple[str, str], ...]:
        """The (parent, child) pairs."""
        return tuple(
            (self.names[parent], child)
            for child, parents in zip(self.names, self.parents, strict=True)
            for parent in parents
        )

    def encode(self, X: Any) -> Codes:
        """The codes of rows whose columns are the features, in order. The class is missing."""
        table = X if isinstance(X, pd.DataFrame) else np.asarray(X)
        features = apply_codes(table, self.names[1:], self.levels[1:])
        return np.vstack([np.full(features.shape[1], MISSING, np.int16), features])

    def indicators(self, X: Any) -> Any:
        """A sparse 0/1 matrix with a column for each table's cell, the class left out.

        The network's log odds are linear in these, so they suit a linear model to compare with.
        """
        codes, blocks, width = self.encode(X), [], 0
        for node in self.dag.nodes:
            if members := [member for member in self.dag.family(node) if member != CLASS]:
                cells = self.dag.cells(codes, members)
                blocks.append(np.where(cells == MISSING, MISSING, cells + width))
                width += int(np.prod([self.dag.sizes[member] for member in members]))
        columns = np.column_stack(blocks)
        present = columns != MISSING
        starts = np.append(0, present.sum(axis=1).cumsum())
        return sparse.csr_matrix(
            (np.ones(starts[-1]), columns[present], starts), shape=(len(columns), width)
        )

    def to_pgmpy(self) -> Any:
        """The same network as a ``pgmpy.models.DiscreteBayesianNetwork``."""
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
