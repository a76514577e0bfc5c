"""From the flags of ``permbn learn`` to the library's calls."""

import re
import shlex
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import click

from permbn.cli.analysis import choose, load
from permbn.cli.compile import compile_ahead
from permbn.cli.options import TYPED, note, was_typed
from permbn.data.dataset import Dataset, Kind, all_names, schema_of
from permbn.errors import InputError, listed
from permbn.graphs.files.graph_json import graph_json
from permbn.graphs.files.knowledge import join_knowledge, read_knowledge
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import PAIR_FIELDS, Knowledge
from permbn.independence.auto import AUTO, default_label
from permbn.learners.base import Learner
from permbn.learners.bootstrap import frequencies
from permbn.learners.catalogue import LEARNERS, allowing_hidden, resolve_learner
from permbn.learners.learning import GraphWarning, run_learner
from permbn.learners.posterior.learner import Posterior
from permbn.learners.preparing import prepare
from permbn.reading.cells import tidy
from permbn.reading.columns import resolve_names
from permbn.reading.conditions import table_names
from permbn.rows.rows import Rows
from permbn.writing.stored import plain
from permbn.writing.text import terminal

# The flags that change a setting of the learner, by their arguments' names.
_PC_SETTINGS = ("labels", "alpha", "combine", "max_depth", "power_threshold", "fdr", "shortcuts")
_SETTINGS = (*_PC_SETTINGS, "merge_copies", "effort")


def search(files: Sequence[Path], output: Path | None, as_json: bool, **options: Any) -> None:
    """Read the files, learn, print, and write the folder."""
    if output is not None:
        from permbn.evaluation.outputs import check_folder, write_folder

        others = [Path(options[key]) for key in ("truth", "knowledge", "targets") if options[key]]
        check_folder(output, [*files, *others])
    changes = {name: options[name] for name in _SETTINGS if was_typed(name)}
    label = options["learner"] or ("pc" if changes.keys() & _PC_SETTINGS else "posterior")
    learner = choose("learner", label, LEARNERS, resolve_learner, Learner)
    learner = allowing_hidden(learner) if options["hidden"] else learner
    if label.lower() in ("pc", "fci") and learner is resolve_learner("fci"):
        label = "fci"
    learner = _changed(learner, label, changes, len(files))
    frames = load(files, options["reading"])
    prepared = prepare(learner, frames, rows=_rows(files, options))
    datasets = prepared.datasets
    knowledge = _knowledge(options, prepared.order)
    if not as_json:
        click.echo("\n".join(map(terminal, schema_of(datasets).summary())) + "\n")
    truth, resamples = options["truth"], options["resamples"]
    score = None if truth is None else _scorer(truth, all_names(datasets), prepared.given)
    seed, jobs = options["seed"], options["jobs"]
    compile_ahead(_tasks(learner, datasets))
    # The graph's notes say these.
    with warnings.catch_warnings(action="ignore", category=GraphWarning):
        graph = run_learner(learner, prepared, knowledge, seed, jobs)
    if resamples:
        shares = frequencies(learner, prepared, knowledge, resamples, seed, jobs)
        graph = replace(graph, bootstrap=tuple(shares.to_dict("records")))
    typed = {
        "learner": _unrooted(label),
        "bootstrap": resamples,
        "truth": truth and _unrooted(truth),
        "reading": plain(options["reading"]),
    }
    if labels := changes.get("labels"):
        typed["test"] = [default_label(datasets) if x == AUTO else _unrooted(x) for x in labels]
    sizes, columns = zip(files, map(len, frames), strict=True), graph.schema.columns
    graph = replace(
        graph,
        files=tuple({"path": path.name, "rows": rows} for path, rows in sizes),
        settings={**graph.settings, **typed},
        kinds={k.value: tuple(c.name for c in columns if c.kind is k) for k in reversed(Kind)},
        comparison=None if score is None else plain(score(graph)),
    )
    click.echo(graph_json(graph).rstrip() if as_json else graph.summary())
    if output is not None:
        words = click.get_current_context().meta[TYPED]
        write_folder(graph, frames, output, note, shlex.join(map(_unrooted, words)))


