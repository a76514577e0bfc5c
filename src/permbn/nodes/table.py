"""A table: the probability of each level, for each combination of the parents' levels."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.nodes.base import Family, Node, Values
from permbn.numerics.arrays import Codes, Floats, Ints

SMOOTHING = 0.5
SUM_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class TableNode(Node):
    """``table`` has an axis for each parent, and a last one along which it sums to one."""

    kind = "table"
    table: Floats

    @classmethod
    def of(cls, family: Family, probabilities: ArrayLike) -> Self:
        """A node with a read-only copy of these probabilities, if they suit the family."""
        table, name = np.array(probabilities, float), family[-1].name
        if table.shape != (shape := _shape(family)):
            raise InputError(f"The table of node {name!r} has shape {table.shape}, not {shape}.")
        if not ((table >= 0).all() and (abs(table.sum(axis=-1) - 1) < SUM_TOLERANCE).all()):
            raise InputError(f"The table of node {name!r} must hold probabilities of sum 1.")
        # Loads of one file share their nodes, and queries and samplers are cached by content.
        table.setflags(write=False)
        return cls(table)

    def log_density(self, values: Values) -> Floats:
        with np.errstate(divide="ignore"):
            logs: Floats = np.log(self.table[tuple(values)])
        return logs

    def sample(self, parents: Values, rows: int, rng: np.random.Generator) -> Codes:
        bounds = self.table.cumsum(axis=-1)[tuple(parents)][..., :-1]
        codes: Codes = (rng.random((rows, 1)) >= bounds).sum(axis=1, dtype=np.int16)
        return codes

    def parameters(self) -> dict[str, Floats]:
        return {"table": self.table.ravel()}

    @classmethod
    def restore(cls, family: Family, parameters: Mapping[str, Floats]) -> Self:
        flat, shape = parameters.get("table", ()), _shape(family)
        if not 0 < len(flat) == math.prod(shape):
            raise InputError(f"The table of node {family[-1].name!r} must hold {shape} numbers.")
        return cls.of(family, np.reshape(flat, shape))


def _shape(family: Family) -> tuple[int, ...]:
    return tuple(len(column.levels) for column in family)


def cells(values: Values, shape: Sequence[int], rows: int) -> Ints:
    """Each row's position in a flat table of this shape; MISSING if one of its codes is."""
    positions, lowest = np.zeros(rows, np.int32), np.zeros(rows, np.int16)
    for codes, size in zip(values, shape, strict=True):
        positions *= size
        positions += codes
        np.minimum(lowest, codes, out=lowest)
    positions[lowest == MISSING] = MISSING
    return positions


def count(values: Values, shape: Sequence[int]) -> Floats:
    """A table's counts, from the rows in which no code is missing."""
    positions = cells(values, shape, len(values[0]))
    tally = np.bincount(positions - MISSING, minlength=math.prod(shape) + 1)
    return tally[1:].reshape(shape).astype(np.float64)


def normalise(weights: Floats, axis: int = -1) -> Floats:
    """Scale to a sum of one along an axis. Where there is no weight, uniform."""
    totals = weights.sum(axis=axis, keepdims=True)
    shares = np.full(weights.shape, 1 / weights.shape[axis])
    np.divide(weights, totals, out=shares, where=totals > 0)
    return shares
