"""The PC algorithm as a learner, and as a function.

The skeleton is PC-stable's, and colliders follow the majority rule of Colombo and Maathuis (2014).
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress, count, pairwise
from typing import Any, Unpack

import numpy as np

from permbn.data.dataset import Data, Dataset, Kinds
from permbn.data.schema import Declared
from permbn.errors import InputError, require_integer, require_probability
from permbn.graphs.equivalence import Orientation, Triples
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Constraints, Knowledge
from permbn.graphs.pairs import SeparatingSets, named_pairs, upper_pairs
from permbn.independence.auto import AUTO
from permbn.independence.kernels.procedures import Answer
from permbn.independence.multiplicity import benjamini_hochberg
from permbn.independence.tester import Tester, Tests, each_test
from permbn.learners.base import Learner
from permbn.learners.learning import run_learner
from permbn.learners.pc.gaps import biased_edges, separating_set
from permbn.learners.pc.largest_p import LargestP
from permbn.learners.pc.subsets import Subsets
from permbn.learners.stranded import stranded_in_search
from permbn.numerics.arrays import Floats, Ints, Matrix
from permbn.numerics.seeds import derive_seed
from permbn.rows.rows import RowOptions, Rows

# A separated pair moves on to no larger size after this many tests: a hub has thousands of subsets.
ENOUGH_TESTS = 32
# Bounds the memory of the tests that wait for their full p-values.
MOST_WAITING = 1 << 19


@dataclass(frozen=True, kw_only=True)
class PC(Learner):
    """The PC algorithm, which removes an edge when a test finds its ends independent.

    Pass it to `learn` or `bootstrap`. `pc` is the same as a function.

    Attributes:
        test, alpha, power_threshold, max_depth, combine, orient, fdr: as for `pc`.
        shortcuts, merge_copies: likewise.

    Example:
        >>> import permbn
        >>> strict = permbn.PC(alpha=0.01, max_depth=2)
        >>> ("bronc", "dysp") in permbn.learn(permbn.sample("asia", 1000), strict).skeleton
        True
    """

    tames = finds_stranded = True

    test: Tests = AUTO
    alpha: float = 0.05
    power_threshold: float = 0
    max_depth: int | None = 3
    combine: str | None = None
    orient: bool = True
    fdr: float | None = None
    shortcuts: bool = True

    def __post_init__(self) -> None:
        require_probability("alpha", self.alpha)
        if self.max_depth is not None:
            require_integer("max_depth", self.max_depth, 0)
        if self.fdr is not None:
            require_probability("fdr", self.fdr)

    def kinds_for(self, count: int) -> list[Kinds]:
        return [test.kinds for test in each_test(self.test, count)]

    def learn(self, data: Dataset, knowledge: Knowledge, seed: int) -> Graph:
        return self.learn_all([data], knowledge, seed, 1)

    def learn_all(
        self, datasets: Sequence[Dataset], knowledge: Knowledge, seed: int, jobs: int
    ) -> Graph:
        tester = Tester(
            datasets,
            test=self.test,
            alpha=self.alpha,
            seed=seed,
            combine=self.combine,
            power_threshold=self.power_threshold,
            threads=jobs,
        )
        subsets = Subsets(tester, knowledge.earlier(tester.names), bool(self.shortcuts))
        names = tester.names
        if self.fdr is not None and not all(test.gives_p_value for test in tester.tests):
            raise InputError("fdr needs p-values, and sequential tests such as PGA give none.")
        required, allowed, _ = constraints = knowledge.constraints(names)
        found = search_skeleton(subsets, allowed, required, self.max_depth)
        biased = self._correct_for_gaps(tester, found, required, seed)
        adjusted, absent = found.adjusted_p(allowed & ~required), allowed & ~found.adjacent
        kept = found.adjacent.copy()
        if self.fdr is not None:
            # Nothing bounds the share of false edges among those without a valid p-value.
            for a, b in *biased, *(edge for edge, p in adjusted.items() if p > self.fdr):
                kept[a, b] = kept[b, a] = False
        stranded = stranded_in_search(tester, found.dependent, pair_list(kept))
        directions = self._direct(subsets, found, kept, constraints)
        p_values = {pair: found.largest_p[pair].item() for pair in pair_list(kept)}
        return Graph(
            nodes=names,
            **directions,
            p_values={
                (names[a], names[b]): p if p >= 0 else None for (a, b), p in p_values.items()
            },
            adjusted_p_values={
                (names[a], names[b]): p for (a, b), p in adjusted.items() if found.adjacent[a, b]
            },
            separating_sets=SeparatingSets(names, found.separated & ~found.adjacent, found.given),
            undecidable=frozenset(named_pairs(names, absent & ~found.decided)),
            untested=frozenset(named_pairs(names, absent & ~found.tested)),
            gap_biased=frozenset((names[a], names[b]) for a, b in biased if found.adjacent[a, b]),
            stranded=stranded,
            depth_limited=found.depth_limited,
            tests=found.tests,
            permutations=found.permutations,
            orientation_tests=found.orientation_tests,
        )

    def _direct(
        self, subsets: Subsets, found: "Skeleton", kept: Matrix, constraints: Constraints
    ) -> dict[str, Any]:
        """The graph's fields on the directions of the edges that ``fdr`` has ``kept``."""
        names, adjacent, triples = subsets.tester.names, found.adjacent, Triples()
        if self.orient:
            triples = vote_on_triples(subsets, found, adjacent, self.max_depth)
            # The votes on these pairs come from the selected rows.
            for a, c in found.retested:
                for b in np.flatnonzero(adjacent[a] & adjacent[c]).tolist():
                    kinds = (triples.chains, triples.colliders)
                    right, wrong = kinds if b in found.given[a, c] else kinds[::-1]
                    right.add((a, b, c))
                    wrong.discard((a, b, c))
        if self.fdr is not None:
            # No test separated the ends of a weak edge, so it makes no new collider.
            for paths in triples.colliders, triples.chains:
                paths -= {(a, b, c) for a, b, c in paths if not (kept[a, b] and kept[b, c])}
        edges = pair_list(kept)
        known = {(b, a) for a, b in np.argwhere(adjacent & constraints.banned).tolist()}
        orientation = Orientation(names, edges, triples, known)
        lines = (edge for edge in edges if orientation.arrows.isdisjoint([edge, edge[::-1]]))
        return {
            "directed": frozenset((names[a], names[b]) for a, b in orientation.arrows),
            "undirected": frozenset((names[a], names[b]) for a, b in lines),
            "conflicts": tuple(orientation.conflicts),
        }

    def _correct_for_gaps(
        self, tester: Tester, found: "Skeleton", required: Matrix, seed: int
    ) -> set[tuple[int, int]]:
        """Remove the edges that dropping rows made, and the p-values of those that it may have.

        Returns the latter.
        """
        names, adjacent, biased = tester.names, found.adjacent.copy(), set()
        for data in tester.datasets:
            for pair, causes in biased_edges(data, names, adjacent).items():
                a, b = map(names.index, pair)
                if required[a, b]:
                    continue
                given = None
                if len(tester.datasets) == 1:
                    rng = np.random.default_rng(derive_seed(seed, "gaps", *pair))
                    near = compress(names, adjacent[a] | adjacent[b])
                    pool = [name for name in near if name not in pair]
                    depth = len(pool) if self.max_depth is None else self.max_depth
                    given = separating_set(data, pair, causes, pool, depth, self.alpha, rng)
                found.largest_p[a, b] = np.nan
                if given is None:
                    biased.add((a, b))
                else:
                    found.remove(a, b, [*map(names.index, given)])
                    found.retested.append((a, b))
        return biased


