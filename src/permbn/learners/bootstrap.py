"""How often each edge and direction is found again in part of the rows."""

import warnings
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from permbn.data.dataset import Dataset
from permbn.errors import InputError, require_integer, require_probability
from permbn.independence.collection import Collection, Data, Table, Tests
from permbn.learners.pc.learner import pc
from permbn.seeds import derive_seed

Pairs = frozenset[tuple[str, str]]


def bootstrap(
    data: Data,
    *,
    resamples: int = 100,
    fraction: float = 0.632,
    test: Tests = "PGM",
    combine: str | None = None,
    seed: int = 0,
    jobs: int = 1,
    **options: Any,
) -> pd.DataFrame:
    """Run `pc` on many subsamples, and count the edges and arrows that it finds.

    Rows are drawn without replacement: a test takes a repeated row for new evidence, and finds
    edges between independent columns. The result depends neither on ``jobs`` nor on the order
    of rows or columns.

    Args:
        data: a frame, or a list of frames, each of which is subsampled.
        fraction: the share of rows in a subsample. The default is the share of distinct rows
            in a draw with replacement.
        jobs: worker processes; -1 is one per core.
        options: the other arguments of `pc`, such as ``alpha`` and ``knowledge``.

    Returns:
        A row for each pair ever joined, commonest first. ``frequency`` is the share of subsamples
        with the edge, and the sum of ``forward`` (from -> to), ``backward`` and ``undirected``.
    """
    # Imported here to keep `import permbn` quick.
    from joblib import Parallel, delayed

    require_integer("resamples", resamples, 1)
    require_integer("seed", seed, 0)
    require_probability("fraction", fraction)
    if jobs != -1:
        require_integer("jobs", jobs, 1)
    # Encoded once, so that every subsample has the levels of the whole.
    collection = Collection.of(data, test, combine)
    tables = [_in_order(table) for table in collection.tables]
    if round(fraction * max(map(len, tables))) < 2:
        raise InputError(f"A fraction of {fraction} leaves too few rows to test.")
    options |= {"test": collection.tests, "combine": combine}
    seeds = (derive_seed("bootstrap", int(seed), draw) for draw in range(resamples))
    graphs = Parallel(n_jobs=min(jobs, resamples), return_as="generator")(
        delayed(_learn)(tables, fraction, own, options) for own in seeds
    )
    arrows: Counter[tuple[str, str]] = Counter()
    links: Counter[tuple[str, str]] = Counter()
    for directed, undirected in graphs:
        arrows.update(directed)
        links.update(undirected)
    return _frequencies(arrows, links, resamples)


def _in_order(table: Table) -> Table:
    """Sorted rows, so that a draw picks the same ones from any file. Frames come sorted."""
    if isinstance(table, Dataset):
        return replace(table, codes=table.codes[:, np.lexsort(table.codes)])
    return table


def _learn(
    tables: list[Table], fraction: float, seed: int, options: dict[str, Any]
) -> tuple[Pairs, Pairs]:
    rng = np.random.default_rng(seed)
    subsamples = []
    for table in tables:
        rows = rng.choice(len(table), max(1, round(fraction * len(table))), replace=False)
        if isinstance(table, Dataset):
            subsamples.append(replace(table, codes=table.codes.take(rows, axis=1)))
        else:
            subsamples.append(table.iloc[rows])
    # A warning about one subsample's copies says nothing about the data.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        graph = pc(subsamples, seed=seed, **options)
    return graph.directed, graph.undirected


def _frequencies(
    arrows: Counter[tuple[str, str]], links: Counter[tuple[str, str]], resamples: int
) -> pd.DataFrame:
    rows = []
    for a, b in sorted({(min(pair), max(pair)) for pair in (*arrows, *links)}):
        counts = np.array([arrows[a, b], arrows[b, a], links[a, b]])
        rows.append((a, b, counts.sum() / resamples, *(counts / resamples)))
    shares = ["frequency", "forward", "backward", "undirected"]
    table = pd.DataFrame(rows, columns=["from", "to", *shares]).astype(dict.fromkeys(shares, float))
    return table.sort_values("frequency", ascending=False, kind="stable", ignore_index=True)
