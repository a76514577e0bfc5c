"""A classifier's structure: learned by name, or given as edges or an adjacency matrix."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from permbn.classifiers.network import CLASS, MAX_ENTRIES, parents_from_matrix
from permbn.classifiers.structure.information import TIE, Pairs, order_by_information
from permbn.data.schema import Schema
from permbn.errors import InputError, require_known
from permbn.networks.dag import Dag, Integers, Parents
from permbn.networks.frequencies import without_zeros
from permbn.numerics.arrays import Codes, Floats
from permbn.numerics.compiled import jit, kernel

# TAN-CR keeps the table of every possible edge, at 8 bytes an entry.
MAX_CANDIDATE_ENTRIES = 200_000_000

# From a feature to its parent among the features, both numbered as in Pairs.
Tree = dict[int, int]
# Per row: its class's lead over each class, its class, the closest rival, the lead over that.
# Then the number of wrong rows, which come first.
Ranked = tuple[Floats, Codes, Integers, Floats, int]
# A row is right when its class leads by more than rounding could explain; a tie is an error.
LEAD = 1e-9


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
STRUCTURES = ("nb", *LEARNERS)


def build_dag(structure: Any, schema: Schema, codes: Codes) -> Dag:
    """The network that the estimator's ``structure`` asks for."""
    names, sizes = tuple(schema), tuple(len(column.levels) for column in schema.columns)
    if not isinstance(structure, str):
        return Dag(names, sizes, _given_parents(structure, names)).limited(MAX_ENTRIES)
    require_known("structure", [structure], STRUCTURES)
    naive = Dag(names, sizes, ((), *((CLASS,) for _ in names[1:]))).limited(MAX_ENTRIES)
    if structure == "nb" or sum(size > 1 for size in sizes[1:]) < 2:
        return naive
    pairs, parents = Pairs(naive, codes), list(naive.parents)
    for child, parent in LEARNERS[structure](pairs).items():
        parents[pairs.nodes[child]] = (CLASS, pairs.nodes[parent])
    return replace(naive, parents=tuple(parents)).limited(MAX_ENTRIES)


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
    if _are_edges(rows, names):
        parents = _parents_from_edges(rows, names)
    else:
        parents = parents_from_matrix(np.array(rows, object), len(names))
    if not parents[CLASS] and not any(CLASS in given for given in parents):
        raise InputError(
            f"No edge touches the class, {names[CLASS]!r}, so no feature could inform it. "
            "Give the whole graph, with the edges from the class."
        )
    return parents


def _are_edges(rows: list[Any], names: tuple[str, ...]) -> bool:
    """Numbers are edges too, if they come in pairs that name columns and make no square matrix."""
    cells = [cell for row in rows for cell in row]
    if any(isinstance(cell, str) for cell in cells):
        return True
    pairs = all(len(row) == 2 for row in rows) and not len(rows) == len(names) == 2
    return pairs and any(str(cell) in names for cell in cells)


def _parents_from_edges(edges: list[Any], names: tuple[str, ...]) -> Parents:
    position = {"class": CLASS} | {name: node for node, name in enumerate(names)}
    named = {str(end) for edge in edges for end in edge}
    # scikit-learn's wrappers take y's name away, and then the one name left over is the class's.
    if names[CLASS] == "class" and len(strangers := named.difference(names[1:])) == 1:
        position[strangers.pop()] = CLASS
    parents: list[set[int]] = [set() for _ in names]
    for edge in edges:
        if len(edge) != 2:
            raise InputError(f"An edge is a (parent, child) pair, not {edge!r}.")
        require_known("node", map(str, edge), position)
        parents[position[str(edge[1])]].add(position[str(edge[0])])
    return tuple(tuple(sorted(given)) for given in parents)


