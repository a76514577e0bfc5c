"""Running any learner. Copies, computed columns and knowledge are handled here, once for all."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any

import numpy as np

from permbn.data.dataset import Data, Dataset, all_names, schema_of
from permbn.data.schema import Declared
from permbn.errors import InputError, require_integer, require_jobs
from permbn.graphs.ancestral import completed_marks, named_marks
from permbn.graphs.equivalence import Orientation, Triples, is_acyclic
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Constraints, Knowledge
from permbn.graphs.marks import edge_fields
from permbn.graphs.notes import doubts
from permbn.graphs.pairs import PairSet, named_pairs, upper_pairs
from permbn.independence.auto import AUTO, default_label
from permbn.learners.base import Learner
from permbn.learners.computed import Computed, find_computed
from permbn.learners.copies import Copies, find_copies
from permbn.learners.experiments import unused_conditions, with_conditions, without_idle_targets
from permbn.learners.preparing import PLAIN_ROWS, Prepared, prepare
from permbn.learners.stranded import find_stranded
from permbn.learners.strengths import strength_fields
from permbn.learners.taming import tame
from permbn.numerics.arrays import Matrix
from permbn.rows.rows import Rows
from permbn.writing.stored import plain

_NO_KNOWLEDGE = Knowledge()


class GraphWarning(UserWarning):
    """Something that the graph records too, so that its summary will say it."""


def run_learner(
    learner: Learner,
    data: "Data | Prepared",
    knowledge: Knowledge | None,
    seed: int,
    jobs: int,
    kinds: Declared = None,
    rows: Rows = PLAIN_ROWS,
) -> Graph:
    """See `permbn.learn`. ``kinds`` and ``rows`` are for data that is not yet prepared."""
    require_integer("seed", seed, 0)
    if not isinstance(knowledge, Knowledge | None):
        raise InputError(f"knowledge must be a permbn.Knowledge, not {type(knowledge).__name__}.")
    threads = count_threads(jobs)
    prepared = data if isinstance(data, Prepared) else prepare(learner, data, kinds, rows)
    datasets, said = prepared.datasets, knowledge or _NO_KNOWLEDGE
    settings = _settings(learner, datasets) | {"seed": int(seed)} | prepared.settings
    if said is not _NO_KNOWLEDGE:
        settings["knowledge"] = plain(said)
    origin: dict[str, Any] = {"schema": schema_of(datasets), "rows": sum(map(len, datasets))}
    datasets, oddities, remarks = _tamed(datasets, learner.tames and not prepared.rows.keep_rows)
    datasets, idle = without_idle_targets(datasets) if learner.uses_targets else (datasets, [])
    graph = _search(learner, replace(prepared, datasets=datasets), said, int(seed), threads)
    oddities += [*prepared.doubts, *idle, *unused_conditions(learner, prepared)]
    graph = replace(
        graph,
        **origin,
        **strength_fields(graph, datasets),
        settings=settings,
        column_order=prepared.order,
        lags=prepared.arranged.lags,
        remarks=(*prepared.arranged.remarks, *oddities, *remarks, *graph.remarks),
    )
    graph = with_conditions(graph, learner, replace(prepared, datasets=datasets))
    for doubt in (*oddities, *doubts(graph)):
        warnings.warn(doubt, GraphWarning, 3)
    return graph


def _search(learner: Learner, data: Prepared, said: Knowledge, seed: int, threads: int) -> Graph:
    """Run the learner without the copies and the computed columns, and then put those back."""
    datasets, names, knowledge = data.datasets, all_names(data.datasets), data.knowledge(said)
    constraints = knowledge.constraints(names)
    copies, computed = _redundant(data, names, constraints) if learner.merge_copies else ((), {})
    searched = set(names).difference(computed, *(group[1:] for group in copies))
    parts, known = datasets, knowledge
    if copies or computed:
        # A number with one source says nothing new. A sum or a threshold may be a cause.
        numbers = {name for own in datasets for name in own.numbers}
        formulas = {x: own for x, own in computed.items() if len(own) > 1 or x not in numbers}
        searched, known = _with_formulas(
            searched, knowledge, formulas if learner.keeps_computed else {}
        )
        parts = [own.select(searched) for own in datasets]
    graph = learner.learn_all(parts, known, seed, threads)
    if not isinstance(graph, Graph) or not searched.issuperset(graph.nodes):
        raise InputError(f"{type(learner).__name__} must return a permbn.Graph on data.names.")
    whole = graph.nodes == names and len(graph.p_values) == len(graph.skeleton)
    # Most graphs need nothing added, which saves time in a small search.
    if computed or not (whole and knowledge is _NO_KNOWLEDGE and is_acyclic(graph.directed)):
        graph = _complete(graph, names, copies, computed, constraints)
    _warn_of_lost_freedom(copies, names, constraints)
    if learner.finds_stranded:
        return graph
    return replace(graph, stranded=find_stranded(datasets, graph, constraints.allowed))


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
    """The columns to search, now with the computed ones as children of their sources alone.

    Such a column can then be a parent. Left out, its effects would seem to need edges between them.
    """
    names = searched | {name for name, own in computed.items() if searched >= {*own}}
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
    data: Prepared, names: tuple[str, ...], constraints: Constraints
) -> tuple[Copies, Computed]:
    """The groups of copies, and the computed columns among those that remain."""
    datasets = data.datasets
    copies = find_copies(datasets, names, constraints)
    if not any(own.numbers for own in datasets):
        return copies, {}
    # Any series that only rises would pass for a function of the time.
    others = data.rows.clock(data.arranged.seasons).union(*(group[1:] for group in copies))
    kept = np.array([name not in others for name in names])
    banned = constraints.banned[np.ix_(kept, kept)]
    return copies, find_computed(datasets, [*compress(names, kept)], banned)


def _settings(learner: Learner, datasets: list[Dataset]) -> dict[str, Any]:
    """The learner's name and settings, those that are single values or tests."""
    settings: dict[str, Any] = {"learner": type(learner).__name__.lower()}
    for key, value in vars(learner).items():
        own = value if isinstance(value, list | tuple) else [value]
        if key == "test" and _are_tests(own):
            settings[key] = [default_label(datasets) if each == AUTO else str(each) for each in own]
        # Anything larger may be the user's data, and graphs are handed on.
        elif value is None or np.isscalar(value):
            settings[key] = plain(value)
    return settings


