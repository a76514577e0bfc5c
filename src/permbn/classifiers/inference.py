"""log P(class, observed features), with the missing features summed out exactly.

Naive Bayes and TAN take one compiled pass from the leaves to the roots. Any other network takes
variable elimination.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from permbn.classifiers.network import CLASS
from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.networks.dag import Dag, Integers, Tables
from permbn.networks.estimation import log_table
from permbn.numerics.arrays import Codes, Floats
from permbn.numerics.compiled import jit, kernel

# The largest table that summing out may form for one row.
MAX_FACTOR = 2**22

# The nodes of a factor, ascending, and its logarithms: an axis for the rows, then one per node.
Factor = tuple[tuple[int, ...], Floats]
# A node to sum out, and the nodes of the product that this forms.
Step = tuple[int, tuple[int, ...]]
ROOT = -1


def log_joint(dag: Dag, tables: Tables, codes: Codes) -> Floats:
    """An array (rows, classes). The class's own codes are not read."""
    # In a forest, each feature's parents are the class and at most one feature.
    if all(given[:1] == (CLASS,) and len(given) <= 2 for given in dag.parents[1:]):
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


def forest_log_joint(dag: Dag, tables: Tables, codes: Codes) -> Floats:
    """log P(class, observed features), as an array (rows, classes)."""
    classes = dag.sizes[CLASS]
    blocks = [table.reshape(classes, -1).T for table in tables]
    logs = np.ascontiguousarray(log_table(np.vstack(blocks)))
    starts = np.cumsum([0, *(len(block) for block in blocks)])
    parents = np.array([given[1] if len(given) == 2 else ROOT for given in dag.parents])
    order = np.array([node for node in dag.children_first() if node != CLASS])
    rows = np.ascontiguousarray(codes.T)
    return _pass_messages(rows, order, parents, np.array(dag.sizes), starts, logs, np.exp(logs))


@jit()
def _pass_messages(
    rows: Codes,
    order: Integers,
    parents: Integers,
    sizes: Integers,
    starts: Integers,
    logs: Floats,
    tables: Floats,
) -> Floats:
    """``logs[starts[node] + parent's level * sizes[node] + level]`` holds all the classes."""
    scores = np.empty((len(rows), logs.shape[1]))
    # For a missing node, at first[node] + level: log P(what is observed below it | level, class).
    first = np.cumsum(sizes) - sizes
    below = np.zeros((sizes.sum(), logs.shape[1]))
    informed = np.zeros(len(sizes), np.bool_)
    message = np.empty((1, logs.shape[1]))
    for row in range(len(rows)):
        scores[row] = logs[CLASS]
        for node in order:
            level, parent, size = rows[row, node], parents[node], sizes[node]
            if level == MISSING and not informed[node]:
                continue
            given = 0 if parent == ROOT else rows[row, parent]
            if level != MISSING and given != MISSING:
                _add(scores, row, logs, starts[node] + given * size + level)
                continue
            if level == MISSING:
                _exponentiate(below, first[node], size, scores, row)
            if given != MISSING:
                _sum_out(tables, starts[node] + given * size, below, first[node], size, message)
                _add(scores, row, message, 0)
            else:
                informed[parent] = True
                for option in range(sizes[parent]):
                    start = starts[node] + option * size
                    if level == MISSING:
                        _sum_out(tables, start, below, first[node], size, message)
                        _add(below, first[parent] + option, message, 0)
                    else:
                        _add(below, first[parent] + option, logs, start + level)
            if level == MISSING:
                informed[node] = False
                below[first[node] : first[node] + size] = 0
    return scores


@kernel
def _add(target: Floats, at: int, source: Floats, row: int) -> None:
    for c in range(target.shape[1]):
        target[at, c] += source[row, c]


@kernel
def _exponentiate(below: Floats, first: int, size: int, scores: Floats, row: int) -> None:
    """Leave the logarithms; each class's largest term moves to its score, so none underflows."""
    for c in range(below.shape[1]):
        largest = -math.inf
        for at in range(first, first + size):
            largest = max(largest, below[at, c])
        for at in range(first, first + size):
            below[at, c] = math.exp(below[at, c] - largest)
        scores[row, c] += largest


@kernel
def _sum_out(
    tables: Floats, start: int, below: Floats, first: int, size: int, message: Floats
) -> None:
    for c in range(tables.shape[1]):
        total = 0.0
        for level in range(size):
            total += tables[start + level, c] * below[first + level, c]
        message[0, c] = math.log(total)
