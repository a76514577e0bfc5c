"""Small networks and data for the classifiers' tests."""

import numpy as np
import pandas as pd

from permbn.networks.dag import Dag

NAMES = ("class", "a", "b", "c", "d", "e")
SHAPES = {
    "naive": ((), (0,), (0,), (0,), (0,), (0,)),
    "tree": ((), (0, 3), (0, 1), (0,), (0, 1), (0, 4)),
    # The class has parents, c has three, and e is outside the class's Markov blanket.
    "general": ((1, 2), (), (1,), (0, 1, 4), (0,), (3, 4)),
}


def make_dag(shape, classes=3):
    return Dag(NAMES, (classes, 3, 2, 4, 2, 3), SHAPES[shape])


def random_tables(dag, rng):
    shapes = map(dag.shape, dag.nodes)
    return [rng.dirichlet(np.ones(shape[-1]), shape[:-1]) for shape in shapes]


def draw(dag, tables, rows, rng, missing=0.0):
    """Codes sampled from the network, with this share of the features missing."""
    codes = np.zeros((len(dag.names), rows), np.int16)
    for node in reversed(dag.children_first()):
        bounds = tables[node][tuple(codes[list(dag.parents[node])])].cumsum(axis=-1)
        codes[node] = (rng.random((rows, 1)) > bounds[..., :-1]).sum(axis=1)
    codes[1:][rng.random(codes[1:].shape) < missing] = -1
    return codes


def labelled_frame(shape="tree", rows=400, seed=0, missing=0.0):
    """Features and classes with text labels."""
    rng, dag = np.random.default_rng(seed), make_dag(shape)
    codes = draw(dag, random_tables(dag, rng), rows, rng, missing)
    frame = pd.DataFrame(np.array(["p", "q", "r", "s", None])[codes.T], columns=NAMES)
    return frame.drop(columns="class"), frame["class"]
