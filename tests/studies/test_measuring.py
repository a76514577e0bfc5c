import time

import numba
import pandas as pd

import permbn
from permbn.studies.measuring import timed_learning


def test_compiling_that_the_rehearsal_misses_is_not_timed():
    kernel, spent = numba.njit(lambda: 0), []

    class Wide(permbn.Learner):
        def learn(self, data, knowledge, seed):
            start = time.thread_time()
            if len(data.names) > 5:
                kernel()
                spent.append(time.thread_time() - start)
            return permbn.Graph(nodes=data.names)

    seconds = timed_learning(Wide(), permbn.Dataset.from_frame(pd.DataFrame([range(6)])), 0)[1]
    assert seconds < spent[0]
