"""Timing a call, and a learner's search."""

import copy
import time
import warnings
from collections.abc import Callable
from typing import TypeVar

from numba.core.event import install_recorder

from permbn.data.dataset import Data, all_names
from permbn.graphs.graph import Graph
from permbn.learners.base import Learner
from permbn.learners.learning import GraphWarning, run_learner
from permbn.learners.peers.base import TimedGraph
from permbn.learners.preparing import prepare

Result = TypeVar("Result")
_REHEARSED: set[str] = set()


def timed(call: Callable[[], Result]) -> tuple[Result, float]:
    """A call's result and its CPU seconds."""
    start = time.thread_time()
    result = call()
    return result, time.thread_time() - start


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
            datasets = prepare(learner, data).datasets
            learn([own.select(all_names(datasets)[:5]) for own in datasets])
        with install_recorder("numba:compiler_lock") as compiling:
            graph, seconds = learn(data)
        if compiling.buffer:
            # The rehearsal did not reach every kernel, such as those for missing cells.
            graph, seconds = learn(data)
    return graph, graph.seconds if isinstance(graph, TimedGraph) else seconds
