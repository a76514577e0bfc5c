"""Each edge's largest p-value, from a search in which most tests gave only a bound."""

from typing import NamedTuple

import numpy as np

from permbn.independence.kernels.procedures import CLOSE, FULL, Answer
from permbn.independence.tester import Tester
from permbn.numerics.arrays import Floats, Ints, Matrix, Positions


class _Round(NamedTuple):
    """Tests with upper ``bounds`` on p, of which some are ``rough``. Pairs are flat ``places``."""

    places: Positions
    given: Ints
    bounds: Floats
    rough: Matrix


class LargestP:
    """Keeps the bounded tests, and later repeats in full the few that may have a pair's largest p.

    Attributes:
        waiting: how many tests are kept.
    """

    def __init__(self, tester: Tester) -> None:
        self._tester, self._nodes = tester, len(tester.names)
        self._largest = np.full(self._nodes**2, np.nan)
        self._rounds: list[_Round] = []
        self.waiting = 0

    def record(self, pairs: Ints, given: Ints, answers: Answer) -> None:
        """Take in a round of tests, one for each row of ``pairs``."""
        places, p_values = pairs[:, 0] * np.intp(self._nodes) + pairs[:, 1], answers["p_value"]
        np.fmax.at(self._largest, places, p_values * (answers["slack"] == 0))
        if len(kept := np.flatnonzero(p_values > self._largest[places])):
            rough = np.isinf(answers["slack"][kept])
            self._rounds.append(
                _Round(places[kept], given.take(kept, axis=0), p_values[kept], rough)
            )
            self.waiting += len(kept)

    def settle(self, wanted: Matrix) -> Floats:
        """The largest p of each ``wanted`` pair, or NaN. Other pairs' tests are discarded."""
        rounds, self._rounds, self.waiting = self._rounds, [], 0
        for own in rounds:
            own.bounds[~wanted.ravel()[own.places]] = 0
        for shortcuts in CLOSE, FULL:
            highest = np.zeros_like(self._largest)
            for own in rounds:
                np.maximum.at(highest, own.places, own.bounds)
            # The highest bound goes first and in full, as its test's p rules out most others.
            for own in rounds:
                self._repeat(own, own.bounds == highest[own.places], FULL)
            for own in rounds:
                self._repeat(own, own.rough | (shortcuts == FULL), shortcuts)
        return self._largest.reshape(wanted.shape)

    def _repeat(self, own: _Round, chosen: Matrix, shortcuts: int) -> None:
        """Ask again those ``chosen`` tests whose bound is still above their pair's largest p."""
        if len(due := np.flatnonzero(chosen & (own.bounds > self._largest[own.places]))):
            places = own.places[due]
            queries = np.column_stack([*np.divmod(places, self._nodes), own.given[due]])
            answers = self._tester.answer(queries, shortcuts=shortcuts)
            own.bounds[due] = answers["p_value"]
            np.fmax.at(self._largest, places, answers["p_value"] * (answers["slack"] == 0))
