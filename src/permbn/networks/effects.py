"""What setting one variable does to another, over the directions that a graph leaves open."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import networkx as nx
import numpy as np
import pandas as pd

from permbn.data.encoding import MISSING
from permbn.data.schema import Declared
from permbn.errors import (
    InputError,
    about,
    listed,
    require_integer,
    require_known,
    require_probability,
)
from permbn.graphs.graph import Graph
from permbn.networks.adjustment import adjust
from permbn.networks.conversion import GraphLike, as_graph
from permbn.networks.fitting import BINS, Source, cut_notes, in_groups
from permbn.networks.network import Network, load_graph
from permbn.numerics.seeds import derive_seed

MAX_PARENT_SETS = 256
ASSUMPTION = (
    "This assumes that the graph is right and that there is no hidden common cause: nothing left "
    "out of the table affects two of its variables. The interval covers only sampling error."
)
# How the parent sets' answers combine into each column.
_COLUMNS = {
    "lowest": np.min,
    "highest": np.max,
    "ci_low": np.min,
    "ci_high": np.max,
    "unsupported": np.max,
}


class EffectWarning(UserWarning):
    """A caution about an effect. The result's ``notes`` have it too."""


def effect(
    frame: Source,
    graph: GraphLike,
    cause: str,
    outcome: str,
    *,
    confidence: float = 0.95,
    resamples: int = 1000,
    bins: int = BINS,
    kinds: Declared = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Estimate how probable each outcome would be if the cause were set to each of its levels.

    That is P(outcome = y | do(cause = x)). **It assumes that the graph is right, and that there is
    no hidden common cause.** The rows are grouped by the values of the cause's parents, and the
    outcome's share at each level of the cause is averaged over the groups. If the cause has
    undirected edges, each set of parents that they allow gives an estimate, and the answer is
    their range. Missing cells are taken to be missing at random, and handled by EM.

    Args:
        frame: a frame or a file, with columns for the cause, its possible parents and the outcome.
        graph: anything that `as_graph` takes. Its arrows are taken as known, except those that
            `Network.fit` chose.
        cause, outcome: the names of two nodes.
        confidence: the level of the interval.
        resamples: how many random weightings of the rows give the interval.
        bins: a column of numbers is cut into this many groups, of about equal size.
        kinds: says of some columns whether they hold numbers or labels, as for `Schema.infer`.
        seed: fixes the resamples.

    Returns:
        A frame with a row for each level of ``cause`` and of ``outcome``. ``lowest`` and
        ``highest`` are the extremes of the estimates, and ``ci_low`` and ``ci_high`` those of their
        intervals. ``unsupported`` is the share of rows in groups where the cause never has that
        level; the bounds allow any outcome there, and a warning says so. The frame's ``attrs``
        has the ``parent_sets`` and the ``notes``.

    References:
        Maathuis, Kalisch and Bühlmann (2009), Estimating high-dimensional intervention effects
        from observational data.

    Example:
        Smoking doubles the probability of bronchitis:

        >>> import permbn
        >>> table = permbn.effect(permbn.sample("asia", 5000), "asia", "smoke", "bronc")
        >>> table[table["outcome"] == "yes"].round(2)
          cause outcome  lowest  highest  ci_low  ci_high  unsupported
        0   yes     yes     0.6      0.6    0.58     0.62          0.0
        2    no     yes     0.3      0.3    0.29     0.32          0.0
    """
    require_probability("confidence", confidence)
    require_integer("resamples", resamples, 1)
    require_integer("seed", seed, 0)
    cause, outcome, known = str(cause), str(outcome), open_graph(graph)
    names = needed_columns(known, cause, outcome)
    sets = parent_sets(known, cause)
    schema, codes = in_groups(frame, names, bins, kinds)
    x, y = (column.levels for column in schema.columns[:2])
    if constant := [each.name for each in schema.columns[:2] if len(each.levels) == 1]:
        raise InputError(f"Column {constant[0]!r} is constant, so the data can show no effect.")
    answers = []
    for parents in sets:
        columns = codes[[0, 1, *map(names.index, parents)]]
        sizes = len(x), len(y)
        if outcome in parents:
            # Setting the cause cannot change its own parent.
            columns, sizes = np.stack([np.zeros_like(codes[1]), codes[1]]), (1, len(y))
        own_seed = derive_seed(int(seed), "effect", cause, outcome, parents)
        with about(f"Cannot adjust for {listed(parents)}"):
            answers.append(adjust(columns, sizes, resamples, confidence, own_seed))
    table = pd.MultiIndex.from_product([x, y], names=["cause", "outcome"]).to_frame(index=False)
    for column, extreme in _COLUMNS.items():
        values = [np.broadcast_to(getattr(each, column), (len(x), len(y))) for each in answers]
        table[column] = extreme(values, axis=0).ravel()
    cautions = [*_positivity(table, cause), *cut_notes(schema)]
    for sentence in cautions:
        warnings.warn(sentence, EffectWarning, stacklevel=2)
    gaps = int((codes == MISSING).any(axis=0).sum())
    notes = [*cautions, *_remarks(known, cause, outcome, sets, gaps), ASSUMPTION]
    table.attrs = {"parent_sets": sets, "notes": notes}
    return table


def open_graph(source: GraphLike) -> Graph:
    """`as_graph`, without the directions that `Network.fit` had to choose."""
    loaded = load_graph(source)
    if not isinstance(loaded, Network):
        return loaded
    graph, chosen = as_graph(loaded), frozenset(loaded.chosen)
    return replace(graph, directed=graph.directed - chosen, undirected=chosen)


def needed_columns(graph: Graph, cause: str, outcome: str) -> tuple[str, ...]:
    """The cause, the outcome, and the nodes that may be parents of the cause."""
    require_known("node", [cause, outcome], graph.nodes)
    if cause == outcome:
        raise InputError("The cause and the outcome must be two different nodes.")
    others = {name for parents in parent_sets(graph, cause) for name in parents} - {outcome}
    return (cause, outcome, *sorted(others))


def parent_sets(graph: Graph, cause: str) -> list[tuple[str, ...]]:
    """The cause's parents, for each way to direct its edges with no new collider at it."""
    arrows = nx.DiGraph(list(graph.directed))
    arrows.add_nodes_from(graph.nodes)
    parents, below = set(arrows.pred[cause]), nx.descendants(arrows, cause)
    if parents & below:
        raise InputError(f"{cause!r} lies on a directed cycle. Turn or remove one of its arrows.")
    loose = _loose_neighbours(graph, cause)
    # A further parent must be adjacent to every other, or it would make a new collider.
    free = [a for a in loose - below if all((a, b) in graph.skeleton for b in parents)]
    among = nx.Graph(list(graph.skeleton)).subgraph(free)
    cliques: list[list[str]] = [[], *islice(nx.enumerate_all_cliques(among), MAX_PARENT_SETS)]
    if len(cliques) > MAX_PARENT_SETS:
        raise InputError(
            f"{cause!r} has over {MAX_PARENT_SETS} possible sets of parents. Direct some of its "
            "edges with background knowledge."
        )
    # The neighbours left out become children, so an arrow from one to a parent closes a cycle.
    valid = [
        tuple(sorted(parents.union(clique)))
        for clique in cliques
        if not any(arrows.has_edge(a, b) for a in loose.difference(clique) for b in clique)
    ]
    return sorted(valid, key=lambda each: (len(each), each))


def _loose_neighbours(graph: Graph, node: str) -> set[str]:
    return {end for pair in graph.undirected if node in pair for end in pair} - {node}


def _positivity(table: pd.DataFrame, cause: str) -> Iterator[str]:
    shares = table.groupby("cause", sort=False)["unsupported"].max()
    if lacking := [f"{cause}={level} ({share:.1%})" for level, share in shares.items() if share]:
        yield (
            "Positivity fails: for some values of its parents, the cause never has these levels: "
            f"{listed(lacking, 8)}. Each percentage is the share of rows with such values. The "
            "bounds allow any outcome in those rows."
        )


def _remarks(
    graph: Graph, cause: str, outcome: str, sets: list[tuple[str, ...]], gaps: int
) -> Iterator[str]:
    if children := sorted(_loose_neighbours(graph, cause).difference(*sets)):
        yield (
            f"The undirected edges to {listed(children, 8)} are taken to point away from {cause}, "
            "as the other way would make a new collider or a cycle."
        )
    if any(outcome in parents for parents in sets):
        yield (
            f"Where {outcome} is a parent of {cause}, setting {cause} changes nothing, and the "
            f"estimate is the overall share of each level of {outcome}."
        )
    elif not nx.has_path(graph.to_networkx(), cause, outcome):
        yield (
            f"No path leads from {cause} to {outcome}, so the graph implies no effect. A clear "
            "difference here means that it lacks an edge or has an arrow the wrong way."
        )
    if gaps:
        yield (
            f"{gaps:,} row(s) have missing cells in the columns used. EM takes them to be missing "
            "at random, given the rest of those columns."
        )
