"""Tests of X against Y given Z, on samples that mix numbers and labels."""

from functools import lru_cache
from typing import Any

import numpy as np

from permbn.data.dataset import Dataset, Kind, Kinds
from permbn.evaluation.scenarios import SCENARIOS, Array, draw_scenario
from permbn.independence.base import CITest
from permbn.independence.tester import Tester
from permbn.numerics.seeds import derive_seed

#: As many as ``--bin`` makes by default.
BINS = 3
# The tests of a batch share the samples with a true null and those with a false one.
_drawn = lru_cache(maxsize=2)(draw_scenario)


def needs_bins(kinds: Kinds) -> bool:
    return kinds is not None and Kind.NUMBERS not in kinds


def count_rejections(
    scenario: str, n: int, samples: int, correlation: float, seed: int, test: CITest, alpha: float
) -> list[dict[str, Any]]:
    """A row for the samples in which the null is true, and one for those in which it is false."""
    rows = []
    for null in (True, False):
        own = derive_seed(seed, null)
        columns = _drawn(scenario, n, samples, 0 if null else correlation, own)
        rejected = rejections(columns, SCENARIOS[scenario].ordered, test, alpha, own)
        rows.append({"null": null, "trials": samples, "rejected": rejected})
    return rows


def rejections(columns: list[Array], ordered: bool, test: CITest, alpha: float, seed: int) -> int:
    """In how many of a scenario's samples the test finds dependence."""
    tester = Tester(_side_by_side(columns, ordered, test.kinds), test=test, alpha=alpha, seed=seed)
    answers = tester.answer(
        np.arange(len(tester.names), dtype=np.int32).reshape(len(columns), -1).T
    )
    return int(np.count_nonzero(~answers["independent"]))


def _side_by_side(columns: list[Array], ordered: bool, kinds: Kinds) -> Dataset:
    """Every sample's X, then every Y, and so on.

    A test of labels gets numbers in bins, and a test of numbers gets the codes of labels.
    """
    names, levels, codes, numbers, scales = [], [], [], dict[str, Any](), dict[str, Any]()
    for position, column in enumerate(columns):
        own, numeric = [f"{position}-{k:04}" for k in range(len(column))], column.dtype.kind == "f"
        if numeric and needs_bins(kinds):
            cuts = np.quantile(column, np.arange(1, BINS) / BINS, axis=1, keepdims=True)
            column = (column > cuts).sum(axis=0)
        elif numeric or (kinds is not None and Kind.LABELS not in kinds):
            numbers |= dict(zip(own, column.astype(float), strict=True))
            column = np.zeros(column.shape, np.int16)
        names += own
        codes.append(column.astype(np.int16))
        levels += [tuple(map(str, range(top + 1))) for top in column.max(axis=1)]
        if ordered and position < 2 and own[0] not in numbers:
            scales |= dict(zip(own, levels[-len(own) :], strict=True))
    return Dataset(tuple(names), tuple(levels), np.vstack(codes), numbers, scales)
