"""A complete table as the terms and the outcomes of regressions."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.nodes.likelihoods.layout import (
    CONTRASTS,
    CURVED,
    GRAM,
    INCLUDED,
    LABELS,
    LEVELS,
    MAPPED,
    ORDERED,
    OUTCOME,
    TARGETS,
    Layout,
)
from permbn.nodes.likelihoods.logistic import MAX_WEIGHTS
from permbn.nodes.likelihoods.regression import BENT, CROSSED, FORMS, FREE, STRATIFIED
from permbn.nodes.terms import LabelTerms, Roles, Terms, contrasts, evaluated_terms, spike
from permbn.numerics.arrays import Codes, Floats, Matrix
from permbn.numerics.scales import Scale
from permbn.numerics.simd import aligned
from permbn.numerics.threads import Map, Rooms

#: The most products that are kept for the nodes whose fits leave out some rows.
MAX_PRODUCTS = 1 << 23
# On shorter columns, threads lose more by waiting for each other than they gain.
_THREADED_ROWS = 5_000


class Outcome(NamedTuple):
    """A number as a regression explains it, on two scales: as it is, and as normal scores.

    Attributes:
        rows: those that are not at its spike, nor set by an experiment.
        values: ``[scale, row]``, which is 0 in the other rows.
        corrections: by scale, its log Jacobian less half of log n for each fitted knot.
    """

    rows: Matrix
    scales: tuple[Scale, Scale]
    values: Floats
    corrections: list[float]

    @classmethod
    def of(cls, column: Floats, rows: Matrix, seed: int) -> "Outcome":
        own = _unrounded(column[rows], seed)
        order = own.argsort()
        own, places = own[order], np.flatnonzero(rows)[order]
        scales, values = (Scale.standard(own), Scale.normal(own)), np.zeros((2, len(rows)))
        values[:, places] = [scale(own) for scale in scales]
        price = math.log(len(own)) / 2
        corrections = [x.log_slopes(own).sum() - (len(x.knots) - 2) * price for x in scales]
        return cls(rows, scales, values, corrections)


class Features:
    """Every node's terms and every number's outcome, as the rows of a matrix. Row 0 is constant.

    Args:
        codes: ``[node, row]``. Those of a number are not read.
        numbers: the values of the nodes that are numbers.
        ordered: the nodes whose codes are in order.
        terms: each node's, if they are not to be fitted on these rows.
        intervened: by node, the rows in which an experiment set it. Its own fit leaves them out.

    Attributes:
        blocks: by node, its rows of the matrix.
        roles: by node, where the matrix has its `Terms`. ``counts[node, role]`` counts them.
        sizes: by node, its terms in a curved mean.
        forms: ``[node, form]`` says that it makes that form possible, as a number's parent.
        outcomes: by number.
        corrections: theirs, as ``[node, scale]``.
        spikes: by number that has one, the value that many rows have.
        rooms: where its regressions are fitted.
    """

    def __init__(
        self,
        codes: Codes,
        numbers: Mapping[int, Floats],
        ordered: Collection[int],
        terms: Sequence[Terms] = (),
        intervened: Mapping[int, Matrix] | None = None,
        map_: Map = map,
    ) -> None:
        self.codes, self.numbers, self.ordered = codes, numbers, ordered
        self.intervened, columns = intervened or {}, [*map(self.values, range(len(codes)))]
        map_ = map_ if codes.shape[1] > _THREADED_ROWS else map
        if terms:
            values = [own(column) for own, column in zip(terms, columns, strict=True)]
        else:
            terms, values = evaluated_terms(columns, ordered, map_)
        self.terms, self.corrections, self.rooms = terms, np.zeros((len(codes), 2)), Rooms()
        common = {
            node: spike(columns[node][self.rows(node)]) if node in self.intervened else own.spike
            for node, own in enumerate(terms)
            if not isinstance(own, LabelTerms)
        }
        self.spikes = {node: value for node, value in common.items() if value is not None}
        self.blocks: list[slice] = []
        self.roles: list[Roles] = []
        self.outcomes: dict[int, Outcome] = dict(map_(self._outcome, numbers))
        # A last node without terms stands for the padding of parents.
        self._targets = np.zeros((len(codes) + 1, TARGETS), np.int32)
        spans, rows = np.zeros((len(codes) + 1, 4, 2), np.int32), [np.ones(codes.shape[1])]
        for node, own in enumerate(terms):
            first = len(rows)
            rows.extend(values[node])
            self.roles.append(roles := own.roles.shifted(first))
            listed = *roles.straight, roles.curved, roles.spread
            spans[node] = [(role[0], role[-1] + 1) if role else (len(rows),) * 2 for role in listed]
            if outcome := self.outcomes.get(node):
                if not outcome.rows.all():
                    self._targets[node, INCLUDED] = len(rows)
                    rows.append(outcome.rows.astype(float))
                self._targets[node, OUTCOME] = len(rows)
                self.corrections[node] = outcome.corrections
                rows.extend(outcome.values)
            self.blocks.append(slice(first, len(rows)))
        size, bases = len(rows), self._add_labels(rows)
        matrix = aligned(len(rows), codes.shape[1])
        matrix[:, codes.shape[1] :] = np.where(np.arange(len(rows)) < size, 0, -1)[:, None]
        np.stack(rows, out=matrix[:, : codes.shape[1]])
        self.counts, grams = spans[..., 1] - spans[..., 0], self._grams(matrix[:size])
        self.gram, codes = grams[0], np.array(codes, np.int16, order="C")
        self.sizes = self.counts[:, MAPPED] + self.counts[:, CURVED]
        self.forms = np.zeros((len(spans), FORMS), bool)
        self.forms[:-1, CROSSED] = self._targets[:-1, OUTCOME] > 0
        self.forms[:-1, STRATIFIED] = self._targets[:-1, OUTCOME] == 0
        self.forms[:, BENT] = self.forms[:, FREE] = self.counts[:, CURVED] > 0
        self.layout = Layout(matrix, grams, spans, self._targets, bases, codes)

    def values(self, node: int) -> NDArray[Any]:
        return self.numbers.get(node, self.codes[node])

    def rows(self, node: int) -> Matrix | slice:
        """Those in which the node follows its parents."""
        return ~self.intervened[node] if node in self.intervened else slice(None)

    def labels(self, node: int) -> Codes:
        """A label's codes, or whether a number is at its spike."""
        if node in self.spikes:
            return np.asarray(self.numbers[node] == self.spikes[node], np.int16)
        return np.asarray(self.codes[node])

    def levels(self, node: int) -> int:
        """Of its `labels`, with those that no row has. A number without a spike has none."""
        own = self.terms[node]
        return len(own.table) if isinstance(own, LabelTerms) else 2 * (node in self.spikes)

    def contrasts(self, node: int) -> Floats:
        return contrasts(self.levels(node), node in self.ordered)

    def design(self, parents: Sequence[int], scale: int, curved: bool) -> list[int]:
        """The constant, and each parent's straight terms and maybe its curved ones."""
        return [0, *chain(*(self.roles[parent].mean(scale, curved) for parent in parents))]

    def signs_of_dependence(self, node: int) -> list[int]:
        """A label's terms, or a number's normal score and two smoothest splines."""
        terms = self.roles[node].mean(1, curved=True)
        return [terms[0], *terms[2:4]] if node in self.numbers else terms

    def unchanged_since(self, other: "Features") -> set[int]:
        """The nodes whose rows of the matrix are the same in both."""
        pairs = enumerate(zip(self.blocks, other.blocks, strict=True))
        own, others = self.layout.matrix, other.layout.matrix
        return {node for node, (a, b) in pairs if np.array_equal(own[a], others[b])}

    def _outcome(self, node: int) -> tuple[int, Outcome]:
        rows = self.numbers[node] != self.spikes.get(node, np.nan)
        rows &= ~self.intervened.get(node, np.False_)
        return node, Outcome.of(self.numbers[node], rows, node)

    def _grams(self, matrix: Floats) -> Floats:
        partial = sorted({*self.spikes, *self.intervened})
        self._targets[partial, GRAM] = -1
        partial = partial[: MAX_PRODUCTS // len(matrix) ** 2]
        grams = np.empty((1 + len(partial), len(matrix), len(matrix)))
        np.matmul(matrix, matrix.T, out=grams[0])
        for at, node in enumerate(partial, 1):
            kept = self.outcomes[node].rows if node in self.outcomes else ~self.intervened[node]
            part, self._targets[node, GRAM] = matrix.take(np.flatnonzero(kept), axis=1), at
            np.matmul(part, part.T, out=grams[at])
        return grams

    def _add_labels(self, rows: list[Floats]) -> Floats:
        """Add the labels that a logistic regression can take. Returns their contrasts."""
        nodes = [v for v in range(len(self.codes)) if 1 < self.levels(v) <= MAX_WEIGHTS + 1]
        levels = [*map(self.levels, nodes)]
        bases, first = np.zeros((sum(levels) + len(nodes), max(levels, default=1))), 0
        for node, count in zip(nodes, levels, strict=True):
            labels, basis = self.labels(node), self.contrasts(node)
            margin = np.log(np.bincount(labels[self.rows(node)], minlength=count) + 0.5)
            bases[first : first + count + 1, : count - 1] = np.vstack([basis, margin @ basis])
            kept = len(rows), count, first, node in self.ordered
            self._targets[node, [LABELS, LEVELS, CONTRASTS, ORDERED]], first = (
                kept,
                first + count + 1,
            )
            rows.append(np.where(self.intervened.get(node, False), -1.0, labels))
        return bases


def _unrounded(values: Floats, seed: int) -> Floats:
    """Equal values, spread evenly over the interval that was rounded to them.

    A density could otherwise gain without limit by piling up on the values that occur.
    """
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) in (1, len(values)):
        return values
    steps = np.concatenate([[np.inf], distinct[1:] - distinct[:-1], [np.inf]])
    widths = (np.minimum(steps[:-1], steps[1:]) * (counts > 1))[distinct.searchsorted(values)]
    return np.asarray(values + widths * np.random.default_rng(seed).uniform(-0.5, 0.5, len(values)))
