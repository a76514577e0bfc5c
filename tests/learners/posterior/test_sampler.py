from itertools import combinations

import numpy as np
import pytest

from permbn.learners.posterior.sampler.chains import Chains
from permbn.learners.posterior.sampler.families import Families
from permbn.learners.posterior.sampler.orders import CUTOFF, MAX_PARENTS, WORD
from permbn.learners.posterior.score.base import Estimator


def padded(sets, nodes):
    return np.int16([[*own, *[nodes] * (MAX_PARENTS - len(own))] for own in sets])


class Additive:
    """Each parent adds its own gain."""

    cost = 1

    def __init__(self, gains):
        self.gains = gains

    def neighbours(self, children, parents):
        gains = self.gains[children]
        inside = (parents[:, :, None] == np.arange(len(self.gains))).any(axis=1)
        return (gains * inside).sum(axis=1, keepdims=True) + np.where(inside, -gains, gains)


class Boastful(Additive, Estimator):
    """Its estimates double each change."""

    def estimate(self, children, parents):
        scores = self.neighbours(children, parents)
        changes = scores - scores[np.arange(len(children)), children, None]
        return scores + changes, abs(2 * changes)


def scores_of(families, child):
    own = families.listed.take(np.flatnonzero(families.listed.children == child))
    nodes = own.parents.max()
    return {
        frozenset(p) - {nodes}: s for p, s in zip(own.parents.tolist(), own.scores, strict=True)
    }


@pytest.mark.parametrize(("needless", "expected"), [(-1, 48), (-3, 44), (-5, None)])
@pytest.mark.parametrize("first", [1, 2])
def test_a_family_keeps_its_least_doubtful_estimate(needless, expected, first):
    """From {2}, the family {1, 2} seems to score about 100. From {1}, it is under 50."""
    gains = np.zeros((3, 3))
    gains[0, 1:] = 50, needless
    children, parents = np.int32([0]), padded([[first]], 3)
    families = Families(Boastful(gains), np.zeros((3, 3)), children, parents, map)
    families._add(children, padded([[3 - first]], 3), np.zeros(1))
    assert scores_of(families, 0).get(frozenset({1, 2})) == expected


@pytest.mark.parametrize("nodes", [5, WORD, WORD + 1, WORD + 9])
def test_each_nodes_weight_is_the_sum_over_the_families_ahead_of_it(nodes):
    """Up to a word of nodes the sums go by bits, and past it by positions."""
    rng, free = np.random.default_rng(nodes), np.zeros((nodes, nodes), bool)
    gains = np.where(np.eye(nodes), 0, rng.normal(-6, 4, (nodes, nodes)))
    pairs = [(v, own) for v in range(nodes) for own in combinations(range(nodes)[-4:], 2)]
    children, sets = zip(*((v, own) for v, own in pairs if v not in own), strict=True)
    families = Families(Additive(gains), free * 0.0, np.int32(children), padded(sets, nodes), map)
    chains = Chains(2, free, free, rng, map)
    drawn, weights = chains._walk(families, np.ones(3), counted=False)
    for order, graph, found in zip(chains._orders, drawn[:, -1, 0], weights, strict=True):
        for place, node in enumerate(order.nodes):
            ahead = {*order.nodes[:place]}
            terms = np.array([s for own, s in scores_of(families, node).items() if own <= ahead])
            expected = np.logaddexp.reduce(terms[terms > terms.max() - CUTOFF])
            assert found[node] == pytest.approx(expected, abs=0.004)  # The error of `decay`.
            assert {*families.listed.parents[graph[node]]} <= ahead | {nodes}
