"""The false discovery rate of PC's edges.

A false edge has some separating set. If the search tried that set, the edge's largest p-value is
at least that test's, and so is a valid p-value for "there is no edge".
"""

import numpy as np

from permbn.graphs.equivalence import Arrow, Triple, Triples
from permbn.independence.multiplicity import benjamini_hochberg
from permbn.numerics.arrays import Floats, Matrix


def adjust_edges(largest_p: Floats, candidates: Matrix, adjacent: Matrix) -> dict[Arrow, float]:
    """Each edge's adjusted p-value, among all the pairs that the data could have joined."""
    a, b = np.nonzero(candidates & adjacent & (largest_p >= 0))
    adjusted = benjamini_hochberg(largest_p[a, b], int(np.count_nonzero(candidates)))
    return dict(zip(zip(a.tolist(), b.tolist(), strict=True), adjusted.tolist(), strict=True))


def without_edges(
    edges: list[Arrow], triples: Triples, weak: set[Arrow]
) -> tuple[list[Arrow], Triples]:
    """Remove the ``weak`` edges. No test separated their ends, so they make no new collider."""
    gone = weak | {(b, a) for a, b in weak}

    def whole(paths: set[Triple]) -> set[Triple]:
        return {(a, b, c) for a, b, c in paths if gone.isdisjoint([(a, b), (b, c)])}

    kept = [edge for edge in edges if edge not in gone]
    return kept, Triples(whole(triples.colliders), whole(triples.chains), triples.tests)
