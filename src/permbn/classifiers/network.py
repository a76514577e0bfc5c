"""A network as a classifier: its first node is the class, and its size is limited."""

import math
import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.networks.dag import Dag, Parents, Tables
from permbn.networks.elimination import Engine
from permbn.nodes.table import cells
from permbn.numerics.arrays import Codes, Floats, Ints

CLASS = 0
MAX_ENTRIES = 20_000_000


def log_joint(dag: Dag, tables: Tables, codes: Codes) -> Floats:
    """log P(class, observed features), as (rows, classes). The class's own codes are not read."""
    # Without zeros, a row that is impossible in every class gives no NaN.
    return Engine(dag, tables, least=sys.float_info.min).log_joint(codes, CLASS)


def feature_cells(dag: Dag, codes: Codes, node: int) -> Ints:
    """Each row's position in the node's flat table, without the class's axis; or MISSING."""
    members = [member for member in dag.family(node) if member != CLASS]
    return cells([codes[at] for at in members], [dag.sizes[at] for at in members], codes.shape[1])


def indicators(dag: Dag, codes: Codes) -> Any:
    """A sparse 0/1 matrix with a column for each table's cell, the class left out.

    The network's log odds are linear in these, so they suit a linear model to compare with.
    """
    blocks, width = [], 0
    for node in dag.nodes:
        if dag.family(node) != (CLASS,):
            own = feature_cells(dag, codes, node)
            blocks.append(np.where(own == MISSING, MISSING, own + width))
            width += math.prod(dag.sizes[at] for at in dag.family(node) if at != CLASS)
    columns = np.column_stack(blocks)
    present = columns != MISSING
    starts = np.append(0, present.sum(axis=1).cumsum())
    return sparse.csr_matrix((np.ones(starts[-1]), columns[present], starts), (len(columns), width))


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
