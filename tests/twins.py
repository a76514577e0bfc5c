"""Plain, slow counterparts of the compiled code, and the reference files."""

import itertools
import math
from collections import Counter
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd

import permbn
from permbn.independence.catalogue import TESTS

REFERENCE = Path(__file__).parent / "reference"
LABELS = [label for label in TESTS if label not in ("FisherZ", "Mixed")]


@cache
def reference(name):
    return pd.read_csv(REFERENCE / name, dtype=str, keep_default_na=False)


def statistic_of(table, statistic):
    table = np.asarray(table, float)
    expected = np.outer(table.sum(1), table.sum(0)) / table.sum()
    if statistic == "pearson":
        return ((table - expected)[expected > 0] ** 2 / expected[expected > 0]).sum()
    return 2 * (table[table > 0] * np.log(table[table > 0] / expected[table > 0])).sum()


def partitions(n, largest):
    if n == 0:
        yield ()
    for first in range(1, min(n, largest) + 1):
        yield from ((first, *rest) for rest in partitions(n - first, first))


def tables_with(rows, columns):
    """Every table with these margins."""
    if len(rows) == 1:
        yield [list(columns)]
        return
    for start in itertools.product(*(range(min(c, rows[0]) + 1) for c in columns[:-1])):
        row = [*start, rows[0] - sum(start)]
        if 0 <= row[-1] <= columns[-1]:
            left = [c - k for c, k in zip(columns, row, strict=True)]
            yield from ([row, *rest] for rest in tables_with(rows[1:], left))


def exact_null(rows, columns, statistic):
    """The statistic's distinct values under permutation, ascending, and their probabilities."""
    ways = math.prod(map(math.factorial, [*rows, *columns]))
    found, exact = Counter(), {}
    for table in tables_with(rows, columns):
        value = statistic_of(table, statistic)
        exact[round(value, 8)] = value
        cells = math.prod(math.factorial(k) for row in table for k in row)
        found[round(value, 8)] += ways / (cells * math.factorial(sum(rows)))
    keys = sorted(found)
    return np.array([exact[key] for key in keys]), np.array([found[key] for key in keys])


def frame_of(tables):
    """Rows z, x, y with the counts ``tables[z, x, y]``."""
    tables = np.asarray(tables)
    rows = np.repeat(np.argwhere(tables), tables[tables > 0], axis=0)
    return pd.DataFrame(rows, columns=["z", "x", "y"])


def random_dag(seed, nodes=9, density=0.3):
    rng = np.random.default_rng(seed)
    names = [f"v{k}" for k in rng.permutation(nodes)]
    dag = nx.DiGraph([pair for pair in itertools.combinations(names, 2) if rng.random() < density])
    dag.add_nodes_from(names)
    return dag


class Oracle(permbn.CITest):
    """Answers from a rule on names instead of from data."""

    def __init__(self, separated):
        self.separated = separated

    def test_columns(self, x, y, given, alpha, rng):
        return permbn.CIResult.from_p(self.separated(x.name, y.name, set(given.columns)), alpha)


class QuickOracle(Oracle):
    """Takes no columns from pandas, which would be most of the time of a large search."""

    def bind(self, data):
        def run(query, complete, alpha, seed):
            x, y, *given = (data.names[at] for at in query.tolist())
            return permbn.CIResult.from_p(self.separated(x, y, set(given)), alpha)

        return run


def learn_from_oracle(nodes, separated, oracle=Oracle, **options):
    frame = pd.DataFrame(0, index=[0], columns=list(nodes))
    return permbn.pc(frame, test=oracle(separated), **{"max_depth": None, **options})


def d_separation(dag):
    """Separation in the moral graph of the ancestors: networkx's answer, but fast enough."""
    ancestors = {node: nx.ancestors(dag, node) | {node} for node in dag}
    families = {node: {node, *dag.pred[node]} for node in dag}
    children = {node: {node, *dag.succ[node]} for node in dag}

    def separated(x, y, given):
        unused = set().union(*(ancestors[node] for node in (x, y, *given)))
        reached, frontier = {x, *given}, [x]
        while frontier and y not in reached:
            for child in children[frontier.pop()] & unused:
                unused.remove(child)
                frontier += families[child] - reached
                reached |= families[child]
        return y not in reached

    return separated


def learn_dag(dag, **options):
    return learn_from_oracle(dag, d_separation(dag), **options)
