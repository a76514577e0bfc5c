"""The PC algorithm as a learner, and as a function."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from permbn.data.dataset import Data, Dataset, Kinds
from permbn.errors import require_integer, require_probability
from permbn.graphs.equivalence import Orientation, Triples
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Knowledge
from permbn.graphs.pairs import SeparatingSets, named_pairs
from permbn.independence.collection import Tests, each_test
from permbn.independence.tester import Tester
from permbn.learners.base import Learner
from permbn.learners.learning import run_learner
from permbn.learners.pc.colliders import vote_on_triples
from permbn.learners.pc.skeleton import search_skeleton
from permbn.learners.pc.subsets import Subsets


@dataclass(frozen=True, kw_only=True)
class PC(Learner):
    """Remove an edge when a test finds its ends independent. The settings are those of `pc`."""

    test: Tests = "PGM"
    alpha: float = 0.05
    power_threshold: float = 0
    max_depth: int | None = 3
    combine: str | None = None
    orient: bool = True

    def __post_init__(self) -> None:
        require_probability("alpha", self.alpha)
        if self.max_depth is not None:
            require_integer("max_depth", self.max_depth, 0)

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
        names, subsets = tester.names, Subsets(tester)
        required, allowed, banned = knowledge.constraints(names)
        found = search_skeleton(subsets, allowed, required, self.max_depth)
        adjacent, triples = found.adjacent | required, Triples()
        if self.orient:
            triples = vote_on_triples(subsets, found.adjacent, found.decided, self.max_depth)
        edges = [(a, b) for a, b in np.argwhere(np.triu(adjacent)).tolist()]
        known = {(b, a) for a, b in np.argwhere(adjacent & banned).tolist()}
        orientation = Orientation(names, edges, triples, known)
        arrows, absent = orientation.arrows, allowed & ~adjacent
        p_values = {(names[a], names[b]): found.largest_p[a, b].item() for a, b in edges}
        return Graph(
            nodes=names,
            directed=frozenset((names[a], names[b]) for a, b in arrows),
            undirected=frozenset(
                (names[a], names[b]) for a, b in edges if arrows.isdisjoint([(a, b), (b, a)])
            ),
            p_values={pair: p if p >= 0 else None for pair, p in p_values.items()},
            separating_sets=SeparatingSets(names, found.separated & ~adjacent, found.given),
            undecidable=frozenset(named_pairs(names, absent & ~found.decided)),
            untested=frozenset(named_pairs(names, absent & ~found.tested)),
            conflicts=tuple(orientation.conflicts),
            depth_limited=found.depth_limited,
            tests=found.tests,
            permutations=found.permutations,
            orientation_tests=triples.tests,
        )


def pc(
    data: Data,
    *,
    test: Tests = "PGM",
    alpha: float = 0.05,
    power_threshold: float = 0,
    max_depth: int | None = 3,
    merge_copies: bool = True,
    knowledge: Knowledge | None = None,
    combine: str | None = None,
    orient: bool = True,
    seed: int = 0,
    jobs: int = 1,
) -> Graph:
    """Learn the equivalence class of a Bayesian network from tests of independence.

    Args:
        data, test, alpha, combine, seed: as for `ci_test`.
        power_threshold: skip a test with fewer rows per cell than this. A skipped marginal test
            adds no edge, and a skipped conditional test removes none.
        max_depth: the largest conditioning set, or ``None`` for no limit.
        merge_copies: let one of several equivalent columns stand for all. See `Learner`.
        knowledge: edges and arrows that are required or forbidden, and tiers.
        orient: ``False`` stops at the skeleton, with only the arrows that ``knowledge`` fixes.
        jobs: threads for a built-in test, or -1 for one per core. The graph is the same.

    Example:
        >>> from permbn import sample
        >>> ("HR", "HRBP") in pc(sample("alarm", 500, seed=0)).skeleton
        True
    """
    learner = PC(
        test=test,
        alpha=alpha,
        power_threshold=power_threshold,
        max_depth=max_depth,
        merge_copies=merge_copies,
        combine=combine,
        orient=orient,
    )
    return run_learner(learner, data, knowledge, seed, jobs)
