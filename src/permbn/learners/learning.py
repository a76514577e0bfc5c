"""Running any learner. Copies, computed columns and knowledge are handled here, once for all."""

import os
import warnings
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy as np

from permbn.data.dataset import Data, Dataset, all_names, encode_all, schema_of
from permbn.data.schema import Declared
from permbn.errors import InputError, listed, require_integer, require_jobs
from permbn.graphs.equivalence import Orientation, Triples, is_acyclic
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Constraints, Knowledge
from permbn.graphs.pairs import PairSet, SeparatingSets, named_pairs, upper_pairs
from permbn.independence.base import CITest
from permbn.independence.catalogue import AUTO, default_label
from permbn.learners.base import Learner
from permbn.learners.computed import Computed, find_computed
from permbn.learners.copies import Copies, find_copies
from permbn.learners.repeats import refuse_repeats
from permbn.learners.stranded import find_stranded
from permbn.learners.strengths import strength_fields
from permbn.learners.taming import tame
from permbn.reading.reader import as_tables
from permbn.writing.stored import plain

_NO_KNOWLEDGE = Knowledge()


class GraphWarning(UserWarning):
    """Something that the graph records too, so that its summary will say it."""


def encode_for(
    learner: Learner, data: Data, kinds: Declared = None, keep_rows: bool = False
) -> list[Dataset]:
    """The data sets, with the kinds of column that the learner accepts."""
    tables = as_tables(data)
    if len(tables) > 1:
        all_names(tables)  # Checks the limits on them all.
    datasets = encode_all(tables, learner.kinds_for(len(tables)), None, kinds)
    for table, dataset in zip(tables, datasets, strict=True):
        if not (keep_rows or isinstance(table, Dataset) or table.attrs.get("keep_rows")):
            refuse_repeats(dataset, table)
    return datasets


def run_learner(
    learner: Learner,
    data: Data,
    knowledge: Knowledge | None,
    seed: int,
    jobs: int,
    kinds: Declared = None,
    keep_rows: bool = False,
) -> Graph:
    """See `permbn.learn`."""
    require_integer("seed", seed, 0)
    if not isinstance(knowledge, Knowledge | None):
        raise InputError(f"knowledge must be a permbn.Knowledge, not {type(knowledge).__name__}.")
    threads, datasets = count_threads(jobs), encode_for(learner, data, kinds, keep_rows)
    names, knowledge = all_names(datasets), knowledge or _NO_KNOWLEDGE
    constraints = knowledge.constraints(names)
    origin: dict[str, Any] = {
        "schema": schema_of(datasets),
        "rows": sum(map(len, datasets)),
        "settings": _settings(learner, datasets) | {"seed": int(seed)},
    }
    if knowledge is not _NO_KNOWLEDGE:
        origin["settings"]["knowledge"] = plain(knowledge)
    datasets, oddities, remarks = _tamed(datasets, learner.tames and not keep_rows)
    copies, computed = (
        _redundant(datasets, names, constraints) if learner.merge_copies else ((), {})
    )
    searched = set(names).difference(computed, *(group[1:] for group in copies))
    parts, known = datasets, knowledge
    if copies or computed:
        formulas = computed if learner.keeps_computed else {}
        searched, known = _with_formulas(searched, knowledge, formulas)
        parts = [own.select(searched) for own in datasets]
    graph = learner.learn_all(parts, known, int(seed), threads)
    if not isinstance(graph, Graph) or not searched.issuperset(graph.nodes):
        raise InputError(f"{type(learner).__name__} must return a permbn.Graph on data.names.")
    whole = graph.nodes == names and len(graph.p_values) == len(graph.skeleton)
    # Most graphs need nothing added, which saves time in a small search.
    if computed or not (whole and knowledge is _NO_KNOWLEDGE and is_acyclic(graph.directed)):
        graph = _complete(graph, names, copies, computed, constraints)
    # PC has looked already, with the tests that it had at hand.
    looked = isinstance(graph.separating_sets, SeparatingSets)
    lost = graph.stranded if looked else find_stranded(datasets, graph, constraints.allowed)
    origin["remarks"] = (*oddities, *remarks, *graph.remarks)
    graph = replace(graph, stranded=lost, **origin, **strength_fields(graph, datasets))
    for doubt in (*oddities, *_doubts(graph)):
        warnings.warn(doubt, GraphWarning, 3)
    _warn_of_lost_freedom(copies, names, constraints)
    return graph


def _tamed(datasets: list[Dataset], wanted: bool) -> tuple[list[Dataset], list[str], list[str]]:
    """The data sets without what is wild, and sentences on their odd values and on lost rows."""
    if not wanted:
        return datasets, [], []
    tamed, oddities, counts = zip(*map(tame, datasets), strict=True)
    lost = [f"Left out {sum(counts):,} row(s) that lie far out in two or more columns."]
    return [*tamed], [*dict.fromkeys(chain(*oddities))], lost * any(counts)


def _with_formulas(
    searched: set[str], knowledge: Knowledge, computed: Computed
) -> tuple[set[str], Knowledge]:
    """The columns to search, now with those that have several sources, as children of those alone.

    Such a column can then be a parent. Left out, its effects would seem to need edges between them.
    """
    names = searched | {
        name for name, own in computed.items() if len(own) > 1 and searched >= {*own}
    }
    known, kept = knowledge.about(names), sorted(names - searched)
    required = [(source, name) for name in kept for source in computed[name]]
    others = [(own, name) for name in kept for own in sorted(names - {name, *computed[name]})]
    try:
        return names, replace(
            known,
            required_arrows=(*known.required_arrows, *required),
            forbidden_arrows=(*known.forbidden_arrows, *others),
        )
    except InputError:  # The user's own knowledge says otherwise.
        return searched, knowledge.about(searched)


