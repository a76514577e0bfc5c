"""From drawn DAGs to marks that allow hidden causes, with a probability for each.

In a -> b <-> c <- d, both b and c are colliders, which no DAG can say. So a drawn DAG has b -> c,
and either adds a -> c or ignores that holding b fixed makes a and c dependent. Testing a and c with
and without b uncovers the collider. Each draw is mended so, becomes a partial ancestral graph, and
votes on every mark. A double arrow is rare, so a single wrong arrowhead would make most of them:
it gets a vote only if tests show each of its ends.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from graphlib import TopologicalSorter
from itertools import chain, groupby, starmap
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
#: The share of an edge's probability that an arrowhead or a tail needs.
CLEAR = 2 / 3
#: Draws share their errors, so a probability goes by the votes to this power.
TEMPER = 0.6
#: For a double arrow's end: the odds against it before any test, and the least p-value that counts.
RARE, FLOOR = 4, 0.003

#: A path a - b - c, and the nodes that are given when a and c are tested without b, and with it.
Question = tuple[int, int, int, frozenset[int]]
#: How many draws give an edge each pair of marks, at its first node and at its second.
Votes = Counter[tuple[str, str]]


class Answer(NamedTuple):
    """The two p-values, up to `CAP`, and the share of variance that b adds between a and c."""

    without: float
    held: float
    gain: float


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
        edges[a, b] = probability * own.total() / max(drawn[edge], 1)
        weights = {kind: count**TEMPER for kind, count in own.items()}
        total = math.fsum(weights.values())
        chance = {kind: edges[a, b] * weight / total for kind, weight in sorted(weights.items())}
        for side, end in enumerate([(b, a), (a, b)]):
            shares[end] = {mark: _count(chance, side, mark) for mark in MARKS}
        arrows |= {(a, b): chance.get((TAIL, ARROW), 0), (b, a): chance.get((ARROW, TAIL), 0)}
        if edges[a, b] > 0.5:
            double = own[ARROW, ARROW] > own.total() / 2
            marks[b, a], marks[a, b] = (ARROW, ARROW) if double else _elect(chance)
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


def _count(votes: Mapping[tuple[str, str], float], side: int, mark: str) -> float:
    return math.fsum(count for marks, count in votes.items() if marks[side] == mark)


def _elect(votes: Mapping[tuple[str, str], float]) -> tuple[str, str]:
    """The marks of an edge. A circle claims nothing, so it stands where no other is clear."""
    enough = CLEAR * math.fsum(votes.values())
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
    draws = []
    for number, graph in enumerate(sample.kept[chosen]):
        # Successive graphs are alike, so irrational steps spread the thresholds among them.
        level, strength = ((number + 0.5) * step % 1 for step in (2**0.5, 3**0.5))
        faint = -FAINT * math.log(strength) if number < misfitting else None
        draws.append(_Draw(_parents(problem, graph), known, level, faint))
    tester = Tester(_as_dataset(problem), threads=jobs)
    answers = _test(tester, (question for draw in draws for question in draw.questions))
    found = [draw.marks(answers) for draw in draws]
    double = {(a, b) for own in found for a, b in own if own[a, b] == own[b, a] == ARROW}
    asked = (q for draw in draws for end in double for q in draw.witnesses(*end))
    answers = _test(tester, asked)
    votes: dict[Arrow, Votes] = defaultdict(Counter)
    drawn: Counter[Arrow] = Counter()
    for draw, marks in zip(draws, found, strict=True):
        for a, b in starmap(_ends, draw.arrows):
            drawn[a, b] += 1
            if (a, b) in marks:
                own = marks[b, a], marks[a, b]
                if (a, b) in double:
                    shown = draw.shows_head(b, a, answers), draw.shows_head(a, b, answers)
                    if all(shown) or own == (ARROW, ARROW):
                        own = ARROW if shown[0] else CIRCLE, ARROW if shown[1] else CIRCLE
                votes[a, b][own] += 1
    return votes, drawn


def _parents(problem: Problem, graph: Codes) -> list[frozenset[int]]:
    """Each node's. The condition of an experiment is a parent of its targets."""
    condition = frozenset(range(len(problem.names), len(graph)))
    parents = [frozenset(own) - {len(graph)} for own in graph.tolist()]
    return [own | condition if v in problem.intervened else own for v, own in enumerate(parents)]


