"""The PC-stable search for the skeleton."""

from dataclasses import dataclass, field
from itertools import count

import numpy as np

from permbn.data.counting import Floats, Ints
from permbn.graphs.pairs import Matrix
from permbn.independence.kernels.procedures import Answer
from permbn.learners.pc.subsets import Subsets


@dataclass
class Skeleton:
    """The search's findings. Pairs are in the upper triangle of each matrix.

    Attributes:
        tested: some test of the pair was performed.
        separated: a test found independence.
        decided: such a test could have found dependence instead.
        given: the separating set of each pair that needed a non-empty one.
    """

    adjacent: Matrix
    tested: Matrix
    separated: Matrix
    decided: Matrix
    largest_p: Floats
    given: dict[tuple[int, int], list[int]] = field(default_factory=dict)
    depth_limited: bool = False
    tests: int = 0
    permutations: int = 0

    def record(self, pairs: Ints, given: Ints, answers: Answer) -> None:
        """Take in a round of tests, one for each row of ``pairs``."""
        self.tests += len(answers)
        self.permutations += int(answers["permutations"].sum())
        a, b = pairs.T
        self.tested[a, b] = True
        np.fmax.at(self.largest_p.ravel(), a * len(self.tested) + b, answers["p_value"])
        independent, undecidable = answers["independent"], answers["undecidable"]
        # An informative separating set replaces one that left nothing to test.
        fallback = np.flatnonzero(independent & undecidable & ~self.separated[a, b])[::-1]
        informative = np.flatnonzero(independent & ~undecidable)
        found = np.concatenate([fallback, informative])
        self.separated[a[found], b[found]] = True
        self.decided[a[informative], b[informative]] = True
        if given.shape[1]:
            keys = map(tuple, pairs[found].tolist())
            self.given.update(zip(keys, given[found].tolist(), strict=True))


def search_skeleton(
    subsets: Subsets, allowed: Matrix, required: Matrix, max_depth: int | None
) -> Skeleton:
    """Look for a separating set of each pair, among ever larger sets of neighbours.

    A pair is adjacent if it is ``required``, or ``allowed`` and tested but never separated. The
    others are still searched, since orientation needs to know what separates them.
    """
    blank = np.zeros_like(allowed)
    found = Skeleton(blank, blank.copy(), blank.copy(), blank.copy(), np.full(blank.shape, np.nan))
    pending = np.triu(~blank, 1)
    for depth in count():
        graph, pairs = subsets.freeze(found.adjacent), np.argwhere(pending).astype(np.int32)
        if max_depth is not None and depth > max_depth:
            found.depth_limited = subsets.exist(graph, pairs[(allowed & ~required)[pending]], depth)
            break
        if depth > 0 and not subsets.exist(graph, pairs, depth):
            break
        for owners, given, answers in subsets.test(graph, pairs, depth, stop_early=True):
            found.record(pairs[owners], given, answers)
        pending &= found.tested & ~found.separated
        found.adjacent = ((pending | pending.T) & allowed) | required
    return found
