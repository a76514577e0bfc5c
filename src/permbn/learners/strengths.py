"""The sign and the strength of each edge: a partial rank correlation.

docs/methods.md explains the measure, and what it is adjusted for.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.data.column import Column, Kind
from permbn.data.dataset import Dataset, pool
from permbn.errors import InputError
from permbn.graphs.graph import Graph
from permbn.graphs.marks import ARROW
from permbn.graphs.pairs import Deferred, Pair
from permbn.graphs.signs import CURVED, UNORDERED, has_order
from permbn.numerics.arrays import Floats
from permbn.numerics.ranks import midranks

#: A column with more values than this gets a line that bends at its quartiles.
MOST_STEPS = 10
#: The rarer levels of a label are pooled.
MOST_LEVELS = 50
#: A curve has no sign if its lesser rise or fall is this share of the greater, and is no noise.
TURN, STANDARD_ERRORS = 1 / 3, 3
# Sums of squares below this are rounding errors, as every column lies between 0 and 1.
_TINY = 1e-6
_BLOCK = 20_000
_Places = NDArray[np.intp]


class _Column(NamedTuple):
    """``values`` are NaN in a gap. ``ranks`` are within each data set, if there is an order."""

    values: Floats
    knots: Floats
    ranks: Floats | None

    def basis(self, rows: Any) -> Floats:
        """A ramp from each knot to the next, whose coefficient is the rise; or dummies."""
        values = self.values[rows, None]
        if self.ranks is None:
            return np.asarray(values == self.knots[1:], float)
        return np.asarray(np.clip((values - self.knots[:-1]) / np.diff(self.knots), 0, 1))


def strength_fields(graph: Graph, datasets: Sequence[Dataset]) -> dict[str, Any]:
    """The fields ``strengths`` and ``signs`` of a graph, which are measured when first read."""
    measure = cache(partial(_measure, graph, datasets))
    return {"strengths": Deferred(lambda: measure()[0]), "signs": Deferred(lambda: measure()[1])}


def _measure(
    graph: Graph, datasets: Sequence[Dataset]
) -> tuple[dict[Pair, float], dict[Pair, str]]:
    try:
        data, ends = pool(datasets), np.cumsum([0, *map(len, datasets)])
    except InputError:
        return {}, {}  # A column holds words in one data set, and numbers in another.
    column = cache(partial(_column, data, list(pairwise(ends))))
    strengths, signs = {}, {}
    for (a, b), given in _adjustments(graph).items():
        if found := _association(column(a), column(b), list(map(column, given)), ends):
            strengths[a, b], signs[a, b] = found
    return strengths, signs


def _adjustments(graph: Graph) -> dict[Pair, list[str]]:
    """For each edge, the other parents of each end that may be its head.

    A neighbour of unknown direction may be a parent. It counts if it has an edge or a further
    neighbour in common with the other end, as it could then account for their association.
    """
    parents, loose, near = (defaultdict[str, set[str]](set) for _ in range(3))
    marks, lines, arrows = graph.marks, set(), set()
    for (a, b), mark in marks.items():
        near[b].add(a)
        if mark == ARROW:
            parents[b].add(a)
        elif marks[b, a] != ARROW:
            loose[b].add(a)
        if (mark == ARROW) == (marks[b, a] == ARROW):
            lines.add((min(a, b), max(a, b)))
        elif mark == ARROW:
            arrows.add((a, b))

    def others(tail: str, head: str) -> set[str]:
        around = near[tail] - {head}
        linked = {node for node in loose[head] if node in around or near[node] & around}
        return (parents[head] | linked) - {tail}

    one_way = {(a, b): sorted(others(a, b)) for a, b in arrows}
    return one_way | {(a, b): sorted(others(a, b) | others(b, a)) for a, b in lines}


def _column(data: Dataset, parts: Sequence[tuple[int, int]], name: str) -> _Column:
    at = data.names.index(name)
    described = data.schema.get(name) or Column(name, Kind.LABELS, data.levels[at])
    if (values := data.numbers.get(name)) is None:
        order = {level: place for place, level in enumerate(described.levels)}
        places = [order.setdefault(level, len(order)) for level in data.levels[at]]
        values = np.array([*places, np.nan])[data.codes[at]]
    filled = ~np.isnan(values)
    knots, counts = np.unique(values[filled], return_counts=True)
    if name not in data.numbers and not has_order(described):
        common = knots[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
        # The first knot has no dummy, so it stands for the rare levels if there are any.
        return _Column(values, common if len(knots) <= MOST_LEVELS else np.append(-1, common), None)
    ranks = np.full(len(values), np.nan)
    for start, end in parts:
        rows = start + np.flatnonzero(filled[start:end])
        ranks[rows] = midranks(values[rows])
    if len(knots) <= MOST_STEPS:
        return _Column(values, knots, ranks)
    quartiles = np.quantile(ranks[filled], np.linspace(0, 1, 5), method="nearest")
    return _Column(ranks, np.unique(quartiles), ranks)


def _association(
    a: _Column, b: _Column, given: Sequence[_Column], ends: _Places
) -> tuple[float, str] | None:
    """The strength and the sign, unless the given columns leave nothing of an end to measure."""
    products, spare = _residual_products(a, b, given, ends)
    # Each end has its ranks, and then its basis.
    of_a, of_b = np.split(np.arange(len(products)), [max(len(a.knots), 1)])
    if spare < 3 or min(products[own, own].sum() for own in (of_a, of_b)) < _TINY:
        return None
    if a.ranks is None or b.ranks is None:
        # The label explains the other end, whose ranks stand for it if it has an order.
        label, other, target = (of_a, b, of_b) if a.ranks is None else (of_b, a, of_a)
        target = target[1:] if other.ranks is None else target[:1]
        return _explained(products, label[1:], target, spare), UNORDERED
    curves = ((of_a[1:], of_b[:1]), (of_b[1:], of_a[:1]))
    basis, target = max(curves, key=lambda curve: _explained(products, curve[0], curve[1], spare))
    if _turns(products, basis, target[0], spare):
        return _explained(products, basis, target, spare), CURVED
    x, y = of_a[0], of_b[0]
    if min(products[x, x], products[y, y]) < _TINY:
        return None
    correlation = float(np.clip(products[x, y] / np.sqrt(products[x, x] * products[y, y]), -1, 1))
    return correlation, "-" if correlation < 0 else "+"


def _residual_products(
    a: _Column, b: _Column, given: Sequence[_Column], ends: _Places
) -> tuple[Floats, int]:
    """The sums of products of what the given columns leave of both ends, and its dimension.

    Each data set is adjusted on its own, so a shift between them is no association.
    """
    complete = ~np.any([np.isnan(own.values) for own in (a, b, *given)], axis=0)
    width = 1 + sum(max(len(own.knots) - 1, 0) for own in given)
    products: Any = 0.0
    spare = 0
    for start, end in pairwise(ends):
        rows = start + np.flatnonzero(complete[start:end])
        sums: Any = 0.0
        for block in np.array_split(rows, 1 + len(rows) // _BLOCK):
            parts = [np.ones(len(block)), *(own.basis(block) for own in given)]
            for own in a, b:
                parts += [block * 0 if own.ranks is None else own.ranks[block], own.basis(block)]
            design = np.column_stack(parts)
            sums += design.T @ design
        loadings = (whitening := _whitening(sums[:width, :width])).T @ sums[:width, width:]
        products += sums[width:, width:] - loadings.T @ loadings
        spare += len(rows) - whitening.shape[1]
    return products, spare


def _whitening(products: Floats) -> Floats:
    """The matrix that makes some columns orthonormal, and drops those that others determine."""
    sizes, directions = np.linalg.eigh(products)
    return np.asarray(directions[:, sizes > _TINY] / np.sqrt(sizes[sizes > _TINY]))


def _explained(products: Floats, x: _Places, y: _Places, spare: int) -> float:
    """The root mean square of the canonical correlations, less what chance would give.

    That is a multiple correlation if ``y`` is one column, and Cramer's V between two labels.
    """
    left, right = (_whitening(products[np.ix_(own, own)]) for own in (x, y))
    fewer, more = sorted((left.shape[1], right.shape[1]))
    if not fewer or spare <= more:
        return 0.0
    share = np.sum((left.T @ products[np.ix_(x, y)] @ right) ** 2) / fewer
    return float(np.sqrt(np.clip(1 - (1 - share) * spare / (spare - more), 0, 1)))


def _turns(products: Floats, basis: _Places, target: int, spare: int) -> bool:
    """Whether the fitted curve clearly rises between two knots, and falls between two others."""
    whitening = _whitening(products[np.ix_(basis, basis)])
    if whitening.shape[1] < 2 or spare <= len(basis):
        return False
    fit = whitening.T @ products[basis, target]
    noise = max(products[target, target] - fit @ fit, 0) / (spare - len(fit))
    heights = np.vstack([0 * fit, whitening.cumsum(axis=0)])
    low, high = np.triu_indices(len(heights), 1)
    contrasts = heights[high] - heights[low]
    changes = contrasts @ fit
    clear = changes[changes**2 > STANDARD_ERRORS**2 * noise * (contrasts**2).sum(axis=1)]
    lesser, greater = sorted((clear.max(initial=0), -clear.min(initial=0)))
    return bool(lesser > TURN * greater)
