"""The study's tasks: one learner's search on one sample, and a user's measures of its graph."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

from permbn.data.dataset import Kind
from permbn.data.encoding import MISSING
from permbn.evaluation.compare import compare, count_arrows
from permbn.evaluation.likelihood import held_out_likelihood
from permbn.evaluation.packing import pack_graph, unpack_graph
from permbn.evaluation.promises import tally_promises
from permbn.evaluation.real_tables import RealTable
from permbn.evaluation.trials import Sampling, Source, Trial
from permbn.graphs.ancestral import ancestral_class
from permbn.graphs.graph import Graph
from permbn.learners.base import Learner
from permbn.learners.peers.base import Peer
from permbn.networks.conversion import as_graph
from permbn.numerics.seeds import derive_seed
from permbn.studies.measuring import timed_learning

Rows = list[dict[str, Any]]
Measures = Mapping[str, Callable[[Graph, Graph], float]]


def search(source: Source | str, sampling: Sampling, learner: Learner, seed: int) -> Rows:
    """The row that holds and judges the learner's graph, or else says why it did not run."""
    if isinstance(source, str):
        return _skipped(source)
    if isinstance(source, RealTable) and sampling.n > (size := len(source.frame)):
        return _skipped(f"{sampling.n:,} rows were asked for, and the table has {size:,}.")
    trial = sampling.draw(source, seed)
    if reason := _obstacle(learner, trial):
        return _skipped(reason)
    data, truth = [trial.data, *trial.others], as_graph(trial.truth)
    graph, seconds = timed_learning(learner, data, derive_seed(seed, sampling.n))
    hidden = bool(sampling.hidden)
    counts = asdict(compare(graph, trial.truth, hidden=hidden))
    counts |= count_arrows(graph, truth, hidden=hidden)
    if hidden:
        truth = ancestral_class(truth.to_dag().directed, trial.data.names)
    row = {
        "skipped": None,
        "true_edges": len(truth.skeleton),
        **counts,
        "arrow_precision": counts["right_arrows"] / (counts["arrows"] or math.nan),
        "arrow_recall": counts["right_arrows"] / (counts["true_arrows"] or math.nan),
        "log_likelihood": None,
        **{key: getattr(graph, key) for key in ("tests", "permutations", "depth_limited")},
        "unsettled": len(graph.unsettled),
        "seconds": seconds,
        "library": f"{learner.package} {learner.version}" if isinstance(learner, Peer) else None,
        "graph": pack_graph(graph, trial.names),
        "truth": pack_graph(truth, trial.names),
    }
    if trial.held_out is not None and not graph.hidden:
        smoothing = sampling.smoothing
        row["log_likelihood"] = held_out_likelihood(graph, trial.data, trial.held_out, smoothing)
    if graph.edge_probabilities is not None:
        row |= tally_promises(graph, truth if hidden else trial.truth)
    return [row]


def measure(found: Rows, measures: Measures) -> Rows:
    """The rows of searches, with a column for each measure. Skipped rows stay as they are."""
    rows = [dict(row) for row in found]
    for row in rows:
        if isinstance(row.get("graph"), str):
            graph, truth = unpack_graph(row["graph"]), unpack_graph(row["truth"])
            row |= {name: float(function(graph, truth)) for name, function in measures.items()}
    return rows


def _obstacle(learner: Learner, trial: Trial) -> str | None:
    datasets = [trial.data, *trial.others]
    if isinstance(learner, Peer) and learner.absence:
        return learner.absence
    for data, accepted in zip(datasets, learner.kinds_for(len(datasets)), strict=True):
        complete_only = isinstance(learner, Peer) and not learner.takes_missing_cells
        if complete_only and (data.codes == MISSING).any():
            return "not applicable to missing cells."
        if refused := set(data.kinds).difference(accepted or Kind):
            return f"not applicable to columns of {min(kind.value for kind in refused)}."
    return None


def _skipped(reason: str) -> Rows:
    return [{"skipped": reason, "seconds": None}]