def pc(
    data: Data,
    *,
    test: Tests = AUTO,
    alpha: float = 0.05,
    power_threshold: float = 0,
    max_depth: int | None = 3,
    merge_copies: bool = True,
    knowledge: Knowledge | None = None,
    combine: str | None = None,
    orient: bool = True,
    fdr: float | None = None,
    shortcuts: bool = True,
    seed: int = 0,
    jobs: int = 1,
    kinds: Declared = None,
    **rows: Unpack[RowOptions],
) -> Graph:
    """Learn a graph from tests of independence, with the PC algorithm.

    Two columns are joined unless they are independent given some of their neighbours. An edge
    gets an arrow only if the tests or the knowledge settle its direction.

    Args:
        data, test, alpha, combine, seed, kinds: as for `ci_test`.
        power_threshold: skip a test with fewer rows per cell than this. A skipped marginal test
            adds no edge, and a skipped conditional test removes none.
        max_depth: the largest conditioning set, or ``None`` for no limit.
        merge_copies: let one of several equivalent columns stand for all. See `Learner`.
        knowledge: edges and arrows that are required or forbidden, and tiers.
        orient: ``False`` stops at the skeleton, with only the arrows that ``knowledge`` fixes.
        fdr: keep only the edges whose adjusted p-value is at most this, so that the expected
            share of false ones among them is too (Tsamardinos and Brown, 2008).
        shortcuts: ``False`` runs every test in full, even where bounds on p settle it. That is
            slower, and the graph is the same.
        jobs: threads for a built-in test, or -1 for one per core. The graph is the same.
        rows: the keywords of `learn` that describe the rows: ``condition``, ``targets``, ``time``,
            ``lags``, ``unit``, ``independent`` and ``keep_rows``.

    Returns:
        A `Graph`, with each edge's largest p-value and the set that separated each other pair.

    References:
        Colombo and Maathuis (2014), "Order-independent constraint-based causal structure
        learning". Tsamardinos and Borboudakis (2010), "Permutation Testing Improves Bayesian
        Network Learning".

    Example:
        >>> import permbn
        >>> graph = permbn.pc(permbn.sample("asia", 1000))
        >>> ("bronc", "dysp") in graph.skeleton, graph.p_values["bronc", "dysp"] < 0.001
        (True, True)
    """
    learner = PC(
        test=test,
        alpha=alpha,
        power_threshold=power_threshold,
        max_depth=max_depth,
        merge_copies=merge_copies,
        combine=combine,
        orient=orient,
        fdr=fdr,
        shortcuts=shortcuts,
    )
    return run_learner(learner, data, knowledge, seed, jobs, kinds, Rows(**rows))


