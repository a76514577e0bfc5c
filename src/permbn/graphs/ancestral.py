"""Partial ancestral graphs: the marks that hold whatever causes are hidden.

An arrowhead at b on the edge a - b says that b is no cause of a, however indirect. A tail says
that it is one, and a circle leaves it open. The rules are those of Zhang (2008), "On the
completeness of orientation rules for causal discovery in the presence of latent confounders and
selection bias", under his numbers.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from typing import TypeVar

from permbn.errors import InputError
from permbn.graphs.equivalence import Arrow, Triples, is_acyclic, triples_of
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Constraints
from permbn.graphs.marks import ARROW, CIRCLE, TAIL
from permbn.graphs.pairs import Pair

#: ``marks[a, b]`` is the mark at b.
Marks = dict[Arrow, str]
#: Whether b is among the nodes that separate a from c, or ``None`` if that is unclear.
Separates = Callable[[int, int, int], bool | None]
Step = TypeVar("Step")
_Proposals = Iterator[tuple[int, int, str]]


class Marking:
    """The marks of a skeleton on the nodes 0, 1, ..., from its triples and the ``known`` marks.

    All the proposals of a round are judged together, so their order plays no part. With
    ``selection``, rows may have been kept for their values, and a tail may be at a cause of that.

    Attributes:
        disputed: the edges on which proposals contradicted each other, and were dropped.
    """

    def __init__(
        self,
        edges: Iterable[Arrow],
        triples: Triples,
        known: Marks,
        separates: Separates,
        selection: bool = False,
    ) -> None:
        self.marks = {end: known.get(end, CIRCLE) for a, b in edges for end in ((a, b), (b, a))}
        self.disputed: set[Arrow] = set()
        self._separates = separates
        self._around: dict[int, set[int]] = defaultdict(set)
        for a, b in self.marks:
            self._around[a].add(b)
        #: For (a, b), each c that makes a - b - c unshielded and no collider.
        self._onward: dict[Arrow, set[int]] = defaultdict(set)
        for a, b, c in triples.chains:
            self._onward[a, b].add(c)
            self._onward[c, b].add(a)
        self._accept(self._colliders(triples))
        rules = [self._arrowheads, *[self._selected] * selection, self._tails]
        while any(self._accept(rule()) for rule in rules):
            pass

    def _accept(self, proposals: _Proposals) -> bool:
        """Set the marks of the edges that are not in dispute. Returns whether any is new."""
        new: Marks = {}
        for a, b, mark in [*proposals]:
            if self.marks[a, b] == CIRCLE:
                agreed = new.setdefault((a, b), mark) == mark
            else:
                agreed = self.marks[a, b] == mark
            if not agreed:
                self.disputed |= {(a, b), (b, a)}
        new = {end: mark for end, mark in new.items() if end not in self.disputed}
        self.marks |= new
        return bool(new)

    def _circles(self) -> Iterator[Arrow]:
        return (end for end, mark in self.marks.items() if mark == CIRCLE)

    def _causes(self, a: int, b: int) -> bool:
        return self.marks.get((b, a)) == TAIL

    def _colliders(self, triples: Triples) -> _Proposals:
        for a, b, c in triples.colliders:
            # Knowledge overrules a collider.
            if not (self._causes(b, a) or self._causes(b, c)):
                yield from ((a, b, ARROW), (c, b, ARROW))

    def _arrowheads(self) -> _Proposals:
        """Rules 1 to 4, for each circle at b on the edge c - b."""
        marks = self.marks
        into = _children((b, a) for (a, b), mark in marks.items() if mark == ARROW)
        for c, b in self._circles():
            if not into[b]:
                continue
            if not self._onward[c, b].isdisjoint(into[b]):
                yield from ((c, b, TAIL), (b, c, ARROW))
            heads = self._around[c].intersection(into[b])
            if heads and any(
                (marks[c, a] == ARROW and (self._causes(c, a) or self._causes(a, b)))
                or not heads.isdisjoint(self._onward[a, c])
                for a in heads
            ):
                yield c, b, ARROW
        for c, b in self._circles():
            for a in into[c]:
                if marks.get((b, a)) == ARROW and marks[c, a] == TAIL:
                    yield from self._discriminate(a, b, c)

    def _discriminate(self, a: int, b: int, c: int) -> _Proposals:
        """Rule 4: go back from a, through colliders that cause c, to nodes with no edge to c."""
        inner = reach(
            [a],
            lambda v: (
                u
                for u in self._around[v]
                if self.marks[u, v] == self.marks[v, u] == ARROW and u != b and self._causes(u, c)
            ),
        )
        starts = {u for v in inner for u in self._around[v] if self.marks[u, v] == ARROW}
        for start in starts - self._around[c] - {c}:
            if (between := self._separates(start, b, c)) is not None:
                yield from ((c, b, TAIL if between else ARROW), (b, c, ARROW))
                if not between:
                    yield a, b, ARROW

    def _selected(self) -> _Proposals:
        """Rules 5 to 7. Only selection explains a cycle of circles that has no collider."""
        marks = self.marks

        def onward(step: Arrow) -> list[Arrow]:
            b = step[1]
            return [(b, c) for c in self._onward[step] if marks[b, c] == marks[c, b] == CIRCLE]

        for c, b in self._circles():
            if (c, b) in reach(onward((c, b)), onward) or any(
                marks[a, b] == TAIL or (marks[a, b] == CIRCLE and a in self._onward[c, b])
                for a in self._around[b]
                if self._causes(a, b)
            ):
                yield c, b, TAIL

    def _tails(self) -> _Proposals:
        """Rules 8 to 10, for each a o-> c.

        The last two are one: a is no collider between two neighbours, so it causes one of them,
        and either would make it a cause of c.
        """
        downstream = cache(self._downstream)
        for c, a in self._circles():
            if self.marks[a, c] != ARROW or len(self._around[a]) < 2:
                continue
            goals = {c, *(b for b in self._around[c] if self._causes(b, c))}
            leading = {b for b in self._around[a] if not goals.isdisjoint(downstream(a, b))}
            if any(self._causes(a, b) or self._onward[b, a] & leading for b in leading):
                yield c, a, TAIL

    def _downstream(self, a: int, b: int) -> set[int]:
        """The nodes that a -> b would lead to, along paths that have no collider."""

        def onward(step: Arrow) -> list[Arrow]:
            return [(step[1], v) for v in self._onward[step] if self.marks[v, step[1]] != ARROW]

        return {head for _, head in reach([(a, b)] * (self.marks[b, a] != ARROW), onward)}


def known_marks(constraints: Constraints, edges: Iterable[Arrow]) -> Marks:
    """A ban on a -> b is an arrowhead at a. If the edge is required, b has a tail too."""
    required, _, banned = constraints
    ends = [end for a, b in edges for end in ((a, b), (b, a)) if banned[end]]
    return {(b, a): ARROW for a, b in ends} | {(a, b): TAIL for a, b in ends if required[a, b]}


def completed_marks(
    found: Mapping[Pair, str],
    names: Sequence[str],
    edges: Iterable[Sequence[int]],
    constraints: Constraints,
    arrows: Iterable[Arrow] = (),
) -> Marks:
    """The marks of ``edges``: those known, else of ``arrows``, else those found, else circles."""
    ends = [end for a, b in edges for end in ((a, b), (b, a))]
    marks = {(a, b): found.get((names[a], names[b]), CIRCLE) for a, b in ends}
    known = known_marks(constraints, ends)
    for a, b in arrows:
        if (a, b) in marks and not constraints.banned[a, b]:
            known |= {(a, b): ARROW, (b, a): TAIL}
    return without_contradictions(marks | known, known)


def without_contradictions(marks: Marks, known: Marks) -> Marks:
    """Circles in place of the tails on any path of arrows from a to b, if a - b has a head at a."""
    children = _children((a, b) for (b, a), mark in marks.items() if mark == TAIL)
    below = cache(lambda node: reach([node], children.__getitem__))
    denied = [(a, b) for (b, a), mark in marks.items() if mark == ARROW and b in below(a)]
    doubtful = {(v, u) for a, b in denied for u in below(a) for v in children[u] if b in below(v)}
    return marks | dict.fromkeys(doubtful - known.keys(), CIRCLE)


def named_marks(marks: Marks, names: Sequence[str]) -> dict[Pair, str]:
    """The marks, by the names of the nodes."""
    return {(names[a], names[b]): mark for (a, b), mark in marks.items()}


def ancestry(arrows: Iterable[Arrow]) -> Callable[[int], set[int]]:
    """The function from a node of a DAG to its ancestors, among which it counts itself."""
    parents = _children((b, a) for a, b in arrows)
    return cache(lambda node: reach([node], parents.__getitem__))


@lru_cache(maxsize=32)
def ancestral_class(directed: frozenset[Pair], observed: tuple[str, ...]) -> Graph:
    """The partial ancestral graph of a DAG, when only some of its nodes are ``observed``."""
    names = [*observed, *sorted({name for pair in directed for name in pair}.difference(observed))]
    position = {name: index for index, name in enumerate(names)}
    arrows = {(position[a], position[b]) for a, b in directed}
    if not is_acyclic(arrows):
        raise InputError("The graph must have no directed cycle.")
    above = ancestry(arrows)
    edges = [*_inseparable(arrows, len(observed), above)]
    heads = {(a, b) for edge in edges for a, b in (edge, edge[::-1]) if b not in above(a)}
    marking = Marking(
        edges, triples_of(edges, heads), {}, lambda a, b, c: b in above(a) or b in above(c)
    )
    return Graph.from_marks(named_marks(marking.marks, names), nodes=observed, hidden=True)


def _inseparable(
    arrows: Collection[Arrow], observed: int, above: Callable[[int], set[int]]
) -> Iterator[Arrow]:
    """The pairs of the first nodes that no others among those separate.

    Such a pair is linked by a chain of its ancestors' families, which share hidden nodes.
    """
    parents, children = _children((b, a) for a, b in arrows), _children(arrows)

    def linked(start: int, within: Collection[int] | None) -> set[int]:
        def relatives(node: int) -> Iterator[int]:
            if node == start or node >= observed:
                for child in (node, *children[node]):
                    if within is None or child in within:
                        yield from (child, *parents[child])

        return reach([start], relatives)

    for a in range(observed):
        for b in linked(a, None):
            if a < b < observed and b in linked(a, above(a) | above(b)):
                yield a, b


def _children(arrows: Iterable[Arrow]) -> Mapping[int, list[int]]:
    children = defaultdict(list)
    for tail, head in arrows:
        children[tail].append(head)
    return children


def reach(starts: Iterable[Step], following: Callable[[Step], Iterable[Step]]) -> set[Step]:
    """The starts, and all that follows from them."""
    waiting = [*starts]
    seen = set(waiting)
    while waiting:
        for step in following(waiting.pop()):
            if step not in seen:
                seen.add(step)
                waiting.append(step)
    return seen
