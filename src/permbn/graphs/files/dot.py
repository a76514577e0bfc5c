"""Graphviz's DOT, and dagitty's dialect of it.

pydot cannot read dagitty's, takes ``a -- b`` in a digraph for an arrow, and ignores whatever
follows the graph. This reader skips no text unread.
"""

import re
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from permbn.errors import InputError
from permbn.graphs.evidence import Evidence
from permbn.graphs.export import edge_label
from permbn.graphs.files.draft import Draft
from permbn.writing.text import graphviz, terminal

Attributes = dict[str, str]

_TOKEN = re.compile(
    r"""(?P<space>\s+|//[^\n]*|\#[^\n]*|/\*.*?\*/)
    |(?P<quoted>"(?:\\.|[^"\\])*+")
    |(?P<html>(?<==)<(?:[^<>]|<[^<>]*>)*+>|(?<==\s)<(?:[^<>]|<[^<>]*>)*+>)
    |(?P<mark><->|[<@]--?[>@]?|--?[>@]|--)
    |(?P<word>[\w.]+|(?<![\w.])-[\d.]+)
    |(?P<sign>.)""",
    re.VERBOSE | re.DOTALL,
)
# DOT has no way to write an odd number of backslashes before a quote or at the end of a name.
_NOT_DOT = re.compile(r'(?<!\\)(\\\\)*\\("|$)')
_ESCAPES = {'\\"': '"', "\\\n": ""}
_DOT, _DAGITTY = ("digraph", "graph"), ("dag", "pdag")
_ENDS = {(False, True): "->", (True, False): "<-", (False, False): "--", (True, True): "<->"}


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def dot_text(graph: Evidence) -> str:
    """The file for Graphviz. An undirected edge has ``dir=none``."""
    lines = ["digraph permbn {", "  node [shape=box, style=rounded];"]
    for name in graph.nodes:
        if _NOT_DOT.search(name) or terminal(name) != name:
            raise InputError(f"DOT cannot hold the name {name!r}.")
        lines.append(f"  {_quoted(name)} [label={_quoted(graphviz(name))}];")
    for a, b in (*sorted(graph.directed), *sorted(graph.undirected)):
        marks = [] if (a, b) in graph.directed else ["dir=none"]
        if label := ", ".join(edge_label(graph, a, b)):
            marks.append(f'label="{label}"')
        listed = f" [{', '.join(marks)}]" if marks else ""
        lines.append(f"  {_quoted(a)} -> {_quoted(b)}{listed};")
    return "\n".join([*lines, "}", ""])


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '\\"') + '"'


def parse_dot(text: str) -> Evidence:
    """The graph of a DOT or dagitty text."""
    parser = _Parser(text)
    try:
        parser.read()
    except InputError as error:
        raise InputError(f"Line {parser.line}: {error}") from None
    return parser.draft.graph()


def _tokens(text: str) -> Iterator[_Token]:
    line = 1
    for match in _TOKEN.finditer(text):
        kind, content = str(match.lastgroup), match[0]
        if kind == "quoted":
            content = re.sub(r"(?s)\\.", lambda pair: _ESCAPES.get(pair[0], pair[0]), content[1:-1])
        if kind != "space":
            yield _Token(kind, content, line)
        line += match[0].count("\n")
    yield _Token("end", "", text.rstrip().count("\n") + 1)


class _Parser:
    def __init__(self, text: str) -> None:
        self.draft, self.line = Draft(), 1
        self._rest = list(_tokens(text))[::-1]
        self._dagitty = False

    def read(self) -> None:
        self._accept("strict")
        kind = self._name().lower()
        if kind not in _DOT + _DAGITTY:
            raise InputError(f"A {kind} is not supported: give a digraph, graph, dag or pdag.")
        self._dagitty = kind in _DAGITTY
        if self._rest[-1].kind != "sign":
            self._name()
        if not self._accept("{"):
            raise self._unexpected("'{'")
        self._block({})
        self._accept(";")
        if self._rest[-1].kind != "end":
            raise self._unexpected("the end of the file")

    def _block(self, inherited: Attributes) -> list[str]:
        """Read up to the closing brace, and return the nodes met."""
        style, nodes = dict(inherited), []
        while not self._accept("}"):
            if self._accept(";") or self._accept(","):
                continue
            if not self._dagitty and self._accept("edge"):
                style |= self._attributes()
            elif not self._dagitty and (self._accept("node") or self._accept("graph")):
                self._attributes()
            elif len(self._rest) > 1 and self._rest[-2][:2] == ("sign", "="):
                self._attribute()
            else:
                nodes += self._statement(style)
        return nodes

    def _statement(self, style: Attributes) -> list[str]:
        """A node, or a chain of edges between groups of nodes."""
        groups, marks = [self._group(style)], []
        while self._rest[-1].kind == "mark":
            marks.append(self._take().text)
            groups.append(self._group(style))
        attributes = self._attributes()
        if not marks:
            return [self.draft.node(name, attributes) for name in groups[0]]
        for left, mark, right in zip(groups, marks, groups[1:], strict=False):
            for a, b in product(left, right):
                self.draft.edge(a, _as_drawn(mark, style | attributes), b)
        return [name for group in groups for name in group]

    def _group(self, style: Attributes) -> list[str]:
        if self._accept("subgraph") and self._rest[-1].kind != "sign":
            self._name()
        if self._accept("{"):
            return self._block(style)
        names = [self._name()]
        while not self._dagitty and self._accept(":"):
            self._name()  # A port, which only says where to draw the edge.
        # Graphviz takes "a -> b, c" for two edges.
        if not self._dagitty and self._accept(","):
            names += self._group(style)
        return names

    def _attributes(self) -> Attributes:
        found: Attributes = {}
        while self._accept("["):
            while not self._accept("]"):
                found |= self._attribute()
                _ = self._accept(",") or self._accept(";")
        return found

    def _attribute(self) -> Attributes:
        key = self._name()
        return {key: self._name() if self._accept("=") else "true"}

    def _name(self) -> str:
        if self._rest[-1].kind not in ("word", "quoted", "html"):
            raise self._unexpected("a name (in double quotes, unless it is one word)")
        return self._take().text

    def _take(self) -> _Token:
        self.line = self._rest[-1].line
        return self._rest.pop()

    def _accept(self, text: str) -> bool:
        token = self._rest[-1]
        return token.kind != "quoted" and token.text.lower() == text and bool(self._take())

    def _unexpected(self, wanted: str) -> InputError:
        token = self._take()
        if token.kind == "end":
            return InputError("The file ends before the graph's closing brace.")
        return InputError(f"Expected {wanted}, not {token.text[:40]!r}.")


def _as_drawn(mark: str, attributes: Attributes) -> str:
    """The edge as Graphviz would draw it, which is what its author saw."""
    if mark not in ("->", "--"):
        return mark
    if "invis" in attributes.get("style", ""):
        return "style=invis"
    direction = attributes.get("dir", "forward" if mark == "->" else "none")
    if direction not in ("forward", "back", "both", "none"):
        return f"dir={direction}"
    tail = attributes.get("arrowtail", "normal") if direction in ("back", "both") else "none"
    head = attributes.get("arrowhead", "normal") if direction in ("forward", "both") else "none"
    if "odot" in (tail, head):
        return "odot"  # The circle of a partial ancestral graph.
    return _ENDS[tail != "none", head != "none"]