@dataclass
class Skeleton:
    """The search's findings. Pairs are in the upper triangle of each matrix.

    Attributes:
        dependent: the pair was adjacent after the tests with nothing given, in both triangles.
        tested: some test of the pair was performed.
        separated: a test found independence.
        decided: such a test could have found dependence instead.
        largest_p: of each adjacent pair, once the search has ended.
        given: the separating set of each pair that needed a non-empty one.
        retested: the pairs that only the correction for gaps separated.
    """

    adjacent: Matrix
    dependent: Matrix
    tested: Matrix
    separated: Matrix
    decided: Matrix
    largest_p: Floats
    given: dict[tuple[int, int], list[int]] = field(default_factory=dict)
    retested: list[tuple[int, int]] = field(default_factory=list)
    depth_limited: bool = False
    tests: int = 0
    permutations: int = 0
    orientation_tests: int = 0

    def record(self, pairs: Ints, given: Ints, answers: Answer) -> None:
        """Take in a round of tests, one for each row of ``pairs``."""
        self.tests += len(answers)
        self.permutations += int(answers["permutations"].sum())
        self.tested[pairs[:, 0], pairs[:, 1]] = True
        found = np.flatnonzero(answers["independent"])
        (a, b), informative = pairs[found].T, ~answers["undecidable"][found]
        self.decided[a[informative], b[informative]] = True
        if given.shape[1]:
            # A set from a decidable test replaces one from an undecidable test.
            fallback = found[~informative & ~self.separated[a, b]]
            found = np.concatenate([fallback[::-1], found[informative]])
            keys = zip(*pairs[found].T.tolist(), strict=True)
            self.given.update(zip(keys, given[found].tolist(), strict=True))
        self.separated[a, b] = True

    def remove(self, a: int, b: int, given: list[int]) -> None:
        """Take out an edge after the search."""
        self.adjacent[a, b] = self.adjacent[b, a] = False
        self.separated[a, b] = self.decided[a, b] = True
        self.given[a, b] = given

    def adjusted_p(self, free: Matrix) -> dict[tuple[int, int], float]:
        """Each edge's p-value, adjusted for false discoveries among the ``free`` pairs tested.

        A false edge has some separating set. If the search tried that set, the edge's largest
        p-value is at least that test's, and so is a valid p-value for "there is no edge".
        """
        candidates = free & self.tested
        a, b = np.nonzero(candidates & self.adjacent & (self.largest_p >= 0))
        adjusted = benjamini_hochberg(self.largest_p[a, b], int(np.count_nonzero(candidates)))
        return dict(zip(zip(a.tolist(), b.tolist(), strict=True), adjusted.tolist(), strict=True))


