"""A small network's answers from its whole joint table."""

import numpy as np
import pandas as pd

from permbn.networks.network import Network


def random_network(seed, nodes=7, zeros=False):
    """Two or three levels, a constant node, and up to three parents each."""
    random = np.random.default_rng(seed)
    sizes = random.integers(2, 4, nodes)
    sizes[2] = 1
    parents = [random.permutation(node)[: random.integers(4)].tolist() for node in range(nodes)]
    tables = [
        random.dirichlet(np.ones(sizes[node]), tuple(sizes[own]))
        for node, own in enumerate(parents)
    ]
    if zeros:
        tables = [np.where(table < 0.25, 0, table) for table in tables]
    return Network(
        tuple(f"v{node}" for node in range(nodes)),
        tuple(tuple("abc"[:size]) for size in sizes),
        tuple(map(tuple, parents)),
        tuple(table / table.sum(axis=-1, keepdims=True) for table in tables),
    )


def joint(network, given=(), do=()):
    """P(all nodes, given | do), with an axis for each node."""
    operands, values = [], dict(given) | dict(do)
    for node, name in enumerate(network.names):
        if name not in do:
            operands += network.tables[node], [*network.parents[node], node]
        if pd.notna(values.get(name)):
            operands += np.array(network.levels[node]) == values[name], [node]
    return np.einsum(*operands, range(len(network.names)))


def margin(table, axes):
    return np.einsum(table, range(table.ndim), axes)


def forward_sample(network, rows, seed):
    """Rows without pgmpy, whose sampler is slow to import and to call."""
    random, codes = np.random.default_rng(seed), {}
    for node in reversed(network.dag.children_first()):
        chances = network.tables[node][tuple(codes[parent] for parent in network.parents[node])]
        codes[node] = (random.random((rows, 1)) > chances.cumsum(axis=-1)[..., :-1]).sum(axis=1)
    columns = {network.names[at]: (codes[at], network.levels[at]) for at in sorted(codes)}
    return pd.DataFrame({name: pd.Categorical.from_codes(*own) for name, own in columns.items()})


def with_gaps(frame, share, seed=0):
    return frame.mask(np.random.default_rng(seed).random(frame.shape) < share)


def star(children):
    """A hidden hub, each of whose children repeats it nine times in ten."""
    names = ("hub", *(f"c{child}" for child in range(children)))
    tables = (np.array([0.3, 0.7]), *[np.array([[0.9, 0.1], [0.1, 0.9]])] * children)
    return Network(names, (("a", "b"),) * len(names), ((), *[(0,)] * children), tables)


def all_pairs(roots):
    """A child for every pair of roots, so that seeing the children ties all the roots together."""
    pairs = [(a, b) for a in range(roots) for b in range(a)]
    names = (*(f"r{root}" for root in range(roots)), *(f"c{a}_{b}" for a, b in pairs))
    tables = (*[np.full(4, 0.25)] * roots, *[np.full((4, 4, 4), 0.25)] * len(pairs))
    return Network(names, (tuple("abcd"),) * len(names), (*[()] * roots, *pairs), tables)


def rebuilt(network, **changes):
    """A network of tables, made anew with some arguments changed."""
    keys = ("names", "levels", "parents", "tables")
    return Network(**{key: getattr(network, key) for key in keys} | changes)
