"""Which unshielded triples are colliders: the majority rule of Colombo and Maathuis (2014)."""

from collections import Counter
from itertools import count

import numpy as np

from permbn.graphs.equivalence import Triples
from permbn.graphs.pairs import Matrix
from permbn.learners.pc.subsets import Subsets

# A separated pair moves on to no larger size after this many tests: a hub has thousands of subsets.
ENOUGH_TESTS = 32


def vote_on_triples(
    subsets: Subsets, adjacent: Matrix, decided: Matrix, max_depth: int | None
) -> Triples:
    """Call b a collider if it is in under half of the sets that separate a from c.

    The sets are all those among a's or c's neighbours, so the order of the search plays no part.
    A test that could not have found dependence has no vote, nor has a pair that is not ``decided``.
    """
    linked = adjacent.astype(np.float32)
    pairs = np.argwhere((linked @ linked > 0) & decided & ~adjacent).astype(np.int32)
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
    triples = Triples(tests=int(tests.sum()))
    for owner, (a, c) in enumerate(pairs.tolist()):
        for b in np.flatnonzero(adjacent[a] & adjacent[c]).tolist():
            lead = 2 * memberships[owner * nodes + b] - separators[owner]
            if lead != 0:
                (triples.chains if lead > 0 else triples.colliders).add((a, b, c))
    return triples