def pair_list(marked: Matrix) -> list[tuple[int, int]]:
    return [(a, b) for a, b in upper_pairs(marked).tolist()]


def search_skeleton(
    subsets: Subsets, allowed: Matrix, required: Matrix, max_depth: int | None
) -> Skeleton:
    """Look for a separating set of each pair, among ever larger sets of neighbours.

    A pair is adjacent if it is ``required``, or ``allowed`` and tested but never separated. The
    others are still searched, since orientation needs to know what separates them.
    """
    blank = np.zeros_like(allowed)
    found = Skeleton(
        blank, blank, blank.copy(), blank.copy(), blank.copy(), np.full(blank.shape, np.nan)
    )
    pending, largest = np.triu(~blank, 1), LargestP(subsets.tester)
    for depth in count():
        graph, pairs = subsets.freeze(found.adjacent), upper_pairs(pending)
        if max_depth is not None and depth > max_depth:
            found.depth_limited = subsets.exist(graph, pairs[(allowed & ~required)[pending]], depth)
            break
        if depth > 0 and not subsets.exist(graph, pairs, depth):
            break
        for owners, given, answers in subsets.test(graph, pairs, depth, stop_early=True):
            asked = pairs.take(owners, axis=0)
            found.record(asked, given, answers)
            largest.record(asked, given, answers)
            if largest.waiting > MOST_WAITING:
                largest.settle(required | ~found.separated)
        pending &= found.tested & ~found.separated
        found.adjacent = ((pending | pending.T) & allowed) | required
        if depth == 0:
            found.dependent = found.adjacent
    found.largest_p = largest.settle(found.adjacent)
    return found


def vote_on_triples(
    subsets: Subsets, found: Skeleton, adjacent: Matrix, max_depth: int | None
) -> Triples:
    """Call b a collider if it is in under half of the sets that separate a from c.

    The sets are all those among a's or c's neighbours, so the order of the search plays no part.
    A test that could not have found dependence has no vote, nor has a pair that is not ``decided``.
    """
    linked = adjacent.astype(np.float32)
    pairs = upper_pairs((linked @ linked > 0) & found.decided & ~adjacent)
    graph = subsets.freeze(adjacent)
    tests, separators = np.zeros((2, len(pairs)), np.int64)
    nodes = len(adjacent)
    memberships: Counter[int] = Counter()  # Keyed by pair * nodes + member.
    live = np.arange(len(pairs))
    for size in count() if max_depth is None else range(max_depth + 1):
        if not subsets.exist(graph, pairs[live], size):
            break
        for among_live, given, answers in subsets.test(graph, pairs[live], size, stop_early=False):
            owners = live[among_live]
            tests += np.bincount(owners, minlength=len(pairs))
            votes = answers["independent"] & ~answers["undecidable"]
            separators += np.bincount(owners[votes], minlength=len(pairs))
            keys = owners[votes, None] * nodes + given[votes]
            memberships.update(keys.ravel().tolist())
        live = np.flatnonzero((separators == 0) | (tests < ENOUGH_TESTS))
    found.orientation_tests += int(tests.sum())
    triples, ends = Triples(), graph.lists.tolist()
    around = [{*ends[a:b]} for a, b in pairwise(graph.starts.tolist())]
    for owner, (a, c, sets) in enumerate(np.column_stack([pairs, separators]).tolist()):
        for b in around[a] & around[c]:
            if lead := 2 * memberships[owner * nodes + b] - sets:
                (triples.chains if lead > 0 else triples.colliders).add((a, b, c))
    return triples
