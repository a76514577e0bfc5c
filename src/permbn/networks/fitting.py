"""A network from a table and any learner's graph."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from permbn.data.dataset import Data
from permbn.data.encoding import MISSING
from permbn.data.schema import Declared
from permbn.errors import InputError, listed, require_number
from permbn.graphs.ancestral import reach
from permbn.graphs.equivalence import triples_of
from permbn.graphs.graph import Graph
from permbn.graphs.pairs import Pair
from permbn.networks.columns import hidden_cells, read_columns
from permbn.networks.dag import Dag, Tables
from permbn.networks.elimination import Engine
from permbn.networks.experiments import Experiment, is_experiment
from permbn.networks.files.bif import MAX_TABLE_CELLS
from permbn.networks.frequencies import count_families, estimate, log_table
from permbn.networks.joint import Edges, Joint, dag_of, families
from permbn.networks.rows import fill_tables
from permbn.nodes.base import Family, Node, Values
from permbn.nodes.fitting import fit_family
from permbn.nodes.imputing import PREDICTORS, draw_from_seen_rows, redraw_gaps
from permbn.nodes.label import LabelNode
from permbn.nodes.table import SMOOTHING, TableNode, count, normalise
from permbn.numerics.arrays import Codes, Matrix
from permbn.reading.conditions import Targets
from permbn.rows.rows import Rows

#: A table is small if its parents have few combinations, or there are enough rows for each.
FEW_COMBINATIONS, ENOUGH_ROWS = 8, 50
#: EM stops when a round gains less than this, in nats for each incomplete row.
TOLERANCE = 1e-4
MAX_ROUNDS = 200


def fit_joint(
    data: Data,
    graph: Graph,
    smoothing: float | None = None,
    bins: int | None = None,
    kinds: Declared = None,
    seed: int = 0,
    *,
    condition: str | None = None,
    targets: Targets = None,
    max_entries: int = MAX_TABLE_CELLS,
    max_work: float = math.inf,
) -> Joint:
    """`Network.fit`. It refuses if a round of EM spans over ``max_work`` cells."""
    if smoothing is not None:
        require_number("smoothing", smoothing, zero=True)
    if not (names := graph.nodes):
        raise InputError("The graph has no nodes.")
    graph.refuse_hidden("Network.fit")
    if unit := Rows.of(graph.settings).unit:
        raise InputError(
            f"The graph describes changes within each {unit}, and a network has no place for "
            "the units' own levels. permbn's effect takes such a graph."
        )
    frames, forced, disturbed = Experiment.of(data, graph, condition, targets)
    disturbed = disturbed if is_experiment(graph) else forced
    schema, columns, notes = read_columns(frames, names, bins, kinds, graph.schema)
    if always := [name for name in names if name in disturbed and disturbed[name].all()]:
        notes.append(f"Every condition disturbs {listed(always, 8)}, so all rows were used there.")
    arrows = sorted((_as_drawn(graph) if graph.draws else graph).to_dag().directed)
    place = {name: at for at, name in enumerate(names)}
    given: dict[str, list[int]] = {name: [] for name in names}
    for tail, head in arrows:
        given[head].append(place[tail])
    parents = tuple(map(tuple, given.values()))
    dag, rng = dag_of(schema, parents), np.random.default_rng(seed)
    if smoothing is not None:
        dag.limited(max_entries)
    left_out = {place[v]: rows for v, rows in disturbed.items() if v in place and v not in always}
    described, tabular = families(schema, parents), all(dag.sizes) and dag.entries <= max_entries
    if tabular and not left_out:
        nodes = _by_em(dag, described, np.array(columns), smoothing, max_work, rng)
    else:
        nodes = _by_draws(dag, described, columns, left_out, smoothing, rng)
    if tabular:
        nodes = [*map(_as_table, described, nodes)]
    chosen = tuple(arrow for arrow in arrows if arrow not in graph.directed)
    for sentence in (*_direction_notes(chosen, graph), *notes):
        warnings.warn(sentence, stacklevel=3)
    return Joint(schema, parents, tuple(nodes), chosen=chosen)


def _as_drawn(graph: Graph) -> Graph:
    """The graph with its open edges directed as in the posterior's draw that agrees best with it.

    Each direction may be in doubt, and yet few combinations of them fit the data.
    """
    loose = {*graph.undirected, *((b, a) for a, b in graph.undirected)}
    wanted = loose | graph.directed
    colliders = {own: triples_of(own, own).colliders for own in graph.draws}
    counts = Counter(triple for own in graph.draws for triple in colliders[own])

    def agreement(drawn: frozenset[Pair]) -> float:
        # A collider counts against a draw if most others lack it.
        usual = sum(2 * counts[triple] - len(graph.draws) for triple in colliders[drawn])
        return len(drawn & wanted) - len(drawn - wanted) + usual / len(graph.draws)

    best = max(graph.draws, key=agreement)
    children: dict[str, set[str]] = {node: set() for node in graph.nodes}
    for tail, head in (*graph.directed, *sorted(loose & best)):
        if (tail, head) not in loose or tail not in reach([head], children.__getitem__):
            children[tail].add(head)
    arrows = frozenset((a, b) for a in children for b in children[a])
    return Graph(nodes=graph.nodes, directed=arrows, undirected=graph.undirected)


def _is_plain(family: Family, rows: int, smoothing: float | None) -> bool:
    """Whether the node is a table of smoothed counts."""
    *parents, own = (len(column.levels) for column in family)
    most = max(FEW_COMBINATIONS, rows / ENOUGH_ROWS) if smoothing is None else math.inf
    return own > 0 and 0 < math.prod(parents) <= most and len(parents) < 60


def _by_em(
    dag: Dag,
    described: Sequence[Family],
    codes: Codes,
    smoothing: float | None,
    max_work: float,
    rng: np.random.Generator,
) -> list[Node]:
    """Nodes for labels. One whose table would be large gets a smoother form."""
    tables = [*_em(dag, codes, SMOOTHING if smoothing is None else smoothing, max_work)]
    large = [node for node in dag.nodes if not _is_plain(described[node], len(codes.T), smoothing)]
    needed = np.isin(dag.nodes, [member for node in large for member in dag.family(node)])
    if (wanted := (codes == MISSING) & needed[:, None]).any():
        codes = fill_tables(Engine(dag, tables), codes, wanted, rng)
    return [
        fit_family(family, [*codes[[*dag.family(node)]]])
        if node in large
        else TableNode.of(family, tables[node])
        for node, family in enumerate(described)
    ]


def _as_table(family: Family, node: Node) -> Node:
    """A label's form spelt out, so that answers are exact."""
    if not isinstance(node, LabelNode):
        return node
    shape = [len(column.levels) for column in family]
    combinations = np.indices(shape[:-1], np.int16).reshape(len(shape) - 1, -1)
    blocks = np.array_split(combinations, 1 + len(combinations.T) // 100_000, axis=1)
    chances = np.hstack([node.chances([*block], len(block.T)) for block in blocks])
    return TableNode.of(family, chances.T.reshape(shape))


def _by_draws(
    dag: Dag,
    described: Sequence[Family],
    columns: Values,
    left_out: Mapping[int, Matrix],
    smoothing: float | None,
    rng: np.random.Generator,
) -> list[Node]:
    """Fit the nodes and draw the gaps under them, in turns (stochastic EM).

    In the rows that are ``left_out`` for it, a node did not follow its parents.
    """

    def fit(node: int) -> Node:
        rows = ~left_out[node] if node in left_out else slice(None)
        family, values = described[node], [columns[member][rows] for member in dag.family(node)]
        if not _is_plain(family, len(values[0]), smoothing):
            return fit_family(family, values)
        counts = count(values, dag.shape(node)) + (SMOOTHING if smoothing is None else smoothing)
        return TableNode.of(family, normalise(counts))

    hidden, members = hidden_cells(columns), [*map(dag.family, dag.nodes)]
    gaps = {node: np.flatnonzero(own) for node, own in enumerate(hidden) if own.any()}
    for node, rows in gaps.items():
        columns[node][rows] = rng.choice(columns[node][~hidden[node]], len(rows))
    # A flexible node would bend to suit those cells, and keep them. So they are first drawn from
    # the rows in which they are seen.
    for node in [*gaps] * 2:
        near = [columns[at] for at in (*_neighbours(dag, node), node)]
        draw_from_seen_rows(near, (), hidden[node], rng)
    nodes = {node: fit(node) for node in dag.nodes}
    # A column with more gaps needs more turns to forget how they were first filled.
    for _ in range(3 + round(24 * hidden.mean(axis=1).max()) if gaps else 0):
        for _ in range(2):
            redraw_gaps(nodes, members, columns, gaps, rng, left_out)
        nodes |= {own[-1]: fit(own[-1]) for own in members if not gaps.keys().isdisjoint(own)}
    return [*nodes.values()]


def _neighbours(dag: Dag, node: int) -> list[int]:
    """A few of its children, its parents and its children's other parents."""
    others = (at for child in dag.children[node] for at in dag.parents[child] if at != node)
    return [*dict.fromkeys([*dag.children[node], *dag.parents[node], *others])][:PREDICTORS]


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


def _direction_notes(chosen: Edges, graph: Graph) -> Iterator[str]:
    if opened := [f"{a} -> {b}" for a, b in chosen if (a, b) in graph.undirected]:
        yield (
            f"Chose a direction for {len(opened):,} edge(s) that had none: {listed(opened, 8)}. "
            "Do not read these as causes."
        )
    if turned := [f"{a} -> {b}" for a, b in chosen if (a, b) not in graph.undirected]:
        yield f"Turned {len(turned):,} arrow(s) to break a cycle, into {listed(turned, 8)}."
