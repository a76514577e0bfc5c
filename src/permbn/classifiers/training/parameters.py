"""The tables that involve the class, as one matrix with a column per class.

The other tables cancel from every posterior of a complete row, so training leaves them alone.
"""

import math

import numpy as np

from permbn.classifiers.network import CLASS
from permbn.compiled import kernel
from permbn.networks.dag import Codes, Dag, Floats, Integers, Tables
from permbn.networks.estimation import log_table


class Layout:
    """Rows ``starts[k]:starts[k + 1]`` are the table of ``nodes[k]``, with the class axis last.

    The class's own table comes first, and sums to one along each row. Below it, the rows
    ``groups[g]:groups[g + 1]`` are a feature's levels, and sum to one down each column.
    """

    def __init__(self, dag: Dag) -> None:
        self.dag = dag
        self.nodes = [
            node for node in dag.nodes if CLASS in dag.family(node) and dag.sizes[node] > 1
        ]
        heights = [math.prod(dag.shape(node)) // dag.sizes[CLASS] for node in self.nodes]
        self.starts = np.cumsum([0, *heights])
        self.shape = (int(self.starts[-1]), dag.sizes[CLASS])
        firsts = [
            np.arange(self.starts[k], self.starts[k + 1], dag.sizes[node])
            for k, node in enumerate(self.nodes)
            if node != CLASS
        ]
        self.groups = np.concatenate([*firsts, self.starts[-1:]])

    def cells(self, codes: Codes, node: int) -> Integers:
        """The row that each sample selects within this node's table, or MISSING."""
        return self.dag.cells(codes, [at for at in self.dag.family(node) if at != CLASS])

    def pack(self, tables: Tables) -> Floats:
        """The logarithms of the tables, as the matrix."""
        blocks = [
            np.moveaxis(tables[node], self._class_axis(node), -1).reshape(-1, self.shape[1])
            for node in self.nodes
        ]
        return np.ascontiguousarray(log_table(np.vstack(blocks)))

    def unpack(self, beta: Floats, others: Tables) -> Tables:
        """The tables softmax(beta), and ``others`` for the nodes that the matrix leaves out."""
        tables = list(others)
        blocks = np.split(self.softmax(beta)[1], self.starts[1:-1])
        for node, block in zip(self.nodes, blocks, strict=True):
            axis = self._class_axis(node)
            shape = np.moveaxis(others[node], axis, -1).shape
            tables[node] = np.ascontiguousarray(np.moveaxis(block.reshape(shape), -1, axis))
        return tables

    def softmax(self, beta: Floats) -> tuple[Floats, Floats]:
        """The log probabilities and the probabilities that free parameters stand for."""
        logs, theta = np.empty(self.shape), np.empty(self.shape)
        _softmax(beta.reshape(-1), self.groups, self.shape[1], logs.ravel(), theta.ravel())
        return logs, theta

    def through_softmax(self, gradient: Floats, theta: Floats) -> None:
        """Turn a gradient in the log probabilities into one in the free parameters, in place."""
        _through_softmax(gradient.ravel(), self.groups, self.shape[1], theta.ravel())

    def _class_axis(self, node: int) -> int:
        return self.dag.family(node).index(CLASS)


@kernel
def _distribution(groups: Integers, classes: int, number: int) -> range:
    """The flat positions of one of the distributions in the matrix."""
    if number < groups[0]:
        return range(number * classes, (number + 1) * classes, 1)
    group, c = divmod(number - groups[0], classes)
    return range(groups[group] * classes + c, groups[group + 1] * classes, classes)


@kernel
def _softmax(beta: Floats, groups: Integers, classes: int, logs: Floats, theta: Floats) -> None:
    for number in range(groups[0] + (len(groups) - 1) * classes):
        positions = _distribution(groups, classes, number)
        largest, total = -math.inf, 0.0
        for at in positions:
            largest = max(largest, beta[at])
        for at in positions:
            theta[at] = math.exp(beta[at] - largest)
            total += theta[at]
        shift = largest + math.log(total)
        for at in positions:
            logs[at] = beta[at] - shift
            theta[at] /= total


@kernel
def _through_softmax(gradient: Floats, groups: Integers, classes: int, theta: Floats) -> None:
    for number in range(groups[0] + (len(groups) - 1) * classes):
        positions = _distribution(groups, classes, number)
        total = 0.0
        for at in positions:
            total += gradient[at]
        for at in positions:
            gradient[at] -= theta[at] * total
