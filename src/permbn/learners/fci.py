"""The FCI algorithm: PC's search, a second one that hidden causes make necessary, and marks."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import count
from typing import Any, Unpack

import numpy as np

from permbn.data.dataset import Data
from permbn.data.schema import Declared
from permbn.errors import InputError
from permbn.graphs.ancestral import Marking, known_marks, named_marks, reach, without_contradictions
from permbn.graphs.equivalence import Arrow, Triple, Triples, triples_of
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Constraints, Knowledge
from permbn.graphs.marks import ARROW, edge_fields
from permbn.graphs.pairs import upper_pairs
from permbn.independence.auto import AUTO
from permbn.independence.tester import Tests
from permbn.learners.learning import run_learner
from permbn.learners.pc.learner import PC, Skeleton, pair_list, vote_on_triples
from permbn.learners.pc.subsets import Subsets
from permbn.numerics.arrays import Matrix
from permbn.rows.rows import RowOptions, Rows

UNSURE = (
    "One wrong test can make a double arrow, and in trials most of FCI's were false. The posterior "
    "learner's are more often real."
)


@dataclass(frozen=True, kw_only=True)
class FCI(PC):
    """The FCI algorithm, which is PC without the assumption that no common cause is hidden.

    Pass it to `learn` or `bootstrap`. `fci` is the same as a function.

    Attributes:
        test, alpha, power_threshold, max_depth, combine, fdr, shortcuts, merge_copies: as for `pc`.

    Example:
        >>> import permbn
        >>> permbn.learn(permbn.sample("asia", 1000), permbn.FCI(alpha=0.01)).hidden
        True
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.orient:
            raise InputError("FCI needs directions to find its edges. For a skeleton, use PC.")

    def _direct(
        self, subsets: Subsets, found: Skeleton, kept: Matrix, constraints: Constraints
    ) -> dict[str, Any]:
        """Remove further edges from ``found`` and ``kept``, and mark the rest."""
        names, separates = subsets.tester.names, cache(partial(_separates, subsets, found))
        triples = vote_on_triples(subsets, found, kept, self.max_depth)
        removed = self._further_sets(subsets, found, kept, constraints.required, triples)
        for (a, b), given in removed.items():
            found.remove(a, b, given)
            kept[a, b] = kept[b, a] = False
        if removed:
            triples = vote_on_triples(subsets, found, kept, self.max_depth)
        edges = pair_list(kept)
        known = known_marks(constraints, edges)
        # The neighbours of a and c may hold no set that separates them, and so give no vote.
        for a, b, c in triples_of(edges, ()).chains - triples.chains - triples.colliders:
            given = found.given.get((a, c), [])
            near = kept[a, given].all() or kept[c, given].all()
            if not near and (between := separates(a, b, c)) is not None:
                (triples.chains if between else triples.colliders).add((a, b, c))
        marking = Marking(edges, triples, known, separates, selection=True)
        marks = without_contradictions(marking.marks, known)
        disputed = marking.disputed | {end for end in marks if marks[end] != marking.marks[end]}
        return edge_fields(named_marks(marks, names)) | {
            "hidden": True,
            "conflicts": tuple(
                f"The tests disagree on the marks of {names[a]} - {names[b]}; it keeps a circle."
                for a, b in sorted({(min(end), max(end)) for end in disputed})
            ),
            "remarks": (UNSURE,) * any(marks[a, b] == marks[b, a] == ARROW for a, b in edges),
        }

    def _further_sets(
        self, subsets: Subsets, found: Skeleton, kept: Matrix, required: Matrix, triples: Triples
    ) -> dict[Arrow, list[int]]:
        """Try the sets that a hidden cause could make necessary. Returns each pair's that did."""
        removed: dict[Arrow, list[int]] = {}
        for possible, edges in _possible_separators(kept, triples.chains):
            graph, pairs = subsets.freeze(possible), upper_pairs(edges & ~required)
            for size in count(1) if self.max_depth is None else range(1, self.max_depth + 1):
                pairs = pairs[[(a, b) not in removed for a, b in pairs.tolist()]]
                if not subsets.exist(graph, pairs, size):
                    break
                for owners, sets, answers in subsets.test(graph, pairs, size, stop_early=True):
                    found.tests += len(answers)
                    settled = answers["independent"] & ~answers["undecidable"]
                    keys = map(tuple, pairs[owners[settled]].tolist())
                    removed.update(zip(keys, sets[settled].tolist(), strict=True))
        return removed


