"""Graphs in plain words: lines such as ``a -> b``, Tetrad's list of them, and bnlearn's model."""

import re

from permbn.errors import InputError, about, require_known
from permbn.graphs.evidence import Evidence
from permbn.graphs.files.draft import Draft
from permbn.reading.cells import tidy

# An o is a circle if it touches the line and a space parts it from a name. Signs that are refused
# count too, so that none is taken for part of a name.
_START, _END = r"(?<=\s)[oO@∘○*]", r"(?:>|[oO@∘○*](?=\s+[^\s;#<-]))"
ARROW = re.compile(
    rf"{_START}(?:-+{_END}|--+|-(?=\s)|→)|(?:<-+|←|--+){_END}?|(?:(?<=\s)-){_END}|->|[→↔]"
)
_PIECE = re.compile(rf'(?P<mark>{ARROW.pattern})|(?P<remark>(?<!\S)(#|//).*)|"[^"]*"|.')
# These would be a list, attributes, another kind of arrow, or a further column.
_NOT_A_NAME = re.compile(r"""[,{}\[\]<>="“”\t]|  | [-+\N{EN DASH}\N{EM DASH}] |^'""")
# A sign that touches an arrow and stands apart from the name, as in a --| b and a -/-> b.
_BEFORE, _AFTER = re.compile(r'\S\s+([^\w\s"]+|x)$'), re.compile(r'([^\w\s"(]\S*|x)\s+\S')
_LIST_ITEM = re.compile(r"(\d+[.)]|[-*•])\s")
_FAMILY = re.compile(r"\[([^\[\]|]+)(?:\|([^\[\]|]+))?\]|\S")
_TETRAD_EDGE = re.compile(r"\d+\.\s+(.+?)\s+([<o-]-[>o-])\s+(.+)")
# What Tetrad adds after an edge: its properties, and its shares in a bootstrap.
_TETRAD_REST = re.compile(r"(\s+(dd|pd|nl|pl))*(\s+\[[^\]]*\]:.*)?$")
# R prints a string as: [1] "text"
_PRINTED = re.compile(r'\s*(?:\[1\] +)?"(.*)"\s*', re.DOTALL)


def parse_arrows(text: str) -> Evidence:
    """Each line, or part between semicolons, is a chain of edges or a node alone."""
    draft = Draft()
    for number, line in enumerate(text.split("\n"), 1):
        with about(f"Line {number}"):
            for names, marks in _chains(line):
                for a, mark, b in zip(names, marks, names[1:], strict=False):
                    before, after = _BEFORE.search(a), _AFTER.match(b)
                    mark = (before[1] if before else "") + mark + (after[1] if after else "")
                    draft.edge(_name(a), mark, _name(b))
                if not marks and (alone := names[0].strip()):
                    if not re.fullmatch(r'[\w.]+|".*"', alone):
                        raise InputError(
                            f"{alone[:40]!r} has no arrow. Put # before a remark, or double "
                            "quotes around a node without edges."
                        )
                    draft.node(_name(alone))
    return draft.graph()


def _chains(line: str) -> list[tuple[list[str], list[str]]]:
    """The texts of each chain, and the marks between them."""
    chains: list[tuple[list[str], list[str]]] = [([""], [])]
    for piece in _PIECE.finditer(line):
        names, marks = chains[-1]
        if piece[0] == ";":
            chains.append(([""], []))
        elif piece["mark"]:
            marks.append(piece[0])
            names.append("")
        elif not piece["remark"]:
            names[-1] += piece[0]
    return chains


def _name(text: str) -> str:
    text = text.strip()
    if re.fullmatch(r'"[^"]*"', text):
        return text[1:-1]
    if _LIST_ITEM.match(text):
        raise InputError(
            f"{text[:40]!r} begins like an item of a list. Remove the number or bullet or, if it "
            "is part of the name, put double quotes around the name."
        )
    if _NOT_A_NAME.search(text):
        raise InputError(
            f"{text[:40]!r} is not one name. Give one edge to a line, as in a -> b, and put "
            "double quotes around a name with such signs."
        )
    return text


def parse_tetrad_graph(text: str) -> Evidence:
    """The sections "Graph Nodes:" and "Graph Edges:", as Tetrad and causal-learn print them."""
    draft, section, nodes = Draft(), "", list[str]()
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        with about(f"Line {number}"):
            if line.endswith(":") and not _TETRAD_EDGE.match(line):
                section = line
                if section == "Graph Nodes:" and nodes:
                    raise InputError("A second graph begins. Give one.")
            elif line and section == "Graph Nodes:":
                for name in filter(None, map(str.strip, line.split(";" if ";" in line else ","))):
                    latent = name[0] + name[-1] == "()"
                    nodes.append(draft.node(name[1:-1] if latent else name, {"latent": latent}))
            elif line and section == "Graph Edges:":
                if not (edge := _TETRAD_EDGE.fullmatch(line)):
                    raise InputError(f"Expected an edge such as 1. a --> b, not {line[:40]!r}.")
                a, b = tidy(edge[1]), tidy(edge[3])
                b = b if b in nodes else _TETRAD_REST.sub("", b, 1)
                require_known("node", (a, b), nodes)
                draft.edge(a, edge[2], b)
            elif line == "hidden: true":
                draft.hidden = True
    return draft.graph()


def parse_model(text: str) -> Evidence:
    """bnlearn's ``[a][b|a][c|a:b]``."""
    printed = _PRINTED.fullmatch(text)
    start, end = printed.span(1) if printed else (0, len(text))
    draft, declared, used = Draft(), set(), {}
    for match in _FAMILY.finditer(text, start, end):
        line = text.count("\n", 0, match.start()) + 1
        with about(f"Line {line}"):
            if match[1] is None:
                rest = text[match.start() : end][:30]
                raise InputError(f"Expected [node] or [node|parent:parent], not {rest!r}.")
            if (child := draft.node(match[1])) in declared:
                raise InputError(f"{child!r} has two pairs of brackets.")
            declared.add(child)
            for parent in map(draft.node, match[2].split(":") if match[2] else ()):
                draft.edge(parent, "->", child)
                used[parent] = line
    if strangers := [name for name in used if name not in declared]:
        name = strangers[0]
        raise InputError(f"Line {used[name]}: The parent {name!r} has no brackets of its own.")
    return draft.graph()
