"""The marks at the ends of an edge, and the six kinds of edge that they make."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from permbn.errors import InputError, require_known
from permbn.graphs.pairs import Pair, as_arrow

MARKS = TAIL, CIRCLE, ARROW = "tail", "circle", "arrow"


class EdgeKind(NamedTuple):
    """An edge from a to b. The names are those of Zhang (2008) and of Tetrad."""

    name: str
    symbol: str
    start: str
    end: str


KINDS = (
    DIRECTED := EdgeKind("directed", "->", TAIL, ARROW),
    UNDIRECTED := EdgeKind("undirected", "--", TAIL, TAIL),
    BIDIRECTED := EdgeKind("bidirected", "<->", ARROW, ARROW),
    EdgeKind("partially directed", "o->", CIRCLE, ARROW),
    EdgeKind("nondirected", "o-o", CIRCLE, CIRCLE),
    EdgeKind("partially undirected", "--o", TAIL, CIRCLE),
)
_BY_MARKS = {(kind.start, kind.end): kind for kind in KINDS}


def edge_kinds(marks: Mapping[Pair, str]) -> dict[Pair, EdgeKind]:
    """Each edge once, in sorted order, and the way round in which it is written."""
    require_known("mark", marks.values(), MARKS)
    if lone := [(a, b) for a, b in marks if (b, a) not in marks]:
        raise InputError("The edge between {0} and {1} has no mark at {0}.".format(*lone[0]))
    kinds = {(a, b): _BY_MARKS.get((marks[b, a], marks[a, b])) for a, b in sorted(marks)}
    return {
        (a, b): kind
        for (a, b), kind in kinds.items()
        if kind and (a <= b or kind.start != kind.end)
    }


def edge_fields(marks: Mapping[Pair, str]) -> dict[str, Any]:
    """The three fields of a graph that hold these marks."""
    marks = {as_arrow(pair): mark for pair, mark in marks.items()}
    kinds = edge_kinds(marks)
    others = [pair for pair, kind in kinds.items() if kind not in (DIRECTED, UNDIRECTED)]
    return {
        "directed": frozenset(pair for pair, kind in kinds.items() if kind is DIRECTED),
        "undirected": frozenset(pair for pair, kind in kinds.items() if kind is UNDIRECTED),
        "other_marks": {end: marks[end] for pair in others for end in (pair, pair[::-1])},
    }
