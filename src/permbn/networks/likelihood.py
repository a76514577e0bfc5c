"""The probability of rows with missing cells, and the counts that those rows are expected to have.

A batch of rows is summed out together, with the rows as one more axis. The derivatives of that sum
give every table's expected counts at once (Darwiche, 2003).
"""

import math
import warnings
from collections.abc import Iterator

import numpy as np

from permbn.data.dataset import Table
from permbn.data.encoding import MISSING
from permbn.errors import InputError, listed
from permbn.networks.base import BaseNetwork
from permbn.networks.contraction import MAX_CELLS, TINY, log, multiply, multiply_logs, plan
from permbn.networks.dag import Dag, Integers, Tables
from permbn.networks.variable import take_columns
from permbn.numerics.arrays import Codes, Floats

#: A batch with more cells than this is halved. A half has fewer nodes to sum out, so it costs less.
BATCH_CELLS = 1_000_000
# The rows' axis. It sorts after every node, so NumPy's inner loops run along it.
_ROWS = 2**31


def log_likelihood(network: BaseNetwork, table: Table) -> Floats:
    """`Network.log_likelihood`."""
    columns, codes, unseen = take_columns(table, network.names), [], []
    for variable, column in zip(network.variables, columns, strict=True):
        codes.append(variable.codes(column))
        if len(strangers := column[(codes[-1] == MISSING) & column.notna().to_numpy()]):
            unseen.append(f"{variable.name}={strangers.iloc[0]} ({len(strangers):,} cells)")
    if unseen:
        warnings.warn(
            f"Values that are not among the network's levels count as missing: {listed(unseen, 8)}."
            " To give them a probability, fit to Categoricals that declare them.",
            stacklevel=3,
        )
    result = np.empty(len(table))
    for batch in batches(network.dag, np.array(codes)):
        result[batch.rows] = batch.log_likelihood(network.tables)
    return result


class Batch:
    """Some rows, with the plan that sums out every node that is missing in any of them."""

    def __init__(self, dag: Dag, codes: Codes, rows: Integers) -> None:
        self.rows, self._dag, self._codes = rows, dag, codes[:, rows]
        self._free = np.flatnonzero((self._codes == MISSING).any(axis=1)).tolist()
        free = set(self._free)
        self._open = [node for node in dag.nodes if not free.isdisjoint(dag.family(node))]
        self._closed = sorted(set(dag.nodes).difference(self._open))
        families = [dag.family(node) for node in self._open]
        scopes = [tuple(each for each in family if each in free) for family in families]
        # A table takes the rows' axis only where an observed member picks a part of it.
        scopes = [a if a == b else (*a, _ROWS) for a, b in zip(scopes, families, strict=True)]
        scopes += [(node, _ROWS) for node in self._free]
        sizes = dict(enumerate(dag.sizes)) | {_ROWS: 1}
        self._plan = plan(scopes, _ROWS, sizes) if free else None
        #: The cells that one pass spans.
        self.work = self._plan.work * len(rows) if self._plan else 0

    def log_likelihood(self, tables: Tables) -> Floats:
        """Each row's log probability."""
        return self._run(tables, None, np.empty(0))

    def add_counts(self, tables: Tables, counts: Tables, weights: Floats) -> float:
        """Add each row's expected counts, ``weights`` times. Returns their log-likelihood."""
        return float(weights @ self._run(tables, counts, weights))

    def _run(self, tables: Tables, counts: Tables | None, weights: Floats) -> Floats:
        logs = np.zeros(len(self.rows))
        for node in self._closed:
            cells = self._dag.cells(self._codes, self._dag.family(node))
            logs += log(tables[node].take(cells))
            if counts is not None:
                np.add.at(counts[node].reshape(-1), cells, weights)
        if self._plan is None:
            return logs
        places = [self._cells(node) for node in self._open]
        factors = [tables[node].take(at) for node, at in zip(self._open, places, strict=True)]
        factors += map(self._indicator, self._free)
        values = self._plan.forward(factors, multiply, keep=counts is not None)
        if in_logs := values[-1].min() < TINY:
            values = self._plan.forward([*map(log, factors)], multiply_logs, keep=True)
        if counts is not None:
            if in_logs:
                slopes = self._plan.backward(values, log(weights) - values[-1], multiply_logs)
            else:
                slopes = self._plan.backward(values, weights / values[-1], multiply)
            for node, at, value, slope in zip(self._open, places, values, slopes, strict=False):
                expected = np.exp(value + slope) if in_logs else value * slope
                np.add.at(counts[node].reshape(-1), at.ravel(), expected.ravel())
        logs += values[-1] if in_logs else log(values[-1])
        return logs

    def _cells(self, node: int) -> Integers:
        """Where in the node's flat table each cell of its factor is."""
        shape = self._dag.shape(node)
        offsets, observed = np.zeros((), np.intp), []
        for axis, member in enumerate(self._dag.family(node)):
            stride = np.intp(math.prod(shape[axis + 1 :]))
            if member in self._free:
                offsets = offsets[..., None] + stride * np.arange(shape[axis])
            else:
                observed.append(stride * self._codes[member])
        return offsets[..., None] + sum(observed) if observed else offsets

    def _indicator(self, node: int) -> Floats:
        """1 for the levels that each row allows."""
        levels, codes = np.arange(self._dag.sizes[node])[:, None], self._codes[node]
        return np.asarray((codes == levels) | (codes == MISSING), float)


def batches(dag: Dag, codes: Codes) -> Iterator[Batch]:
    """All rows, in batches that fit in memory."""
    # A missing cell of a node with one level can only be that level.
    codes = np.where(np.array(dag.sizes)[:, None] == 1, 0, codes)
    missing = codes == MISSING
    # Rows that lack the same nodes come together, which leaves each batch fewer to sum out.
    order = np.lexsort(missing[np.argsort(missing.sum(axis=1), kind="stable")])
    complete = int(np.count_nonzero(~missing.any(axis=0)))
    waiting: list[Integers] = [rows for rows in np.split(order, [complete]) if len(rows)]
    while waiting:
        batch = Batch(dag, codes, rows := waiting.pop())
        if batch.work > BATCH_CELLS and len(rows) > 1:
            waiting += np.array_split(rows, 2)
        elif batch.work > MAX_CELLS:
            raise InputError(
                f"A row with {missing[:, rows].sum():,} missing cells is too large to sum out "
                "exactly. Leave out the emptiest rows or columns, or use a graph with fewer edges."
            )
        else:
            yield batch
