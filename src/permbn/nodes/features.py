"""A complete table as the terms and the outcomes of regressions."""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.nodes.terms import NumberTerms, Roles, Terms, fit_terms, spike
from permbn.numerics.arrays import Codes, Floats, Ints, Matrix
from permbn.numerics.scales import Scale


class Outcome(NamedTuple):
    """A number as a regression explains it, on two scales: as it is, and as normal scores.

    Attributes:
        rows: those that are not at its spike, nor set by an experiment.
        places: where the matrix has its values on each scale.
        corrections: the log Jacobian of each scale, less half of log n for each fitted knot.
    """

    rows: Ints
    scales: tuple[Scale, Scale]
    places: tuple[int, int]
    corrections: tuple[float, float]


class Features:
    """Every node's terms and every number's outcome, as the rows of ``matrix``. Row 0 is constant.

    Args:
        codes: ``[node, row]``. Those of a number are not read.
        numbers: the values of the nodes that are numbers.
        ordered: the nodes whose codes are in order.
        terms: each node's, if they are not to be fitted on these rows.
        intervened: by node, the rows in which an experiment set it. Its own fit leaves them out.

    Attributes:
        blocks: by node, its rows of the matrix.
        roles: by node, where the matrix has its `Terms`.
        outcomes: by number.
        spikes: by number that has one, the value that many rows have.
    """

    def __init__(
        self,
        codes: Codes,
        numbers: Mapping[int, Floats],
        ordered: Collection[int],
        terms: Sequence[Terms] = (),
        intervened: Mapping[int, Matrix] | None = None,
    ) -> None:
        self.intervened = intervened or {}
        self.codes, self.numbers, self.ordered = codes, numbers, ordered
        self.terms = terms or fit_terms([*map(self.values, range(len(codes)))], ordered)
        self.spikes: dict[int, float] = {}
        self.blocks: list[slice] = []
        self.roles: list[Roles] = []
        self.outcomes: dict[int, Outcome] = {}
        self._rows: list[Floats] = [np.ones(codes.shape[1])]
        for node, own in enumerate(self.terms):
            first = len(self._rows)
            self._rows.extend(own(self.values(node)))
            if isinstance(own, NumberTerms):
                common = spike(numbers[node][self.rows(node)]) if intervened else own.spike
                self.outcomes[node] = self._outcome(node, common)
                self.spikes |= {} if common is None else {node: common}
            self.blocks.append(slice(first, len(self._rows)))
            self.roles.append(own.roles.shifted(first))
        self.matrix = np.array(self._rows)
        self.gram = self.matrix @ self.matrix.T
        del self._rows

    def values(self, node: int) -> NDArray[Any]:
        return self.numbers.get(node, self.codes[node])

    def rows(self, node: int) -> Matrix | slice:
        """Those in which the node follows its parents."""
        return ~self.intervened[node] if node in self.intervened else slice(None)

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
        return {node for node, (a, b) in pairs if np.array_equal(self.matrix[a], other.matrix[b])}

    def _outcome(self, node: int, common: float | None) -> Outcome:
        rows = np.arange(self.codes.shape[1], dtype=np.int32)[self.rows(node)]
        rows = rows[self.numbers[node][rows] != common]
        values = _unrounded(self.numbers[node][rows], np.random.default_rng(node))
        scales = Scale.standard(values), Scale.normal(values)
        places = len(self._rows), len(self._rows) + 1
        self._rows.extend(np.zeros((2, len(self._rows[0]))))
        for scale, place in zip(scales, places, strict=True):
            self._rows[place][rows] = scale(values)
        plain, mapped = (
            float(own.log_slopes(values).sum() - (len(own.knots) - 2) / 2 * math.log(len(rows)))
            for own in scales
        )
        return Outcome(rows, scales, places, (plain, mapped))


def _unrounded(values: Floats, rng: np.random.Generator) -> Floats:
    """Equal values, spread evenly over the interval that was rounded to them.

    A density could otherwise gain without limit by piling up on the values that occur.
    """
    distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    if len(distinct) < 2:
        return values
    steps = np.diff(distinct, prepend=-np.inf, append=np.inf)
    widths = np.minimum(steps[:-1], steps[1:]) * (counts > 1)
    return np.asarray(values + widths[places] * rng.uniform(-0.5, 0.5, len(values)))
