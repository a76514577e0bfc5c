"""The families that the chains choose among. A family is a node with a set of parents.

There are far too many to score, so the lists grow where the chains go: when a family is first
drawn, all those with one parent more or fewer are scored, and the promising ones are kept.
Of the estimates that a family gets from several neighbours, it keeps the least doubtful.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.learners.posterior.sampler.indexing import indexed
from permbn.learners.posterior.sampler.orders import CUTOFF, MAX_PARENTS
from permbn.learners.posterior.score.base import Estimator, Scorer
from permbn.numerics.arrays import Codes, Floats, Ints, Matrix
from permbn.numerics.compiled import kernel
from permbn.numerics.splitmix import mix
from permbn.numerics.threads import Map

#: A family with a further parent is kept if it is within this many nats of its node's weight.
KEEP = 5.0
# The nanoseconds of a batch: long enough to hide its Python, and short enough for a prompt Ctrl-C.
# And the most families in one.
_SHORTEST, _LONGEST, _MOST = 8_000_000, 100_000_000, 256
# The doubt of a family whose neighbours have been scored, and one that is too small to revise.
_GROWN, _SURE = -1.0, 5.0
Keys = NDArray[np.uint64]


class Scored(NamedTuple):
    """Families, with their log scores and priors. A key is a sum of hashes of the members."""

    children: Ints
    parents: Codes
    scores: Floats
    doubts: Floats
    keys: Keys

    @classmethod
    def empty(cls, count: int) -> "Scored":
        parents, rest = np.empty((count, MAX_PARENTS), np.int16), (float, float, np.uint64)
        return cls(np.empty(count, np.int32), parents, *(np.empty(count, kind) for kind in rest))

    @property
    def grown(self) -> Matrix:
        return np.asarray(self.doubts == _GROWN)

    def take(self, positions: NDArray[np.intp]) -> "Scored":
        return Scored._make(values.take(positions, axis=0) for values in self)


class Around(NamedTuple):
    """Grown families, and by column the log score and prior of each one's neighbour."""

    keys: Keys
    scores: Floats


