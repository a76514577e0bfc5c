"""Edges that come from dropping incomplete rows.

If the gaps in a column depend on a common effect of a and b, a test keeps rows that are selected by
that effect, and a and b seem dependent. Such an edge lies in a triangle (Tu and others, 2019,
"Causal discovery in the presence of missing data"). It is tested again in a linear model that uses
the causes of the gaps, and so every row.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import combinations, islice

import numpy as np

from permbn.data.dataset import Dataset
from permbn.data.encoding import MISSING
from permbn.graphs.pairs import Pair, upper_pairs
from permbn.independence.tester import Tester
from permbn.numerics.arrays import Floats, Matrix

#: The chance that gaps which fall at random are given a cause.
FALSE_ALARM = 1e-4
MOST_CAUSES = 5
#: The separating sets tried for an edge, the smallest first.
MOST_SETS = 32
DRAWS = 1_000


def biased_edges(data: Dataset, names: Sequence[str], adjacent: Matrix) -> dict[Pair, list[str]]:
    """Each edge that selection may have made, with the columns by which rows were selected."""
    if data.codes.min(initial=0) != MISSING:
        return {}
    own = np.isin(names, data.names)
    adjacent = adjacent & own & own[:, None]
    causes, found = cache(partial(_causes, data)), {}
    for a, b in upper_pairs(adjacent):
        if common := np.flatnonzero(adjacent[a] & adjacent[b]).tolist():
            pair = names[a], names[b]
            selecting = {cause for node in (a, b, *common) for cause in causes(names[node])}
            if selecting.difference(pair):
                found[pair] = sorted(selecting)
    return found


def _causes(data: Dataset, name: str) -> list[str]:
    """The columns that predict this one's gaps, each given those before it."""
    at = data.names.index(name)
    gaps = data.codes[at] == MISSING
    if not gaps.any():
        return []
    # The column gives its place to the mark of its gaps.
    codes = data.codes.copy()
    codes[at] = gaps
    tester = Tester(
        replace(
            data,
            codes=codes,
            levels=(*data.levels[:at], ("filled", "gap"), *data.levels[at + 1 :]),
            numbers={other: data.numbers[other] for other in data.numbers if other != name},
            scales={other: data.scales[other] for other in data.scales if other != name},
        )
    )
    found: list[int] = []
    others = [other for other in range(len(data.names)) if other != at]
    while others and len(found) < MOST_CAUSES:
        answers = tester.answer(np.array([(at, other, *found) for other in others]))
        log_p = np.where(answers["performed"], answers["log_p"], 0)
        if not log_p.min() < math.log(FALSE_ALARM / len(data.names)):
            break
        found.append(others.pop(log_p.argmin()))
    return [data.names[other] for other in found]


def separating_set(
    data: Dataset,
    pair: Pair,
    causes: Sequence[str],
    neighbours: Sequence[str],
    depth: int,
    alpha: float,
    rng: np.random.Generator,
) -> tuple[str, ...] | None:
    """Some ``neighbours`` given which the pair is dependent in the complete rows only."""
    sets = (given for size in range(depth + 1) for given in combinations(neighbours, size))
    for given in islice(sets, MOST_SETS):
        query = [*pair, *given]
        values = _as_numbers(data, [*dict.fromkeys([*query, *causes])])
        if values is None:
            continue
        kept = values[: len(query), ~np.isnan(values[: len(query)]).any(axis=0)]
        # The first test makes sure that the dependence is one that a linear model can see.
        if _p_value(kept, len(query), rng) <= alpha < _p_value(values, len(query), rng):
            return given
    return None


def _as_numbers(data: Dataset, names: Sequence[str]) -> Floats | None:
    """``values[column, row]``, if each column holds numbers or two labels."""
    values = []
    for name in names:
        at = data.names.index(name)
        if name not in data.numbers and len(data.levels[at]) > 2:
            return None
        own = data.numbers.get(name, data.codes[at])
        values.append(np.where(data.codes[at] == MISSING, np.nan, own))
    return np.array(values, float)


def _p_value(values: Floats, size: int, rng: np.random.Generator) -> float:
    """Test the partial correlation of the first two columns given the rest of the first ``size``.

    Each column is regressed on those with fewer gaps, in the rows that have them all, which
    selection by those columns does not bias. Draws from each regression's posterior give draws of
    the whole covariance matrix. The result is NaN if the rows cannot settle a regression.
    """
    order = np.argsort(np.isnan(values).sum(axis=1), kind="stable")
    values, covariance = values[order], np.zeros((DRAWS, len(order), len(order)))
    for k in range(len(order)):
        rows = values[: k + 1, ~np.isnan(values[: k + 1]).any(axis=0)]
        if (spare := rows.shape[1] - k - 1) < 10:
            return math.nan
        rows = rows - rows.mean(axis=1, keepdims=True)
        # The last row of the triangle has the residual, and the last column the regression.
        triangle = np.asarray(np.linalg.qr(rows.T, mode="r"))
        if (abs(np.diag(triangle)) <= 1e-8 * np.linalg.norm(rows, axis=1)).any():
            return math.nan
        variance = triangle[k, k] ** 2 / rng.chisquare(spare, DRAWS)
        noise = np.sqrt(variance) * rng.normal(size=(k, DRAWS))
        slopes = np.linalg.solve(triangle[:k, :k], triangle[:k, k:] + noise).T
        shared = np.einsum("dij,dj->di", covariance[:, :k, :k], slopes)
        covariance[:, k, :k] = covariance[:, :k, k] = shared
        covariance[:, k, k] = variance + (shared * slopes).sum(axis=1)
    query = np.argsort(order)[:size]
    precision = np.linalg.inv(covariance[:, query][:, :, query])
    z = np.arctanh(precision[:, 0, 1] / np.sqrt(precision[:, 0, 0] * precision[:, 1, 1]))
    return math.erfc(abs(z.mean()) / z.std() / math.sqrt(2))
