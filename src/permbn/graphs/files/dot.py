"""Graphviz's DOT, and dagitty's dialect of it.

pydot cannot read dagitty's, takes ``a -- b`` in a digraph for an arrow, and ignores whatever
follows the graph. This reader skips no text unread.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from permbn.errors import InputError, about
from permbn.graphs.evidence import Evidence
from permbn.graphs.files.draft import Draft, Ends, is_set
from permbn.graphs.marks import ARROW, CIRCLE, TAIL

Attributes = dict[str, str]

# Graphviz takes any sign outside ASCII for a letter. Dashes, curly quotes and arrows are mistakes.
_TOKEN = re.compile(
    r"""(?P<space>\s+|//[^\n]*|\#[^\n]*|/\*.*?\*/)
    |(?P<quoted>"(?:\\.|[^"\\])*+")
    |(?P<mark><->|[<@]--?[>@]?|--?[>@]|(?<=[\w"]\ )(?:o-[>o]|[<-]-o)(?=\ [\w"])|--)
    |(?P<html><(?:[^<>]|<[^<>]*>)*+>)
    |(?P<word>[\w.\x80-\u200f\u2020-\u218f\u2200-\U0010ffff]+|(?<![\w.])-[\d.]+)
    |(?P<sign>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {'\\"': '"', "\\\n": ""}
_DOT, _DAGITTY = ("digraph", "graph"), ("dag", "pdag", "mag", "pag")
_SHORT = {"l": "latent", "u": "latent", "s": "selected"}
_CLEAR = re.compile(r"(?i)(transparent|none|invis|#[0-9a-f]{6}00|([\d.]+[, ]+){3}[0.]+)(;[\d.]+)?")


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


class _Edge(NamedTuple):
    a: str
    mark: str
    b: str
    attributes: Attributes
    line: int


@dataclass
class _Scope:
    """The graph or a subgraph. One that is opened again by its name keeps all this."""

    defaults: dict[str, Attributes] = field(default_factory=lambda: {"node": {}, "edge": {}})
    nodes: dict[str, None] = field(default_factory=dict)
    named: dict[str, "_Scope"] = field(default_factory=dict)


def parse_dot(text: str) -> Evidence:
    """The graph of a DOT or dagitty text, as it would be drawn, which is what its author saw."""
    parser = _Parser(text)
    try:
        parser.read()
    except InputError as error:
        raise InputError(f"Line {parser.line}: {error}") from None
    draft = Draft(hidden=parser.kind in ("mag", "pag") or is_set(parser.own.get("hidden", 0)))
    for name, attributes in parser.nodes.items():
        if "invis" not in attributes.get("style", ""):
            label = attributes.get("label", "").replace("\\N", name)
            short = {_SHORT.get(key, key): own for key, own in attributes.items() if parser.dagitty}
            draft.node(name, attributes | short | {"label": label})
    for a, mark, b, attributes, line in parser.edges.values():
        clear = all(map(_CLEAR.fullmatch, attributes.get("color", "").split(":")))
        drawn = is_set(attributes.get("penwidth", 1)) and "invis" not in attributes.get("style", "")
        if drawn and not clear:
            with about(f"Line {line}"):
                if attributes.get("ltail") or attributes.get("lhead"):
                    raise InputError("An edge ends at a cluster. Give one for each of its nodes.")
                draft.edge(a, _as_drawn(mark, attributes), b)
    return draft.graph()


def _as_drawn(mark: str, attributes: Attributes) -> str | Ends:
    if mark not in ("->", "--"):
        return mark
    direction = attributes.get("dir") or ("forward" if mark == "->" else "none")
    if direction not in ("forward", "back", "both", "none"):
        return f"dir={direction}"

    def end(key: str, side: str) -> str:
        shape = (attributes.get(key) or "normal") if direction in (side, "both") else "none"
        return TAIL if shape == "none" else CIRCLE if shape in ("odot", "dot") else ARROW

    return end("arrowtail", "back"), end("arrowhead", "forward")


def _tokens(text: str) -> Iterator[_Token]:
    line = 1
    for match in _TOKEN.finditer(text):
        kind, content = str(match.lastgroup), match[0]
        if kind in ("quoted", "html"):
            content = re.sub(r"(?s)\\.", lambda pair: _ESCAPES.get(pair[0], pair[0]), content[1:-1])
        if kind != "space":
            yield _Token(kind, content, line)
        line += match[0].count("\n")
    yield _Token("end", "", text.rstrip().count("\n") + 1)


class _Parser:
    """Collects the attributes of the graph, of each node and of each edge."""

    def __init__(self, text: str) -> None:
        self._rest, self.line = list(_tokens(text))[::-1], 1
        self.own: Attributes = {}
        self.nodes: dict[str, Attributes] = {}
        self.edges: dict[object, _Edge] = {}

    def read(self) -> None:
        self._strict = self._accept("strict")
        self.kind = self._name().lower()
        if self.kind not in _DOT + _DAGITTY:
            raise InputError(f"Expected {', '.join(_DOT + _DAGITTY)}, not {self.kind[:40]!r}.")
        self.dagitty = self.kind in _DAGITTY
        if self._rest[-1].kind != "sign":
            self._name()
        self._block([_Scope()])
        self._accept(";")
        if self._rest[-1].kind != "end":
            raise self._unexpected("the end of the file")

    def _block(self, scopes: list[_Scope]) -> None:
        """Read from brace to brace. The last of the scopes is the innermost."""
        if not self._accept("{"):
            raise self._unexpected("'{'")
        while not self._accept("}"):
            word = self._rest[-1].text.lower()
            if self._accept(";") or self._accept(","):
                continue
            if not self.dagitty and word in ("node", "edge", "graph") and self._accept(word):
                scopes[-1].defaults.get(word, self.own).update(self._attributes())
            elif len(self._rest) > 1 and self._rest[-2][:2] == ("sign", "="):
                self.own |= self._attribute()
            else:
                self._statement(scopes)

    def _statement(self, scopes: list[_Scope]) -> None:
        """A node, or a chain of edges between groups of nodes."""
        groups, marks = [self._group(scopes)], []
        while self._rest[-1].kind == "mark":
            marks.append(self._take().text)
            groups.append(self._group(scopes))
        attributes = self._attributes()
        for name in () if marks else groups[0]:
            self.nodes[name] |= attributes
        for left, mark, right in zip(groups, marks, groups[1:], strict=False):
            for a, b in product(left, right):
                # In a strict graph, or under one key, a second statement changes the first's edge.
                ends = frozenset((a, b)) if mark == "--" else (a, mark, b)
                key = ends if self._strict else (ends, attributes.get("key", len(self.edges)))
                edge = _Edge(a, mark, b, _defaults(scopes, "edge"), self.line)
                self.edges.setdefault(key, edge).attributes.update(attributes)

    def _group(self, scopes: list[_Scope]) -> dict[str, None]:
        if self._accept("subgraph") or self._rest[-1][:2] == ("sign", "{"):
            inner = _Scope()
            if self._rest[-1].kind != "sign":
                inner = scopes[-1].named.setdefault(self._name(), inner)
            self._block([*scopes, inner])
            return inner.nodes
        names: dict[str, None] = {}
        # Graphviz takes "a -> b, c" for two edges.
        while not names or (not self.dagitty and self._accept(",")):
            names[name := self._name()] = None
            self.nodes.setdefault(name, _defaults(scopes, "node"))
            while not self.dagitty and self._accept(":"):
                self._name()  # A port, which only says where to draw the edge.
        for scope in scopes:
            scope.nodes |= names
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
        token = self._take()
        return token.text + (self._name() if token.kind != "word" and self._accept("+") else "")

    def _take(self) -> _Token:
        self.line = self._rest[-1].line
        return self._rest.pop()

    def _accept(self, text: str) -> bool:
        token = self._rest[-1]
        return token.kind in ("word", "sign") and token.text.lower() == text and bool(self._take())

    def _unexpected(self, wanted: str) -> InputError:
        token = self._take()
        if token.kind == "end":
            return InputError("The file ends before the graph's closing brace.")
        return InputError(f"Expected {wanted}, not {token.text[:40]!r}.")


def _defaults(scopes: list[_Scope], part: str) -> Attributes:
    return {key: value for scope in scopes for key, value in scope.defaults[part].items()}
