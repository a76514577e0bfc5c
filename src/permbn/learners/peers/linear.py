"""Searches for numbers that depend on each other linearly."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
import pandas as pd

from permbn.data.dataset import Kind
from permbn.errors import require_number
from permbn.learners.peers.base import Found, Peer
from permbn.learners.peers.causal_learn import arcs_of
from permbn.runner.limits import least


def _timed(search: Callable[[Any], Any], frame: pd.DataFrame) -> tuple[Any, float]:
    values = ((frame - frame.mean()) / frame.std()).to_numpy(float, copy=True)
    start = time.process_time()
    return search(values), time.process_time() - start


@dataclass(frozen=True, kw_only=True)
class FLOP(Peer):
    """A search over orders with the Gaussian BIC (Wienöbst, Henckel and Weichwald, 2025)."""

    package = "flopsearch"
    repeatable = False  # Its restarts take no seed.
    kinds = frozenset({Kind.NUMBERS})

    penalty: Annotated[float, require_number] = 2.0
    restarts: Annotated[int, least(0)] = 20

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        from flopsearch import flop

        marks, seconds = _timed(lambda x: flop(x, self.penalty, restarts=self.restarts), frame)
        return [(a, b) for a, b in np.argwhere(marks)], seconds


@dataclass(frozen=True, kw_only=True)
class BOSS(Peer):
    """causal-learn's best order score search, with the Gaussian BIC."""

    package = "causal-learn"
    kinds = frozenset({Kind.NUMBERS})

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        from causallearn.search.PermutationBased.BOSS import boss

        state = random.getstate()
        random.seed(seed)  # It shuffles with Python's global generator.
        try:
            found, seconds = _timed(partial(boss, verbose=False), frame)
        finally:
            random.setstate(state)
        return arcs_of(found.graph), seconds


@dataclass(frozen=True, kw_only=True)
class DirectLiNGAM(Peer):
    """Orders the columns by the independence of their residuals, which must not be normal."""

    package = "lingam"
    kinds = frozenset({Kind.NUMBERS})

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        import lingam

        model, seconds = _timed(lingam.DirectLiNGAM(random_state=seed % 2**32).fit, frame)
        return [(a, b) for b, a in np.argwhere(model.adjacency_matrix_)], seconds
