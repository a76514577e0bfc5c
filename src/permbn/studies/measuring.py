"""The tasks that run a learner on data from a known network, and time and score it."""

import copy
import time
import warnings
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, TypeVar

from numba.core.event import install_recorder

from permbn.data.dataset import Data, all_names
from permbn.evaluation.compare import compare
from permbn.evaluation.simulation import collection, gaussian_sample
from permbn.graphs.graph import Graph
from permbn.learners.base import Learner
from permbn.learners.learning import GraphWarning, encode_for, run_learner
from permbn.learners.peers.base import TimedGraph
from permbn.networks.network import Network
from permbn.numerics.seeds import derive_seed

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
    graph, seconds = timed_learning(learner, data, derive_seed(seed, n))
    effort = {key: getattr(graph, key) for key in ("tests", "permutations", "depth_limited")}
    score = asdict(compare(graph, network))
    return [{"true_edges": len(network.edges), **score, **effort, "seconds": seconds}]


def timed_learning(learner: Learner, data: Data, seed: int) -> tuple[Graph, float]:
    """A learner's graph, and its CPU seconds on one thread. Compiling is not timed."""

    def learn(rows: Data) -> tuple[Graph, float]:
        # A copy learns, in case a user's code keeps state.
        fresh = copy.deepcopy(learner)
        return timed(lambda: run_learner(fresh, rows, None, seed, 1))

    with warnings.catch_warnings():
        # These warnings would repeat for very many samples, and no one could act on them.
        warnings.simplefilter("ignore", GraphWarning)
        if repr(learner) not in _REHEARSED:
            # A first run on five columns loads the compiled code, so that loading is not timed.
            _REHEARSED.add(repr(learner))
            datasets = encode_for(learner, data)
            learn([own.select(all_names(datasets)[:5]) for own in datasets])
        with install_recorder("numba:compiler_lock") as compiling:
            graph, seconds = learn(data)
        if compiling.buffer:
            # The rehearsal did not reach every kernel, such as those for missing cells.
            graph, seconds = learn(data)
    return graph, graph.seconds if isinstance(graph, TimedGraph) else seconds