class Families:
    """The listed families, in order of child and best first.

    Unless the score is ``exact``, a family's is an estimate until it has been grown.

    Args:
        priors: ``[child, parent]`` is what that parent adds to the log prior; -inf forbids it.
        children, parents: families to start from, besides those without a parent.
    """

    def __init__(
        self, score: Scorer | Estimator, priors: Floats, children: Ints, parents: Codes, map_: Map
    ) -> None:
        nodes = len(priors)
        self._score, self._map, self.exact = score, map_, not isinstance(score, Estimator)
        self._priors = np.column_stack([priors, np.zeros(nodes)])  # The padding costs nothing.
        self.listed = Scored.empty(0)
        self._around = Around(self.listed.keys, np.empty((0, nodes)))
        children = np.concatenate([np.arange(nodes, dtype=np.int32), children])
        parents = np.vstack([np.full((nodes, MAX_PARENTS), nodes, np.int16), parents])
        self._add(children, parents, np.full(len(children), -np.inf))

    def grow(self, drawn: Ints, weights: Floats) -> None:
        """List the neighbours of these families, which were drawn at these log weights."""
        listed, lowest = self.listed, np.full(len(self.listed.scores), np.inf)
        np.minimum.at(lowest, drawn.ravel(), np.broadcast_to(weights, drawn.shape).ravel())
        if len(new := np.flatnonzero((lowest < np.inf) & ~listed.grown)):
            self._add(listed.children[new], listed.parents[new], lowest[new] - listed.scores[new])

    def drop_estimates(self) -> None:
        self._list(self.listed, np.flatnonzero(self.listed.grown))

    def _add(self, children: Ints, parents: Codes, lags: Floats) -> None:
        """Grow families that were this far behind their nodes' weights."""
        # The large ones take longest, and so go first.
        order = np.argsort((parents == len(self._priors)).sum(axis=1), kind="stable")

        def score(batch: slice) -> tuple[Scored, Around]:
            own = order[batch]
            return self._neighbours(children[own], parents[own], lags[own])

        found, around = zip(*self._map(score, self._batches(len(order))), strict=True)
        joined = Scored(*map(np.concatenate, zip(self.listed, *found, strict=True)))
        first = np.empty(len(joined.keys), bool)
        _merge(joined, _empty_table(joined.keys), first)
        if not self.exact:
            self._around = Around(*map(np.concatenate, zip(self._around, *around, strict=True)))
            _revise(joined, self._around, self._priors, _empty_table(self._around.keys))
        self._list(joined, np.flatnonzero(first & (joined.scores > -np.inf)))

    def _batches(self, count: int) -> Iterator[slice]:
        """Among threads they shrink, so that all finish together. The cuts change no result."""
        start, cost = 0, self._score.cost
        while (left := count - start) > 0:
            size = left if self._map is map else max(left // 3, _SHORTEST // cost)
            yield slice(start, start := start + max(min(size, _LONGEST // cost, _MOST), 1))

    def _neighbours(self, children: Ints, parents: Codes, lags: Floats) -> tuple[Scored, Around]:
        if isinstance(self._score, Estimator):
            scores, doubts = self._score.estimate(children, parents)
        else:
            doubts = np.zeros_like(scores := self._score.neighbours(children, parents))
        around = Around(np.empty(len(children), np.uint64), scores)
        found, inside = Scored.empty(scores.size), np.zeros(len(self._priors) + 1, bool)
        count = _promising(children, parents, around, doubts, self._priors, lags, inside, found)
        return found.take(np.arange(count)), around

    def _list(self, families: Scored, kept: NDArray[np.intp]) -> None:
        # Complex numbers sort by their real part first, and a stable sort is quick on sorted runs.
        ranks = np.argsort(families.children[kept] - 1j * families.scores[kept], kind="stable")
        self.listed = families.take(kept[ranks])
        self.lists = indexed(*self.listed[:3], len(self._priors))


@kernel
def _promising(
    children: Ints,
    parents: Codes,
    around: Around,
    doubts: Floats,
    priors: Floats,
    lags: Floats,
    inside: Matrix,
    found: Scored,
) -> int:
    """List the families, all with a parent fewer, and the good ones with a parent more.

    A family with a parent fewer is listed whatever its score, as reversing that edge needs it.
    ``around`` gets its keys, and the priors added to its scores.
    """
    keys, scores = around
    nodes, kept = scores.shape[1], 0
    for family in range(len(children)):
        child, prior, size = children[family], 0.0, 0
        for parent in parents[family]:
            inside[parent] = True
            prior += priors[child, parent]
            size += parent < nodes
        floor = scores[family, child] + prior + max(lags[family], 0.0) - KEEP
        for column in range(nodes):
            total = scores[family, column] + prior
            if inside[column]:
                total -= priors[child, column]
            elif column != child:
                total += priors[child, column]
            scores[family, column] = total
            if not inside[column] and column != child and (size == MAX_PARENTS or total < floor):
                continue
            if not total > -np.inf and column != child:  # Ruled out, by its prior or its score.
                continue
            slot, key = 0, mix(np.uint64(nodes + 1 + child))
            for position in range(MAX_PARENTS):
                found.parents[kept, position] = nodes
            for position in range(size + 1):
                member = parents[family, position] if position < size else column
                if member != child and not (member == column and inside[column]):
                    found.parents[kept, slot], slot = member, slot + 1
                    key += mix(np.uint64(member + 1))
            found.keys[kept], found.children[kept], found.scores[kept] = key, child, total
            if column == child:
                keys[family], doubts[family, column] = key, _GROWN
            found.doubts[kept], kept = doubts[family, column], kept + 1
        for parent in parents[family]:
            inside[parent] = False
    return kept


def _empty_table(keys: Keys) -> Ints:
    return np.full(2 << len(keys).bit_length(), -1, np.int32)


@kernel
def _slot(table: Ints, keys: Keys, key: np.uint64) -> int:
    """Where a hash table has the position of this key among the keys, or else a free slot."""
    slot = np.int64(key) & len(table) - 1
    while table[slot] >= 0 and keys[table[slot]] != key:
        slot = slot + 1 & len(table) - 1
    return int(slot)


@kernel
def _merge(families: Scored, table: Ints, first: Matrix) -> None:
    """Mark the first of equal families. It gets the least doubtful of their scores."""
    _, _, scores, doubts, keys = families
    for family in range(len(keys)):
        slot = _slot(table, keys, keys[family])
        first[family] = table[slot] < 0
        if first[family]:
            table[slot] = family
        elif doubts[family] < doubts[table[slot]]:
            scores[table[slot]], doubts[table[slot]] = scores[family], doubts[family]


@kernel
def _revise(families: Scored, around: Around, priors: Floats, table: Ints) -> None:
    """Take a less doubtful estimate from a family with a parent fewer, which was too low to list.

    The highest of several estimates is mostly too high, and the chains would draw it for nothing.
    """
    for smaller in range(len(around.keys)):
        table[_slot(table, around.keys, around.keys[smaller])] = smaller
    for family in range(len(families.keys)):
        for parent in families.parents[family]:
            if parent == around.scores.shape[1] or families.doubts[family] < _SURE:
                break
            key = families.keys[family] - mix(np.uint64(parent + 1))
            smaller = table[_slot(table, around.keys, key)]
            if smaller < 0:
                continue
            child = families.children[family]
            score, own = around.scores[smaller, parent], around.scores[smaller, child]
            doubt = abs(score - own - priors[child, parent])
            if doubt < families.doubts[family]:
                # Any order that allows this family allows the smaller, so no sum reaches far below.
                families.scores[family] = score if score > own - CUTOFF else -np.inf
                families.doubts[family] = doubt
