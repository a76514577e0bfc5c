"""The Markov blanket of one column, found without learning the whole graph."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import combinations, islice

import numpy as np

from permbn.data.dataset import Data, all_names
from permbn.data.schema import Declared
from permbn.errors import require_integer, require_known
from permbn.independence.auto import AUTO
from permbn.independence.builtin import Permutation
from permbn.independence.kernels.procedures import Answer
from permbn.independence.multiplicity import benjamini_hochberg
from permbn.independence.tester import Tester, Tests, each_test
from permbn.learners.learning import count_threads
from permbn.numerics.arrays import Floats
from permbn.reading.reader import as_tables

Given = tuple[int, ...]
# Bounds the memory of a round of queries, as many neighbours have thousands of subsets.
SETS_PER_ROUND = 64


@dataclass(frozen=True)
class Blanket:
    """The result of `markov_blanket`. Given its members, no other column bears on the target.

    Attributes:
        target: the column whose blanket this is.
        neighbours: the target's parents and children, which the search cannot tell apart, sorted.
        spouses: the other parents of its children, sorted.
        tests: the number of tests performed.

    Example:
        >>> import permbn
        >>> blanket = permbn.markov_blanket(permbn.sample("earthquake", 20000), "Burglary")
        >>> blanket.neighbours, blanket.spouses
        (('Alarm',), ('Earthquake',))
    """

    target: str
    neighbours: tuple[str, ...]
    spouses: tuple[str, ...]
    tests: int

    @property
    def members(self) -> tuple[str, ...]:
        """The neighbours and the spouses."""
        return tuple(sorted(self.neighbours + self.spouses))


def markov_blanket(
    data: Data,
    target: Hashable,
    *,
    test: Tests = AUTO,
    alpha: float = 0.05,
    max_depth: int | None = 3,
    combine: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    kinds: Declared = None,
) -> Blanket:
    """Find the columns given which ``target`` is independent of all the others.

    These are its neighbours in the graph (parents and children) and its spouses (the children's
    other parents). Neighbours are found by the max-min parents and children search (MMPC), and
    spouses among their neighbours. The result does not depend on the order of rows or columns.

    Args:
        target: the column's name.
        data, test, combine, seed, kinds: as for `ci_test`.
        alpha: the level of each test. It is also the false discovery rate at which columns
            become candidates, so that thousands of irrelevant ones add few false members.
        max_depth: the most columns given in a test for a neighbour, or ``None`` for no limit.
        jobs: threads, or -1 for one per core.

    Returns:
        A `Blanket`, with ``members``, ``neighbours`` and ``spouses``.

    References:
        Tsamardinos, Aliferis and Statnikov (2003), Time and sample efficient discovery of Markov
        blankets and direct causal relations.

    Example:
        >>> import permbn
        >>> permbn.markov_blanket(permbn.sample("earthquake", 20000), "Burglary").members
        ('Alarm', 'Earthquake')
    """
    tables, target = as_tables(data), str(target)
    require_known("column", [target], all_names(tables))
    if max_depth is not None:
        require_integer("max_depth", max_depth, 0)
    # add_one puts a floor under the p-values, which the adjustment for many columns would fail.
    tests = [
        replace(each, add_one=False) if isinstance(each, Permutation) else each
        for each in each_test(test, len(tables))
    ]
    tester = Tester(
        tables,
        test=tests,
        alpha=alpha,
        seed=seed,
        combine=combine,
        threads=count_threads(jobs),
        kinds=kinds,
    )
    search, names = _Search(tester, alpha, max_depth), tester.names
    neighbours, spouses = search.blanket(names.index(target))
    return Blanket(
        target,
        tuple(names[node] for node in sorted(neighbours)),
        tuple(names[node] for node in sorted(spouses)),
        search.tests,
    )


@dataclass
class _Side:
    """What the search from one node found.

    Attributes:
        live: the remaining candidates, each with its largest log p-value so far.
        separators: for each dropped candidate, the set given which it was independent. A node that
            is in neither was independent given nothing.
    """

    live: dict[int, float]
    separators: dict[int, Given] = field(default_factory=dict)


class _Search:
    def __init__(self, tester: Tester, alpha: float, max_depth: int | None) -> None:
        self.tests = 0
        self._tester, self._alpha = tester, alpha
        self._depth = len(tester.names) if max_depth is None else max_depth
        self._side = cache(self._mmpc)

    def blanket(self, target: int) -> tuple[list[int], set[int]]:
        """The target's neighbours and spouses."""
        side = self._side(target)
        doubts = {node: self._doubt(target, node) for node in side.live}
        neighbours = [node for node, given in doubts.items() if given is None]
        separators = side.separators | {node: given for node, given in doubts.items() if given}
        # A spouse turns dependent on the target once their child is given too.
        paths = [
            (child, other, (*separators.get(other, ()), child))
            for child in neighbours
            for other in self._side(child).live
            if other != target
            and other not in neighbours
            and child not in separators.get(other, ())
        ]
        p_values = [_p_values(self._ask([(target, other, *given)]))[0] for _, other, given in paths]
        adjusted = benjamini_hochberg(np.array(p_values), len(paths))
        return neighbours, {
            other
            for (child, other, _), p_value in zip(paths, adjusted, strict=True)
            if p_value <= self._alpha and self._doubt(child, other) is None
        }

    def _mmpc(self, node: int) -> _Side:
        """Admit candidates one at a time, the most dependent first, and retest the rest."""
        others = [other for other in range(len(self._tester.names)) if other != node]
        answers = self._ask([(node, other) for other in others])
        passed = benjamini_hochberg(_p_values(answers), len(others)) <= self._alpha
        side = _Side({others[at]: _weakness(answers[at]) for at in np.flatnonzero(passed)})
        admitted: list[int] = []
        while waiting := side.live.keys() - admitted:
            best = min(waiting, key=lambda other: (side.live[other], other))
            for sets in _subsets(admitted, range(self._depth)):
                self._sift(node, side, [(*given, best) for given in sets])
            admitted = [other for other in (*admitted, best) if other in side.live]
        return side

    def _doubt(self, node: int, candidate: int) -> Given | None:
        """A set of the candidate's neighbours given which it is independent of the node, if any.

        A descendant of the node can survive every set of the node's own neighbours. Nodes that the
        candidate helped to drop are not used: otherwise each of two near copies would rule out the
        other, and the blanket would have neither.
        """
        behind = self._side(node).separators
        pool = [
            other
            for other in self._side(candidate).live
            if other != node and candidate not in behind.get(other, ())
        ]
        side = _Side({candidate: 0.0})
        for sets in _subsets(pool, range(1, self._depth + 1)):
            self._sift(node, side, sets)
            if not side.live:
                break
        return side.separators.get(candidate)

    def _sift(self, node: int, side: _Side, sets: list[Given]) -> None:
        """Drop the candidates that one of the sets separates from the node."""
        queries = [
            (node, other, *each) for other in side.live for each in sets if other not in each
        ]
        answers = self._ask(queries)
        # A test that could not have shown dependence separates nothing.
        for at in np.flatnonzero(answers["performed"] & ~answers["undecidable"]):
            other, given = queries[at][1], queries[at][2:]
            if answers[at]["independent"]:
                del side.live[other]
                side.separators[other] = given
            else:
                side.live[other] = max(side.live[other], _weakness(answers[at]))

    def _ask(self, queries: Sequence[tuple[int, ...]]) -> Answer:
        """Answer queries of one size, leaving a pair at its first finding of independence."""
        rows = np.array(queries, np.int32) if queries else np.empty((0, 2), np.int32)
        groups = np.cumsum(np.diff(rows[:, 1], prepend=rows[:1, 1]) != 0, dtype=np.int32)
        answers = self._tester.answer(rows, groups)
        self.tests += int(answers["performed"].sum())
        return answers


def _subsets(pool: Sequence[int], sizes: range) -> Iterator[list[Given]]:
    """The subsets of each size in turn, a round at a time."""
    for size in sizes[: len(pool) + 1]:
        sets = combinations(pool, size)
        while batch := list(islice(sets, SETS_PER_ROUND)):
            yield batch


def _p_values(answers: Answer) -> Floats:
    """The p-values. A test that only decides gives 0 for dependent and 1 for independent."""
    p_values = np.where(np.isnan(answers["p_value"]), answers["independent"], answers["p_value"])
    return np.where(answers["performed"] & ~answers["undecidable"], p_values, 1.0)


def _weakness(answer: Answer) -> float:
    """The log p-value. Where a test has none or it is 0, the statistic ranks the candidates."""
    log_p, statistic = float(answer["log_p"]), float(np.nan_to_num(answer["statistic"]))
    return log_p if np.isfinite(log_p) else -1000 - abs(statistic)
