"""How often each edge and direction is found again in part of the rows."""

import warnings
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from permbn.data.dataset import Data, Dataset
from permbn.data.schema import Declared
from permbn.errors import InputError, require_integer, require_jobs, require_probability
from permbn.graphs.knowledge import Knowledge
from permbn.graphs.pairs import Pair, as_pair
from permbn.learners.base import Learner
from permbn.learners.catalogue import resolve_learner
from permbn.learners.learning import encode_for, run_learner
from permbn.numerics.seeds import derive_seed


def bootstrap(
    data: Data,
    *,
    resamples: int = 100,
    fraction: float = 0.632,
    seed: int = 0,
    jobs: int = 1,
    learner: str | Learner = "pc",
    knowledge: Knowledge | None = None,
    kinds: Declared = None,
    keep_rows: bool = False,
    **options: Any,
) -> pd.DataFrame:
    """Run a learner on many subsamples, and count the edges and arrows that it finds.

    Rows are drawn without replacement, because a test would take a repeated row for new evidence
    and find edges between independent columns. The result depends neither on ``jobs`` nor on the
    order of rows or columns.

    Args:
        data, knowledge, kinds, keep_rows: as for `learn`. Each table is subsampled on its own.
        resamples: the number of subsamples.
        fraction: the share of rows in a subsample. The default is the share of distinct rows
            in a draw with replacement.
        seed: fixes the subsamples, and the learner's seed on each.
        jobs: worker processes; -1 is one per core.
        learner: as for `learn`, but PC by default: the posterior learner has its own probabilities.
        options: settings of the learner, such as the ``test`` and ``alpha`` of `pc`.

    Returns:
        A frame with a row for each pair ever joined, commonest first. ``frequency`` is the share of
        subsamples with an edge between ``from`` and ``to``. It is the sum of ``forward``
        (from -> to), ``backward`` and ``undirected``.

    References:
        Friedman, Goldszmidt and Wyner (1999), Data analysis with Bayesian networks: a bootstrap
        approach.

    Example:
        >>> import permbn
        >>> frame = permbn.sample("asia", 1000)[["smoke", "bronc"]]
        >>> permbn.bootstrap(frame, resamples=10)
            from     to  frequency  forward  backward  undirected
        0  bronc  smoke        1.0      0.0       0.0         1.0
    """
    require_integer("resamples", resamples, 1)
    require_integer("seed", seed, 0)
    require_probability("fraction", fraction)
    require_jobs(jobs)
    learner = resolve_learner(learner, **options)
    # Encoded once, so that every subsample has the levels of the whole, and sorted, so that a
    # draw picks the same rows from any file.
    tables = [table.in_order() for table in encode_for(learner, data, kinds, keep_rows)]
    if round(fraction * max(map(len, tables))) < 2:
        raise InputError(f"A fraction of {fraction} leaves too few rows to test.")
    seeds = (derive_seed("bootstrap", int(seed), draw) for draw in range(resamples))
    from joblib import Parallel, delayed

    graphs = Parallel(n_jobs=min(jobs, resamples), return_as="generator")(
        delayed(_learn)(learner, tables, knowledge, fraction, own) for own in seeds
    )
    found = Counter(mark for marks in graphs for mark in marks)
    rows = []
    for a, b in sorted({as_pair(pair) for _, pair in found}):
        counts = np.array([found["->", (a, b)], found["->", (b, a)], found["--", (a, b)]])
        rows.append((a, b, counts.sum() / resamples, *(counts / resamples)))
    shares = ["frequency", "forward", "backward", "undirected"]
    table = pd.DataFrame(rows, columns=["from", "to", *shares]).astype(dict.fromkeys(shares, float))
    return table.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)


def _learn(
    learner: Learner, tables: list[Dataset], knowledge: Knowledge | None, fraction: float, seed: int
) -> list[tuple[str, Pair]]:
    rng = np.random.default_rng(seed)
    subsamples = [
        table.take(rng.choice(len(table), max(1, round(fraction * len(table))), replace=False))
        for table in tables
    ]
    # A warning about one subsample's copies says nothing about the data.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        graph = run_learner(learner, subsamples, knowledge, seed, 1)
    return [("->", pair) for pair in graph.directed] + [("--", pair) for pair in graph.undirected]
