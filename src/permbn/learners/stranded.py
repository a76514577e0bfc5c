"""Variables that a graph shows as independent of all others, though they plainly are not."""

import math
from typing import TYPE_CHECKING

import numpy as np

from permbn.data.dataset import EVERY_KIND, Data, all_names, encode_all
from permbn.data.schema import Declared
from permbn.errors import require_known
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Knowledge
from permbn.independence.mixed import Mixed
from permbn.independence.tester import Tester
from permbn.reading.reader import as_tables

if TYPE_CHECKING:
    from permbn.networks.conversion import GraphLike

#: A dependence is strong if its p-value, times the number of pairs tested, is below this.
STRONG = 1e-5


def stranded(
    data: Data, graph: "GraphLike", *, knowledge: Knowledge | None = None, kinds: Declared = None
) -> dict[str, str]:
    """Find the variables that have no edge in ``graph``, yet depend strongly on another.

    A learner can lose all of a variable's edges when each of its neighbours makes the others look
    needless. That happens with two roundings of one quantity, or many items with one hidden cause.
    Each variable without an edge is tested against every other with `Mixed`, given nothing, in
    each data set on its own. An edge between copies counts as none. For variables that have lost
    only some of their edges, use `check_graph`.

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
    names = sorted(graph.nodes)
    group = {name: name for name in names} | {name: own[0] for own in graph.copies for name in own}
    joined = {group[name] for a, b in graph.skeleton if group[a] != group[b] for name in (a, b)}
    alone = np.array([group[name] not in joined for name in names])
    if not alone.any():
        return {}
    _, allowed, _ = (knowledge or Knowledge()).constraints(names)
    groups = np.unique([group[name] for name in names], return_inverse=True)[1]
    wanted = np.triu(allowed & (alone | alone[:, None]) & (groups != groups[:, None]))
    tables = as_tables(data)
    require_known("column", names, all_names(tables))
    datasets = encode_all(tables, [EVERY_KIND] * len(tables), names, kinds)
    datasets = [dataset for dataset in datasets if len(dataset.names) > 1]
    log_p = np.zeros(wanted.shape, np.float32)
    for dataset in datasets:
        tester = Tester(dataset, test=Mixed())
        at = np.searchsorted(names, tester.names)
        # A row of pairs at a time, because a wide table has millions.
        for x, node in enumerate(at):
            if len(ys := np.flatnonzero(wanted[node, at])):
                answers = tester.answer(np.column_stack([np.full_like(ys, x), ys]))
                found = np.where(answers["performed"], answers["log_p"], 0)
                log_p[node, at[ys]] = np.fmin(log_p[node, at[ys]], found)
    log_p = np.minimum(log_p, log_p.T)
    strong = log_p.min(axis=1) < math.log(STRONG / max(1, wanted.sum() * len(datasets)))
    return {names[node]: names[log_p[node].argmin()] for node in np.flatnonzero(alone & strong)}
