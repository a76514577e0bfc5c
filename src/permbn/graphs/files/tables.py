"""A graph as a table: a row for each edge, as in edges.csv, or an adjacency matrix."""

import re
import warnings
from itertools import chain
from pathlib import Path

import pandas as pd

from permbn.errors import InputError, about, listed
from permbn.graphs.evidence import Evidence
from permbn.graphs.files.draft import Draft, ends_of, is_set
from permbn.reading.cells import tidy
from permbn.reading.columns import is_number
from permbn.reading.options import ReadOptions
from permbn.reading.reader import ReadingWarning, read_cells
from permbn.writing.text import spreadsheet

_ENDS = (("from", "to"), ("source", "target"), ("parent", "child"), ("cause", "effect"))
# How R, pandas, SQL and spreadsheets write an empty cell.
_GAPS = {"NA", "<NA>", "N/A", "#N/A", "NaN", "nan", "None", "NULL", "null", "-", ".", "?"}
_WEIGHT = re.compile(
    r"(.*[ _.])?weights?( ?\(.*)?|wt|w|value|freq|count|n|coef(ficient)?|beta|estimate|effect|score"
    r"|p?cor(r|relation)?|(has_|is_)?(edge|arc)|adjacent|connected|present|exists|included?|keep"
)
_ONE = re.compile(r"(?i)true|1([.,]0*)?")
_CHANCE = re.compile(r"prob(ability)?|posterior|frequency|confidence")


def read_graph_table(path: Path) -> Evidence:
    """The graph of an edge list or an adjacency matrix."""
    notes: list[str] = []
    try:
        table = read_cells(path, ReadOptions(header=True, row_names=True), notes.append)
    except InputError as error:
        raise InputError(
            f"{error} (A graph's file takes no options: save it as a plain UTF-8 CSV file "
            "with the header from,to, or write each edge as a line: a -> b.)"
        ) from None
    for note in notes:
        warnings.warn(note, ReadingWarning, 2)
    table = table.astype(object).where(table.notna(), "").map(str)
    lower = table.rename(columns=str.lower)
    if ends := next((pair for pair in _ENDS if set(pair) <= set(lower)), None):
        if lower.columns.has_duplicates:
            raise InputError("Two columns have the same name but for its letter case.")
        return _edge_list(lower[list(ends)], lower.drop(columns=list(ends)))
    if len(table.columns) > 1 and all(map(_is_entry, set(table.iloc[:, 1:].to_numpy().flat))):
        return _matrix(table, path)
    raise InputError(
        f"An edge list needs a header with {' or '.join(map(','.join, _ENDS))}, and this "
        f"has {listed(map(repr, table), 5)}. Or write each edge as a line: a -> b."
    )


def _edge_list(ends: pd.DataFrame, others: pd.DataFrame) -> Evidence:
    """A row with one name is a node alone, and so are the names of a row whose weight is 0."""
    marks = _marks(others)
    weights = others.loc[:, [name for name in others if _WEIGHT.fullmatch(name)]]
    if marks is None and (doubtful := _doubtful_gaps(ends, weights)):
        raise InputError(
            f"{min(doubtful)!r} may be a node or a gap. Empty those cells or, for a node, add a "
            "column 'type' that says 'directed'."
        )
    # bnlearn and networkx list an undirected edge as an arc each way.
    draft = Draft(paired_arcs=marks is None, hidden="allows_hidden" in others)
    for line, *cells in ends.itertuples():
        mark = "" if marks is None or marks[line] in _GAPS else marks[line]
        names = [_unguarded(cell) for cell in cells if cell and (mark or cell not in _GAPS)]
        with about(f"Line {line}"):
            if len(names) < 2 or not all(map(is_set, weights.loc[line])):
                if mark and mark != "latent" and len(names) < 2:
                    raise InputError(f"An edge marked {mark!r} needs two names.")
                for name in names:
                    draft.node(name, {"latent": mark == "latent"})
            elif marks is None and {"", *_GAPS}.intersection(weights.loc[line]):
                raise InputError("The weight is missing. Give one, or 0 for no edge.")
            else:
                draft.edge(names[0], "->" if marks is None else mark, names[1])
    return draft.graph()


def _doubtful_gaps(ends: pd.DataFrame, weights: pd.DataFrame) -> set[str]:
    """A gap fills one column, in the row of a node that is in no other row of its own column."""
    weighed = weights.map(lambda cell: is_number(cell) and is_set(cell)).any(axis=1)
    tails, heads = (ends[name] for name in ends)
    found = {
        *tails[heads.duplicated(keep=False) | weighed],
        *heads[tails.duplicated(keep=False) | weighed],
    }
    return _GAPS & (found | set(tails).intersection(heads))


