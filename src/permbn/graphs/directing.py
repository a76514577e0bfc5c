"""Directing every edge of a partially directed graph (Dor and Tarsi, 1992)."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import combinations
from typing import Any

from permbn.graphs.pairs import Pair


def find_cycle(arrows: Iterable[tuple[Any, Any]]) -> list[Any]:
    """The nodes along a cycle, from one back to itself, if the arrows close any."""
    sorter: TopologicalSorter[Any] = TopologicalSorter()
    for tail, head in arrows:
        sorter.add(head, tail)
    try:
        sorter.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []


def sinks_first(
    nodes: Sequence[str], directed: Iterable[Pair], undirected: Iterable[Pair]
) -> list[str]:
    """An order of the nodes. Directing each edge from its later to its earlier end gives a DAG.

    If some order keeps all the arrows and makes no new collider, this is one. Otherwise each step
    takes the node that turns the fewest arrows, and then makes the fewest colliders.
    """
    parents, children, loose = ({node: set[str]() for node in nodes} for _ in range(3))
    for a, b in directed:
        children[a].add(b)
        parents[b].add(a)
    for a, b in undirected:
        loose[a].add(b)
        loose[b].add(a)

    def harm(node: str) -> tuple[int, int]:
        if not loose[node]:
            return len(children[node]), 0
        colliders = sum(
            (a in loose[node] or b in loose[node])
            and not (a in parents[b] or a in children[b] or a in loose[b])
            for a, b in combinations(parents[node] | loose[node], 2)
        )
        return len(children[node]), colliders

    harms, order = {node: harm(node) for node in sorted(nodes, reverse=True)}, []
    while harms:
        order.append(sink := min(harms, key=harms.__getitem__))
        del harms[sink]
        neighbours = parents[sink] | children[sink] | loose[sink]
        for node in neighbours:
            for ends in (parents, children, loose):
                ends[node].discard(sink)
        harms.update({node: harm(node) for node in neighbours})
    return order