def _redundant(
    datasets: list[Dataset], names: tuple[str, ...], constraints: Constraints
) -> tuple[Copies, Computed]:
    """The groups of copies, and the computed columns among those that remain."""
    copies = find_copies(datasets, names, constraints)
    if not any(data.numbers for data in datasets):
        return copies, {}
    kept = ~np.isin(names, [name for group in copies for name in group[1:]])
    banned = constraints.banned[np.ix_(kept, kept)]
    return copies, find_computed(datasets, [*compress(names, kept)], banned)


def _doubts(graph: Graph) -> Iterator[str]:
    if graph.copies:
        groups = "; ".join(" = ".join(group) for group in graph.copies)
        yield f"These columns are copies, and were merged: {groups}."
    if graph.computed:
        named = (f"{name} (from {', '.join(own)})" for name, own in graph.computed.items())
        yield f"These columns are computed, and were joined to their sources: {listed(named)}."
    if graph.gap_biased:
        named = (f"{a} and {b}" for a, b in sorted(graph.gap_biased))
        yield (
            "Dropping the rows with gaps, which depend on other columns, may be all that joins "
            f"{listed(named)}. The posterior learner keeps those rows."
        )
    if graph.stranded:
        named = (f"{name} (on {other})" for name, other in graph.stranded.items())
        yield (
            f"These variables have no edge, yet depend strongly on others: {listed(named)}. "
            "Columns that nearly repeat each other can explain each other's edges away."
        )


def _settings(learner: Learner, datasets: list[Dataset]) -> dict[str, Any]:
    """The learner's name and settings, those that are single values or tests."""
    settings: dict[str, Any] = {"learner": type(learner).__name__.lower()}
    for key, value in vars(learner).items():
        own = value if isinstance(value, list | tuple) else [value]
        if key == "test" and all(isinstance(each, str | CITest) for each in own):
            settings[key] = [default_label(datasets) if each == AUTO else str(each) for each in own]
        # Anything larger may be the user's data, and graphs are handed on.
        elif value is None or np.isscalar(value):
            settings[key] = plain(value)
    return settings


def _warn_of_lost_freedom(copies: Copies, names: tuple[str, ...], constraints: Constraints) -> None:
    """Only a group's stand-in is searched, so an edge that is forbidden to it is lost to all."""
    for group in copies:
        first, *others = members = list(map(names.index, group))
        lost = constraints.allowed[others].any(axis=0) & ~constraints.allowed[first]
        lost[members] = False
        if lost.any():
            warnings.warn(
                f"Only {group[0]} was searched among its copies, and it may have no edge to "
                f"{names[lost.argmax()]}, though a copy may. "
                "To search that edge, turn the merging of copies off.",
                stacklevel=4,
            )


def count_threads(jobs: int) -> int:
    """The threads that ``jobs`` stands for: at most the cores, and all of them for -1."""
    require_jobs(jobs)
    if jobs == 1:
        return 1
    # joblib sets this variable to each worker's share of the cores.
    cores = int(os.environ.get("NUMBA_NUM_THREADS") or os.cpu_count() or 1)
    return cores if jobs == -1 else min(jobs, cores)


def _complete(
    graph: Graph,
    names: tuple[str, ...],
    copies: Copies,
    computed: Computed,
    constraints: Constraints,
) -> Graph:
    """Join copies and computed columns to their sources, obey the knowledge, and leave no cycle."""
    required, allowed, banned = constraints
    position = {name: index for index, name in enumerate(names)}
    joined = [(first, other) for first, *others in copies for other in others]
    derived = [(source, name) for name, own in computed.items() for source in own]
    wanted = np.zeros_like(required)
    for a, b in (*graph.skeleton, *joined, *derived):
        wanted[position[a], position[b]] = wanted[position[b], position[a]] = True
    adjacent = wanted & allowed | required
    known = {(b, a) for a, b in np.argwhere(adjacent & banned).tolist()}
    found = {(position[a], position[b]) for a, b in graph.directed}
    # With one source, either column could be computed from the other.
    found |= {(position[a], position[b]) for a, b in derived if len(computed[b]) > 1}
    # An edge that the learner left undirected stays so, unless the knowledge directs it.
    edges = [
        (a, b)
        for a, b in upper_pairs(adjacent).tolist()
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
    if graph.edge_probabilities is not None:
        # An edge that is added here is taken as given.
        added = PairSet(skeleton - graph.skeleton)
        arrows = {pair: p for pair, p in graph.arrow_probabilities.items() if pair not in added}
        graph = replace(
            graph,
            edge_probabilities={**graph.edge_probabilities, **dict.fromkeys(added, 1.0)},
            arrow_probabilities=arrows | {pair: 1.0 for pair in directed if pair in added},
        )
    return replace(
        graph,
        nodes=names,
        copies=copies,
        computed=computed,
        directed=directed,
        undirected=skeleton - directed - {(b, a) for a, b in directed},
        p_values={pair: graph.p_values.get(pair) for pair in sorted(skeleton)},
        conflicts=tuple(dict.fromkeys([*unjoined, *graph.conflicts, *orientation.conflicts])),
    )
