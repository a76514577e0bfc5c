"""The probability of an outcome under an intervention, adjusted for one set of parents.

P(y | do(x)) is the sum over the strata s of the parents of P(s) P(y | x, s). Rows are resampled by
random weights (Rubin's Bayesian bootstrap), so no resample empties a stratum that the data fills.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from permbn.data.encoding import MISSING
from permbn.errors import InputError
from permbn.numerics.arrays import Codes, Floats

MAX_CELLS = 20_000_000
# Resamples are handled together while their tables have no more cells than this.
_BLOCK_CELLS = 1_000_000
# EM stops once no cell moves by this many rows.
_TOLERANCE = 0.01
_MAX_ROUNDS = 300


@dataclass(frozen=True)
class Adjusted:
    """Arrays that broadcast to an axis for the cause's levels and one for the outcome's.

    Attributes:
        lowest, highest: the probability, if the outcome never or always occurs in the strata
            that have no row with that level of the cause.
        ci_low, ci_high: the interval around them.
        unsupported: the share of rows in those strata.
    """

    lowest: Floats
    highest: Floats
    ci_low: Floats
    ci_high: Floats
    unsupported: Floats


def adjust(
    codes: Codes, sizes: tuple[int, int], resamples: int, confidence: float, seed: int
) -> Adjusted:
    """``codes`` has the cause, the outcome and then the parents; ``sizes`` is of the first two."""
    patterns, repeats = np.unique(codes, axis=1, return_counts=True)
    strata = _Strata(patterns, sizes)
    share, rate, _ = strata.estimate(repeats[:, None].astype(float))
    lowest, unsupported = (share * rate).sum(axis=0), (share * strata.empty).sum(axis=0)
    random, lows, highs = np.random.default_rng(seed), [lowest], [lowest + unsupported]
    block = max(1, _BLOCK_CELLS // max(strata.allowed.shape))
    for start in range(0, resamples, block):
        count = min(block, resamples - start)
        weights = random.gamma(repeats[:, None], size=(len(repeats), count))
        share, rate, rows = strata.estimate(weights)
        # Resampling alone would find an outcome that never occurred impossible. So the lower end
        # gets an imaginary row without the outcome and the upper end one with it, each in the
        # stratum where it counts most. Without parents, this is Clopper and Pearson's interval.
        extra = random.exponential(size=count)
        pull = share * ~strata.empty * extra / (rows + extra)
        lows.append((share * rate).sum(axis=0) - (pull * rate).max(axis=0))
        high = (share * (rate + strata.empty)).sum(axis=0)
        highs.append(high + (pull * (1 - rate)).max(axis=0))
    tail = (1 - confidence) / 2
    ci_low = np.quantile(np.concatenate(lows[1:], axis=-1), tail, axis=-1)
    ci_high = np.quantile(np.concatenate(highs[1:], axis=-1), 1 - tail, axis=-1)
    low, high = lows[0][..., 0], highs[0][..., 0]
    ends = (low, high, np.minimum(ci_low, low), np.maximum(ci_high, high), unsupported[..., 0])
    return Adjusted(*(np.clip(end, 0, 1) for end in ends))


class _Strata:
    """The table of (stratum, cause, outcome), over the strata that occur.

    Arrays have those three axes, and a fourth for the resamples.

    Attributes:
        allowed: for each distinct row, the cells in which it could lie.
        empty: whether no complete row has this stratum and cause.
    """

    def __init__(self, patterns: Codes, sizes: tuple[int, int]) -> None:
        parents = patterns[2:]
        strata = np.unique(parents[:, (parents != MISSING).all(axis=0)], axis=1)
        if not len(parents):
            strata = parents[:, :1]
        self._shape = (strata.shape[1], *sizes)
        if not strata.shape[1]:
            raise InputError("No row has a value for all of them.")
        if math.prod(self._shape) > MAX_CELLS:
            raise InputError("They have too many combinations of levels.")
        numbered = np.arange(math.prod(self._shape)).reshape(self._shape)
        own = {tuple(stratum): [at] for at, stratum in enumerate(strata.T.tolist())}
        cells, total = [], 0
        for pattern in patterns.T:
            x, y = (slice(None) if code == MISSING else code for code in pattern[:2])
            known = pattern[2:, None]
            fitting = own.get(tuple(pattern[2:].tolist())) or np.flatnonzero(
                ((strata == known) | (known == MISSING)).all(axis=0)
            )
            cells.append(numbered[:, x, y][fitting].ravel())
            if (total := total + len(cells[-1])) > MAX_CELLS:
                raise InputError("They have too many missing cells.")
        starts = np.cumsum([0, *map(len, cells)])
        self.allowed = sparse.csr_array(
            (np.ones(total), np.concatenate(cells), starts), shape=(len(cells), numbered.size)
        )
        self._complete = (patterns != MISSING).all(axis=0)[:, None]
        self.empty = self._by_cause(self.allowed.T @ self._complete) == 0

    def estimate(self, weights: Floats) -> tuple[Floats, Floats, Floats]:
        """P(s), P(y | x, s) or 0 where that is empty, and the complete rows behind it."""
        counts = complete = self.allowed.T @ (weights * self._complete)
        if not self._complete.all():
            counts = self._expected(complete, weights)
        by_cause = self._by_cause(counts)
        rate = counts.reshape(*self._shape, -1) / np.where(self.empty, np.inf, by_cause)
        share = by_cause.sum(axis=1, keepdims=True) / counts.sum(axis=0)
        return share, rate, self._by_cause(complete)

    def _expected(self, complete: Floats, weights: Floats) -> Floats:
        """The counts once EM has shared each incomplete row among its cells."""
        # A row whose parents fit no stratum has no cell.
        partial = np.flatnonzero(~self._complete[:, 0] & (self.allowed.sum(axis=1) > 0))
        allowed, weights = self.allowed[partial], weights[partial]
        counts, transposed = complete + 0.1, allowed.T
        for _ in range(_MAX_ROUNDS):
            before = counts
            counts = complete + counts * (transposed @ (weights / (allowed @ counts)))
            if np.abs(counts - before).max() < _TOLERANCE:
                break
        return counts

    def _by_cause(self, counts: Floats) -> Floats:
        return np.asarray(counts.reshape(*self._shape, -1).sum(axis=2, keepdims=True))
