"""The conditioning sets to try for each pair, in a canonical order, a batch at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.independence.base import level_counts
from permbn.independence.kernels.procedures import FULL, ROUGH, Answer
from permbn.independence.tester import Tester
from permbn.numerics.arrays import Floats, Ints, Matrix
from permbn.numerics.compiled import kernel

# Bounds the memory of a round of queries, whatever the number of pairs and subsets.
QUERIES_PER_ROUND = 1 << 17
FIRST_SHARE = 32
# A cursor is (end, started, positions...): whose neighbours it is in, and where among them.
END, STARTED, POSITIONS = range(3)
DONE = 2


class Neighbours(NamedTuple):
    """A frozen graph. Node v's neighbours, fewest levels first, are ``lists[starts[v]:...]``.

    The power rule is sure to skip a query whose ``levels`` multiply to more than ``max_cells``.
    ``earlier[a, b]`` says that a is in an earlier tier than b.
    """

    adjacent: Matrix
    starts: NDArray[np.int64]
    lists: Ints
    levels: Floats
    max_cells: float
    earlier: Matrix


class Subsets:
    """Asks a tester about pairs of nodes, given subsets of either node's neighbours.

    A node in a later tier than both is never given. It is an ancestor of neither, so no pair needs
    it to be separated, and a near copy of one of them would hide their edge.
    """

    def __init__(self, tester: Tester, earlier: Matrix, shortcuts: bool) -> None:
        self.tester, self._earlier, self._shortcuts = tester, earlier, ROUGH if shortcuts else FULL
        sizes = level_counts(tester.datasets, tester.names)
        self._levels = np.where(sizes > 0, sizes, np.inf).min(axis=0)
        self._order = np.argsort(self._levels, kind="stable").astype(np.int32)
        threshold = tester.power_threshold
        self._max_cells = tester.rows / threshold * (1 + 1e-9) if threshold else np.inf

    def freeze(self, adjacent: Matrix) -> Neighbours:
        """The neighbourhoods of ``adjacent`` as they are now."""
        nodes, places = len(adjacent), np.flatnonzero(adjacent.take(self._order, axis=1))
        starts = places.searchsorted(nodes * np.arange(nodes + 1))
        lists = self._order[places % nodes]
        return Neighbours(
            adjacent.copy(), starts, lists, self._levels, self._max_cells, self._earlier
        )

    def exist(self, graph: Neighbours, pairs: Ints, size: int) -> bool:
        """Whether any pair has a subset of this size that the power rule might allow."""
        cursors = np.zeros((len(pairs), POSITIONS + size), np.int32)
        return len(_next_round(graph, pairs, cursors, np.arange(len(pairs)), 1)[1]) > 0

    def test(
        self, graph: Neighbours, pairs: Ints, size: int, *, stop_early: bool
    ) -> Iterator[tuple[Ints, Ints, Answer]]:
        """Yield the tests performed, as (index of the pair, given nodes, answer), in rounds.

        With ``stop_early`` a pair's tests end once a decidable one finds independence.
        After a shortcut, a p-value may be only a bound.
        """
        step = QUERIES_PER_ROUND // (FIRST_SHARE if size else 1)
        cursors = np.zeros((len(pairs), POSITIONS + size), np.int32)
        for start in range(0, len(pairs), step):
            live, share = np.arange(start, min(start + step, len(pairs))), FIRST_SHARE
            while len(live):
                share = min(share, self.tester.batch, QUERIES_PER_ROUND // len(live))
                queries, owners = _next_round(graph, pairs, cursors, live, share)
                groups = owners if stop_early else None
                answers = self.tester.answer(queries, groups, shortcuts=self._shortcuts)
                done = np.flatnonzero(answers["performed"])
                owners, answers = owners[done], answers.take(done)
                yield owners, queries.take(done, axis=0)[:, 2:], answers
                if stop_early:
                    cursors[owners[answers["independent"] & ~answers["undecidable"]], END] = DONE
                live, share = live[cursors[live, END] != DONE], share * 8


def _next_round(
    graph: Neighbours, pairs: Ints, cursors: Ints, live: NDArray[np.int64], share: int
) -> tuple[Ints, Ints]:
    queries = np.empty((len(live) * share, cursors.shape[1]), np.int32)
    owners = np.empty(len(queries), np.int32)
    filled = _fill(graph, pairs, cursors, live, share, queries, owners)
    return queries[:filled], owners[:filled]


@kernel
def _fill(
    graph: Neighbours,
    pairs: Ints,
    cursors: Ints,
    live: NDArray[np.int64],
    share: int,
    queries: Ints,
    owners: Ints,
) -> int:
    """Write up to ``share`` queries for each live pair, and move its cursor past them."""
    filled = 0
    for owner in live:
        cursor, limit = cursors[owner], filled + share
        positions = cursor[POSITIONS:]
        while filled < limit and cursor[END] != DONE:
            node, other = pairs[owner, cursor[END]], pairs[owner, 1 - cursor[END]]
            options = graph.lists[graph.starts[node] : graph.starts[node + 1]]
            budget = graph.max_cells / (graph.levels[node] * graph.levels[other])
            if not _advance(positions, cursor[STARTED] == 1, options, graph.levels, budget):
                cursor[END], cursor[STARTED] = cursor[END] + 1, 0
                continue
            cursor[STARTED] = 1
            # The second end leaves out the subsets that the first has tried.
            usable, repeated = True, cursor[END] == 1
            for k in range(len(positions)):
                given = queries[filled, 2 + k] = options[positions[k]]
                usable &= given != other
                usable &= not (graph.earlier[node, given] and graph.earlier[other, given])
                repeated &= graph.adjacent[other, given]
            if usable and not repeated:
                queries[filled, 0], queries[filled, 1], owners[filled] = node, other, owner
                filled += 1
    return filled


@kernel
def _advance(positions: Ints, started: bool, options: Ints, levels: Floats, budget: float) -> bool:
    """Step to the next combination whose levels multiply to within ``budget``, if there is one."""
    size = len(positions)
    if size == 0:
        return not started and budget >= 1
    if not started:
        positions[0] = -1
    # ``options`` is sorted by levels, so if the next ones exceed the budget, later ones do too.
    for moved in range(size - 1 if started else 0, -1, -1):
        first = positions[moved] + 1
        if first + size - moved <= len(options):
            cells = 1.0
            for k in range(size):
                if k >= moved:
                    positions[k] = first + k - moved
                cells *= levels[options[positions[k]]]
            if cells <= budget:
                return True
    return False