class _Draw:
    """A DAG, and the ``questions`` about its triples.

    For a - b - c, where c is the later end, a and c are tested given the other parents of c. A
    reading of the tests counts if its probability is above ``level``. With ``faint``, colliders are
    tested too, and a triple shows nothing unless its middle changes a dependence by more.
    """

    def __init__(
        self,
        parents: Sequence[frozenset[int]],
        known: Constraints,
        level: float,
        faint: float | None,
    ) -> None:
        self._parents, self._known, self._level, self._faint = parents, known, level, faint
        self.arrows = {(a, b) for b, own in enumerate(parents) for a in own}
        self._above = ancestry(self.arrows)
        self._around = around = [set(own) for own in parents]
        for a, b in self.arrows:
            around[a].add(b)
        self.questions: list[Question] = []
        earlier: set[int] = set()
        for c in TopologicalSorter(dict(enumerate(parents))).static_order():
            for b in parents[c] if faint is None else around[c]:
                for a in around[b] & earlier:
                    given = parents[c] - {a, b}
                    if b in parents[c] or a not in parents[c]:
                        self.questions.append((a, b, c, given))
                    # An added edge may stand for several colliders between its ends.
                    if parents[c] >= {a, b} and given & around[a]:
                        self.questions.append((a, b, c, given - around[a]))
            earlier.add(c)

    def marks(self, answers: Mapping[Question, Answer]) -> Marks:
        separators, verdicts = self._read(answers)

        def separates(a: int, b: int, c: int) -> bool | None:
            if (given := separators.get(_ends(a, c))) is not None:
                return b in given
            return b in self._above(a) or b in self._above(c) if self._faint is None else None

        edges = [edge for edge in self.arrows if _ends(*edge) not in separators]
        drawn, triples = triples_of(edges, self.arrows), Triples()
        for triple in drawn.chains | drawn.colliders:
            if triple[::2] in separators:
                between = separates(*triple)
            elif (between := verdicts.get(triple, triple in drawn.chains)) is None:
                continue
            (triples.chains if between else triples.colliders).add(triple)
        return Marking(edges, triples, known_marks(self._known, edges), separates).marks

    def _read(
        self, answers: Mapping[Question, Answer]
    ) -> tuple[dict[Arrow, frozenset[int]], dict[Triple, bool | None]]:
        """The edges that go, with their separating sets; and the triples that are not as drawn."""
        separators: dict[Arrow, frozenset[int]] = {}
        verdicts: dict[Triple, bool | None] = {}
        asked = Counter(question[1] for question in self.questions)
        for a, b, c, given in self.questions:
            collider, held, gain = answers[a, b, c, given]
            enough = self._level * (collider + held * CHAIN * (1 + asked[b] / MANY) + NEITHER)
            triple = (a, b, c) if a < c else (c, b, a)
            collides = b not in self._parents[c] or collider > enough
            if self._faint is not None and (gain if collides else -gain) <= self._faint:
                verdicts[triple] = None
            elif not collides:
                if collider + NEITHER > enough:
                    verdicts[triple] = None
            elif a not in self._parents[c]:
                verdicts[triple] = False
            elif not self._known.required[a, c]:
                separators[_ends(a, c)] = given
        return separators, verdicts

    def witnesses(self, c: int, b: int) -> Iterator[Question]:
        """Two questions on the mark at b, for each a that is or could as well be a parent of b."""
        parents = self._parents
        for a in self._around[b] - {c} if c in self._around[b] else ():
            if a in parents[b] or parents[a] - {b, c} == parents[b] - {c}:
                for own in (parents[a] - {c}, parents[c] - {a}):
                    yield a, b, c, frozenset(v for v in own if b not in self._above(v))

    def shows_head(self, c: int, b: int, answers: Mapping[Question, Answer]) -> bool:
        """Whether b is no cause of c: if it were, its parents would depend on c without it."""
        if (known := known_marks(self._known, [(b, c)]).get((c, b))) is not None:
            return known == ARROW
        evidence = math.fsum(
            math.log((without + FLOOR) / (held + FLOOR)) / 2
            for without, held, gain in map(answers.__getitem__, self.witnesses(c, b))
            if self._faint is None or gain > self._faint or without < held
        )
        return evidence > max(math.log(RARE * self._level / (1 - self._level)), 0)


def _ends(a: int, b: int) -> Arrow:
    return (a, b) if a < b else (b, a)


def _test(tester: Tester, questions: Iterable[Question]) -> dict[Question, Answer]:
    """Answer with the default test, on the rows that are complete. No answer shows nothing."""
    pairs = {
        (a, b, c, given): [(*_ends(a, c), *sorted(own)) for own in (given, given | {b})]
        for a, b, c, given in set(questions)
    }
    found: dict[tuple[int, ...], list[float]] = {}
    for _, group in groupby(sorted({*chain(*pairs.values())}, key=len), len):
        answers = tester.answer(np.array(queries := [*group]))
        told = answers["performed"] & ~answers["undecidable"]
        excess = (answers["statistic"] * answers["scale"] - answers["df"]) / answers["n"].clip(1)
        weights = np.where(told, answers["p_value"], 1).clip(max=CAP)
        values = np.column_stack([weights, np.where(told, excess, 0)]).tolist()
        found.update(zip(queries, values, strict=True))
    return {
        question: Answer(found[without][0], found[held][0], found[held][1] - found[without][1])
        for question, (without, held) in pairs.items()
    }


def _as_dataset(problem: Problem) -> Dataset:
    """The problem's table, under names and levels that sort as their numbers do."""
    codes = problem.codes.copy()
    codes[[*problem.numbers]] = codes[[*problem.numbers]].clip(MISSING, 0)
    labels = tuple(f"{number:05}" for number in range(max(len(codes), codes.max() + 1)))
    levels = tuple(labels[: max(size, 0) + 1] for size in codes.max(axis=1))
    numbers = {labels[node]: values for node, values in problem.numbers.items()}
    scales = {labels[node]: levels[node] for node in problem.ordered}
    return Dataset(labels[: len(codes)], levels, codes, numbers, scales)
