"""A parent as the terms of a regression: a few functions of its value, each of about unit size."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.nodes.steps import find_steps
from permbn.numerics.arrays import Codes, Floats
from permbn.numerics.scales import Scale
from permbn.numerics.simd import LANES
from permbn.numerics.threads import Map

#: The knots of a number's spline, on its normal scores.
KNOTS = np.linspace(-2.1, 2.1, 7)
#: The most pieces of a parent's map to its normal scores.
PIECES = 60
#: A value is a spike if it has this share of the rows, and this many times those of any other.
SPIKE_SHARE, SPIKE_RATIO = 0.05, 3


class Roles(NamedTuple):
    """Which terms do what, by position.

    Attributes:
        straight: for an outcome as it is, and for one that is mapped to its normal scores.
        curved: the shrunken terms that bend the straight effect.
        spread: those on which the log of the noise's size may depend.
    """

    straight: tuple[list[int], list[int]]
    curved: list[int]
    spread: list[int]

    def mean(self, scale: int, curved: bool) -> list[int]:
        """The terms of a child's mean."""
        return self.straight[scale] + self.curved * curved

    def shifted(self, by: int) -> "Roles":
        plain, mapped, *others = ([by + k for k in role] for role in (*self.straight, *self[1:]))
        return Roles((plain, mapped), *others)


@dataclass(frozen=True, eq=False)
class NumberTerms:
    """A number as it is, its normal score, that score's size, their difference, and splines.

    Attributes:
        splines: ``[term, basis]`` combines a constant, the score and its natural spline. They are
            free of the straight part, go from smooth to rough, and shrink as they roughen.
        spike: a value that many rows have, such as the 0 of an amount. It has a term of its own.
        steps: thresholds at which a child may jump. Each has a term too.
    """

    plain: Scale
    mapped: Scale
    splines: Floats
    spike: float | None
    steps: tuple[float, ...] = ()

    @classmethod
    def fit(cls, values: Floats) -> "NumberTerms":
        values = np.sort(values)  # Which makes them quick to look up.
        # Few pieces would leave a sawtooth on a very skewed number, which its children would show.
        mapped = Scale.normal(values, min(len(values) // 8, PIECES))
        basis, rows = _spline_basis(mapped(values)), len(values)
        bends = np.hstack([-basis[2:] @ basis[:2].T / rows, np.eye(len(KNOTS) - 2)])
        # The small triangle has the same singular values, and is far quicker to decompose.
        triangle: Any = np.linalg.qr((bends @ basis).T, "r")
        turns, sizes, _ = np.linalg.svd(triangle.T, full_matrices=False)
        sizes = np.where(sizes > 1e-6, sizes, np.inf)
        weights = math.sqrt(rows) / sizes**0.7 / min(sizes[0], 1e9) ** 0.3
        splines = weights[:, None] * turns.T @ bends
        return cls(Scale.standard(values), mapped, splines, spike(values))

    @property
    def roles(self) -> Roles:
        count = 4 + len(self.splines) + (self.spike is not None) + len(self.steps)
        return Roles(([0], [1]), [*range(3, count)], [1, 2])

    def __call__(self, values: Floats) -> Floats:
        """``[term, row]``."""
        plain, score = self.plain(values), self.mapped(values)
        splines = self.splines @ _spline_basis(score)
        terms = [plain, score, abs(score) - 0.8, plain - score, *splines]
        terms += [2 * (values > step) - 1.0 for step in self.steps]
        return np.array(terms if self.spike is None else [*terms, values == self.spike])


@dataclass(frozen=True, eq=False)
class LabelTerms:
    """A label's contrasts, as ``table[level, term]``. An ordered label's first is its rank."""

    table: Floats
    ordered: bool

    @classmethod
    def fit(cls, codes: Codes, ordered: bool) -> "LabelTerms":
        table = contrasts(levels := int(codes.max()) + 1, ordered)
        table = (table - table[codes].mean(axis=0)) * math.sqrt(levels)
        if ordered:
            return cls(table / np.where(np.arange(levels - 1), 2, 1), ordered)
        return cls(table / math.sqrt(max(levels - 1, 1)), ordered)

    @property
    def roles(self) -> Roles:
        every = [*range(self.table.shape[1])]
        straight = every[:1] if self.ordered else every
        return Roles((straight, straight), every[len(straight) :], straight)

    def __call__(self, codes: Codes) -> Floats:
        """``[term, row]``."""
        return self.table.T[:, codes]


Terms = NumberTerms | LabelTerms


def fit_terms(columns: Sequence[NDArray[Any]], ordered: Collection[int]) -> list[Terms]:
    """The terms of each column of a complete table: floats for a number, or codes."""
    return evaluated_terms(columns, ordered)[0]


def evaluated_terms(
    columns: Sequence[NDArray[Any]], ordered: Collection[int], map_: Map = map
) -> tuple[list[Terms], list[Floats]]:
    """`fit_terms`, and their values in these columns."""

    def smooth(node: int, column: NDArray[Any]) -> tuple[Terms, Floats]:
        is_number = column.dtype.kind == "f"
        own = NumberTerms.fit(column) if is_number else LabelTerms.fit(column, node in ordered)
        return own, own(column)

    def stepped(node: int, column: NDArray[Any]) -> tuple[Terms, Floats]:
        own, block = fitted[node]
        if isinstance(own, NumberTerms):
            curves = design([fitted[node]], len(column), 1, curved=True)
            if steps := find_steps(column, curves, signs, owners != node):
                own = replace(own, steps=steps)
                block = own(column)
        return own, block

    fitted = [*map_(smooth, range(len(columns)), columns)]
    # Two terms of a label are enough to show where it jumps.
    parts = [block[own.roles.straight[1][:2]] for own, block in fitted]
    parts.append(np.zeros((-sum(map(len, parts)) % LANES, len(columns[0]))))
    signs, owners = np.vstack(parts).T.copy(), np.repeat(range(len(parts)), [*map(len, parts)])
    fitted = [*map_(stepped, range(len(columns)), columns)]
    return [own for own, _ in fitted], [block for _, block in fitted]


@lru_cache(32)
def contrasts(levels: int, ordered: bool) -> Floats:
    """``[level, contrast]``, orthonormal. The first follows the order of the levels."""
    waves = np.cos(np.outer(np.arange(levels) + 0.5, np.arange(levels)) * np.pi / levels)
    if ordered and levels > 1:
        waves[:, 1] = np.arange(levels)
    return np.linalg.qr(waves)[0][:, 1:].copy()


def spike(values: Floats) -> float | None:
    """The value that far more rows have than any other, if there is one."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < 2:
        return None
    second, most = np.sort(counts)[-2:]
    stands_out = most >= max(SPIKE_SHARE * len(values), SPIKE_RATIO * second, 10)
    return float(distinct[counts.argmax()]) if stands_out else None


def _spline_basis(scores: Floats) -> Floats:
    """A constant, the scores, and the curved terms of a natural cubic spline on the knots."""
    past = np.maximum(scores - KNOTS[:, None], 0)
    cubes = past * past * past
    bends = (cubes[:-1] - cubes[-1]) / (KNOTS[-1] - KNOTS[:-1, None])
    return np.vstack([np.ones(len(scores)), scores, bends[:-1] - bends[-1]])


def design(blocks: Sequence[tuple[Terms, Floats]], rows: int, scale: int, curved: bool) -> Floats:
    """The constant and the terms of a child's mean, from each parent's terms and their values."""
    return np.vstack(
        [np.ones(rows), *(all_[own.roles.mean(scale, curved)] for own, all_ in blocks)]
    )
