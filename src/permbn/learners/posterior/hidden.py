"""From drawn DAGs to marks that allow hidden causes, with a probability for each.

In a -> b <-> c <- d, both b and c are colliders, which no DAG can say. So a drawn DAG has b -> c,
and either adds a -> c or ignores that holding b fixed makes a and c dependent. Testing a and c with
and without b uncovers the collider. Each draw is mended so, becomes a partial ancestral graph, and
votes on every mark.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from typing import NamedTuple

import numpy as np

from permbn.data.dataset import Dataset
from permbn.data.encoding import MISSING
from permbn.graphs.ancestral import Marking, Marks, ancestry, completed_marks, known_marks
from permbn.graphs.equivalence import Arrow, Triple, Triples, triples_of
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Constraints, Knowledge
from permbn.graphs.marks import ARROW, CIRCLE, MARKS, TAIL, edge_fields
from permbn.graphs.pairs import Pair
from permbn.independence.tester import Tester
from permbn.learners.posterior.doubt import FAINT
from permbn.learners.posterior.problem import Problem
from permbn.learners.posterior.stages import Sample
from permbn.numerics.arrays import Codes

VOTERS = 24
#: The weights of the three readings of a - b - c. A collider's is the p-value of a and c without
#: b. A chain's is ``CHAIN`` times that with b. ``NEITHER`` is for a and c that nothing separates.
CHAIN, NEITHER = 10, 0.01
#: A larger p-value is no better sign of independence.
CAP = 0.3
#: Many tests at one node give some false colliders, so each this many add ``CHAIN`` again.
MANY = 10
#: The share of an edge's votes that an arrowhead or a tail needs, and that a double arrow needs.
CLEAR, CLEAR_DOUBLE = 2 / 3, 0.8

#: Two nodes, and those that are given.
Query = tuple[int, int, frozenset[int]]
#: How many draws give an edge each pair of marks, at its first node and at its second.
Votes = Counter[tuple[str, str]]


class Dependence(NamedTuple):
    """A p-value, up to `CAP`, and about the share of variance that two nodes have in common."""

    weight: float
    share: float


def allow_hidden(
    graph: Graph, problem: Problem, sample: Sample, knowledge: Knowledge, jobs: int
) -> Graph:
    """The summary of the DAGs, with marks in place of its arrows."""
    names, constraints = problem.names, knowledge.constraints(problem.names)
    votes, drawn = _vote(problem, sample, constraints, jobs)
    edges, shares, marks = {}, {}, {}
    arrows: dict[Pair, float] = {}
    position = {name: index for index, name in enumerate(names)}
    for (a, b), probability in (graph.edge_probabilities or {}).items():
        edge = position[a], position[b]
        # An edge that no voter has drawn keeps its small probability, and gets circles.
        own = votes[edge] if drawn[edge] else Counter([(CIRCLE, CIRCLE)])
        weight = probability / max(drawn[edge], 1)
        edges[a, b] = weight * own.total()
        for side, end in enumerate([(b, a), (a, b)]):
            shares[end] = {mark: weight * _count(own, side, mark) for mark in MARKS}
        arrows |= {(a, b): weight * own[TAIL, ARROW], (b, a): weight * own[ARROW, TAIL]}
        if edges[a, b] > 0.5:
            marks[b, a], marks[a, b] = _elect(own)
    shown = [(position[a], position[b]) for a, b in marks if a < b]
    final = completed_marks(marks, names, shown, constraints)
    return replace(
        graph,
        **edge_fields({(names[a], names[b]): mark for (a, b), mark in final.items()}),
        hidden=True,
        edge_probabilities=edges,
        mark_probabilities=shares,
        arrow_probabilities={arrow: p for arrow, p in arrows.items() if p},
        draws=(),
    )


def _count(votes: Votes, side: int, mark: str) -> int:
    return sum(count for marks, count in votes.items() if marks[side] == mark)


def _elect(votes: Votes) -> tuple[str, str]:
    """The marks of an edge. A circle claims nothing, so it stands where no other is clear."""
    if votes[ARROW, ARROW] > CLEAR_DOUBLE * votes.total():
        return ARROW, ARROW
    enough = CLEAR * votes.total()
    head = int(_count(votes, 1, ARROW) > _count(votes, 0, ARROW))
    if _count(votes, head, ARROW) <= enough:
        return CIRCLE, CIRCLE
    start = TAIL if _count(votes, 1 - head, TAIL) > enough else CIRCLE
    return (start, ARROW) if head else (ARROW, start)


def _vote(
    problem: Problem, sample: Sample, constraints: Constraints, jobs: int
) -> tuple[dict[Arrow, Votes], Counter[Arrow]]:
    """For each pair in ascending order: the votes, and the DAGs that had its edge before tests."""
    further = len(problem.codes) - len(problem.names)
    required, allowed, banned = (np.pad(own, (0, further)) for own in constraints)
    banned[:, len(problem.names) :] = True  # Nothing causes a row's data set.
    known, misfitting = Constraints(required, allowed, banned), round(sample.misfit * VOTERS)
    chosen = np.linspace(0, len(sample.kept) - 1, VOTERS).round().astype(int)
    draws = [
        _Draw(_parents(problem, graph), colliders=number < misfitting)
        for number, graph in enumerate(sample.kept[chosen])
    ]
    answers = _test(problem, {query for draw in draws for query in draw.queries()}, jobs)
    votes: dict[Arrow, Votes] = defaultdict(Counter)
    drawn: Counter[Arrow] = Counter()
    for number, draw in enumerate(draws):
        # Successive graphs are alike, so irrational steps spread the thresholds among them.
        level, strength = ((number + 0.5) * step % 1 for step in (2**0.5, 3**0.5))
        faint = -FAINT * math.log(strength) if number < misfitting else None
        marks = draw.marks(answers, known, level, faint)
        for a, b in draw.arrows:
            a, b = _ends(a, b)
            drawn[a, b] += 1
            if (a, b) in marks:
                votes[a, b][marks[b, a], marks[a, b]] += 1
    return votes, drawn


def _parents(problem: Problem, graph: Codes) -> list[frozenset[int]]:
    """Each node's. The condition of an experiment is a parent of its targets."""
    condition = frozenset(range(len(problem.names), len(graph)))
    parents = [frozenset(own) - {len(graph)} for own in graph.tolist()]
    return [own | condition if v in problem.intervened else own for v, own in enumerate(parents)]


