"""Rows of the same units, as independent rows without each unit's own level.

Every step is linear and treats all columns alike, so straight-line relations within units are kept.
"""

import numpy as np
import pandas as pd

from permbn.numerics.arrays import Floats, Positions

#: A shock is followed for this many steps. Units that are longer have next to no bias.
HORIZON = 100
MAX_ROUNDS = 200
#: In simulations, correcting the lags at most about triples the variance of a slope.
LEAST_WORTH = 1 / 3


def deviations(values: Floats, units: Positions) -> tuple[Floats, Positions]:
    """Of a unit's T rows, T - 1 that are free of its level and uncorrelated; and which they are.

    A unit's first row is spent. Subtracting the mean alone would count T rows of evidence.
    """
    groups = pd.DataFrame(values).groupby(units)
    means, counts = (groups.transform(name).to_numpy(float) for name in ("mean", "count"))
    _, firsts, places = np.unique(units, return_index=True, return_inverse=True)
    first, roots = values[firsts[places]], np.sqrt(counts)
    levels = np.where(np.isnan(first), means, (roots * means + first) / (roots + 1))
    left = np.where(np.isclose(values, levels, rtol=1e-13, atol=0), 0, values - levels)
    rows = np.delete(np.arange(len(units)), firsts)
    return np.where(counts > 1, left, np.nan)[rows], rows


def without_waves(values: Floats, units: Positions, waves: Positions) -> Floats:
    """A column less what all units share at each time. Units may miss waves."""
    from scipy.sparse import csr_array, hstack
    from scipy.sparse.linalg import lsqr

    rows = np.flatnonzero(~np.isnan(values))
    if len(rows) < 2:
        return values
    ones, places = np.ones(len(rows)), np.arange(len(rows))
    design = hstack([csr_array((ones, (places, own[rows]))) for own in (waves, units)])
    effects = lsqr(design, values[rows] - values[rows].mean(), atol=1e-12, btol=1e-12)[0]
    left, shifts = values.copy(), effects[waves[rows]]
    left[rows] -= shifts - shifts.mean()
    return left


def pair_weights(units: Positions, steps: Positions) -> Floats:
    """By distance in steps: the pairs of rows in one unit, each divided by that unit's rows."""
    keys = units * (steps.max() + HORIZON + 1) + steps
    spans = pd.Series(steps).groupby(units)
    longest = 1 + int((spans.max() - spans.min()).max())
    shares = 1 / np.bincount(units)[units]
    return np.array([shares[np.isin(keys - d, keys)].sum() for d in range(min(HORIZON, longest))])


def unbiased(now: Floats, before: Floats, lags: int, weights: Floats) -> tuple[Floats, float]:
    """The deviations ``now``, with the bias of short units taken out of their slopes on ``before``.

    A unit's mean holds its later shocks, so a lagged deviation seems to foretell them (Nickell,
    1981). That bias follows from the slopes, so the two are solved for in turn (Breitung,
    Kripfganz and Hayakawa, 2022). ``before`` has each lag of ``now`` in turn, then any other terms.

    Returns:
        Those deviations, and the share of a row that each is worth. The more slowly the slopes
        settle, the more the correction magnifies their errors.
    """
    whole = ~np.isnan(np.hstack([now, before])).any(axis=1)
    if whole.sum() <= before.shape[1] + 1:
        return now, 1
    # One scale for all, so that the tolerances mean the same in any unit of measurement.
    sizes, spreads = (np.nanstd(own, axis=0) + ~own[whole].any(axis=0) for own in (now, before))
    spreads[: lags * len(sizes)] = np.tile(sizes, lags)
    now, before = now / sizes, before / spreads
    y, x = now[whole], before[whole]
    inverse = np.linalg.pinv(x.T @ x, rcond=1e-10, hermitian=True)
    slopes = plain = inverse @ x.T @ y
    change, rate = np.inf, 0.0
    for _ in range(MAX_ROUNDS):
        noise = (y - x @ slopes).T @ (y - x @ slopes) / len(y)
        bias = _foretold(slopes, lags, weights) @ noise * whole.mean()
        new = plain + inverse[:, : len(bias)] @ bias
        size = float(np.linalg.norm(new - slopes))
        rate = size / change
        # Near a random walk there may be no solution. The nearest point to one is kept.
        if size < 1e-5 or rate >= 1:
            break
        slopes, change = new, size
    left = now - (before := np.nan_to_num(before)) @ plain
    stretch = _power(left[whole].T @ left[whole] / len(y), -0.5) @ _power(noise, 0.5)
    fitted = (np.nan_to_num(left) @ stretch + before @ slopes) * sizes
    return np.where(np.isnan(now), np.nan, fitted), max(1 - rate, LEAST_WORTH)


def _foretold(slopes: Floats, lags: int, weights: Floats) -> Floats:
    """For each lagged column, its responses to the shocks that are in its unit's mean, summed."""
    count = slopes.shape[1]
    recent = np.eye(lags * count, count)
    total = np.zeros((lags, count, count))
    for distance in range(1, len(weights)):
        total += weights[distance] * recent.reshape(total.shape)
        recent = np.vstack([slopes[: len(recent)].T @ recent, recent[:-count]])
    return total.reshape(-1, count)


def _power(matrix: Floats, power: float) -> Floats:
    sizes, directions = np.linalg.eigh(matrix)
    kept = sizes > 1e-12
    return np.asarray(directions[:, kept] * sizes[kept] ** power @ directions[:, kept].T)


def blended(values: Floats, conditions: Positions, share: float = 1) -> tuple[Floats, Positions]:
    """A share of the rows, each a random blend of all, with the same mean squares and products.

    A unit's level also shows in the size of its deviations: a label near its ceiling seldom
    changes. Sizes would then be edges. Only rows with the same condition and gaps are blended.
    """
    rng, gaps = np.random.default_rng(0), np.isnan(values)
    patterns = pd.util.hash_pandas_object(pd.DataFrame(gaps), index=False).to_numpy()
    blends, kept = [], []
    for rows in pd.Series(patterns).groupby([patterns, conditions]).indices.values():
        root = np.linalg.qr(np.nan_to_num(values[rows]), mode="r")
        count = max(round(share * len(rows)), len(root))
        turn = np.linalg.qr(rng.normal(size=(count, len(root))))[0]
        blends.append(np.where(gaps[rows[0]], np.nan, turn @ root * (count / len(rows)) ** 0.5))
        kept.append(rows[:count])
    return np.vstack(blends), np.concatenate(kept)