class RateSearch:
    """The rows' scores under the manual's ML tables, from naive Bayes on, as edges are added."""

    def __init__(self, pairs: Pairs) -> None:
        self.pairs = pairs
        self._alone = []
        prior = without_zeros(pairs.singles[0].sum(axis=0).astype(np.float64))
        self._scores = np.tile(np.log(prior), (len(pairs.classes), 1))
        for counts, size, values in zip(pairs.singles, pairs.sizes, pairs.values, strict=True):
            logs = np.zeros(counts.shape)
            logs[:size] = np.log(without_zeros(counts[:size].astype(np.float64), axis=0))
            self._alone.append(logs)
            self._scores += logs[values]
        self._rank()

    def changes(self, child: int) -> Floats:
        """What a parent adds to the scores: an array (parent's slot, child's slot, classes)."""
        pairs, size = self.pairs, self.pairs.sizes[child]
        logs = pairs.counts(child)
        logs[:, :size] = np.log(without_zeros(logs[:, :size], axis=1))
        logs[pairs.missing_slots] = 0
        changes: Floats = logs - self._alone[child]
        return changes

    def best_parent(
        self, child: int, changes: Floats, parents: Integers, needed: Integers
    ) -> tuple[int, int]:
        """The largest gain in right rows, and the first parent with it.

        A parent counts only if it gains its entry of ``needed``. If none does, (0, -1).
        """
        values, starts = self._values, self.pairs.starts
        return _best_parent(changes, starts, values, child, parents, self._hard, needed)

    def add(self, child: int, changes: Floats, parent: int) -> None:
        """Give the child this parent."""
        values = self.pairs.values
        self._scores += changes[self.pairs.starts[parent] + values[parent], values[child]]
        self._rank()

    def _rank(self) -> None:
        """Sort the rows by their lead, so that those which an edge can change come first."""
        rows, classes = np.arange(len(self._scores)), self.pairs.classes
        behind = self._scores[rows, classes][:, np.newaxis] - self._scores
        behind[rows, classes] = np.inf
        rivals = behind.argmin(axis=1)
        leads = behind[rows, rivals]
        order = leads.argsort()
        wrong = int(np.count_nonzero(leads <= LEAD))
        self._values = self.pairs.values.take(order, axis=1)
        self._hard = (behind[order], classes[order], rivals[order], leads[order], wrong)


@jit()
def _best_parent(
    changes: Floats,
    starts: Integers,
    values: Codes,
    child: int,
    parents: Integers,
    ranked: Ranked,
    needs: Integers,
) -> tuple[int, int]:
    _, classes, rivals, _, wrong = ranked
    width = changes.shape[2]
    own = values[child, :wrong].astype(np.int64) * width
    trues = (own + classes[:wrong]).astype(np.uint32)
    others = (own + rivals[:wrong]).astype(np.uint32)
    hopeful = np.empty(wrong + 1, np.uint32)
    best = (0, -1)
    for position, parent in enumerate(parents):
        needed = max(needs[position], best[0] + 1)
        table = changes[starts[parent] : starts[parent + 1]]
        count = _overtaking(
            table.reshape(-1), table[0].size, values[parent], trues, others, ranked[3], hopeful
        )
        if count >= needed:
            gain = _gain(table, values[parent], values[child], ranked, hopeful[:count], needed)
            if gain >= needed:
                best = (gain, parent)
    return best


@kernel
def _overtaking(
    table: Floats,
    stride: int,
    given: Codes,
    trues: Integers,
    rivals: Integers,
    leads: Floats,
    hopeful: Integers,
) -> int:
    """List the wrong rows whose class would pass its closest rival. Only they can turn right."""
    count = 0
    for row in range(len(trues)):
        first = np.uint64(given[row] * stride)
        hopeful[np.uint64(count)] = row
        count += leads[row] + (table[first + trues[row]] - table[first + rivals[row]]) > LEAD
    return count


@kernel
def _gain(
    table: Floats, given: Codes, own: Codes, ranked: Ranked, hopeful: Integers, needed: int
) -> int:
    """Rows won minus rows lost. Gives up as soon as that falls under ``needed``."""
    behind, classes, _, leads, wrong = ranked
    gain = 0
    for row in hopeful:
        gain += _is_right(table, given[row], own[row], behind, row, classes[row])
    for row in range(wrong, len(leads)):
        if gain < needed:
            break
        gain -= not _is_right(table, given[row], own[row], behind, row, classes[row])
    return gain


@kernel
def _is_right(table: Floats, given: int, own: int, behind: Floats, row: int, true: int) -> bool:
    i, j, m = np.uint64(given), np.uint64(own), np.uint64(row)
    threshold = LEAD - table[i, j, np.uint64(true)]
    right = True
    for c in range(table.shape[2]):
        right &= behind[m, c] - table[i, j, c] > threshold
    return right
