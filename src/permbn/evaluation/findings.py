"""All that ``permbn learn`` finds: a graph, with the checks of it that need the data."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from permbn.data.advice import option
from permbn.data.dataset import Dataset, all_names
from permbn.data.schema import Kind
from permbn.errors import InputError, listed
from permbn.graphs.graph import Graph
from permbn.graphs.knowledge import Knowledge
from permbn.learners.base import Learner
from permbn.learners.bootstrap import bootstrap
from permbn.learners.catalogue import learn
from permbn.learners.learning import GraphWarning
from permbn.writing.stored import plain


def investigate(
    datasets: Sequence[Dataset],
    learner: Learner,
    *,
    knowledge: Knowledge,
    seed: int,
    jobs: int,
    resamples: int,
    truth: str | None,
) -> Graph:
    """Learn, and resample and score if asked to."""
    if truth is not None:
        # The readers of networks would slow the start of every other command.
        from permbn.evaluation.compare import compare
        from permbn.networks.conversion import as_graph

        _require_nodes(truth, as_graph(truth).nodes, names := all_names(datasets))
        compare(Graph(nodes=names), truth)  # Refuses a bad truth now, not after the search.
    arguments: Any = {"learner": learner, "knowledge": knowledge, "seed": seed, "jobs": jobs}
    with warnings.catch_warnings():
        # The graph's notes say these.
        warnings.simplefilter("ignore", GraphWarning)
        graph = learn(datasets, **arguments)
    frequencies = bootstrap(datasets, resamples=resamples, **arguments) if resamples else None
    return replace(
        graph,
        kinds={
            kind.value: tuple(name for name, own in graph.schema.items() if own.kind is kind)
            for kind in reversed(Kind)
        },
        settings={**graph.settings, "bootstrap": resamples, "knowledge": plain(knowledge)},
        bootstrap=None if frequencies is None else tuple(frequencies.to_dict("records")),
        comparison=None if truth is None else plain(compare(graph, truth)),
    )


def _require_nodes(truth: str, nodes: Sequence[str], names: Sequence[str]) -> None:
    if strangers := [name for name in names if name not in nodes]:
        raise InputError(
            f"{option('truth', truth)} has no node for the column(s) "
            f"{listed(map(repr, strangers), 8)}. Add them to it, or leave them out with "
            f"{option('drop')}. Its nodes are {listed(nodes, 20)}."
        )
    if absent := len(nodes) - len(names):
        message = f"The data lacks {absent} variable(s) of {truth}. Their edges count as missing."
        warnings.warn(message, stacklevel=3)
