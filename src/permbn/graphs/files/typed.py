"""Graphs that are typed in a few words: lines such as ``a -> b``, and bnlearn's model text."""

import re

from permbn.errors import InputError, about
from permbn.graphs.evidence import Evidence
from permbn.graphs.files.draft import Draft

#: Also the marks that are refused, so that no part of one is taken for part of a name.
ARROW = re.compile(r"(?<=\s)o-+[o>]|<-+o(?=\s)|<-+>?|-+>|--+|[→←↔]")
_PIECE = re.compile(rf'(?P<mark>{ARROW.pattern})|(?P<remark>(?<!\S)(#|//).*)|"[^"]*"|.')
# These would be a list, attributes, another kind of arrow, or a further column.
_NOT_A_NAME = re.compile(r"""[,{}\[\]<>="“”\t]|  | [-+\N{EN DASH}\N{EM DASH}] |^'""")
_LIST_ITEM = re.compile(r"(\d+[.)]|[-*•])\s")
_FAMILY = re.compile(r"\[([^\[\]|]+)(?:\|([^\[\]|]+))?\]|\S")
# R prints a string as: [1] "text"
_PRINTED = re.compile(r'\s*(?:\[1\] +)?"(.*)"\s*', re.DOTALL)


def parse_arrows(text: str) -> Evidence:
    """Each line, or part between semicolons, is a chain of edges or a node alone."""
    draft = Draft()
    for number, line in enumerate(text.split("\n"), 1):
        with about(f"Line {number}"):
            for names, marks in _chains(line):
                for a, mark, b in zip(names, marks, names[1:], strict=False):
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
