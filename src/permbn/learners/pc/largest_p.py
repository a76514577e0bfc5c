"""Each edge's largest p-value, from a search in which most tests gave only a bound."""

import numpy as np

from permbn.independence.kernels.procedures import CLOSE, FULL, Answer
from permbn.independence.tester import Tester
from permbn.numerics.arrays import Floats, Ints, Matrix, Positions


class LargestP:
    """Keeps the bounded tests, and later repeats in full the few that may have a pair's largest p.

    Attributes:
        waiting: how many tests are kept.
    """

    def __init__(self, tester: Tester) -> None:
        self._tester, self._nodes = tester, len(tester.names)
        self._largest = np.full(self._nodes**2, np.nan)
        # Each round's pairs (as flat positions), given nodes and upper bounds.
        self._rounds: list[tuple[Positions, Ints, Floats]] = []
        self.waiting = 0

    def record(self, pairs: Ints, given: Ints, answers: Answer) -> None:
        """Take in a round of tests, one for each row of ``pairs``."""
        places, p_values = pairs[:, 0] * np.intp(self._nodes) + pairs[:, 1], answers["p_value"]
        np.fmax.at(self._largest, places, p_values * (answers["slack"] == 0))
        if len(kept := np.flatnonzero(p_values > self._largest[places])):
            self._rounds.append((places[kept], given.take(kept, axis=0), p_values[kept]))
            self.waiting += len(kept)

    def settle(self, wanted: Matrix) -> Floats:
        """The largest p of each ``wanted`` pair, or NaN. Other pairs' tests are discarded."""
        for shortcuts in CLOSE, FULL:
            self._repeat(wanted.ravel(), shortcuts)
        return self._largest.reshape(wanted.shape)

    def _repeat(self, wanted: Matrix, shortcuts: int) -> None:
        """Ask again the waiting tests whose bound is still above their pair's largest p."""
        rounds, self._rounds, self.waiting = self._rounds, [], 0
        highest = np.zeros_like(self._largest)
        for places, _, bounds in rounds:
            np.maximum.at(highest, places, bounds)
        # The test with the highest bound goes first and in full, as its p rules out most others.
        for first in (True, False):
            for places, given, bounds in rounds:
                due = wanted[places] & (bounds > self._largest[places])
                due &= (bounds == highest[places]) == first
                if due.any():
                    queries = np.column_stack([*np.divmod(places[due], self._nodes), given[due]])
                    answers = self._tester.answer(queries, shortcuts=FULL if first else shortcuts)
                    self.record(queries[:, :2], queries[:, 2:], answers)
