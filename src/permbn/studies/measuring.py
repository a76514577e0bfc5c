"""Timing a call, and a learner's search."""

import copy
import sys
import time
import warnings
from collections.abc import Callable
from typing import TypeVar

from numba.core.event import install_recorder

from permbn.data.dataset import Data
from permbn.graphs.graph import Graph
from permbn.learners.base import Learner
from permbn.learners.learning import GraphWarning, run_learner
from permbn.learners.peers.base import TimedGraph

Result = TypeVar("Result")


def timed(call: Callable[[], Result]) -> tuple[Result, float]:
    """A call's result and its CPU seconds."""
    start = time.thread_time()
    result = call()
    return result, time.thread_time() - start


def timed_learning(learner: Learner, data: Data, seed: int) -> tuple[Graph, float]:
    """A learner's graph, and its CPU seconds on one thread. Compiling is not timed."""

    def learn() -> tuple[Graph, float]:
        # A copy learns, in case a user's code keeps state.
        fresh = copy.deepcopy(learner)
        return timed(lambda: run_learner(fresh, data, None, seed, 1))

    # These warnings would repeat for very many samples, and no one could act on them.
    with warnings.catch_warnings(action="ignore", category=GraphWarning):
        modules = len(sys.modules)
        with install_recorder("numba:compiler_lock") as compiling:
            graph, seconds = learn()
        if compiling.buffer or len(sys.modules) != modules:
            graph, seconds = learn()  # The first time was spent on loading code too.
    return graph, graph.seconds if isinstance(graph, TimedGraph) else seconds
