"""A network from a table and any learner's graph."""

import math
import warnings
from os import PathLike
from typing import TypeAlias

import numpy as np

from permbn.data.cells import cells_of
from permbn.data.dataset import Table
from permbn.data.encoding import MISSING
from permbn.data.schema import Declared, Kind, Schema, infer_schema, require_declared
from permbn.errors import InputError, listed, require_integer, require_number
from permbn.graphs.graph import Graph
from permbn.networks.dag import Dag, Tables
from permbn.networks.elimination import Engine
from permbn.networks.files.bif import MAX_TABLE_CELLS
from permbn.networks.frequencies import count_families, estimate, log_table
from permbn.networks.joint import Edges, Joint, dag_of, table_nodes
from permbn.nodes.table import SMOOTHING
from permbn.numerics.arrays import Codes
from permbn.numerics.bins import equal_cuts
from permbn.reading.reader import as_frame

#: A frame, a `Dataset` or a file.
Source: TypeAlias = "Table | str | PathLike[str]"
BINS = 3
#: EM stops when a round gains less than this, in nats for each incomplete row.
TOLERANCE = 1e-4
MAX_ROUNDS = 200


def fit_joint(
    data: Source,
    graph: Graph,
    smoothing: float = SMOOTHING,
    bins: int = BINS,
    kinds: Declared = None,
    *,
    max_entries: int = MAX_TABLE_CELLS,
    max_work: float = math.inf,
) -> Joint:
    """`Network.fit`. It refuses if a round of EM spans over ``max_work`` cells."""
    require_number("smoothing", smoothing, zero=True)
    if not (names := graph.nodes):
        raise InputError("The graph has no nodes.")
    schema, codes = in_groups(data, names, bins, kinds, graph.schema)
    arrows = sorted(graph.to_dag().directed)
    given: dict[str, list[int]] = {name: [] for name in names}
    for tail, head in arrows:
        given[head].append(names.index(tail))
    parents = tuple(map(tuple, given.values()))
    dag = dag_of(schema, parents).limited(max_entries)
    nodes = table_nodes(schema, parents, _em(dag, codes, smoothing, max_work))
    chosen = tuple(arrow for arrow in arrows if arrow not in graph.directed)
    for sentence in (*_direction_notes(chosen, graph), *cut_notes(schema)):
        warnings.warn(sentence, stacklevel=3)
    return Joint(schema, parents, nodes, chosen=chosen)


def in_groups(
    data: Source, names: tuple[str, ...], bins: int, kinds: Declared, learned: Declared = None
) -> tuple[Schema, Codes]:
    """The named columns and their codes, with numbers cut into groups of about equal size.

    A column that ``kinds`` does not name has its kind in ``learned``, the schema of a graph.
    """
    require_integer("bins", bins, 2)
    cells, columns = cells_of(as_frame(data)), []
    require_declared(kinds, [cells])
    for name, column in infer_schema([cells], {**(learned or {}), **(kinds or {})}, names).items():
        if cells[name].gaps == len(cells[name].array):
            raise InputError(f"Column {name!r} is empty. Leave it out of the graph.")
        numeric = column.kind is Kind.NUMBERS
        columns.append(column.cut(equal_cuts(cells[name].numbers, bins)) if numeric else column)
    return Schema(tuple(columns)), np.array([own.codes(cells[own.name]) for own in columns])


def cut_notes(schema: Schema) -> list[str]:
    """The sentence that says which columns were cut, and where, if any was."""
    cut = [
        f"{own.name} ({', '.join(own.levels)})" for own in schema.columns if own.cuts is not None
    ]
    return [f"Numbers were cut into groups: {listed(cut, 8)}."] if cut else []


def _em(dag: Dag, codes: Codes, smoothing: float, max_work: float) -> Tables:
    """Smoothed relative frequencies, with each incomplete row shared among its possible values."""
    gaps = (codes == MISSING).any(axis=0)
    known = count_families(dag, codes[:, ~gaps])
    if not gaps.any():
        return estimate(known, smoothing)
    rows, repeats = np.unique(codes[:, gaps], axis=1, return_counts=True)
    weights = repeats.astype(float)
    # A probability of zero would stay zero under EM, so the starting tables are smoothed.
    tables, reached = estimate(count_families(dag, codes), smoothing or SMOOTHING), -math.inf
    for _ in range(MAX_ROUNDS):
        expected, objective = Engine(dag, tables, max_work).expected_counts(rows, weights)
        # What EM maximises: the log-likelihood, with the smoothing as imaginary rows.
        objective += sum(
            float(((count + smoothing) * log_table(table)).sum())
            for count, table in zip(known, tables, strict=True)
        )
        tables = estimate([*map(np.add, known, expected)], smoothing)
        if objective - reached < TOLERANCE * gaps.sum():
            return tables
        reached = objective
    warnings.warn(f"EM was still improving the fit after {MAX_ROUNDS} rounds.", stacklevel=4)
    return tables


def _direction_notes(chosen: Edges, graph: Graph) -> list[str]:
    def arrows(pairs: list[tuple[str, str]]) -> str:
        return listed((f"{a} -> {b}" for a, b in pairs), 8)

    notes = []
    if opened := [pair for pair in chosen if pair in graph.undirected]:
        notes.append(
            f"Chose a direction for {len(opened):,} edge(s) that had none: {arrows(opened)}. "
            "Do not read these as causes."
        )
    if turned := [pair for pair in chosen if pair not in graph.undirected]:
        notes.append(f"Turned {len(turned):,} arrow(s) to break a cycle, into {arrows(turned)}.")
    return notes