class _Draw:
    """A DAG, and the tests that bear on its triples; on its ``colliders`` too, if those are asked.

    For a - b - c, where c is the later end, a and c are tested given the other parents of c.
    """

    def __init__(self, parents: Sequence[frozenset[int]], colliders: bool) -> None:
        self._parents = parents
        self.arrows = {(a, b) for b, own in enumerate(parents) for a in own}
        around = [set(own) for own in parents]
        for a, b in self.arrows:
            around[a].add(b)
        self._questions: list[tuple[int, Query]] = []
        earlier: set[int] = set()
        for c in TopologicalSorter(dict(enumerate(parents))).static_order():
            for b in around[c] if colliders else parents[c]:
                for a in around[b] & earlier:
                    given = parents[c] - {a, b}
                    if b in parents[c] or a not in parents[c]:
                        self._questions.append((b, (a, c, given)))
                    # An added edge may stand for several colliders between its ends.
                    if parents[c] >= {a, b} and given & around[a]:
                        self._questions.append((b, (a, c, given - around[a])))
            earlier.add(c)

    def queries(self) -> Iterator[Query]:
        for b, (a, c, given) in self._questions:
            yield from ((a, c, given), (a, c, given | {b}))

    def marks(
        self,
        answers: Mapping[Query, Dependence],
        known: Constraints,
        level: float,
        faint: float | None,
    ) -> Marks:
        """The marks, if a reading of a triple counts when its probability is above ``level``.

        With ``faint``, a triple shows nothing unless its middle changes a dependence by more.
        """
        separators, verdicts = self._read(answers, known, level, faint)
        above = ancestry(self.arrows)

        def separates(a: int, b: int, c: int) -> bool | None:
            if (given := separators.get(_ends(a, c))) is not None:
                return b in given
            return b in above(a) or b in above(c) if faint is None else None

        edges = [edge for edge in self.arrows if _ends(*edge) not in separators]
        drawn, triples = triples_of(edges, self.arrows), Triples()
        for triple in drawn.chains | drawn.colliders:
            if triple[::2] in separators:
                between = separates(*triple)
            elif (between := verdicts.get(triple, triple in drawn.chains)) is None:
                continue
            (triples.chains if between else triples.colliders).add(triple)
        return Marking(edges, triples, known_marks(known, edges), separates).marks

    def _read(
        self,
        answers: Mapping[Query, Dependence],
        known: Constraints,
        level: float,
        faint: float | None,
    ) -> tuple[dict[Arrow, frozenset[int]], dict[Triple, bool | None]]:
        """The edges that go, with their separating sets; and the triples that are not as drawn."""
        separators: dict[Arrow, frozenset[int]] = {}
        verdicts: dict[Triple, bool | None] = {}
        asked = Counter(b for b, _ in self._questions)
        for b, (a, c, given) in self._questions:
            without, held = answers[a, c, given], answers[a, c, given | {b}]
            collider, chain = without.weight, held.weight * CHAIN * (1 + asked[b] / MANY)
            enough = level * (collider + chain + NEITHER)
            triple = (a, b, c) if a < c else (c, b, a)
            collides = b not in self._parents[c] or collider > enough
            if faint is not None and (held.share - without.share) * (2 * collides - 1) <= faint:
                verdicts[triple] = None
            elif not collides:
                if collider + NEITHER > enough:
                    verdicts[triple] = None
            elif a not in self._parents[c]:
                verdicts[triple] = False
            elif not known.required[a, c]:
                separators[_ends(a, c)] = given
        return separators, verdicts


