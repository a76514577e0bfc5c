"""Conditional log likelihood and the soft margin, with their gradients.

With s(c) = log P(c, x) and y the row's class, a row contributes

- CLL: s(y) - logsumexp_c s(c);
- MM: h(lam * d), where d = s(y) - logsumexp_{c != y}(ETA * s(c)) / ETA, and h(v) is v + kappa up
  to 1 - 2 kappa, then 1 - (v - 1)^2 / (4 kappa) up to 1, then 1.

The parameters are the tables that involve the class, as one matrix with a column per class. The
other tables cancel from every posterior of a complete row, so training leaves them alone.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from permbn.classifiers.network import CLASS, feature_cells
from permbn.data.encoding import MISSING
from permbn.networks.dag import Dag, Integers, Tables
from permbn.networks.frequencies import log_table
from permbn.numerics.arrays import Codes, Floats
from permbn.numerics.compiled import jit, kernel
from permbn.numerics.simd import loader, store

# A table entry's classes are treated at once. A vector has this many floats whatever the number of
# classes, so the arrays need that many to spare at their end.
LANES = 12
load = loader(LANES)
# Rows are summed in parts that depend on the data alone, so threads never change a result.
PART_ROWS = 4096
MAX_PARTS = 8
# exp(-NEGLIGIBLE) is lost in rounding next to 1.
NEGLIGIBLE = 37.0
#: The sharpness of the soft maximum over the rival classes.
ETA = 10.0

Mapper = Callable[..., Iterator[Any]]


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


class Terms(NamedTuple):
    """Some rows: ``terms[starts[row]:starts[row + 1]]`` add up to a row's scores."""

    starts: Integers
    terms: Integers
    classes: Codes


class Evaluation(NamedTuple):
    """The objective's sum over the rows, its gradient, and the share of rows classified right."""

    value: float
    gradient: Floats
    accuracy: float


@dataclass(frozen=True)
class ConditionalLikelihood:
    """The objective CLL."""

    #: Scales the log ML tables, from which penalised training starts: they are far too sure.
    tempering = 0.15
    penalty_unit = 0.1

    def merit(self, held_out: Evaluation) -> tuple[float, ...]:
        """CLL is chosen for its probabilities, so it is judged by its own value."""
        return (held_out.value,)

    def evaluate(self, weights: Floats, rows: Terms) -> tuple[float, Floats, int]:
        return _evaluate(weights, rows, hinged=False, kappa=0.0, lam=0.0)


@dataclass(frozen=True)
class Margin:
    """The objective MM."""

    kappa: float
    lam: float
    #: ``lam`` scales the log odds down already.
    tempering = 1.0

    @property
    def penalty_unit(self) -> float:
        return self.lam**2

    def merit(self, held_out: Evaluation) -> tuple[float, ...]:
        return held_out.accuracy, held_out.value

    def evaluate(self, weights: Floats, rows: Terms) -> tuple[float, Floats, int]:
        return _evaluate(weights, rows, hinged=True, kappa=float(self.kappa), lam=float(self.lam))


Objective = ConditionalLikelihood | Margin


class ObjectiveFunction:
    """An objective on fixed rows, as a function of the layout's free parameters.

    A row's score leaves out the tables in which it has a missing value. Rows store only the cells
    that differ from their table's most frequent one, which for images is a small share.
    """

    def __init__(
        self, layout: Layout, codes: Codes, objective: Objective, mapper: Mapper = map
    ) -> None:
        self.layout, self.objective, self.mapper = layout, objective, mapper
        self.classes = np.ascontiguousarray(codes[CLASS])
        self.rows = len(self.classes)
        self._starts, self._terms, self._differences = _sparse_rows(layout, codes)
        parts = min(MAX_PARTS, math.ceil(self.rows / PART_ROWS))
        self._parts = list(pairwise(np.linspace(0, self.rows, parts + 1).astype(int).tolist()))

    def __call__(self, beta: Floats) -> Evaluation:
        logs, theta = self.layout.softmax(beta)
        weights = self._differences @ logs

        def evaluate(part: tuple[int, int]) -> tuple[float, Floats, int]:
            starts, classes = self._starts[part[0] : part[1] + 1], self.classes[slice(*part)]
            return self.objective.evaluate(weights, Terms(starts, self._terms, classes))

        value, slopes, right = 0.0, np.zeros_like(weights), 0
        for part_value, part_slopes, part_right in self.mapper(evaluate, self._parts):
            value += part_value
            slopes += part_slopes
            right += part_right
        gradient = self._differences.T @ slopes
        self.layout.through_softmax(gradient, theta)
        return Evaluation(value, gradient, right / self.rows)


