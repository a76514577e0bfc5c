"""pgmpy's hill climbing."""

import time
from dataclasses import dataclass

import pandas as pd

from permbn.errors import require_known
from permbn.learners.peers.base import Found, Peer


@dataclass(frozen=True, kw_only=True)
class PgmpyHillClimbing(Peer):
    """Hill climbing with one of pgmpy's scores for discrete data."""

    package = "pgmpy"
    installation = "pip install pgmpy"

    score: str = "bic-d"

    def __post_init__(self) -> None:
        require_known("score", [self.score], ["bic-d", "aic-d", "bdeu", "bds", "k2"])
        super().__post_init__()

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        from pgmpy.causal_discovery import HillClimbSearch

        search = HillClimbSearch(scoring_method=self.score, return_type="dag", show_progress=False)
        start = time.process_time()
        search.fit(frame)
        return list(search.causal_graph_.edges), time.process_time() - start
