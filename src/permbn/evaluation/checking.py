"""Whether data contradicts a graph."""

import math
import warnings
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from permbn.data.dataset import Data, all_names
from permbn.data.schema import Declared
from permbn.errors import InputError, listed
from permbn.graphs.graph import Graph
from permbn.graphs.implications import Independence, as_dag, implied_independences, new_colliders
from permbn.independence.auto import AUTO
from permbn.independence.builtin import Moments, Permutation
from permbn.independence.kernels.procedures import ANSWER, Answer
from permbn.independence.mixed import Mixed
from permbn.independence.multiplicity import holm
from permbn.independence.tester import Tester, Tests
from permbn.networks.conversion import GraphLike, as_graph
from permbn.reading.reader import as_tables

#: A p-value just small enough to reject the graph should rest on this many extreme permutations.
HITS = 10
#: The permutations shared by all the p-values to be confirmed, and the fewest that one gets. When
#: so many tests fail that each gets few, the graph is rejected anyway.
BUDGET, FEWEST = 500_000, 200


class CheckWarning(UserWarning):
    """The graph could not be checked just as it was given."""


def check_graph(
    data: Data,
    graph: GraphLike,
    *,
    test: Tests = AUTO,
    alpha: float = 0.05,
    combine: str | None = None,
    seed: int = 0,
    kinds: Declared = None,
) -> pd.DataFrame:
    """Test the independences that a graph implies, and list the worst first.

    Given its parents, each node is tested against every other node but its descendants. The
    data contradicts the graph if any ``adjusted_p`` is at most alpha, and the first row is then
    the likeliest place for a missing edge. No test can show that an edge is needless.

    Args:
        data: as for `ci_test`. Columns that the graph lacks are left out.
        graph: anything that `as_graph` takes. Undirected edges are directed as by `Graph.to_dag`,
            with a warning if that makes a new collider. A node that the data lacks counts as
            unobserved, with a warning. A graph that allows hidden causes is refused.
        test, combine, seed, kinds: as for `ci_test`.
        alpha: the level at which you will read ``adjusted_p``. On labels, the default test
            approximates a permutation test, and with rare levels its smallest p-values can be too
            small. So those that would reject at this level are confirmed by real permutations.

    Returns:
        A frame with a row for each test. Its columns are ``x``, ``y``, ``given`` (a tuple),
        ``p_value``, ``adjusted_p`` by Holm's method, and ``undecidable``. An undecidable test could
        not have shown dependence. It comes last with p-values of 1, and is not adjusted for.
        ``attrs["notes"]`` has sentences on what was left out or assumed, and on reading the result.

    References:
        Holm (1979), A simple sequentially rejective multiple test procedure.

    Example:
        This graph lacks the edge from ``smoke`` to ``bronc``:

        >>> import permbn
        >>> graph = permbn.Graph(nodes=["smoke", "lung", "bronc"], directed=[("smoke", "lung")])
        >>> table = permbn.check_graph(permbn.sample("asia", 2000), graph)
        >>> table.loc[0, ["x", "y"]].tolist(), bool(table.loc[0, "adjusted_p"] <= 0.05)
        (['bronc', 'smoke'], True)
    """
    graph, tables = as_graph(graph), as_tables(data)
    if not graph.nodes:
        raise InputError("The graph has no nodes.")
    dag, observed = as_dag(graph), observed_nodes(measured(graph), all_names(tables))
    tester = Tester(
        tables, test=test, alpha=alpha, seed=seed, combine=combine, only=observed, kinds=kinds
    )
    doubts = list(_doubts(graph, dag, observed))
    for doubt in doubts:
        warnings.warn(doubt, CheckWarning, 2)
    claims = list(implied_independences(dag, set(observed)))
    _require_resolution(tester, len(claims), alpha)
    answers = _answer(tester, claims)
    decided = answers["performed"] & ~answers["undecidable"]
    p_values = np.where(decided, answers["p_value"], 1.0)
    failed = np.flatnonzero(decided)[holm(p_values[decided]) <= alpha]
    if suspects := [at for at in failed if _is_smoothed(tester, claims[at])]:
        draws = min(math.ceil(HITS * decided.sum() / alpha), max(BUDGET // len(suspects), FEWEST))
        sampled = _sample(tester, [claims[at] for at in suspects], draws, combine, seed)
        p_values[suspects] = np.fmax(p_values[suspects], sampled)
    adjusted = np.ones(len(claims))
    adjusted[decided] = holm(p_values[decided])
    table = pd.DataFrame(claims, columns=Independence._fields)
    table = table.assign(p_value=p_values, adjusted_p=adjusted, undecidable=~decided)
    advice = _advice(graph, not decided.all(), bool((adjusted <= alpha).any()))
    table.attrs["notes"] = [*left_out(graph, all_names(tables)), *doubts, *advice]
    # The logarithm orders the p-values that underflow.
    return table.iloc[np.lexsort([answers["log_p"], p_values, ~decided])].reset_index(drop=True)


def measured(graph: Graph) -> list[str]:
    """The nodes that may have a column, as they are not marked as unobserved."""
    return [node for node in graph.nodes if node not in graph.latent]


def left_out(graph: Graph, columns: Collection[str]) -> Iterator[str]:
    """The note on the columns that a check does not use, if there are any."""
    if unused := sorted(set(columns).difference(measured(graph))):
        yield f"Not in the graph, so left out: {listed(unused, 10)}."


def _doubts(graph: Graph, dag: Any, observed: Collection[str]) -> Iterator[str]:
    if absent := sorted(set(measured(graph)).difference(observed)):
        yield f"Not in the data, so taken as unobserved: {listed(absent)}."
    if made := ["{} -> {} <- {}".format(*path) for path in new_colliders(graph, dag)]:
        yield (
            "The undirected edges cannot be directed without a new collider. A failure near "
            f"these may come from that choice: {listed(made, 5)}."
        )


def _advice(graph: Graph, undecidable: bool, failed: bool) -> Iterator[str]:
    if graph.undirected:
        yield f"{len(graph.undirected):,} undirected edge(s) were given a direction for the check."
    if undecidable:
        yield "An undecidable test could not have shown dependence, so it does not count as passed."
    if failed:
        yield (
            "A failure means a missing edge, a wrong direction or a hidden cause. One such fault "
            "can fail many tests, so mend the graph for the top line and check again."
        )
    else:
        yield (
            "Passing does not prove a graph: the check cannot find a needless edge, and may "
            "overlook a missing edge that is weak."
        )


def observed_nodes(nodes: Sequence[str], columns: Collection[str]) -> list[str]:
    """The nodes that have a column. A misspelt name must not pass for an unobserved node."""
    absent = sorted(set(nodes).difference(columns))
    spare = {name.casefold(): name for name in sorted(set(columns).difference(nodes))}
    for node in absent:
        if near := get_close_matches(node.casefold(), spare, n=1, cutoff=0.8):
            raise InputError(
                f"The graph has {node!r} and the data has {spare[near[0]]!r}. Spell them alike "
                "or, if the node is unobserved, leave that column out."
            )
    if absent and len(nodes) - len(absent) < 2:
        raise InputError(
            f"The data lacks the graph's nodes {listed(absent, 8)}, which leaves nothing to test. "
            f"Its columns are {listed(columns, 8)}."
        )
    return sorted(set(nodes).difference(absent))


def _require_resolution(tester: Tester, count: int, alpha: float) -> None:
    """Refuse a test that cannot reach the adjusted level, as it would pass any graph."""
    for test in tester.tests:
        if not test.gives_p_value:
            raise InputError(
                "A check needs p-values, and this test only decides, as PGA and PXA do. "
                "Use the default test."
            )
        if isinstance(test, Permutation) and test.permutations < count / alpha:
            raise InputError(
                f"{test.permutations:,} permutations are too few to reject one of {count:,} "
                f"independences. Use at least {math.ceil(count / alpha):,}, or the default test."
            )


def _answer(tester: Tester, claims: Sequence[Independence]) -> Answer:
    position = {name: index for index, name in enumerate(tester.names)}
    answers, depths = np.zeros(len(claims), ANSWER), np.array([len(each.given) for each in claims])
    for depth in np.unique(depths):
        rows = np.flatnonzero(depths == depth).tolist()
        queries = [[position[name] for name in claims[row].columns] for row in rows]
        answers[rows] = tester.answer(np.array(queries))
    return answers


def _is_smoothed(tester: Tester, claim: Independence) -> bool:
    """Whether the p-value is a curve fitted to a permutation distribution."""
    if all(isinstance(test, Moments) for test in tester.tests):
        return True
    # Mixed is PGM unless a column holds numbers, or X or Y has more than two ordered levels.
    return all(isinstance(test, Mixed) for test in tester.tests) and not any(
        any(name in data.numbers for name in claim.columns)
        or any(len(data.scales.get(name, ())) > 2 for name in (claim.x, claim.y))
        for data in tester.datasets
    )


def _sample(
    tester: Tester, claims: Sequence[Independence], draws: int, combine: str | None, seed: int
) -> Answer:
    """The share of permuted tables that are as extreme as the data, which may be 0."""
    names = {name for claim in claims for name in claim.columns}
    tests = [
        Permutation(statistic=getattr(test, "statistic", "g"), permutations=draws, add_one=False)
        for test in tester.tests
    ]
    sampler = Tester(tester.datasets, test=tests, seed=seed, combine=combine, only=sorted(names))
    return _answer(sampler, claims)["p_value"]
