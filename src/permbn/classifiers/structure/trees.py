"""A classifier's structure: learned by name, or given as edges or an adjacency matrix."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from permbn.classifiers.network import CLASS, limited, parents_from_matrix
from permbn.classifiers.structure.ordering import TIE, order_by_information
from permbn.classifiers.structure.pairs import Pairs
from permbn.classifiers.structure.rate import RateSearch
from permbn.errors import InputError, unknown
from permbn.networks.dag import Codes, Dag, Floats, Parents

# TAN-CR keeps the table of every possible edge, at 8 bytes an entry.
MAX_CANDIDATE_ENTRIES = 200_000_000

# From a feature to its parent among the features, both numbered as in Pairs.
Tree = dict[int, int]


def tan_cmi(pairs: Pairs) -> Tree:
    """The maximum spanning tree on I(Xi; Xj | class), grown from the first feature (Prim)."""
    count = len(pairs.nodes)
    outside, weights, nearest = np.ones(count, bool), np.full(count, -1.0), np.zeros(count, int)
    tree, newest = {}, 0
    for _ in range(count - 1):
        outside[newest] = False
        information = pairs.conditional_information(newest)
        closer = information > weights + TIE
        weights[closer], nearest[closer] = information[closer], newest
        newest = int((outside & (weights >= weights[outside].max() - TIE)).argmax())
        tree[newest] = int(nearest[newest])
    return tree


def tan_omi_cr(pairs: Pairs) -> Tree:
    """Join the first two features in order; each later one gets its best earlier parent, if any."""
    order, search = order_by_information(pairs), RateSearch(pairs)
    tree = {order[1]: order[0]}
    search.add(order[1], search.changes(order[1]), order[0])
    for position, child in enumerate(order[2:], start=2):
        changes, ranking = search.changes(child), (-_strengths(pairs, child)).argsort(kind="stable")
        earlier = ranking[np.isin(ranking, order[:position])]
        gain, parent = search.best_parent(child, changes, earlier, np.ones_like(earlier))
        if gain:
            tree[child] = parent
            search.add(child, changes, parent)
    return tree


def tan_cr(pairs: Pairs) -> Tree:
    """Keep adding the edge that most raises the training classification rate, while one does."""
    pairs.require_room(int(pairs.starts[-1]), MAX_CANDIDATE_ENTRIES)
    search, roots = RateSearch(pairs), np.arange(len(pairs.nodes))
    changes = {child: search.changes(child) for child in roots.tolist()}
    strengths = np.array([_strengths(pairs, child) for child in changes])
    # ranks[child, parent] is the edge's place among those of equal gain.
    ranks = (-strengths).argsort(axis=None, kind="stable").argsort().reshape(strengths.shape)
    rankings = ranks.argsort(axis=1)
    promise = dict.fromkeys(changes, 0)
    tree: Tree = {}
    while True:
        best_gain, best_rank = 0, -1
        # The sooner a good edge is found, the sooner the others are abandoned.
        for child in sorted(changes, key=promise.__getitem__, reverse=True):
            allowed = rankings[child][roots[rankings[child]] != child]
            needed = best_gain + (ranks[child, allowed] > best_rank)
            gain, parent = search.best_parent(child, changes[child], allowed, needed)
            if gain:
                best_gain, best_rank, edge = gain, ranks[child, parent], (child, parent)
                promise[child] = gain
        if not best_gain:
            return tree
        child, parent = edge
        tree[child] = parent
        search.add(child, changes.pop(child), parent)
        roots[roots == child] = roots[parent]


def _strengths(pairs: Pairs, child: int) -> Floats:
    """Gains in rate are whole rows and often tie. Then the larger I(Xi; Xj | class) wins."""
    return np.round(pairs.conditional_information(child) / TIE)


LEARNERS: dict[str, Callable[[Pairs], Tree]] = {
    "tan-cmi": tan_cmi,
    "tan-omi-cr": tan_omi_cr,
    "tan-cr": tan_cr,
}


def build_dag(structure: Any, names: tuple[str, ...], sizes: tuple[int, ...], codes: Codes) -> Dag:
    """The network that the estimator's ``structure`` asks for."""
    if not isinstance(structure, str):
        return limited(Dag(names, sizes, _given_parents(structure, names)))
    if structure != "nb" and structure not in LEARNERS:
        raise unknown("structure", structure, ["nb", *LEARNERS])
    naive = limited(Dag(names, sizes, ((), *((CLASS,) for _ in names[1:]))))
    if structure == "nb" or sum(size > 1 for size in sizes[1:]) < 2:
        return naive
    pairs, parents = Pairs(naive, codes), list(naive.parents)
    for child, parent in LEARNERS[structure](pairs).items():
        parents[pairs.nodes[child]] = (CLASS, pairs.nodes[parent])
    return limited(replace(naive, parents=tuple(parents)))


def _given_parents(structure: Any, names: tuple[str, ...]) -> Parents:
    if sparse.issparse(structure):
        structure = structure.toarray()
    if hasattr(structure, "columns") and set(map(str, structure.columns)) == set(names):
        structure = structure.rename(index=str, columns=str).reindex(index=names, columns=names)
    if hasattr(structure, "__array__"):
        structure = np.asarray(structure).tolist()
    rows = list(structure) if isinstance(structure, Iterable) else [structure]
    if not all(isinstance(row, list | tuple | np.ndarray) for row in rows):
        raise InputError(
            "structure must be a learner's name, (parent, child) pairs or an adjacency matrix."
        )
    if any(isinstance(cell, str) for row in rows for cell in row):
        parents = _parents_from_edges(rows, names)
    else:
        parents = parents_from_matrix(np.array(rows, object), len(names))
    if not parents[CLASS] and not any(CLASS in given for given in parents):
        raise InputError(
            f"No edge touches the class, {names[CLASS]!r}, so no feature could inform it. "
            "Give the whole graph, with the edges from the class."
        )
    return parents


def _parents_from_edges(edges: list[Any], names: tuple[str, ...]) -> Parents:
    position = {"class": CLASS} | {name: node for node, name in enumerate(names)}
    parents: list[set[int]] = [set() for _ in names]
    for edge in edges:
        if len(edge) != 2:
            raise InputError(f"An edge is a (parent, child) pair, not {edge!r}.")
        for name in edge:
            if str(name) not in position:
                raise unknown("node", name, names)
        parents[position[str(edge[1])]].add(position[str(edge[0])])
    return tuple(tuple(sorted(given)) for given in parents)
