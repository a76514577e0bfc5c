"""Running any learner. Copies and background knowledge are handled here, once for all.

Copies are columns that are one-to-one recodings of each other. Each of two separates the other
from everything, so a learner would misplace their edges.
"""

import hashlib
import os
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from permbn.compiled import kernel
from permbn.data.counting import Floats
from permbn.data.dataset import Data, Dataset, all_names, as_tables
from permbn.data.encoding import MAX_LEVELS, MISSING, Codes
from permbn.errors import InputError, require_integer, require_jobs
from permbn.graphs.equivalence import Orientation, Triples, is_acyclic
from permbn.graphs.graph import Graph, named_pairs
from permbn.graphs.knowledge import Constraints, Knowledge
from permbn.learners.base import Learner

Copies = tuple[tuple[str, ...], ...]
COPIES_WARNING = "These columns are copies"
_NO_KNOWLEDGE = Knowledge()


def encode_for(learner: Learner, data: Data) -> list[Dataset]:
    """The data sets, with the kinds of column that the learner accepts."""
    tables = as_tables(data)
    all_names(tables)
    return list(map(Dataset.of, tables, learner.kinds_for(len(tables))))


def run_learner(
    learner: Learner, data: Data, knowledge: Knowledge | None, seed: int, jobs: int
) -> Graph:
    """See `permbn.learn`."""
    require_integer("seed", seed, 0)
    if not isinstance(knowledge, Knowledge | None):
        raise InputError(f"knowledge must be a permbn.Knowledge, not {type(knowledge).__name__}.")
    threads, datasets = count_threads(jobs), encode_for(learner, data)
    names, knowledge = all_names(datasets), knowledge or _NO_KNOWLEDGE
    constraints = knowledge.constraints(names)
    copies = find_copies(datasets, names, constraints) if learner.merge_copies else ()
    searched = set(names).difference(*(group[1:] for group in copies))
    if copies:
        listed = "; ".join(" = ".join(group) for group in copies)
        warnings.warn(f"{COPIES_WARNING}, and were merged: {listed}.", stacklevel=3)
        datasets, knowledge = [own.select(searched) for own in datasets], knowledge.about(searched)
    graph = learner.learn_all(datasets, knowledge, int(seed), threads)
    if not isinstance(graph, Graph) or not searched.issuperset(graph.nodes):
        raise InputError(f"{type(learner).__name__} must return a permbn.Graph on data.names.")
    whole = graph.nodes == names and len(graph.p_values) == len(graph.skeleton)
    if whole and knowledge is _NO_KNOWLEDGE and is_acyclic(graph.directed):
        return graph  # Nothing to add, which saves time in a small search.
    return _complete(graph, names, copies, constraints)


def count_threads(jobs: int) -> int:
    """The threads that ``jobs`` stands for: at most the cores, and all of them for -1."""
    require_jobs(jobs)
    # joblib sets this variable to each worker's share of the cores.
    cores = int(os.environ.get("NUMBA_NUM_THREADS") or os.cpu_count() or 1)
    return cores if jobs == -1 else min(jobs, cores)


def _complete(
    graph: Graph, names: tuple[str, ...], copies: Copies, constraints: Constraints
) -> Graph:
    """Join each copy to its stand-in, obey the knowledge, and leave no directed cycle."""
    required, allowed, banned = constraints
    position = {name: index for index, name in enumerate(names)}
    joined = [(first, other) for first, *others in copies for other in others]
    wanted = np.zeros_like(required)
    for a, b in (*graph.skeleton, *joined):
        wanted[position[a], position[b]] = wanted[position[b], position[a]] = True
    adjacent = wanted & allowed | required
    known = {(b, a) for a, b in np.argwhere(adjacent & banned).tolist()}
    found = {(position[a], position[b]) for a, b in graph.directed}
    # An edge that the learner left undirected stays so, unless the knowledge directs it.
    edges = [
        (a, b)
        for a, b in np.argwhere(np.triu(adjacent)).tolist()
        if banned[a, b] or banned[b, a] or (names[a], names[b]) not in graph.undirected
    ]
    orientation = Orientation(names, edges, Triples(), known, found)
    directed = frozenset((names[a], names[b]) for a, b in orientation.arrows)
    skeleton = frozenset(named_pairs(names, adjacent))
    unjoined = [
        f"{a} and {b} are copies, but their edge is forbidden; only one of them was searched."
        for a, b in sorted(map(sorted, joined))
        if not allowed[position[a], position[b]]
    ]
    return replace(
        graph,
        nodes=names,
        copies=copies,
        directed=directed,
        undirected=skeleton - directed - {(b, a) for a, b in directed},
        p_values={pair: graph.p_values.get(pair) for pair in sorted(skeleton)},
        conflicts=tuple(dict.fromkeys([*unjoined, *graph.conflicts, *orientation.conflicts])),
    )


def find_copies(
    datasets: Sequence[Dataset], names: Sequence[str], constraints: Constraints
) -> Copies:
    """Groups of columns that agree, up to labels, in every data set.

    A group's first member stands for it: the one with most required edges, then the fewest
    bans (so the earliest tier), then the first by name.
    """
    prints = list(map(_fingerprints, datasets))
    groups = defaultdict(list)
    for position, name in enumerate(names):
        key = tuple(table.get(name) for table in prints)
        if any(key):
            groups[key].append(position)
    required, allowed, banned = constraints

    def rank(node: int) -> tuple[int, int]:
        return -required[node].sum(), (banned[node] | ~allowed[node]).sum()

    ranked = (sorted(group, key=rank) for group in groups.values() if len(group) > 1)
    return tuple(tuple(names[node] for node in group) for group in ranked)


def _fingerprints(data: Dataset) -> dict[str, bytes]:
    """A digest of each column's pattern.

    It is empty for a constant and for labels that never repeat: any two of those are alike.
    """
    prints = {name: _fingerprint_numbers(values) for name, values in data.numbers.items()}
    numbers, pattern = np.empty(MAX_LEVELS, np.int16), np.empty(len(data), np.int16)
    for name, codes in zip(data.names, data.codes, strict=True):
        if _number_by_appearance(codes, numbers, pattern):
            prints[name] = hashlib.sha256(pattern.data).digest()
        prints.setdefault(name, b"")
    return prints


def _fingerprint_numbers(values: Floats) -> bytes:
    filled = values[~np.isnan(values)]
    if len(filled) < 3 or filled.min() == filled.max():
        return b""
    # Measurements are copies when they differ only in origin and unit.
    offsets = values - filled[0]
    scaled = (offsets / np.nanmax(abs(offsets))).round(6)
    scaled *= np.sign(scaled[np.argmax(abs(scaled) > 0)])
    # Adding 2 removes negative zeros, and leaves 0 free for a missing cell.
    return hashlib.sha256(np.nan_to_num(scaled + 2).tobytes()).digest()


@kernel
def _number_by_appearance(codes: Codes, numbers: Codes, pattern: Codes) -> bool:
    """Fill ``pattern``; return whether the column varies and yet repeats a value."""
    numbers[:] = MISSING
    levels, filled = 0, 0
    for row in range(len(codes)):
        code = codes[row]
        if code != MISSING and numbers[code] == MISSING:
            numbers[code] = levels
            levels += 1
        pattern[row] = MISSING if code == MISSING else numbers[code]
        filled += code != MISSING
    return 1 < levels < filled
