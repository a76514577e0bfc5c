"""The peers' PC with an asymptotic test, which only `speed.py` runs."""

import time
from functools import partial

import pandas as pd
from peers import timed

from permbn.learners.peers.base import Found, Peer, csv_file

DEPTH = 3


class PybnesianPC(Peer):
    """Pearson's test. There is no option that limits the depth."""

    package = "pybnesian"

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        import pybnesian

        # It reads Arrow's plain strings, and not the large ones that pandas now makes.
        table = pd.DataFrame(
            {
                str(name): column.cat.rename_categories(column.cat.categories.astype(object))
                for name, column in frame.items()
            }
        )
        seconds, found = timed(lambda: pybnesian.PC().estimate(pybnesian.ChiSquare(table)))
        return [(int(a), int(b)) for a, b in (*found.arcs(), *found.edges())], seconds


class PyagrumPC(Peer):
    package = "pyagrum"

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        import pyagrum

        with csv_file(frame) as path:
            learner = pyagrum.BNLearner(path)
        learner.setNumberOfThreads(1)
        learner.usePC()
        learner.setPCAlpha(0.05)
        learner.setPCMaxCondSetSize(DEPTH)
        start = time.process_time()
        found = learner.learnPDAG()
        return [*found.arcs(), *found.edges()], time.process_time() - start


class PgmpyPC(Peer):
    package = "pgmpy"

    def search(self, frame: pd.DataFrame, seed: int) -> Found:
        from pgmpy.causal_discovery import PC

        search = PC(variant="stable", ci_test="g_sq", significance_level=0.05, max_cond_vars=DEPTH)
        search.set_params(n_jobs=1, show_progress=False)
        codes = frame.apply(lambda column: column.cat.codes)
        seconds, found = timed(partial(search.fit, codes))
        return list(found.causal_graph_.edges), seconds
