"""Compiled inference for naive Bayes and TAN: one pass from the leaves to the roots."""

import math

import numpy as np

from permbn.classifiers.network import CLASS
from permbn.compiled import jit, kernel
from permbn.data.encoding import MISSING
from permbn.networks.dag import Codes, Dag, Floats, Integers, Tables
from permbn.networks.estimation import log_table

ROOT = -1


def is_forest(dag: Dag) -> bool:
    """Whether each feature's parents are the class and at most one feature."""
    return all(given[:1] == (CLASS,) and len(given) <= 2 for given in dag.parents[1:])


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