def fci(
    data: Data,
    *,
    test: Tests = AUTO,
    alpha: float = 0.05,
    power_threshold: float = 0,
    max_depth: int | None = 3,
    merge_copies: bool = True,
    knowledge: Knowledge | None = None,
    combine: str | None = None,
    fdr: float | None = None,
    shortcuts: bool = True,
    seed: int = 0,
    jobs: int = 1,
    kinds: Declared = None,
    **rows: Unpack[RowOptions],
) -> Graph:
    """Learn a graph that allows hidden common causes, from tests of independence.

    Two columns are joined unless some others make them independent. Each end of an edge gets a
    mark. ``graph.marks[a, b]`` is ``"tail"`` if b causes a, maybe through other columns,
    ``"arrow"`` if it does not, and ``"circle"`` if the tests leave that open. So two arrowheads
    show a hidden common cause. If the rows were kept for their values, a tail may instead be at a
    cause of that, and an edge may have two.

    Args:
        data, test, alpha, power_threshold, max_depth, merge_copies: as for `pc`.
        knowledge: as for `pc`. Ruling out a -> b puts an arrowhead at a, and leaves the other end
            open. Only a required edge gets a tail from it too.
        combine, fdr, shortcuts, seed, jobs, kinds, rows: as for `pc`.

    Returns:
        A `Graph` whose marks are those of a partial ancestral graph, with the evidence of `pc`.

    References:
        Spirtes, Glymour and Scheines (2000), Causation, Prediction, and Search. Zhang (2008), "On
        the completeness of orientation rules for causal discovery in the presence of latent
        confounders and selection bias".

    Example:
        >>> import numpy as np, pandas as pd, permbn
        >>> a, b, hidden, e, f = np.random.default_rng(0).normal(size=(5, 1000))
        >>> frame = pd.DataFrame({"a": a, "b": b, "x": a + hidden + e, "y": b + hidden + f})
        >>> graph = permbn.fci(frame)
        >>> graph.marks["x", "y"], graph.marks["y", "x"], graph.marks["x", "a"]
        ('arrow', 'arrow', 'circle')
    """
    learner = FCI(
        test=test,
        alpha=alpha,
        power_threshold=power_threshold,
        max_depth=max_depth,
        merge_copies=merge_copies,
        combine=combine,
        fdr=fdr,
        shortcuts=shortcuts,
    )
    return run_learner(learner, data, knowledge, seed, jobs, kinds, Rows(**rows))


def _separates(subsets: Subsets, found: Skeleton, a: int, b: int, c: int) -> bool | None:
    """Whether a and c are separated with b, or without it. If both, nothing is known."""
    if not found.decided[pair := (min(a, c), max(a, c))]:
        return None
    given = {*found.given.get(pair, ())}
    answer = subsets.tester.answer(np.array([[a, c, *given ^ {b}]]))[0]
    found.orientation_tests += 1
    return b in given if answer["performed"] and not answer["independent"] else None


def _possible_separators(adjacent: Matrix, chains: set[Triple]) -> Iterator[tuple[Matrix, Matrix]]:
    """For each block of the skeleton, ``[a, v]`` if v may be needed to separate a; and its edges.

    Such a v lies on a path from a on which every inner node may be a collider ("Possible-D-SEP"),
    and on a cycle with the edge (Colombo and others, 2012). A block is a largest part in which any
    two edges lie on a cycle.
    """
    import networkx as nx

    skeleton = nx.Graph(adjacent)
    for block in map(skeleton.subgraph, nx.biconnected_components(skeleton)):
        around = {node: [*block[node]] for node in block}

        def onward(step: Arrow, around: dict[int, list[int]] = around) -> Iterator[Arrow]:
            a, b = step
            return ((b, c) for c in around[b] if c != a and (min(a, c), b, max(a, c)) not in chains)

        possible, edges = np.zeros((2, *adjacent.shape), bool)
        for a in block:
            possible[a, [v for _, v in reach([(a, b) for b in around[a]], onward) if v != a]] = True
            edges[a, around[a]] = True
        # PC has tried the neighbours.
        further = (possible & ~edges).any(axis=1)
        yield possible, edges & (further | further[:, None])
