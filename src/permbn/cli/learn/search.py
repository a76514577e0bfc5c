"""From the flags of ``permbn learn`` to its findings."""

import warnings
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from permbn.cli.analysis import choose, choose_tests, load
from permbn.cli.learn.findings import Findings
from permbn.cli.options import note
from permbn.data.dataset import Kind, schema_of
from permbn.errors import InputError, listed
from permbn.graphs.files.knowledge import join_knowledge, read_knowledge
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import PAIR_FIELDS, Knowledge
from permbn.independence.catalogue import AUTO, default_label
from permbn.learners.base import Learner
from permbn.learners.bootstrap import bootstrap
from permbn.learners.catalogue import LEARNERS, learn
from permbn.learners.learning import GraphWarning, encode_for
from permbn.learners.pc.learner import PC
from permbn.learners.stranded import stranded
from permbn.reading.columns import resolve_names
from permbn.reading.options import ReadOptions
from permbn.writing.text import terminal

if TYPE_CHECKING:
    from permbn.evaluation.compare import Comparison

#: The flags that change a setting of the learner, by their arguments' names.
SETTINGS = (
    "labels",
    "alpha",
    "combine",
    "max_depth",
    "power_threshold",
    "merge_copies",
    "effort",
    "fdr",
)


def search(
    files: Sequence[Path],
    typed: Collection[str],
    say: Callable[[str], None],
    *,
    learner: str,
    resamples: int,
    truth: str | None,
    reading: ReadOptions,
    seed: int,
    jobs: int,
    **options: Any,
) -> Findings:
    """Read the files, learn, and resample and score if asked to.

    Only the flags that were ``typed`` change the learner's settings. The columns' kinds go to
    ``say`` before the search, which may be long.
    """
    changes = {name: options[name] for name in SETTINGS if name in typed}
    chosen = _choose_learner(learner, changes, len(files))
    frames = load(files, reading)
    names = sorted({name for frame in frames for name in frame})
    knowledge, score = _knowledge(options, names), _scorer(truth, names)
    datasets = encode_for(chosen, frames)
    if isinstance(chosen, PC) and chosen.test == AUTO:
        chosen = replace(chosen, test=default_label(datasets))
    schema = schema_of(datasets)
    say("\n".join(map(terminal, schema.summary())) + "\n")
    arguments: Any = {"learner": chosen, "knowledge": knowledge, "seed": seed, "jobs": jobs}
    with warnings.catch_warnings():
        # The summary says these.
        warnings.simplefilter("ignore", GraphWarning)
        graph = learn(datasets, **arguments)
    settings = {"learner": learner} | {key: _plain(value) for key, value in vars(chosen).items()}
    if "test" in settings:
        settings["test"] = changes.get("labels") or [settings["test"]]
    settings |= {"seed": seed, "bootstrap": resamples, "truth": truth}
    return Findings(
        files=files,
        frames=frames,
        kinds={
            k.value: [name for name in schema if schema[name].kind is k] for k in reversed(Kind)
        },
        learner=chosen,
        settings=settings | {"knowledge": asdict(knowledge), "reading": asdict(reading)},
        graph=graph,
        stranded=stranded(datasets, graph, knowledge=knowledge),
        frequencies=bootstrap(datasets, resamples=resamples, **arguments) if resamples else None,
        comparison=score(graph),
    )


def _choose_learner(label: str, changes: dict[str, Any], files: int) -> Learner:
    learner = choose("learner", label, LEARNERS, Learner)
    settings = {key: value for key, value in changes.items() if key != "labels"}
    if "labels" in changes:
        settings["test"] = choose_tests(changes["labels"], files)
    if idle := [key for key in settings if key not in vars(learner)]:
        raise InputError(f"--{idle[0].replace('_', '-')} is not a setting of the learner {label}.")
    return replace(learner, **settings) if settings else learner


def _plain(value: object) -> object:
    return value if isinstance(value, str | int | float | None) else repr(value)


def _knowledge(options: dict[str, Any], names: Sequence[str]) -> Knowledge:
    pairs: Any = {key: [resolve_names(pair, names) for pair in options[key]] for key in PAIR_FIELDS}
    flags = Knowledge(**pairs, tiers=[resolve_names([tier], names) for tier in options["tiers"]])
    path = options["knowledge"]
    return flags if path is None else join_knowledge(read_knowledge(path, names), flags)


def _scorer(truth: str | None, names: Sequence[str]) -> "Callable[[Graph], Comparison | None]":
    if truth is None:
        return lambda graph: None
    from permbn.evaluation.compare import compare
    from permbn.networks.conversion import as_graph, load_graph

    network = load_graph(truth)
    nodes = as_graph(network).nodes
    if strangers := [name for name in names if name not in nodes]:
        raise InputError(
            f"--truth {truth} has no node for the column(s) {listed(map(repr, strangers), 8)}. Add "
            f"them to it, or leave them out with --drop. Its nodes are {listed(nodes, 20)}."
        )
    # A graph that cannot be scored is refused now, not after the search.
    compare(Graph(nodes=tuple(names)), network)
    if absent := len(nodes) - len(names):
        note(f"The data lacks {absent} variable(s) of {truth}. Their edges count as missing.")
    return lambda graph: compare(graph, network)
