"""Timing a call, and scoring one run of PC."""

import copy
import time
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from permbn.evaluation.compare import compare
from permbn.learners.pc.learner import pc
from permbn.networks.network import Network

Result = TypeVar("Result")
_COMPILED: set[object] = set()


def timed(call: Callable[[], Result]) -> tuple[Result, float]:
    """A call's result and its CPU seconds."""
    start = time.thread_time()
    result = call()
    return result, time.thread_time() - start


def score_search(data: Any, network: Network, *, test: Any, **options: Any) -> list[dict[str, Any]]:
    """Run PC, and return the row that compares its graph with the network's."""
    with warnings.catch_warnings():
        # With merge_copies on, this would be said of nearly every small sample.
        warnings.filterwarnings("ignore", "These columns are copies", UserWarning)
        if (kind := (type(test), options.get("combine"))) not in _COMPILED:
            # An untimed rehearsal, on a copy in case a user's test keeps state.
            shallow: dict[str, Any] = options | {"max_depth": 1}
            pc(data, test=copy.deepcopy(test), **shallow)
            _COMPILED.add(kind)
        graph, seconds = timed(lambda: pc(data, test=test, **options))
    score = compare(graph, network)
    row = {
        "true_edges": len(network.edges),
        "extra": score.extra,
        "missing": score.missing,
        "errors": score.errors,
        "shd": score.shd,
        "precision": score.precision,
        "recall": score.recall,
        "tests": graph.tests,
        "permutations": graph.permutations,
        "depth_limited": graph.depth_limited,
        "seconds": seconds,
    }
    return [row]
