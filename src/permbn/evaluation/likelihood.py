"""How well a graph predicts rows that it has not seen."""

import numpy as np
import pandas as pd

from permbn.data.dataset import Dataset
from permbn.data.encoding import MISSING
from permbn.errors import InputError, require_number
from permbn.graphs.graph import Graph


def held_out_likelihood(
    graph: Graph, training: Dataset, held_out: Dataset, smoothing: float
) -> float:
    """The mean log likelihood of the held-out rows, in nats, under ``graph.to_dag()``.

    A node's table has the counts of the training rows in which its family is complete, plus
    ``smoothing``. Only the cells that occur are counted, so a family may be of any size.
    """
    require_number("smoothing", smoothing)
    if (training.names, training.levels) != (held_out.names, held_out.levels):
        raise InputError("The training and held-out rows must have the same columns and levels.")
    if held_out.numbers or (held_out.codes == MISSING).any():
        raise InputError("The held-out rows must hold only labels, and no missing cell.")
    codes = dict(zip(training.names, np.hstack([training.codes, held_out.codes]), strict=True))
    arrows, n, total = graph.to_dag().directed, len(training), 0.0
    for name, levels in zip(training.names, training.levels, strict=True):
        parents = [codes[tail] for tail, head in arrows if head == name]
        stratum = cell = np.zeros(n + len(held_out), np.intp)
        for column in (*parents, codes[name]):
            # Numbering anew at each step keeps the numbers under that of the rows.
            stratum, cell = cell, pd.factorize(cell * (int(column.max()) + 2) + column)[0]
        complete = (np.array([*parents, codes[name]]) != MISSING).all(axis=0)[:n]
        in_cell, in_stratum = (
            np.bincount(own[:n][complete], minlength=len(own))[own[n:]] for own in (cell, stratum)
        )
        total += np.log((in_cell + smoothing) / (in_stratum + smoothing * len(levels))).mean()
    return float(total)