def _sparse_rows(layout: Layout, codes: Codes) -> tuple[Integers, Integers, Any]:
    """Each sample's list of terms, and the matrix that turns log probabilities into terms.

    Term 0, which every sample has, is the sum of the tables' modes. Then each table has a term
    for a missing value and one for each cell; all of these are differences from its mode.
    """
    height, tables = layout.shape[0], len(layout.nodes)
    terms = np.zeros((1 + tables, codes.shape[1]), np.int32)
    modes = np.empty(tables, np.int64)
    for k, node in enumerate(layout.nodes):
        cells = feature_cells(layout.dag, codes, node)
        mode = np.bincount(cells - MISSING, minlength=2)[1:].argmax()
        modes[k] = layout.starts[k] + mode
        terms[1 + k] = np.where(cells == mode, MISSING, cells + np.int32(layout.starts[k] + k + 2))
    terms = np.ascontiguousarray(terms.T)
    stored = terms != MISSING
    heights = np.diff(layout.starts)
    own = 2 + np.arange(height) + np.repeat(np.arange(tables), heights)
    rows = np.concatenate([np.zeros(tables, int), own, 1 + np.arange(height + tables)])
    columns = np.concatenate([modes, np.arange(height), np.repeat(modes, heights + 1)])
    signs = np.repeat([1.0, -1.0], height + tables)
    # The empty rows at the end are the room that the last term's lanes need.
    differences = sparse.csr_array((signs, (rows, columns)), (1 + height + tables + LANES, height))
    return np.append(0, stored.sum(axis=1).cumsum()), terms[stored].view(np.uint32), differences


@jit()
def _evaluate(
    weights: Floats, rows: Terms, hinged: bool, kappa: float, lam: float
) -> tuple[float, Floats, int]:
    """The sum over rows of MM if ``hinged``, else of CLL; its gradient; the rows right."""
    starts, terms, classes = rows
    gradient = np.zeros_like(weights)
    width = weights.shape[1]
    lanes = np.empty(width + LANES)
    scores = lanes[:width]
    total, right = 0.0, 0
    for row in range(len(classes)):
        own_terms = terms[starts[row] : starts[row + 1]]
        _gather(weights, own_terms, width, lanes)
        true = classes[row]
        own, scores[true] = scores[true], -math.inf
        rival = -math.inf
        for score in scores:
            rival = max(rival, score)
        right += own > rival
        if hinged:
            value, slope = _hinge(scores, own, rival, kappa, lam)
        else:
            value, slope = _log_posterior(scores, own, rival)
        total += value
        if slope > 0:
            for c in range(len(scores)):
                scores[c] *= -slope
            scores[true] = slope
            for c in range(width, width + LANES):
                lanes[c] = 0.0
            _scatter(gradient, own_terms, width, lanes)
    return total, gradient, right


@kernel
def _log_posterior(scores: Floats, own: float, rival: float) -> tuple[float, float]:
    """The row's value and its slope in ``own``; ``scores`` become the rivals' shares of it."""
    margin = own - _soft_maximum(scores, rival, 1.0)
    odds = math.exp(-abs(margin))
    return min(margin, 0.0) - math.log1p(odds), (odds if margin > 0 else 1.0) / (1 + odds)


@kernel
def _hinge(
    scores: Floats, own: float, rival: float, kappa: float, lam: float
) -> tuple[float, float]:
    """As ``_log_posterior``. Most rows are beyond the margin, and need no exponential."""
    if lam * (own - rival - math.log(len(scores)) / ETA) >= 1:
        return 1.0, 0.0
    shortfall = 1 - lam * (own - _soft_maximum(scores, rival, ETA))
    if shortfall <= 0:
        return 1.0, 0.0
    if shortfall >= 2 * kappa:
        return 1 - shortfall + kappa, lam
    return 1 - shortfall**2 / (4 * kappa), lam * shortfall / (2 * kappa)


@kernel
def _soft_maximum(scores: Floats, largest: float, sharpness: float) -> float:
    """logsumexp(sharpness * scores) / sharpness. Leaves its gradient in ``scores``."""
    total = 0.0
    for c in range(len(scores)):
        exponent = sharpness * (scores[c] - largest)
        scores[c] = math.exp(exponent) if exponent > -NEGLIGIBLE else 0.0
        total += scores[c]
    for c in range(len(scores)):
        scores[c] /= total
    return largest + math.log(total) / sharpness


@kernel
def _gather(weights: Floats, terms: Integers, classes: int, scores: Floats) -> None:
    for first in range(0, classes, LANES):
        # Every row's first term is term 0.
        total = load(weights, (0, first))
        for term in terms[1:]:
            total += load(weights, (term, first))
        store(scores, first, total)


@kernel
def _scatter(gradient: Floats, terms: Integers, classes: int, slopes: Floats) -> None:
    """``slopes`` is zero past the classes, so the next terms' entries stay as they are."""
    for first in range(0, classes, LANES):
        slope = load(slopes, first)
        for term in terms:
            store(gradient, (term, first), load(gradient, (term, first)) + slope)
