"""A table with a row for each edge, such as the edges.csv of ``permbn learn``."""

from pathlib import Path

import pandas as pd

from permbn.errors import InputError, about, listed
from permbn.graphs.evidence import Evidence
from permbn.graphs.export import edge_table
from permbn.graphs.files.draft import MARKS, Draft
from permbn.reading.options import ReadOptions
from permbn.reading.reader import read_cells
from permbn.writing.text import csv_text, spreadsheet

_ENDS = (("from", "to"), ("source", "target"), ("parent", "child"), ("cause", "effect"))


def edge_list(graph: Evidence) -> str:
    """The `edge_table` as CSV, and then a row for each node without edges."""
    edges, alone = edge_table(graph), sorted(set(graph.nodes).difference(*graph.skeleton))
    return csv_text(pd.concat([edges, pd.DataFrame({"from": alone})]))


def read_edge_table(path: Path) -> Evidence:
    """The graph of an edge list. A row with only its first name is a node alone."""
    table = _cells(path)
    ends = next((pair for pair in _ENDS if set(pair) <= set(table)), None)
    if ends is None:
        raise InputError(
            f"An edge list needs a header with {' or '.join(map(','.join, _ENDS))}, and this "
            f"has {listed(map(repr, table), 5)}. Or write each edge as a line: a -> b."
        )
    marks = _marks(table.drop(columns=list(ends)))
    # bnlearn and networkx list an undirected edge as an arc each way.
    draft = Draft(paired_arcs=marks is None)
    for line, *names in table[list(ends)].itertuples():
        a, b = map(_unguarded, names)
        mark = "->" if marks is None else marks[line]
        with about(f"Line {line}"):
            if b or (marks is not None and mark):
                draft.edge(a, mark, b)
            else:
                draft.node(a)
    return draft.graph()


def _cells(path: Path) -> pd.DataFrame:
    try:
        table = read_cells(path, ReadOptions(header=True))
    except InputError as error:
        raise InputError(
            f"{error} (A graph's file takes no options: save it as a plain UTF-8 CSV file "
            "with the header from,to, or write each edge as a line: a -> b.)"
        ) from None
    table = table.rename(columns=str.lower)
    if table.columns.has_duplicates:
        raise InputError("Two columns have the same name but for its letter case.")
    return table.astype(object).where(table.notna(), "").map(str)


def _marks(others: pd.DataFrame) -> pd.Series | None:
    """The column that says which edges are directed, whatever it is called."""
    for name, cells in others.items():
        if name == "type" or cells.str.lower().isin(MARKS | {"o->", "o-o"}).any():
            return cells
    if "undirected" in others or {"strength", "direction"} <= set(others):
        raise InputError("This lists how probable each pair is, not the edges of one graph.")
    if "directed" in others:
        marks = {"true": "->", "1": "->", "false": "--", "0": "--"}
        return others["directed"].str.lower().replace(marks)
    # Words such as "back" or "both" there must be refused, and not read as from -> to.
    return others.get("direction", others.get("dir"))


def _unguarded(cell: str) -> str:
    """A name without the quote that keeps a spreadsheet from running it."""
    return cell[1:] if cell and spreadsheet(cell[1:]) == cell else cell
