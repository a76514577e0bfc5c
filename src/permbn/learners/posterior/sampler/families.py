"""The families that the chains choose among. A family is a node with a set of parents.

There are far too many to score, so the lists grow where the chains go: when a family is first
drawn, all those with one parent more or fewer are scored, and the promising ones are kept.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.learners.posterior.sampler.orders import MAX_PARENTS, Lists, Runs
from permbn.learners.posterior.score.base import Scorer
from permbn.numerics.arrays import Codes, Floats, Ints
from permbn.numerics.compiled import jit
from permbn.numerics.splitmix import mix

#: A family with a further parent is kept if it is within this many nats of its node's weight.
KEEP = 5.0
# A batch takes about this long, which keeps Ctrl-C prompt and gives every thread work.
_BATCH_NANOSECONDS = 20_000_000
#: ``map``, or a thread pool's.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


class Scored(NamedTuple):
    """Families, with their log scores and priors, and whether their neighbours have been scored."""

    children: Ints
    parents: Codes
    scores: Floats
    grown: NDArray[np.bool_]

    def take(self, positions: NDArray[np.intp]) -> "Scored":
        return Scored._make(values.take(positions, axis=0) for values in self)


class Families:
    """The listed families, in order of child and best first.

    Args:
        priors: ``[child, parent]`` is what that parent adds to the log prior; -inf forbids it.
        children, parents: families to start from, besides those without a parent.
    """

    def __init__(
        self, score: Scorer, priors: Floats, children: Ints, parents: Codes, map_: Map
    ) -> None:
        nodes = len(priors)
        self._score, self._map = score, map_
        self._priors = np.column_stack([priors, np.zeros(nodes)])  # The padding costs nothing.
        self._keys: set[int] = set()
        self.listed = Scored(children[:0], parents[:0], np.empty(0), np.empty(0, bool))
        children = np.concatenate([np.arange(nodes, dtype=np.int32), children])
        parents = np.vstack([np.full((nodes, MAX_PARENTS), nodes, np.int16), parents])
        self._add(children, parents, np.full(len(children), -np.inf))

    def grow(self, drawn: Ints, weights: Floats) -> None:
        """List the neighbours of these families, which were drawn at these log weights."""
        lowest = np.full(len(self.listed.scores), np.inf)
        np.minimum.at(lowest, drawn.ravel(), weights.ravel())
        if len(new := np.flatnonzero((lowest < np.inf) & ~self.listed.grown)):
            self.listed.grown[new] = True
            self._add(self.listed.children[new], self.listed.parents[new], lowest[new])

    def _add(self, children: Ints, parents: Codes, weights: Floats) -> None:
        def score(batch: slice) -> tuple[NDArray[np.uint64], Scored]:
            families = children[batch], parents[batch]
            scores = self._score.neighbours(*families)
            return _promising(*families, scores, self._priors, weights[batch])

        size = 1 + min(_BATCH_NANOSECONDS // self._score.cost, 127)
        batches = [slice(start, start + size) for start in range(0, len(children), size)]
        parts = [self.listed]
        for keys, found in self._map(score, batches):
            # In reverse, so that the first of equals is kept wherever the batches are cut.
            positions = dict(zip(keys[::-1].tolist(), range(len(keys))[::-1], strict=True))
            fresh = positions.keys() - self._keys
            self._keys |= fresh
            parts.append(found.take(np.sort(np.fromiter(map(positions.get, fresh), np.intp))))
        joined = Scored(*map(np.concatenate, zip(*parts, strict=True)))
        # Complex numbers sort by their real part first, and a stable sort is quick on sorted runs.
        self.listed = joined.take(np.argsort(joined.children - 1j * joined.scores, kind="stable"))
        self.lists = _index(self.listed, len(self._priors))


@jit()
def _promising(
    children: Ints, parents: Codes, scores: Floats, priors: Floats, weights: Floats
) -> tuple[NDArray[np.uint64], Scored]:
    """The families, all with a parent fewer, and the good ones with a parent more; and their keys.

    A family with a parent fewer is kept whatever its score, as reversing that edge needs it.
    """
    nodes, most = scores.shape[1], scores.size
    keys, owners = np.empty(most, np.uint64), np.empty(most, np.int32)
    members, totals = np.empty((most, MAX_PARENTS), np.int16), np.empty(most)
    grown, inside, kept = np.empty(most, np.bool_), np.zeros(nodes + 1, np.bool_), 0
    for family in range(len(children)):
        child, prior, size = children[family], 0.0, 0
        for parent in parents[family]:
            inside[parent] = True
            prior += priors[child, parent]
            size += parent < nodes
        floor = max(weights[family], scores[family, child] + prior) - KEEP
        for column in range(nodes):
            total = scores[family, column] + prior
            if inside[column]:
                total -= priors[child, column]
            elif column != child:
                total += priors[child, column]
                if size == MAX_PARENTS or total < floor:
                    continue
            if not total > -np.inf:  # Ruled out, by its prior or its score.
                continue
            members[kept], slot, key = nodes, 0, mix(np.uint64(nodes + 1 + child))
            for position in range(size + 1):
                member = parents[family, position] if position < size else column
                if member != child and not (member == column and inside[column]):
                    members[kept, slot], slot = member, slot + 1
                    key += mix(np.uint64(member + 1))
            keys[kept], owners[kept], totals[kept] = key, child, total
            grown[kept], kept = column == child, kept + 1
        for parent in parents[family]:
            inside[parent] = False
    return keys[:kept], Scored(owners[:kept], members[:kept], totals[:kept], grown[:kept])


@jit()
def _index(listed: Scored, nodes: int) -> Lists:
    """Mark each child's run, and copy every family into a run for each of its parents."""
    children, parents, scores, _ = listed
    starts, ends = np.zeros(nodes + 1, np.int32), np.zeros(nodes + 2, np.int32)
    for family in range(len(children)):
        starts[children[family] + 1] = family + 1
        for slot in range(MAX_PARENTS):
            ends[parents[family, slot] + 1] += 1
    for node in range(nodes):
        ends[node + 1] += ends[node]
    count = ends[nodes]
    owners, firsts = np.empty(count, np.int32), np.zeros(nodes + 1, np.int32)
    copies = np.empty((count, MAX_PARENTS), np.int16)
    held = Runs(np.empty(count + 1, np.int32), np.empty(count), copies)
    for family in range(len(children)):
        for parent in parents[family]:
            if parent < nodes:
                at = ends[parent]
                owners[at], held.scores[at], ends[parent] = children[family], scores[family], at + 1
                for slot in range(MAX_PARENTS):
                    copies[at, slot] = parents[family, slot]
    entry = runs = 0
    for node in range(nodes):
        while entry < ends[node]:
            if runs == firsts[node] or owners[entry] != owners[runs - 1]:
                held.starts[runs], owners[runs] = entry, owners[entry]
                runs += 1
            entry += 1
        firsts[node + 1] = runs
    held.starts[runs] = entry
    return Lists(Runs(starts, scores, parents), held, firsts, owners)
