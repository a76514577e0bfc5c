"""Many shuffles of one stratum at once, in loops that compile to vector code."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from permbn.numerics.arrays import Floats, Ints
from permbn.numerics.compiled import kernel
from permbn.numerics.splitmix import State, advance, lane_below, mix

# A multiple of the vector width that holds the fitted test's 100 permutations.
LANES = 112
MAX_COLUMNS = 32
MAX_ROWS = np.iinfo(np.int16).max


class Urns(NamedTuple):
    """Scratch space for `deal`.

    Each lane deals the stratum's column labels from an urn of its own. ``bounds[j + 1, lane]`` is
    how many of the labels left in it are at most j, so a pick lowers every bound above the position
    picked. Row 0 of ``bounds`` and of ``before`` stays 0.
    """

    picks: NDArray[np.int16]
    bounds: NDArray[np.int16]
    before: NDArray[np.int16]


def new_urns() -> Urns:
    bounds, before = np.zeros((2, MAX_COLUMNS + 1, LANES), np.int16)
    return Urns(np.empty(LANES, np.int16), bounds, before)


@kernel
def deal(
    rows: Ints,
    columns: Ints,
    n: int,
    scores: Floats,
    down: Floats,
    across: Floats,
    urns: Urns,
    state: State,
    out: Floats,
) -> State:
    """Add a draw to each of the up to ``LANES`` entries of ``out``."""
    picks, bounds, before = urns
    c, total = len(columns), 0
    for j in range(c):
        total += columns[j]
        for lane in range(LANES):
            bounds[j + 1, lane] = before[j + 1, lane] = total
    for i in range(len(rows)):
        if i < len(rows) - 1:
            for _ in range(rows[i]):
                state = advance(state)
                _pick(mix(state), n, c, picks, bounds)
                n -= 1
            bounds[c] = n
        else:
            bounds[: c + 1] = 0
        for j in range(c):
            weight = down[i] * across[j]
            for lane in range(len(out)):
                up_to = before[j + 1, lane] - bounds[j + 1, lane]
                count = up_to - (before[j, lane] - bounds[j, lane])
                out[lane] += scores[np.uint16(count)] * weight
        for j in range(c):
            for lane in range(LANES):
                before[j + 1, lane] = bounds[j + 1, lane]
    return state


@kernel
def _pick(
    bits: State, left: int, c: int, picks: NDArray[np.int16], bounds: NDArray[np.int16]
) -> None:
    for lane in range(LANES):
        picks[lane] = lane_below(bits, lane, left)
    for j in range(1, c):
        for lane in range(LANES):
            bounds[j, lane] -= picks[lane] < bounds[j, lane]
