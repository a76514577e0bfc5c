"""All that ``permbn learn`` finds: a graph, with the checks of it that need the data."""

import warnings
from collections.abc import Callable, Sequence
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
from permbn.learners.stranded import stranded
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
    """Learn, look for stranded variables, and resample and score if asked to."""
    score, remarks = _scorer(truth, all_names(datasets))
    arguments: Any = {"learner": learner, "knowledge": knowledge, "seed": seed, "jobs": jobs}
    with warnings.catch_warnings():
        # The graph's notes say these.
        warnings.simplefilter("ignore", GraphWarning)
        graph = learn(datasets, **arguments)
    frequencies = bootstrap(datasets, resamples=resamples, **arguments) if resamples else None
    columns = sorted(graph.schema.items())
    return replace(
        graph,
        remarks=(*graph.remarks, *remarks),
        kinds={
            kind.value: tuple(name for name, column in columns if column.kind is kind)
            for kind in reversed(Kind)
        },
        settings={**graph.settings, "bootstrap": resamples, "knowledge": plain(knowledge)},
        stranded=stranded(datasets, graph, knowledge=knowledge),
        bootstrap=None if frequencies is None else tuple(frequencies.to_dict("records")),
        comparison=plain(score(graph)),
    )


def _scorer(truth: str | None, names: Sequence[str]) -> tuple[Callable[[Graph], Any], list[str]]:
    """The function that scores a graph against the truth, and remarks on its scores."""
    if truth is None:
        return lambda graph: None, []
    from permbn.evaluation.compare import compare
    from permbn.networks.conversion import as_graph
    from permbn.networks.network import load_graph

    network = load_graph(truth)
    nodes = as_graph(network).nodes
    if strangers := [name for name in names if name not in nodes]:
        raise InputError(
            f"{option('truth', truth)} has no node for the column(s) "
            f"{listed(map(repr, strangers), 8)}. Add them to it, or leave them out with "
            f"{option('drop')}. Its nodes are {listed(nodes, 20)}."
        )
    # A graph that cannot be scored is refused now, not after the search.
    compare(Graph(nodes=tuple(names)), network)
    absent = len(nodes) - len(names)
    remark = f"The data lacks {absent} variable(s) of the true graph. Their edges count as missing."
    return lambda graph: compare(graph, network), [remark] if absent else []
