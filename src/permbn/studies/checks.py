"""Checks of a config that the experiments on independence tests share."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from permbn.data.dataset import MAX_ROWS, Kind
from permbn.errors import InputError, require_integer
from permbn.independence.base import CITest
from permbn.studies import load_tests


def discrete_tests(labels: Sequence[str], catalogue: Mapping[str, Any]) -> dict[str, CITest]:
    """The chosen tests, which must suit discrete data."""
    tests = load_tests(labels, catalogue)
    for label, test in tests.items():
        if test.kinds is not None and Kind.LABELS not in test.kinds:
            raise InputError(f"{label} needs continuous data; this experiment's is discrete.")
    return tests


def require_sizes(name: str, sizes: Iterable[int], *, times: int = 1) -> None:
    """Refuse a size that is not positive, or too large to draw ``times`` over."""
    for size in sizes:
        require_integer(f"Each of {name}", size, 1)
        if size * times > MAX_ROWS:
            raise InputError(f"{name} asks for {size * times:,} rows; the limit is {MAX_ROWS:,}.")


def require_thresholds(name: str, thresholds: Iterable[float]) -> None:
    for threshold in thresholds:
        if not 0 <= threshold < math.inf:
            raise InputError(f"{name} must be 0 or more, not {threshold:g}.")
