"""Tables from relative frequencies."""

import numpy as np

from permbn.networks.dag import Dag, Tables
from permbn.nodes.table import count, normalise
from permbn.numerics.arrays import Codes, Floats

# Replaces a zero probability, as in the manual of the MMBN classifier package.
EPSILON = 1e-5


def count_families(dag: Dag, codes: Codes) -> Tables:
    """Each table's counts, from the rows in which the node and its parents are all present."""
    return [count([codes[at] for at in dag.family(node)], dag.shape(node)) for node in dag.nodes]


def without_zeros(counts: Floats, axis: int = -1) -> Floats:
    """Relative frequencies, with zeros set to EPSILON and the sums brought back to one."""
    frequencies = normalise(counts, axis)
    return normalise(np.where(frequencies == 0, EPSILON, frequencies), axis)


def estimate(counts: Tables, smoothing: float | None) -> Tables:
    """Tables with ``smoothing`` added to each count, or `without_zeros` if it is None."""
    if smoothing is None:
        return [without_zeros(table) for table in counts]
    return [normalise(table + smoothing) for table in counts]


def log_table(table: Floats) -> Floats:
    """Finite logarithms, so that a row which is impossible in every class gives no NaN."""
    logs: Floats = np.log(np.maximum(table, np.finfo(np.float64).tiny))
    return logs
