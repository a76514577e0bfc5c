"""The tasks that run a learner on data from a known network, and time and score it."""

import copy
import time
import warnings
from collections.abc import Callable
from typing import Any, TypeVar

from permbn.data.dataset import Data
from permbn.evaluation.compare import compare
from permbn.evaluation.simulation import collection, gaussian_sample
from permbn.learners.base import Learner
from permbn.learners.learning import COPIES_WARNING, encode_for, run_learner
from permbn.networks.network import Network
from permbn.seeds import derive_seed

Result = TypeVar("Result")
_REHEARSED: set[str] = set()


def timed(call: Callable[[], Result]) -> tuple[Result, float]:
    """A call's result and its CPU seconds."""
    start = time.thread_time()
    result = call()
    return result, time.thread_time() - start


def search(
    network: Network,
    learner: Learner,
    n: int,
    seed: int,
    datasets: int = 1,
    collapse: float = 0,
    gaussian: bool = False,
) -> list[dict[str, Any]]:
    """Learn from a `collection` of data sets of ``n`` rows, and from a Gaussian one if asked."""
    data = [*collection(network, n, datasets, collapse, seed)] if datasets else []
    data += [gaussian_sample(network, n, seed)] if gaussian else []
    return score_search(learner, data, network, derive_seed(seed, n))


def score_search(learner: Learner, data: Data, network: Network, seed: int) -> list[dict[str, Any]]:
    """Run a learner, and return the row that compares its graph with the network's."""
    with warnings.catch_warnings():
        # With merge_copies on, this would be said of nearly every small sample.
        warnings.filterwarnings("ignore", COPIES_WARNING, UserWarning)
        if repr(learner) not in _REHEARSED:
            # Compiling is not timed. A copy rehearses, in case a user's code keeps state.
            _REHEARSED.add(repr(learner))
            few = [own.select(network.names[:5]) for own in encode_for(learner, data)]
            run_learner(copy.deepcopy(learner), few, None, seed, 1)
        graph, seconds = timed(lambda: run_learner(learner, data, None, seed, 1))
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
