"""The PC algorithm."""

import os
import warnings

import numpy as np

from permbn.errors import InputError, require_integer
from permbn.graphs.equivalence import Orientation
from permbn.graphs.graph import Graph, SeparatingSets, named_pairs
from permbn.graphs.knowledge import Knowledge
from permbn.independence.collection import Data, Tests
from permbn.independence.tester import Tester
from permbn.learners.copies import find_copies
from permbn.learners.pc.colliders import Triples, vote_on_triples
from permbn.learners.pc.skeleton import search_skeleton
from permbn.learners.pc.subsets import Matrix, Subsets

_NO_KNOWLEDGE = Knowledge()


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
        merge_copies: search with one of each group of one-to-one recodings (the first by name,
            unless ``knowledge`` favours another), and join the others to it.
        knowledge: edges and arrows that are required or forbidden, and tiers.
        orient: ``False`` stops at the skeleton, with only the arrows that ``knowledge`` fixes.
        jobs: threads for a built-in test, or -1 for one per core. The graph is the same.

    Example:
        >>> from permbn import sample
        >>> ("HR", "HRBP") in pc(sample("alarm", 500, seed=0)).skeleton
        True
    """
    if max_depth is not None:
        require_integer("max_depth", max_depth, 0)
    if not isinstance(knowledge, Knowledge | None):
        raise InputError(f"knowledge must be a permbn.Knowledge, not {type(knowledge).__name__}.")
    tester = Tester(
        data,
        test=test,
        alpha=alpha,
        seed=seed,
        combine=combine,
        power_threshold=power_threshold,
        threads=_count_threads(jobs),
    )
    names, subsets = tester.names, Subsets(tester)
    required, allowed, banned = constraints = (knowledge or _NO_KNOWLEDGE).constraints(names)
    groups = find_copies(tester.collection, constraints) if merge_copies else []
    searched, joined = _set_copies_aside(len(names), groups)
    found = search_skeleton(subsets, searched, allowed, required & searched, max_depth)
    adjacent = found.adjacent | required | (joined & allowed)

    triples = Triples(set(), set())
    if orient:
        triples = vote_on_triples(subsets, found.adjacent, found.decided, max_depth)
    edges = [(a, b) for a, b in np.argwhere(np.triu(adjacent)).tolist()]
    known = {(b, a) for a, b in np.argwhere(adjacent & banned).tolist()}
    orientation = Orientation(names, edges, triples, known)
    arrows = orientation.arrows

    copies = tuple(tuple(names[node] for node in group) for group in groups)
    if copies:
        listed = "; ".join(" = ".join(group) for group in copies)
        warnings.warn(f"These columns are copies, and were merged: {listed}.", stacklevel=2)
    unjoined = [
        f"{a} and {b} are copies, but their edge is forbidden; only one of them was searched."
        for a, b in named_pairs(names, joined & ~allowed)
    ]
    absent = searched & allowed & ~adjacent
    p_values = {(a, b): found.largest_p[a, b].item() for a, b in edges}
    return Graph(
        nodes=names,
        directed=frozenset((names[a], names[b]) for a, b in arrows),
        undirected=frozenset(
            (names[a], names[b]) for a, b in edges if (a, b) not in arrows and (b, a) not in arrows
        ),
        p_values={(names[a], names[b]): p if p >= 0 else None for (a, b), p in p_values.items()},
        separating_sets=SeparatingSets(names, found.separated & ~adjacent, found.given),
        undecidable=frozenset(named_pairs(names, absent & ~found.decided)),
        untested=frozenset(named_pairs(names, absent & ~found.tested)),
        copies=copies,
        conflicts=(*unjoined, *orientation.conflicts),
        depth_limited=found.depth_limited,
        tests=found.tests,
        permutations=found.permutations,
        orientation_tests=triples.tests,
    )


def _count_threads(jobs: int) -> int:
    if jobs != -1:
        require_integer("jobs", jobs, 1)
    # joblib sets this variable to each worker's share of the cores.
    cores = int(os.environ.get("NUMBA_NUM_THREADS") or os.cpu_count() or 1)
    return cores if jobs == -1 else min(jobs, cores)


def _set_copies_aside(nodes: int, groups: list[list[int]]) -> tuple[Matrix, Matrix]:
    """The pairs to search, and the edges that join each copy to its representative."""
    searched, joined = ~np.eye(nodes, dtype=bool), np.zeros((nodes, nodes), bool)
    for first, *others in groups:
        searched[others, :] = searched[:, others] = False
        joined[first, others] = joined[others, first] = True
    return searched, joined