def _rows(files: Sequence[Path], options: dict[str, Any]) -> Rows:
    reading = options["reading"]
    columns: Any = {
        key: tidy(options[key]) for key in ("condition", "time", "unit") if options[key]
    }
    return Rows(
        **columns,
        targets=options["targets"],
        lags=options["lags"],
        # Counted rows repeat by design.
        independent=options["independent"] or bool(reading.counts),
        keep_rows=reading.keep_rows,
        names=table_names(files),
    )


def _tasks(learner: Learner, datasets: Sequence[Dataset]) -> list[str]:
    """What the search is sure to need compiled. Any other kernel compiles at its first call."""
    averages = isinstance(learner, Posterior)
    tests = getattr(learner, "test", None) == AUTO
    tests |= isinstance(learner, Posterior) and (learner.hidden or len(datasets) > 1)
    kind = "numbers" if any(own.numbers or own.scales for own in datasets) else "labels"
    return [f"tests of {kind}"] * tests + ["posterior"] * averages


def _scorer(truth: str, names: Sequence[str], given: Sequence[str]) -> Callable[[Graph], object]:
    """What compares a graph with ``--truth``. A bad truth is refused now, not after the search.

    The time, seasons and lags that the truth lacks are left out of the comparison.
    """
    # The readers of networks would slow the start of every other search.
    from permbn.evaluation.compare import compare
    from permbn.networks.conversion import as_graph

    nodes = as_graph(truth).nodes
    unscored = set(given).difference(nodes)
    names = [name for name in names if name not in unscored]
    if strangers := [name for name in names if name not in nodes]:
        raise InputError(
            f"--truth {truth} has no node for the column(s) {listed(map(repr, strangers), 8)}. "
            f"Add them to it, or leave them out with --drop. Its nodes are {listed(nodes, 20)}."
        )
    if absent := len(nodes) - len(names):
        message = f"The data lacks {absent} variable(s) of {truth}. Their edges count as missing."
        warnings.warn(message, stacklevel=2)
    compare(Graph(nodes=tuple(names)), truth)

    def score(graph: Graph) -> object:
        if unscored:
            marks = {end: mark for end, mark in graph.marks.items() if unscored.isdisjoint(end)}
            graph = Graph.from_marks(marks, nodes=tuple(names), hidden=graph.hidden)
        return compare(graph, truth)

    return score


def _unrooted(word: str) -> str:
    """An argument without the folders of an absolute path, since results are handed on."""
    return re.sub(r"^(--[\w-]+=|-o)?(?:[A-Za-z]:)?[/\\](?:.*[/\\])?(?=[^/\\])", r"\1", word)


def _changed(learner: Learner, label: str, changes: dict[str, Any], files: int) -> Learner:
    settings = {key: value for key, value in changes.items() if key != "labels"}
    if "labels" in changes:
        from permbn.cli.with_tests import choose_tests  # The default learner needs no tests.

        settings["test"] = choose_tests(changes["labels"], files)
    if idle := [key for key in settings if key not in vars(learner)]:
        raise InputError(f"--{idle[0].replace('_', '-')} is not a setting of the learner {label}.")
    return replace(learner, **settings) if settings else learner


def _knowledge(options: dict[str, Any], names: Sequence[str]) -> Knowledge:
    def meant(a: str, b: str) -> list[tuple[str, str]]:
        """Patterns mean every pair of different columns."""
        every = list(product(resolve_names([a], names), resolve_names([b], names)))
        return [(x, y) for x, y in every if x != y] or every

    pairs: Any = {key: [x for own in options[key] for x in meant(*own)] for key in PAIR_FIELDS}
    flags = Knowledge(**pairs, tiers=[resolve_names([tier], names) for tier in options["tiers"]])
    path = options["knowledge"]
    return flags if path is None else join_knowledge(read_knowledge(path, names), flags)
