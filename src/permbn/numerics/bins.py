"""Cutting numbers into groups. A number that equals a cut point is in the lower group."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from permbn.numerics.arrays import Codes, Floats


def equal_cuts(numbers: Floats, bins: int) -> tuple[float, ...]:
    """Round cut points for at most ``bins`` groups, as equal in size as ties allow."""
    return tuple(map(_roundest, *_around_cuts(numbers, bins)))


def equal_groups(numbers: Floats, bins: int) -> Codes:
    """Each number's group among those of `equal_cuts`, and -1 for NaN."""
    groups = -np.isnan(numbers).astype(np.int16)
    for below in _around_cuts(numbers, bins)[0]:
        groups += numbers > below
    return groups


def _around_cuts(numbers: Floats, bins: int) -> tuple[list[float], list[float]]:
    """The greatest value under each cut, and the least above it."""
    values, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    lasts = [*range(min(len(values), bins) - 1)]
    if len(values) > bins:
        # Cut after the value whose running count is nearest each target, but never after the last.
        running = counts.cumsum()
        targets = np.arange(1, bins) * running[-1] / bins
        lasts = sorted({*((running[:-2] + running[1:-1]) / 2).searchsorted(targets).tolist()})
    return values[lasts].tolist(), values[1:][lasts].tolist()


def bin_names(cuts: Sequence[float]) -> list[str]:
    """The groups' names, without commas or brackets, which BIF could not hold."""
    if not cuts:
        return ["any"]
    bounds = [f"{cut:.12g}" for cut in cuts]
    if len(set(bounds)) < len(bounds):
        bounds = [repr(cut) for cut in cuts]
    between = (f"{low}_to_{high}" for low, high in pairwise(bounds))
    return [f"up_to_{bounds[0]}", *between, f"over_{bounds[-1]}"]


def _roundest(low: float, high: float) -> float:
    """A number with few digits, from ``low`` up to but not including ``high``."""
    if float(low).is_integer() and high - low <= 1:
        return float(low)
    middles = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 17))
    return next((middle for middle in middles if low <= middle < high), float(low))
