import numpy as np
import pytest

from permbn.graphs.equivalence import Orientation, triples_of
from permbn.learners.posterior.sampler.directions import count_edges
from permbn.learners.posterior.sampler.orders import MAX_PARENTS


@pytest.mark.parametrize("known_share", [0, 0.2])
def test_marks_are_those_of_meeks_rules(known_share):
    rng = np.random.default_rng(0)
    for _ in range(400):
        order = rng.permutation(7)
        arcs = np.triu(rng.random((7, 7)) < rng.uniform(0.2, 0.9), 1)[order][:, order]
        known = arcs & (rng.random((7, 7)) < known_share)
        parents = np.full((7, MAX_PARENTS), 7, np.int16)
        for child, column in enumerate(arcs.T):
            parents[child, : column.sum()] = np.flatnonzero(column)
        counts = np.zeros((2, 7, 7), np.int32)
        count_edges(parents[None], known, counts)
        edges, given, marked = ({*map(tuple, np.argwhere(m))} for m in (arcs, known, counts[1]))
        assert marked == Orientation("abcdefg", edges, triples_of(edges, edges), given).arrows
        assert (counts.sum(axis=0) == arcs).all()
