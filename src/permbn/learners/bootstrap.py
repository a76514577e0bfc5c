"""How often each edge and direction is found again in part of the rows."""

import math
import warnings
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from permbn.data.dataset import Data
from permbn.data.schema import Declared
from permbn.errors import InputError, require_integer, require_jobs, require_probability
from permbn.graphs.knowledge import Knowledge
from permbn.graphs.pairs import Pair, PairSet, as_pair
from permbn.learners.base import Learner
from permbn.learners.catalogue import resolve_learner
from permbn.learners.learning import run_learner
from permbn.learners.preparing import Prepared, prepare, prepare_arranged
from permbn.numerics.arrays import Positions
from permbn.numerics.seeds import derive_seed
from permbn.rows.parts import Part
from permbn.rows.rows import RowOptions, Rows

FRACTION = 0.632


def bootstrap(
    data: Data,
    *,
    resamples: int = 100,
    fraction: float = FRACTION,
    seed: int = 0,
    jobs: int = 1,
    learner: str | Learner = "pc",
    knowledge: Knowledge | None = None,
    kinds: Declared = None,
    **options: Any,
) -> pd.DataFrame:
    """Run a learner on many subsamples, and count the edges and arrows that it finds.

    Rows are drawn without replacement, because a test would take a repeated row for new evidence
    and find edges between independent columns. The result depends neither on ``jobs`` nor on the
    order of rows or columns.

    Args:
        data, knowledge, kinds: as for `learn`. Each table and condition is subsampled on its own.
        resamples: the number of subsamples.
        fraction: the share of rows in a subsample. The default is the share of distinct rows
            in a draw with replacement.
        seed: fixes the subsamples, and the learner's seed on each.
        jobs: worker processes; -1 is one per core.
        learner: as for `learn`, but PC by default: the posterior learner has its own probabilities.
        options: settings of the learner, such as the ``test`` and ``alpha`` of `pc`, and the
            keywords of `learn` that describe the rows. With ``unit``, whole units are drawn. With
            only ``time`` or ``lags``, blocks of successive rows are.

    Returns:
        A frame with a row for each pair ever joined, commonest first. ``frequency`` is the share of
        subsamples with an edge between ``from`` and ``to``. It is the sum of ``forward``
        (from -> to), ``backward`` and ``undirected``, which has every other kind of edge.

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
    rows = Rows(**{key: options.pop(key) for key in RowOptions.__annotations__ if key in options})
    learner = resolve_learner(learner, **options)
    prepared = prepare(learner, data, kinds, rows)
    return frequencies(learner, prepared, knowledge, resamples, seed, jobs, fraction)


def frequencies(
    learner: Learner,
    data: Prepared,
    knowledge: Knowledge | None,
    resamples: int,
    seed: int,
    jobs: int,
    fraction: float = FRACTION,
) -> pd.DataFrame:
    """`bootstrap`, on data that is prepared."""
    require_integer("resamples", resamples, 1)
    require_integer("seed", seed, 0)
    require_probability("fraction", fraction)
    require_jobs(jobs)
    # Sorted, so that a draw picks the same rows from any file.
    data = replace(data, datasets=[table.in_order() for table in data.datasets])
    if round(fraction * max(map(len, data.datasets))) < 2:
        raise InputError(f"A fraction of {fraction} leaves too few rows to test.")
    if not data.rows.dependent:  # The workers need no frames.
        data = replace(data, arranged=replace(data.arranged, parts=()))
    seeds = (derive_seed("bootstrap", int(seed), draw) for draw in range(resamples))
    from joblib import Parallel, delayed

    graphs = Parallel(n_jobs=min(jobs, resamples), return_as="generator")(
        delayed(_learn)(learner, data, knowledge, fraction, own) for own in seeds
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
    learner: Learner, data: Prepared, knowledge: Knowledge | None, fraction: float, seed: int
) -> list[tuple[str, Pair]]:
    rng = np.random.default_rng(seed)

    def draw(count: int) -> Positions:
        return rng.choice(count, max(1, round(fraction * count)), replace=False)

    if data.rows.dependent:
        parts = []
        for part in data.arranged.parts:
            blocks = _blocks(part)
            parts.append(part.take(np.flatnonzero(np.isin(blocks, draw(blocks.max() + 1)))))
        some = prepare_arranged(learner, replace(data.arranged, parts=parts), data.rows)
    else:
        some = replace(data, datasets=[own.take(draw(len(own))) for own in data.datasets])
    # A warning about one subsample's copies says nothing about the data.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        graph = run_learner(learner, some, knowledge, seed, 1)
    others = graph.skeleton - PairSet(graph.directed)
    return [("->", pair) for pair in graph.directed] + [("--", pair) for pair in others]


def _blocks(part: Part) -> Positions:
    """Each row's unit or, in one series of n rows, its block of about the root of n."""
    if part.units.any():
        return np.unique(part.units, return_inverse=True)[1]
    return np.argsort(np.argsort(part.steps)) // math.isqrt(len(part.steps))
