"""pyAgrum's MIIC (Verny and others, 2017)."""

import time
from dataclasses import dataclass

import pandas as pd

from permbn.learners.peers.base import Found, Peer, csv_file


@dataclass(frozen=True, kw_only=True)
class PyagrumMIIC(Peer):
    """MIIC with the NML correction."""

    package = "pyagrum"

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        import pyagrum

        # Given a frame, pyAgrum writes such a file itself and leaves it behind.
        with csv_file(frame) as path:
            learner = pyagrum.BNLearner(path)
        learner.setNumberOfThreads(1)
        learner.useMIIC()
        learner.useNMLCorrection()
        start = time.process_time()
        found = learner.learnPDAG()
        seconds = time.process_time() - start
        return [*found.arcs(), *found.edges(), *((b, a) for a, b in found.edges())], seconds
