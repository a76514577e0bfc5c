"""The marks are checked against all the ancestral graphs that have the same independences."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest

from permbn import as_graph
from permbn.graphs.ancestral import Marking, ancestral_class, named_marks, without_contradictions
from permbn.graphs.equivalence import Triples, triples_of
from permbn.graphs.marks import ARROW, CIRCLE, TAIL


def independences(dag, observed, kept):
    for a, b in combinations(observed, 2):
        others = [node for node in observed if node not in (a, b)]
        for given in (own for size in range(len(others) + 1) for own in combinations(others, size)):
            yield a, b, set(given), nx.is_d_separator(dag, a, b, {*given, *kept})


def marks_by_enumeration(dag, observed, kept=()):
    """Try every marking of the inseparable pairs.

    A double arrow gets a hidden parent, and an edge with two tails a child that selects the rows.
    """
    facts = list(independences(dag, observed, kept))
    edges = sorted({(a, b) for a, b, *_ in facts} - {(a, b) for a, b, _, apart in facts if apart})
    seen = {end: set() for edge in edges for end in (edge, edge[::-1])}
    ends = [(TAIL, ARROW), (ARROW, TAIL), (ARROW, ARROW), *[(TAIL, TAIL)] * bool(kept)]
    for kinds in product(ends, repeat=len(edges)):
        marks = {}
        for (a, b), own in zip(edges, kinds, strict=True):
            marks[b, a], marks[a, b] = own
        if all(mark in seen[end] for end, mark in marks.items()):
            continue
        plain = {(a, b) for a, b in edges if marks[a, b] == marks[b, a] == TAIL}
        if any(mark == ARROW and b in edge for (_, b), mark in marks.items() for edge in plain):
            continue
        other = nx.DiGraph([(a, b) for a, b in marks if marks[a, b] == ARROW != marks[b, a]])
        other.add_nodes_from(observed)
        if any(mark == ARROW and nx.has_path(other, b, a) for (a, b), mark in marks.items()):
            continue
        double = [edge for edge, own in zip(edges, kinds, strict=True) if TAIL not in own]
        other.add_edges_from((edge, node) for edge in double for node in edge)
        other.add_edges_from((node, edge) for edge in plain for node in edge)
        for at, (a, b, given, apart) in enumerate(facts):
            if nx.is_d_separator(other, a, b, given | plain) != apart:
                facts.insert(0, facts.pop(at))  # It is likely to refute the next one too.
                break
        else:
            for end, mark in marks.items():
                seen[end].add(mark)
    return {end: own.pop() if len(own) == 1 else CIRCLE for end, own in seen.items()}


#: Each needs its rule. Capitals are hidden.
CASES = {
    "rule 1": "a->c b->c c->d",
    "rule 3": "d->a d->c a->b c->b d->b",
    "rule 4, a tail": "t->a U->a U->b a->c b->c",
    "rule 4, a collider": "t->a U->a U->b a->c V->b V->c",
    "rule 4, a longer path": "U->c U->d a->c b->d b->e c->e d->e",
    "rule 9": "a->b a->c b->d c->d",
    "rule 10": "a->b a->c a->d a->e b->c b->e c->d d->e",
}


@pytest.mark.parametrize("arrows", CASES.values(), ids=CASES)
def test_each_rule_agrees_with_enumeration(arrows):
    dag = nx.DiGraph(arrow.split("->") for arrow in arrows.split())
    observed = tuple(sorted(node for node in dag if node.islower()))
    found = ancestral_class(frozenset(dag.edges), observed)
    assert dict(found.marks) == marks_by_enumeration(dag, observed)


@pytest.mark.parametrize("further", ["a->e b->e", "a->e e->f", "a->e f->e"])
def test_rules_5_to_7_agree_with_enumeration_on_selected_rows(further):
    dag = nx.DiGraph(["aS", "bS", "bT", "cT", "cU", "dU", "dV", "aV"])
    dag.add_edges_from(arrow.split("->") for arrow in further.split())
    observed = sorted(node for node in dag if node.islower())
    facts = list(independences(dag, observed, "STUV"))
    apart = {(observed.index(a), observed.index(b)): given for a, b, given, own in facts if own}
    edges = set(combinations(range(len(observed)), 2)) - apart.keys()
    triples = Triples()
    for a, b, c in triples_of(edges, ()).chains:
        (triples.chains if observed[b] in apart[a, c] else triples.colliders).add((a, b, c))
    marks = Marking(edges, triples, {}, None, selection=True).marks
    assert named_marks(marks, observed) == marks_by_enumeration(dag, observed, "STUV")


@pytest.mark.parametrize(
    ("tails", "start"), [([(1, 0)], CIRCLE), ([(2, 1)], CIRCLE), ([(1, 0), (2, 1)], TAIL)]
)
def test_rules_2_and_8_close_a_triangle(tails, start):
    known = {(0, 1): ARROW, (1, 2): ARROW} | dict.fromkeys(tails, TAIL)
    marks = Marking([(0, 1), (1, 2), (0, 2)], Triples(), known, None).marks
    assert (marks[2, 0], marks[0, 2]) == (start, ARROW)


def test_an_edge_that_is_pushed_both_ways_keeps_its_circles():
    known, chains = {(0, 1): ARROW, (3, 2): ARROW}, {(0, 1, 2), (1, 2, 3)}
    marking = Marking([(0, 1), (1, 2), (2, 3)], Triples(chains=chains), known, None)
    assert marking.marks[1, 2] == marking.marks[2, 1] == CIRCLE
    assert marking.disputed == {(1, 2), (2, 1)}


def test_random_graphs_agree_with_enumeration():
    rng, tried = np.random.default_rng(0), 0
    while tried < 6:
        dag = nx.relabel_nodes(nx.DiGraph(np.triu(rng.random((7, 7)) < 0.35, 1)), str)
        observed = tuple(rng.permutation(list("23456")).tolist())
        found = ancestral_class(frozenset(dag.edges), observed)
        if 4 <= len(found.skeleton) <= 6:
            assert dict(found.marks) == marks_by_enumeration(dag, observed)
            tried += 1


def test_a_chain_of_hidden_nodes_makes_one_edge():
    arrows = as_graph("a -> u\nu -> v\nv -> c\nb -> c\nc -> w").directed
    graph = ancestral_class(arrows, ("a", "b", "c"))
    assert {pair: kind.symbol for pair, kind in graph.edge_kinds.items()} == {
        ("a", "c"): "o->",
        ("b", "c"): "o->",
    }


def test_a_path_of_arrows_that_an_arrowhead_denies_loses_its_tails():
    path = {(0, 1): ARROW, (1, 0): TAIL, (1, 2): ARROW, (2, 1): TAIL, (2, 3): ARROW, (3, 2): TAIL}
    assert without_contradictions(path, {}) == path
    marks = path | {(0, 2): ARROW, (2, 0): ARROW}
    assert without_contradictions(marks, {(1, 0): TAIL}) == marks | {(2, 1): CIRCLE}
