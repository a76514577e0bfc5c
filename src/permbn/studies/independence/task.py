"""Tests of two variables given a third: on a fork or a collider, and on numbers beside labels."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from permbn.data.dataset import Dataset, Kind, Kinds
from permbn.evaluation.scenarios import SCENARIOS, Array, draw_scenario
from permbn.independence.base import CITest, tabulate
from permbn.independence.builtin import null_statistics
from permbn.independence.kernels.procedures import Answer
from permbn.independence.tester import Tester
from permbn.networks.network import Network
from permbn.networks.sampling import draw_codes
from permbn.numerics.arrays import Ints
from permbn.numerics.seeds import derive_seed
from permbn.studies.measuring import timed

#: The parents of A, B and C, by position.
PARENTS = {"fork": ((2,), (2,), ()), "collider": ((), (), (0, 1))}
TRUE_NULLS = {("fork", "conditional"), ("collider", "marginal")}
_TIE_TOLERANCE = 1e-9
_SHORTEST_TIMING = 1e-3
#: As many as ``--bin`` makes by default.
BINS = 3
# The tests of a batch share the samples with a true null and those with a false one.
_drawn = lru_cache(maxsize=2)(draw_scenario)


def run_tests(
    structure: str, levels: list[int], n: int, samples: int, seed: int, test: CITest, alpha: float
) -> list[dict[str, Any]]:
    """A row for each sample's marginal test, then one for each conditional test."""
    data = side_by_side(structure, tuple(levels), n, samples, seed)
    triples = np.arange(3 * samples, dtype=np.int32).reshape(samples, 3)
    tester = Tester(data, test=test, alpha=alpha, seed=derive_seed(seed, n))
    # Not timed: it compiles, and fills the caches that would slow whichever test came first.
    tester.answer(triples[:1, :2])
    rows = []
    for kind, queries in (("marginal", triples[:, :2]), ("conditional", triples)):
        answers, seconds = _timed_answers(tester, queries)
        case = {"kind": kind, "null": (structure, kind) in TRUE_NULLS}
        for sample, (p, log_p) in enumerate(answers[["p_value", "log_p"]].tolist()):
            rows.append(
                {"sample": sample, **case, "p_value": p, "log_p": log_p, "seconds": seconds}
            )
    return rows


def count_distinct(
    structure: str, levels: list[int], n: int, samples: int, seed: int, permutations: int
) -> list[dict[str, float]]:
    """The share of distinct values among the first sample's permuted conditional G statistics."""
    data = side_by_side(structure, tuple(levels), n, samples, seed)
    tables, _ = tabulate([data], data.names[:3])
    values = np.sort(null_statistics(tables, permutations=permutations, seed=derive_seed(seed, n)))
    steps = np.count_nonzero(np.diff(values) > _TIE_TOLERANCE * np.maximum(1, values[1:]))
    return [{"distinct_share": float(1 + steps) / permutations}]


@lru_cache(maxsize=1)
def side_by_side(
    structure: str, levels: tuple[int, ...], n: int, samples: int, seed: int
) -> Dataset:
    """Disjoint samples as one data set: the first's A, B and C, then the second's, and so on."""
    network = random_network(structure, levels, seed)
    # Each size has rows of its own, so binomial intervals hold for rates pooled over sizes.
    codes = draw_codes(network, n * samples, derive_seed(seed, n))
    return Dataset(
        tuple(f"{sample:04}{node}" for sample in range(samples) for node in network.names),
        network.levels * samples,
        np.ascontiguousarray(codes.reshape(3, samples, n).swapaxes(0, 1)).reshape(-1, n),
    )


@lru_cache(maxsize=1)
def random_network(structure: str, levels: Sequence[int], seed: int) -> Network:
    """Every probability is drawn from U(0, 1), then each distribution is scaled to sum to 1."""
    rng = np.random.default_rng(seed)
    tables = []
    for size, parents in zip(levels, PARENTS[structure], strict=True):
        shape = [levels[parent] for parent in parents]
        weights = rng.random((size, math.prod(shape)))
        tables.append((weights / weights.sum(axis=0)).T.reshape(*shape, size))
    labels = tuple(tuple(f"{level:04}" for level in range(size)) for size in levels)
    return Network(tuple("ABC"), labels, PARENTS[structure], tuple(tables), structure)


def _timed_answers(tester: Tester, queries: Ints) -> tuple[Answer, float]:
    """The answers, and the CPU seconds per query.

    A call costs as much as dozens of asymptotic tests, so a cheap batch is timed on many copies
    of itself. A user's test may keep state, and is asked only once.
    """
    answers, seconds = timed(partial(tester.answer, queries))
    copies = 1
    while seconds < _SHORTEST_TIMING and tester.procedure:
        # Aim past the mark; a coarse clock may have read 0.
        copies = math.ceil(copies * 1.3 * _SHORTEST_TIMING / max(seconds, _SHORTEST_TIMING / 20))
        _, seconds = timed(partial(tester.answer, np.tile(queries, (copies, 1))))
    return answers, seconds / (copies * len(queries))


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
