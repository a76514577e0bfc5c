"""From the flags of ``permbn learn`` to its findings."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from permbn.cli.analysis import load
from permbn.cli.learn.findings import Findings
from permbn.cli.options import note
from permbn.evaluation.compare import Comparison, compare
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Knowledge
from permbn.learners.bootstrap import bootstrap
from permbn.learners.pc.learner import pc
from permbn.networks.network import load_network
from permbn.reading.options import ReadOptions
from permbn.reading.reader import resolve_names


def search(
    files: Sequence[Path],
    *,
    labels: Sequence[str],
    resamples: int,
    truth: str | None,
    reading: ReadOptions,
    **options: Any,
) -> Findings:
    """Read the files, run PC, and resample and score if asked to."""
    frames, tests = load(files, labels, reading)
    names = sorted({name for frame in frames for name in frame})
    knowledge = _take_knowledge(options, names)
    score = _scorer(truth, names)
    arguments = {**options, "test": tests, "knowledge": knowledge}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "These columns are copies")  # The summary says so.
        graph = pc(frames, **arguments)
    settings = {"test": labels, **options, "bootstrap": resamples, "truth": truth}
    del settings["jobs"]  # The result does not depend on it.
    return Findings(
        files=files,
        frames=frames,
        settings=settings | {"knowledge": asdict(knowledge), "reading": asdict(reading)},
        graph=graph,
        frequencies=bootstrap(frames, resamples=resamples, **arguments) if resamples else None,
        comparison=score(graph),
    )


def _take_knowledge(options: dict[str, Any], names: Sequence[str]) -> Knowledge:
    """Remove the flags of background knowledge from ``options``, and gather them."""
    fields = ("required_edges", "forbidden_edges", "required_arrows", "forbidden_arrows")
    pairs: Any = {key: [resolve_names(pair, names) for pair in options.pop(key)] for key in fields}
    return Knowledge(**pairs, tiers=[resolve_names([tier], names) for tier in options.pop("tiers")])


def _scorer(truth: str | None, names: Sequence[str]) -> Callable[[Graph], Comparison | None]:
    if truth is None:
        return lambda graph: None
    network = load_network(truth)
    # A column that the network lacks is refused now, not after the search.
    compare(Graph(nodes=tuple(names)), network)
    if absent := len(network.nodes) - len(names):
        note(f"The data lacks {absent} variable(s) of {truth}. Their edges count as missing.")
    return lambda graph: compare(graph, network)
