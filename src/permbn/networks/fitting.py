"""A network from a table and any learner's graph."""

import math
import warnings

import numpy as np

from permbn.data.dataset import Table
from permbn.data.encoding import MISSING
from permbn.errors import InputError, listed, require_number
from permbn.graphs.graph import Graph
from permbn.networks.base import BaseNetwork
from permbn.networks.bif import MAX_TABLE_CELLS
from permbn.networks.conversion import GraphLike, as_graph
from permbn.networks.dag import Dag, Tables
from permbn.networks.estimation import count_families, estimate, log_table
from permbn.networks.likelihood import batches
from permbn.networks.variable import cut_note, encode_table
from permbn.numerics.arrays import Codes

BINS = 3
SMOOTHING = 0.5
#: EM stops when a round gains less than this, in nats for each incomplete row.
TOLERANCE = 1e-4
MAX_ROUNDS = 200


def fit_network(
    table: Table,
    source: GraphLike,
    smoothing: float = SMOOTHING,
    bins: int = BINS,
    *,
    max_entries: int = MAX_TABLE_CELLS,
    max_batches: float = math.inf,
) -> BaseNetwork:
    """`Network.fit`. It refuses if a round of EM needs over ``max_batches`` batches of rows."""
    require_number("smoothing", smoothing, zero=True)
    graph = as_graph(source)
    if not (names := graph.nodes):
        raise InputError("The graph has no nodes.")
    variables, codes = encode_table(table, names, bins)
    arrows = graph.to_dag().directed
    parents: dict[str, list[int]] = {name: [] for name in names}
    for tail, head in sorted(arrows):
        parents[head].append(names.index(tail))
    sizes = tuple(len(variable.levels) for variable in variables)
    dag = Dag(names, sizes, tuple(map(tuple, parents.values())))
    _require_room(dag, max_entries)
    network = BaseNetwork(
        names,
        tuple(variable.levels for variable in variables),
        dag.parents,
        tuple(_tables(dag, codes, smoothing, max_batches)),
        cuts={each.name: each.cuts for each in variables if each.cuts is not None},
        chosen=tuple(sorted(arrow for arrow in arrows if arrow not in graph.directed)),
    )
    for sentence in _notes(network, graph):
        warnings.warn(sentence, stacklevel=3)
    return network


def _require_room(dag: Dag, limit: int) -> None:
    entries = [math.prod(dag.shape(node)) for node in dag.nodes]
    # NumPy's arrays have at most 64 axes, which parents of one level could pass.
    widest = max(dag.nodes, key=lambda node: (len(dag.parents[node]) > 60, entries[node]))
    if sum(entries) > limit or len(dag.parents[widest]) > 60:
        raise InputError(
            f"The tables would be too large; the limit is {limit:,} probabilities. The largest is "
            f"that of {dag.names[widest]!r}, with {len(dag.parents[widest])} parents: give it "
            "fewer parents or levels."
        )


def _tables(dag: Dag, codes: Codes, smoothing: float, max_batches: float) -> Tables:
    """Smoothed relative frequencies, by EM if cells are missing."""
    gaps = (codes == MISSING).any(axis=0)
    known = count_families(dag, codes[:, ~gaps])
    if not gaps.any():
        return estimate(known, smoothing)
    rows, repeats = np.unique(codes[:, gaps], axis=1, return_counts=True)
    parts = []
    for batch in batches(dag, rows):
        parts.append(batch)
        if len(parts) > max_batches:
            raise InputError("With so many missing cells, EM would take long.")
    # A probability of zero would stay zero under EM, so the starting tables are smoothed.
    tables, reached = estimate(count_families(dag, codes), smoothing or SMOOTHING), -math.inf
    for _ in range(MAX_ROUNDS):
        counts = [each.copy() for each in known]
        # What EM maximises: the log-likelihood, with the smoothing as imaginary rows.
        objective: float = sum(
            float(((count + smoothing) * log_table(table)).sum())
            for count, table in zip(known, tables, strict=True)
        )
        for part in parts:
            objective += part.add_counts(tables, counts, repeats[part.rows].astype(float))
        tables = estimate(counts, smoothing)
        if objective - reached < TOLERANCE * gaps.sum():
            return tables
        reached = objective
    warnings.warn(f"EM was still improving the fit after {MAX_ROUNDS} rounds.", stacklevel=4)
    return tables


def _notes(network: BaseNetwork, graph: Graph) -> list[str]:
    def arrows(pairs: list[tuple[str, str]]) -> str:
        return listed((f"{a} -> {b}" for a, b in pairs), 8)

    notes = []
    if opened := [pair for pair in network.chosen if pair in graph.undirected]:
        notes.append(
            f"Chose a direction for {len(opened):,} edge(s) that had none: {arrows(opened)}. "
            "Do not read these as causes."
        )
    if turned := [pair for pair in network.chosen if pair not in graph.undirected]:
        notes.append(f"Turned {len(turned):,} arrow(s) to break a cycle, into {arrows(turned)}.")
    if network.cuts:
        notes.append(cut_note(network.variables))
    return notes
