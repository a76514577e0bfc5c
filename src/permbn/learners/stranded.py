"""Variables that a graph shows as independent of all others, though they plainly are not."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from permbn.data.dataset import EVERY_KIND, Data, Dataset, all_names, encode_all
from permbn.data.schema import Declared
from permbn.errors import require_known
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Knowledge
from permbn.numerics.arrays import Matrix
from permbn.reading.reader import as_tables

if TYPE_CHECKING:
    from permbn.independence.tester import Tester
    from permbn.networks.conversion import GraphLike

#: A dependence is strong if its p-value, times the number of pairs tested, is below this.
STRONG = 1e-5
BATCH = 100_000


def stranded(
    data: Data, graph: "GraphLike", *, knowledge: Knowledge | None = None, kinds: Declared = None
) -> dict[str, str]:
    """Find the variables that have no edge in ``graph``, yet depend strongly on another.

    A learner can lose all of a variable's edges when each of its neighbours makes the others look
    needless. That happens with two roundings of one quantity, or many items with one hidden cause.
    Each variable without an edge is tested against every other with `Mixed`, given nothing, in
    each data set on its own. An edge to a copy or a computed column counts as none. Every learner
    looks for them, and keeps the result in ``graph.stranded``. For variables that have lost only
    some of their edges, use `check_graph`.

    Args:
        data, kinds: those from which the graph was learned.
        graph: anything that `as_graph` takes, such as the result of any learner.
        knowledge: a pair whose edge it forbids is not tested.

    Returns:
        A dict from each such variable to the one on which it depends most clearly.

    Example:
        >>> import permbn
        >>> graph = permbn.Graph(nodes=["smoke", "lung", "bronc"], directed=[("smoke", "lung")])
        >>> permbn.stranded(permbn.sample("asia", 1000), graph)
        {'bronc': 'smoke'}
    """
    if not isinstance(graph, Graph):
        # The readers of networks and graph files would slow the start of every `permbn learn`.
        from permbn.networks.conversion import as_graph

        graph = as_graph(graph)
    tables = as_tables(data)
    require_known("column", graph.nodes, all_names(tables))
    datasets = encode_all(tables, [EVERY_KIND] * len(tables), graph.nodes, kinds)
    names = sorted(graph.nodes)
    return find_stranded(datasets, graph, (knowledge or Knowledge()).constraints(names).allowed)


def stranded_in_search(
    tester: "Tester", dependent: Matrix, edges: Sequence[tuple[int, int]]
) -> dict[str, str]:
    """`stranded`, quickly, for a search that knows which pairs are ``dependent`` given nothing."""
    from permbn.independence.builtin import Asymptotic, Moments
    from permbn.independence.fisher_z import FisherZ
    from permbn.independence.mixed import Mixed
    from permbn.independence.tester import Tester

    alone = np.ones(len(dependent), bool)
    alone[[node for edge in edges for node in edge]] = False
    if not len(pairs := np.argwhere(dependent & alone[:, None]).astype(np.int32)):
        return {}
    # A test that draws permutations has no p-value so small.
    if not all(isinstance(test, Asymptotic | Moments | Mixed | FisherZ) for test in tester.tests):
        tester = Tester(tester.datasets, test="Mixed")
    log_p = tester.answer(pairs)["log_p"].astype(np.float32)
    strong = np.flatnonzero(log_p < math.log(STRONG / (alone.sum() * len(alone))))
    # The strongest comes last, and so stays.
    found = dict(pairs[strong[np.argsort(log_p[strong], kind="stable")[::-1]]].tolist())
    return {tester.names[node]: tester.names[found[node]] for node in sorted(found)}


def stranded_in_draws(graph: Graph) -> dict[str, str]:
    """`stranded`, without tests: a lone variable that has an edge in every drawn graph."""
    lone = set(graph.nodes).difference(*graph.skeleton)
    for arrows in graph.draws:
        lone = lone and lone.intersection(chain(*arrows))
    edges = graph.edge_probabilities or {}
    return {a: max(graph.nodes, key=lambda b: edges.get((a, b), 0)) for a in sorted(lone)}


def find_stranded(datasets: Sequence[Dataset], graph: Graph, allowed: Matrix) -> dict[str, str]:
    """`stranded`, among the pairs of the sorted nodes that are ``allowed``."""
    from permbn.independence.tester import Tester  # The default learner needs no tests.

    # Copies are one variable, and a computed column is none.
    names = sorted(graph.nodes)
    group = {name: name for name in names} | {name: own[0] for own in graph.copies for name in own}
    edges = ((group[a], group[b]) for a, b in graph.skeleton)
    found = ((a, b) for a, b in edges if a != b and a not in graph.computed.get(b, ()))
    joined = {name for a, b in found if b not in graph.computed.get(a, ()) for name in (a, b)}
    joined |= {source for name in joined for source in graph.computed.get(name, ())}
    searched = np.array([group[name] not in graph.computed for name in names])
    alone = searched & [group[name] not in joined for name in names]
    if not alone.any():
        return {}
    groups = np.searchsorted(names, [*group.values()])
    wanted = allowed & (alone | alone[:, None]) & (groups != groups[:, None])
    wanted = np.triu(wanted & searched & searched[:, None])
    limit = math.log(STRONG / max(1, int(wanted.sum()) * len(datasets)))
    log_p = np.zeros(wanted.shape, np.float32)
    for dataset in datasets:
        if len(dataset.names) < 2:
            continue
        tester, at = Tester(dataset, test="Mixed"), np.searchsorted(names, dataset.names)
        pairs = np.argwhere(wanted[np.ix_(at, at)]).astype(np.int32)
        # In batches, because a wide table has millions.
        for start in range(0, len(pairs), BATCH):
            answers = tester.answer(batch := pairs[start : start + BATCH])
            own, cells = np.where(answers["performed"], answers["log_p"], 0), (*at[batch.T],)
            log_p[cells] = np.fmin(log_p[cells], own)
    log_p = np.minimum(log_p, log_p.T)
    strong = alone & (log_p.min(axis=1) < limit)
    return {names[node]: names[log_p[node].argmin()] for node in np.flatnonzero(strong)}
