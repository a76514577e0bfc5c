"""The benchmark's tasks: one learner on one sample, or the reason why it does not run."""

import math
from dataclasses import asdict
from typing import Any

from permbn.evaluation.compare import compare, count_arrows
from permbn.evaluation.likelihood import held_out_likelihood
from permbn.evaluation.promises import tally_promises
from permbn.evaluation.real_tables import RealTable
from permbn.evaluation.trials import Recipe, draw_trial
from permbn.learners.base import Learner
from permbn.learners.peers.base import Peer
from permbn.networks.conversion import as_graph
from permbn.networks.network import Network
from permbn.numerics.seeds import derive_seed
from permbn.studies.measuring import timed_learning


def measure(
    network: Network | RealTable | Recipe,
    learner: Learner,
    n: int,
    seed: int,
    missing: float,
    held_out_rows: int,
    smoothing: float,
) -> list[dict[str, Any]]:
    """Learn from ``n`` rows, and return the row that judges the graph."""
    trial = draw_trial(network, n, seed, missing, held_out_rows)
    graph, seconds = timed_learning(learner, trial.data, derive_seed(seed, n))
    arrows = count_arrows(graph, trial.truth)
    row = {
        "skipped": None,
        "true_edges": len(as_graph(trial.truth).skeleton),
        **asdict(compare(graph, trial.truth)),
        **arrows,
        "arrow_precision": arrows["right_arrows"] / (arrows["arrows"] or math.nan),
        "arrow_recall": arrows["right_arrows"] / (arrows["true_arrows"] or math.nan),
        "log_likelihood": None,
        "unsettled": len(graph.unsettled),
        "seconds": seconds,
        "library": f"{learner.package} {learner.version}" if isinstance(learner, Peer) else None,
    }
    if trial.held_out is not None:
        row["log_likelihood"] = held_out_likelihood(graph, trial.data, trial.held_out, smoothing)
    if graph.edge_probabilities is not None:
        row |= tally_promises(graph, trial.truth)
    return [row]


def skip(reason: str, cell: dict[str, Any]) -> list[dict[str, Any]]:
    """A row for the report to explain a gap with.

    Its key is not that of the measurement, so a peer that is installed later does run. ``cell``
    only gives each gap a key of its own, for the runner to count.
    """
    return [{"skipped": reason, "seconds": None}]
