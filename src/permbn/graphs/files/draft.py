"""A graph as a file's reader collects it. What every format allows or refuses is decided here."""

import re
from collections.abc import Mapping

from permbn.errors import InputError, repeated
from permbn.graphs.evidence import Evidence
from permbn.graphs.marks import ARROW, CIRCLE, KINDS, TAIL, edge_fields
from permbn.graphs.pairs import Pair
from permbn.reading.cells import tidy

#: The marks at the start and at the end of an edge.
Ends = tuple[str, str]

_NAMED = {kind.name: kind.symbol for kind in KINDS}
_ARROWS = str.maketrans({"→": "->", "←": "<-", "↔": "<->"})
_SYMBOL = re.compile(r"(?=..)([<o@∘○]?)-+([>o@∘○]?)")
_SIGNS = {"": TAIL, "<": ARROW, ">": ARROW}
_SERIAL_NUMBER = re.compile(r"n?\d+(::n\d+)*")


def ends_of(mark: str) -> Ends | None:
    """The ends of a symbol such as ``o->``, or of a kind's name. ``None`` if it is neither."""
    mark = mark.lower()
    symbol = _SYMBOL.fullmatch(_NAMED.get(mark, mark).translate(_ARROWS))
    return symbol and (_SIGNS.get(symbol[1], CIRCLE), _SIGNS.get(symbol[2], CIRCLE))


def is_set(value: object) -> bool:
    """Whether a flag or a weight is anything but false or zero."""
    return not re.fullmatch(r"(?i)false|no|[-+]?(0+[.,]?|0*[.,]0+)(e[-+]?\d+| ?%)?", str(value))


class Draft:
    """Nodes and edges so far.

    In a format that has no undirected edge, ``paired_arcs`` takes an arc each way for one.
    """

    def __init__(self, *, paired_arcs: bool = False, hidden: bool = False) -> None:
        self.hidden, self._paired_arcs = hidden, paired_arcs
        self._labels: dict[str, str] = {}
        self._latent: set[str] = set()
        self._marks: dict[Pair, str] = {}
        self._doubled: set[Pair] = set()  # Apart, as a <-> b may stand beside a -> b.

    def node(self, name: str, attributes: Mapping[str, object] = {}) -> str:
        """Add a node, and return its name as the reader of tables spells a column's."""
        if not (name := tidy(name)):
            raise InputError("A node has no name.")
        flags = {key for key, value in attributes.items() if value and is_set(value)}
        if flags & {"latent", "unobserved"}:
            self._latent.add(name)
        if "selected" in flags:
            raise InputError(f"{name!r} is marked selected, and selection is not supported.")
        label = attributes.get("name") or attributes.get("label") or self._labels.get(name, "")
        self._labels[name] = tidy(str(label))
        return name

    def edge(self, a: str, mark: str | Ends, b: str) -> None:
        """Add an edge, by its symbol, the name of its kind, or its ends."""
        a, b = self.node(a), self.node(b)
        if not (ends := ends_of(mark) if isinstance(mark, str) else mark):
            raise InputError(
                f"The edge between {a} and {b} is marked {mark!r}, which is not supported. "
                f"An edge is one of {', '.join(f'{k.symbol} ({k.name})' for k in KINDS)}."
            )
        if a == b:
            raise InputError(f"An edge joins {a!r} to itself.")
        if ends == (ARROW, ARROW):
            self._doubled.add((min(a, b), max(a, b)))
            return
        if (earlier := (self._marks.get((b, a)), self._marks.get((a, b)))) not in (
            ends,
            (None,) * 2,
        ):
            if not self._paired_arcs or CIRCLE in (*ends, *earlier):
                raise InputError(
                    f"{a} and {b} are joined twice, in different ways. If the direction is "
                    "unknown, give one undirected edge."
                )
            ends = TAIL, TAIL
        self._marks[b, a], self._marks[a, b] = ends

    def graph(self) -> Evidence:
        """The finished graph."""
        if not self._labels:
            raise InputError("The graph has no nodes.")
        names = {node: node for node in self._labels}
        # igraph, yEd and causal-learn number the nodes, and keep the names as labels.
        if all(_SERIAL_NUMBER.fullmatch(node) and label for node, label in self._labels.items()):
            names = self._labels
        marks = {(names[a], names[b]): mark for (a, b), mark in self._marks.items()}
        doubled, causes = [(names[a], names[b]) for a, b in self._doubled], []
        if marks.keys().isdisjoint(doubled):
            marks |= {end: ARROW for pair in doubled for end in (pair, pair[::-1])}
        else:
            # A pair has room for one edge, so each <-> becomes the hidden cause that it stands for.
            causes = [f"cause of {a} and {b}" for a, b in doubled]
            for cause, pair in zip(causes, doubled, strict=True):
                for node in pair:
                    marks[cause, node], marks[node, cause] = ARROW, TAIL
        nodes = sorted([*names.values(), *causes])
        if len(set(nodes)) < len(nodes):
            raise InputError(f"Two nodes have the label {repeated(nodes)[0]!r}.")
        latent = sorted([*map(names.__getitem__, self._latent), *causes])
        return Evidence(
            nodes=(*nodes,), latent=(*latent,), hidden=self.hidden, **edge_fields(marks)
        )
