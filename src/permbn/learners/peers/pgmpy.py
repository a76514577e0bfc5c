"""pgmpy's hill climbing."""

import time
from dataclasses import dataclass
from typing import Annotated

import pandas as pd

from permbn.learners.peers.base import Found, Peer
from permbn.runner.limits import one_of


@dataclass(frozen=True, kw_only=True)
class PgmpyHillClimbing(Peer):
    """Hill climbing with one of pgmpy's scores for discrete data."""

    package = "pgmpy"

    score: Annotated[str, one_of(["bic-d", "aic-d", "bdeu", "bds", "k2"])] = "bic-d"

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        from pgmpy.causal_discovery import HillClimbSearch

        search = HillClimbSearch(scoring_method=self.score, return_type="dag", show_progress=False)
        start = time.process_time()
        search.fit(frame)
        return list(search.causal_graph_.edges), time.process_time() - start
