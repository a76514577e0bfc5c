"""A graph as a file's reader collects it. What every format allows or refuses is decided here."""

import re
from collections.abc import Mapping

from permbn.errors import InputError, repeated
from permbn.graphs.evidence import Evidence
from permbn.graphs.pairs import Pair, as_pair
from permbn.reading.cells import tidy

FORWARD = {"->", "-->", "→", "directed"}
BACKWARD = {"<-", "<--", "←"}
UNDIRECTED = {"--", "---", "undirected"}
BIDIRECTED = {"<->", "<-->", "↔", "bidirected"}
MARKS = FORWARD | BACKWARD | UNDIRECTED | BIDIRECTED
_UNOBSERVED = "permbn check takes a node that the table lacks as unobserved."
_SERIAL_NUMBER = re.compile(r"n?\d+")


class Draft:
    """Nodes and edges so far.

    In a format that has no undirected edge, ``paired_arcs`` takes an arc each way for one.
    """

    def __init__(self, *, paired_arcs: bool = False) -> None:
        self._paired_arcs = paired_arcs
        self._labels: dict[str, str] = {}
        self._edges: dict[Pair, Pair | None] = {}  # Each edge's arrow, if it has one.

    def node(self, name: str, attributes: Mapping[str, object] = {}) -> str:
        """Add a node, and return its name as the reader of tables spells a column's."""
        if not (name := tidy(name)):
            raise InputError("A node has no name.")
        marks = {
            key for key, value in attributes.items() if str(value).lower() not in ("false", "0")
        }
        if marks & {"latent", "unobserved"}:
            raise InputError(f"{name!r} is marked latent. Remove the mark: {_UNOBSERVED}")
        if "selected" in marks:
            raise InputError(f"{name!r} is marked selected, and selection is not supported.")
        label = attributes.get("name") or attributes.get("label") or self._labels.get(name, "")
        self._labels[name] = tidy(str(label))
        return name

    def edge(self, a: str, mark: str, b: str) -> None:
        """Add an edge, whose ``mark`` is an arrow or a word."""
        a, b, mark = self.node(a), self.node(b), mark.lower()
        if mark in BIDIRECTED:
            raise InputError(
                f"The edge {a} <-> {b} is bidirected, which is not supported. For a hidden cause, "
                f"add a node with an arrow to each: {_UNOBSERVED}"
            )
        if mark not in MARKS:
            raise InputError(
                f"The edge between {a} and {b} is marked {mark!r}, which is not supported. "
                "An edge is directed (->) or undirected (--)."
            )
        if a == b:
            raise InputError(f"An edge joins {a!r} to itself.")
        arrow = None if mark in UNDIRECTED else (a, b) if mark in FORWARD else (b, a)
        if self._edges.setdefault(pair := as_pair((a, b)), arrow) != arrow:
            if not self._paired_arcs:
                raise InputError(
                    f"{a} and {b} are joined twice, in different ways. If the direction is "
                    "unknown, give one undirected edge."
                )
            self._edges[pair] = None

    def graph(self) -> Evidence:
        """The finished graph."""
        if not self._labels:
            raise InputError("The graph has no nodes.")
        names = {node: node for node in self._labels}
        # igraph, yEd and causal-learn number the nodes, and keep the names as labels.
        if all(_SERIAL_NUMBER.fullmatch(node) and label for node, label in self._labels.items()):
            names = self._labels
            if twice := repeated(list(names.values())):
                raise InputError(f"Two nodes have the label {twice[0]!r}.")
        loose = [pair for pair, arrow in self._edges.items() if arrow is None]
        return Evidence(
            nodes=tuple(sorted(names.values())),
            directed=frozenset((names[a], names[b]) for a, b in filter(None, self._edges.values())),
            undirected=frozenset((names[a], names[b]) for a, b in loose),
        )
