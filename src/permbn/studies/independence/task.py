"""Tests of A against B, alone and given C, on samples from a fork or a collider."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from permbn.data.dataset import Dataset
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