def _marks(others: pd.DataFrame) -> pd.Series | None:
    """The column that says which edges are directed, whatever it is called."""
    for name, cells in others.items():
        if name == "type" or any(map(ends_of, set(cells))):
            return cells
    chances = others.loc[:, [name for name in others if _CHANCE.fullmatch(name)]].to_numpy().flat
    if (
        "undirected" in others
        or {"strength", "direction"} <= set(others)
        or any(re.match(r"0?[.,][0-4]|0$|.*e-", cell) for cell in chances)
    ):
        raise InputError("This lists how probable each pair is, not the edges of one graph.")
    if not all(map(is_set, others.get("strength", ()))):
        raise InputError(
            "A strength of 0 may be no edge, or bnlearn's p-value of a strong one. Name the "
            "column 'weight' for the first, or remove it for the second."
        )
    if "directed" in others:
        marks = {"true": "->", "1": "->", "false": "--", "0": "--"}
        return others["directed"].str.lower().replace(marks)
    if "bidirected" in others:
        return others["bidirected"].map(lambda cell: "<->" if cell and is_set(cell) else "->")
    # Words such as "back" or "both" there must be refused, and not read as from -> to.
    marks = others.get("direction", others.get("dir", others.get("arrows")))
    return None if marks is None else marks.replace({"to": "->", "from": "<-"})


def _is_entry(cell: str) -> bool:
    return cell.lower() in ("", "true", "false") or cell in _GAPS or is_number(cell)


def _matrix(table: pd.DataFrame, path: Path) -> Evidence:
    """A nonzero entry is an arrow between its row and its column. The corner says which way."""
    size, corner = len(table), table.columns[0]
    columns, cells = [*table][-size:], table.to_numpy()[:, -size:]
    rows = [*map(tidy, table[corner])]
    # The rows may have no names, or the numbers that pandas or R gave them.
    numbered = rows in ([*map(str, range(first, first + size))] for first in (0, 1))
    if table.shape[1] == size or (not corner and numbered and {*rows} != {*columns}):
        rows, corner = columns, ""
    if sorted(rows) != sorted(columns) or table.shape[1] > size + 1:
        odd = listed(map(repr, sorted({*rows} ^ {*columns})), 5)
        raise InputError(
            "This is no edge list, whose header has from,to, and no adjacency matrix, whose rows "
            f"have the names of its columns, each once{f' (unmatched: {odd})' if odd else ''}."
        )
    if strangers := [cell for cell in cells.flat if not _is_entry(cell)]:
        raise InputError(f"An adjacency matrix holds numbers, not {strangers[0][:40]!r}.")
    entries = zip(((a, b) for a in rows for b in columns), cells.flat, strict=True)
    arcs = {pair: cell for pair, cell in entries if cell and cell not in _GAPS and is_set(cell)}
    draft = Draft(paired_arcs=True)
    for name in columns:
        draft.node(name)
    for (a, b), cell in arcs.items():
        if (b, a) in arcs and not _ONE.fullmatch(cell):
            raise InputError(
                f"The matrix joins {a} and {b} both ways, with {cell} and {arcs[b, a]}. Those may "
                "be weights, probabilities, or the codes of pcalg or causal-learn. Give 1 for an "
                "arrow, or write each edge as a line: a o-> b."
            )
    corner = re.split(r"\W", corner.lower())[0]
    if corner not in chain(*_ENDS) and (arrows := [(a, b) for a, b in arcs if (b, a) not in arcs]):
        doubt = (
            "The matrix does not say whether its arrows run from row to column, as in bnlearn and "
            "networkx ({0} -> {1}), or back, as in pcalg and LiNGAM ({1} -> {0}). Name the rows in "
            "its first column, and head that 'from' if they are the causes, or else 'to'."
        ).format(*arrows[0])
        # LiNGAM writes weights, and pcalg R's quotes. In causal order, both fill the lower half.
        if (
            not all(map(_ONE.fullmatch, arcs.values()))
            or b'"' in path.read_bytes()[:4]
            or all(columns.index(a) > columns.index(b) for a, b in arrows)
        ):
            raise InputError(doubt)
        warnings.warn(f"{path}: Took the rows for the causes. {doubt}", ReadingWarning, 2)
    for a, b in arcs:
        draft.edge(a, "<-" if corner in dict(_ENDS).values() else "->", b)
    return draft.graph()


def _unguarded(cell: str) -> str:
    """A name without the quote that keeps a spreadsheet from running it."""
    return cell[1:] if spreadsheet(cell[1:]) == cell else cell