def _are_tests(values: Sequence[object]) -> bool:
    from permbn.independence.base import CITest  # The default learner needs no tests.

    return all(isinstance(each, str | CITest) for each in values)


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
                stacklevel=5,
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
    required, allowed, _ = constraints
    position = {name: index for index, name in enumerate(names)}
    joined = [(first, other) for first, *others in copies for other in others]
    derived = [(source, name) for name, own in computed.items() for source in own]
    wanted = np.zeros_like(required)
    for a, b in (*graph.skeleton, *joined, *derived):
        wanted[position[a], position[b]] = wanted[position[b], position[a]] = True
    adjacent = wanted & allowed | required
    # With one source, either column could be computed from the other.
    sums = {(position[a], position[b]) for a, b in derived if len(computed[b]) > 1}
    fields, conflicts = _directions(graph, names, adjacent, constraints, sums)
    directed = fields["directed"]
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
        **fields,
        p_values={pair: graph.p_values.get(pair) for pair in sorted(skeleton)},
        conflicts=tuple(dict.fromkeys([*unjoined, *graph.conflicts, *conflicts])),
    )


def _directions(
    graph: Graph,
    names: tuple[str, ...],
    adjacent: Matrix,
    constraints: Constraints,
    sums: set[tuple[int, int]],
) -> tuple[dict[str, Any], list[str]]:
    """The fields that hold the marks of these edges, and the conflicts between directions."""
    pairs, banned = upper_pairs(adjacent).tolist(), constraints.banned
    if graph.hidden:
        marks = completed_marks(graph.marks, names, pairs, constraints, sums)
        return edge_fields(named_marks(marks, names)), []
    position = {name: index for index, name in enumerate(names)}
    known = {(b, a) for a, b in np.argwhere(adjacent & banned).tolist()}
    found = sums | {(position[a], position[b]) for a, b in graph.directed}
    # An edge that the learner left undirected stays so, unless the knowledge directs it.
    edges = [
        (a, b)
        for a, b in pairs
        if banned[a, b] or banned[b, a] or (names[a], names[b]) not in graph.undirected
    ]
    orientation = Orientation(names, edges, Triples(), known, found)
    directed = frozenset((names[a], names[b]) for a, b in orientation.arrows)
    undirected = PairSet(named_pairs(names, adjacent)) - PairSet(directed)
    return {"directed": directed, "undirected": undirected}, orientation.conflicts
