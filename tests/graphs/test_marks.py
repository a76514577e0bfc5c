from dataclasses import replace
from itertools import product

import pytest

import permbn
from permbn import Graph, InputError

MARKS = ("tail", "circle", "arrow")


@pytest.mark.parametrize(("at_a", "at_b"), [*product(MARKS, MARKS)])
def test_a_graph_keeps_the_marks_that_it_was_made_from(at_a, at_b):
    marks = {("b", "a"): at_a, ("a", "b"): at_b}
    graph = Graph.from_marks(marks)
    assert graph.marks == marks
    assert graph.skeleton == {("a", "b")}
    assert bool(graph.directed) == ({at_a, at_b} == {"tail", "arrow"})
    assert graph.hidden == ("circle" in (at_a, at_b) or at_a == at_b == "arrow")


@pytest.mark.parametrize("marks", [{("a", "b"): "arrow"}, {("a", "b"): "o", ("b", "a"): "tail"}])
def test_an_edge_needs_two_known_marks(marks):
    with pytest.raises(InputError, match="mark"):
        Graph.from_marks(marks)


def test_a_graph_with_hidden_causes_is_refused_even_without_a_circle():
    graph = replace(permbn.as_graph("smoke -> lung"), hidden=True)
    frame = permbn.sample("asia", 50)
    for use in Graph.to_dag, Graph.to_pgmpy, lambda own: permbn.Network.fit(frame, own):
        with pytest.raises(InputError, match="allows hidden causes"):
            use(graph)
