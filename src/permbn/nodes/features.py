"""The columns of a mixed table as the terms of regressions."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

import numpy as np
import scipy

from permbn.data.encoding import MISSING
from permbn.numerics.arrays import Codes, Floats, Positions

#: The spline terms of a number. Its other three are its values, their normal scores, and the
#: difference of those two.
SPLINES = 5


class Features:
    """Terms of about unit size, as the rows of ``matrix``. Row 0 is constant.

    Attributes:
        straight: by node, ``[scale, term]``: a number as it is (scale 0) and mapped to its normal
            scores (scale 1); an ordered label's rank; any other label's indicators.
        curved: by node, the shrunken terms that bend a number's or an ordered label's effect.
        jacobians: by number, what turns each scale's density into one of the number itself.
    """

    def __init__(
        self, codes: Codes, numbers: Mapping[int, Floats], ordered: Collection[int]
    ) -> None:
        self._rows: list[Floats] = [np.ones(codes.shape[1])]
        self.straight: list[Positions] = []
        self.curved: list[Positions] = []
        self.jacobians: dict[int, Floats] = {}
        for node, column in enumerate(codes):
            if node in numbers:
                plain = standardise(numbers[node])
                mapped, jacobian = _to_normal(plain)
                self.jacobians[node] = np.array([0, jacobian])
                straight, curved = [[plain], [mapped]], [plain - mapped, *_splines(mapped)]
            else:
                terms = contrasts(column.max() + 1, node in ordered)[column].T
                terms = (terms - terms.mean(axis=1, keepdims=True)) * math.sqrt(len(terms) + 1)
                first = 1 if node in ordered else len(terms)
                straight, curved = [terms[:first] / math.sqrt(max(first, 1))], terms[first:] / 2
            self.straight.append(np.array([self._add(own) for own in straight])[[0, -1]])
            self.curved.append(self._add(curved))
        self.matrix = np.array(self._rows)
        self.gram = self.matrix @ self.matrix.T
        del self._rows

    def terms(self, node: int) -> Positions:
        """The node's straight terms, on the mapped scale, and its curved ones."""
        return np.concatenate([self.straight[node][1], self.curved[node]])

    def design(self, parents: Collection[int], curved: bool) -> Positions:
        """``[scale, term]``: the constant, the parents' straight terms and maybe their curved."""
        blocks = [np.zeros((2, 1), np.intp), *(self.straight[parent] for parent in parents)]
        blocks += [np.array([self.curved[parent]] * 2) for parent in parents if curved]
        return np.concatenate(blocks, axis=1)

    def _add(self, rows: Sequence[Floats] | Floats) -> Positions:
        self._rows.extend(rows)
        return np.arange(len(self._rows) - len(rows), len(self._rows))


@lru_cache(32)
def contrasts(levels: int, ordered: bool) -> Floats:
    """``[level, contrast]``, orthonormal. The first follows the order of the levels."""
    waves = np.cos(np.outer(np.arange(levels) + 0.5, np.arange(levels)) * np.pi / levels)
    if ordered and levels > 1:
        waves[:, 1] = np.arange(levels)
    return np.linalg.qr(waves)[0][:, 1:].copy()


def standardise(values: Floats) -> Floats:
    """Mean 0 and variance 1, or all zeros. Dividing first keeps huge values from overflowing."""
    centred = values / (abs(values).max() or 1)
    centred = centred - centred.mean()
    return np.asarray(centred / (centred.std() or 1))


def midranks(values: Floats) -> Floats:
    """The share of the values below each, counting its equals by half."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values) + ordered.searchsorted(values, "right")) / 2 / len(values)


def cut(values: Floats, bins: int) -> Codes:
    """Codes of about equally filled bins, none of them empty. NaN is missing."""
    codes, filled = np.full(len(values), MISSING, np.int16), ~np.isnan(values)
    codes[filled] = np.unique(np.floor(midranks(values[filled]) * bins), return_inverse=True)[1]
    return codes


def _to_normal(values: Floats) -> tuple[Floats, float]:
    """The values mapped piecewise linearly to their normal scores, and the map's log Jacobian.

    The map is fitted, so each inner knot pays half of log n.
    """
    distinct, first = np.unique(values, return_index=True)
    if len(distinct) < 2:
        return values, 0.0
    scores = scipy.special.ndtri(midranks(values)[first])
    targets = np.linspace(scores[0], scores[-1], 1 + round(len(values) ** (1 / 3)))
    knots = np.unique([0, *scores.searchsorted(targets[1:-1]), len(scores) - 1])
    mapped = np.interp(values, distinct[knots], scores[knots])
    slopes = np.diff(scores[knots]) / np.diff(distinct[knots]) / mapped.std()
    jacobian = np.log(slopes)[distinct[knots[1:-1]].searchsorted(values)].sum()
    return standardise(mapped), jacobian - (len(knots) - 2) / 2 * math.log(len(values))


def _splines(scores: Floats) -> Floats:
    """Cubic splines less their straight part, from smooth to rough, and smaller as they roughen."""
    basis = abs(scores - np.linspace(-1.8, 1.8, 7)[:, None]) ** 3
    basis -= basis.mean(axis=1, keepdims=True) + (basis @ scores / len(scores))[:, None] * scores
    _, sizes, shapes = np.linalg.svd(basis, full_matrices=False)
    weights = (sizes / max(sizes[0], 1e-6)) ** 0.3 * (sizes > 1e-6)
    return np.asarray(weights[:, None] * shapes * math.sqrt(len(scores)))[:SPLINES]
