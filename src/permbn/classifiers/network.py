"""What a classifier adds to a network: its first node is the class, and its size is limited."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from permbn.classifiers.inputs import apply_codes, native
from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.networks.dag import Dag, Parents
from permbn.networks.network import Network
from permbn.numerics.arrays import Codes

CLASS = 0
MAX_ENTRIES = 20_000_000


@dataclass(frozen=True, eq=False, repr=False)
class ClassifierNetwork(Network):
    """A `Network` whose first node is the class, and whose other nodes are the features."""

    name: str = "classifier"

    def __post_init__(self) -> None:
        super().__post_init__()
        limited(self.dag)

    def encode(self, X: Any) -> Codes:
        """The codes of rows whose columns are the features, in order. The class is missing."""
        table = native(X if isinstance(X, pd.DataFrame) else np.asarray(X))
        features = apply_codes(table, self.names[1:], self.levels[1:], self.cuts)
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


def limited(dag: Dag) -> Dag:
    """The structure, unless its tables would be too large to train."""
    entries = [math.prod(dag.shape(node)) for node in dag.nodes]
    if sum(entries) > MAX_ENTRIES:
        node = entries.index(max(entries))
        raise InputError(
            f"The tables would have {sum(entries):,} entries; the limit is {MAX_ENTRIES:,}. "
            f"The largest is that of {dag.names[node]!r}, with {entries[node]:,}: "
            "give it fewer parents or levels."
        )
    return dag


def parents_from_matrix(matrix: ArrayLike, nodes: int) -> Parents:
    """Read an adjacency matrix, whose entry (i, j) is 1 where i is a parent of j."""
    adjacency = np.asarray(matrix)
    if adjacency.shape != (nodes, nodes):
        raise InputError(
            f"The adjacency matrix must be {nodes} x {nodes} (the class, then the features), "
            f"not of shape {adjacency.shape}. A list of edges must use the names of the columns "
            "and of the class."
        )
    if not np.isin(adjacency, (0, 1)).all():
        raise InputError("The adjacency matrix must hold only 0 and 1.")
    return tuple(tuple(np.flatnonzero(column).tolist()) for column in adjacency.T)