def _ends(a: int, b: int) -> Arrow:
    return (a, b) if a < b else (b, a)


def _test(problem: Problem, queries: Iterable[Query], jobs: int) -> dict[Query, Dependence]:
    """Answer with the default test, on the rows that are complete. No answer shows nothing."""
    tester, by_size = Tester(_as_dataset(problem), threads=jobs), defaultdict(list)
    for query in queries:
        by_size[len(query[2])].append(query)
    found: dict[Query, Dependence] = {}
    for own in by_size.values():
        answers = tester.answer(np.array([(a, c, *given) for a, c, given in own]))
        told = answers["performed"] & ~answers["undecidable"]
        excess = (answers["statistic"] * answers["scale"] - answers["df"]) / answers["n"].clip(1)
        weights = np.where(told, answers["p_value"], 1).clip(max=CAP).tolist()
        shares = np.where(told, excess, 0).tolist()
        found.update(zip(own, map(Dependence, weights, shares), strict=True))
    return found


def _as_dataset(problem: Problem) -> Dataset:
    """The problem's table, under names and levels that sort as their numbers do."""
    codes = problem.codes.copy()
    codes[[*problem.numbers]] = codes[[*problem.numbers]].clip(MISSING, 0)
    labels = tuple(f"{number:05}" for number in range(max(len(codes), codes.max() + 1)))
    levels = tuple(labels[: max(size, 0) + 1] for size in codes.max(axis=1))
    numbers = {labels[node]: values for node, values in problem.numbers.items()}
    scales = {labels[node]: levels[node] for node in problem.ordered}
    return Dataset(labels[: len(codes)], levels, codes, numbers, scales)
