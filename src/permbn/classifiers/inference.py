"""log P(class, observed features), with the missing features summed out exactly."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from permbn.classifiers.forest import forest_log_joint, is_forest
from permbn.classifiers.network import CLASS
from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.networks.dag import Codes, Dag, Floats, Tables
from permbn.networks.estimation import log_table

# The largest table that summing out may form for one row.
MAX_FACTOR = 2**22

# The nodes of a factor, ascending, and its logarithms: an axis for the rows, then one per node.
Factor = tuple[tuple[int, ...], Floats]
# A node to sum out, and the nodes of the product that this forms.
Step = tuple[int, tuple[int, ...]]


def log_joint(dag: Dag, tables: Tables, codes: Codes) -> Floats:
    """An array (rows, classes). The class's own codes are not read."""
    if is_forest(dag):
        return forest_log_joint(dag, tables, codes)
    return eliminated_log_joint(dag, tables, codes)


def eliminated_log_joint(dag: Dag, tables: Tables, codes: Codes) -> Floats:
    """Variable elimination in any network, at once for the rows that miss the same features."""
    logs, order = [log_table(table) for table in tables], dag.children_first()
    groups = defaultdict(list)
    for row, pattern in enumerate(np.ascontiguousarray(codes[1:].T == MISSING)):
        groups[pattern.tobytes()].append(row)
    scores = np.empty((codes.shape[1], dag.sizes[CLASS]))
    for rows in groups.values():
        hidden = {CLASS, *np.flatnonzero(codes[:, rows[0]] == MISSING).tolist()}
        nodes = _relevant(dag, order, hidden)
        steps, largest = _plan(dag, nodes, hidden)
        size = max(1, MAX_FACTOR // max(largest, sum(dag.sizes[CLASS] for _ in nodes)))
        for start in range(0, len(rows), size):
            batch = rows[start : start + size]
            given = codes[:, batch]
            factors = [_observe(dag.family(node), logs[node], given, hidden) for node in nodes]
            scores[batch] = _eliminate(dag, factors, steps)
    return scores


def _relevant(dag: Dag, children_first: list[int], hidden: set[int]) -> list[int]:
    """The class, the observed nodes and their ancestors. The other tables sum to one."""
    needed = {CLASS, *(node for node in dag.nodes if node not in hidden)}
    for node in children_first:
        if node in needed:
            needed.update(dag.parents[node])
    return sorted(needed)


def _plan(dag: Dag, nodes: list[int], hidden: set[int]) -> tuple[list[Step], int]:
    """Always sum out the node that forms the smallest table. Also the largest table's size."""
    scopes: dict[int, set[int]] = defaultdict(set)
    for node in nodes:
        members = hidden.intersection(dag.family(node))
        for member in members - {CLASS}:
            scopes[member] |= members

    def size(node: int) -> int:
        return math.prod(dag.sizes[member] for member in scopes[node])

    sizes = {node: size(node) for node in scopes}
    steps, largest = [], 1
    while sizes:
        node = min(sizes, key=sizes.__getitem__)
        largest = max(largest, sizes.pop(node))
        if largest > MAX_FACTOR:
            raise InputError(
                f"Summing out the missing feature {dag.names[node]!r} needs a table of "
                f"{largest:,} entries; the limit is {MAX_FACTOR:,}. Fill in some of the missing "
                "features, or use a structure with fewer parents."
            )
        steps.append((node, tuple(sorted(scopes[node]))))
        for neighbour in scopes[node] - {node, CLASS}:
            scopes[neighbour] = (scopes[neighbour] | scopes[node]) - {node}
            sizes[neighbour] = size(neighbour)
    return steps, largest


def _observe(family: Sequence[int], logs: Floats, codes: Codes, hidden: set[int]) -> Factor:
    seen = [member for member in family if member not in hidden]
    scope = tuple(sorted(hidden.intersection(family)))
    table = logs.transpose([family.index(member) for member in (*seen, *scope)])
    return scope, table[tuple(codes[seen])] if seen else table[np.newaxis]


def _eliminate(dag: Dag, factors: list[Factor], steps: list[Step]) -> Floats:
    for node, scope in steps:
        product = _multiply(dag, [factor for factor in factors if node in factor[0]], scope)
        factors = [factor for factor in factors if node not in factor[0]]
        summed = np.logaddexp.reduce(product, axis=1 + scope.index(node))
        factors.append((tuple(member for member in scope if member != node), summed))
    return _multiply(dag, factors, (CLASS,))


def _multiply(dag: Dag, factors: list[Factor], scope: tuple[int, ...]) -> Floats:
    product = np.zeros(())
    for members, logs in factors:
        shape = [dag.sizes[node] if node in members else 1 for node in scope]
        product = product + logs.reshape(-1, *shape)
    return product
