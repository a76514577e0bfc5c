"""A table as a graph's learner saw it, and the rows in which an experiment disturbed a column."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from permbn.data.advice import option
from permbn.data.dataset import Data
from permbn.graphs.graph import Graph
from permbn.numerics.arrays import Codes, Matrix
from permbn.reading.conditions import Targets, table_names
from permbn.reading.reader import as_frame, as_tables
from permbn.rows.rows import Rows


class Experiment(NamedTuple):
    """Tables and, by column, a flag for each row of them all. Most columns have no entry.

    Attributes:
        forced: the rows whose condition set the column.
        disturbed: those, and the rows whose condition was found to move it.
    """

    frames: list[pd.DataFrame]
    forced: dict[str, Matrix]
    disturbed: dict[str, Matrix]

    @classmethod
    def of(cls, data: Data, graph: Graph, condition: str | None, targets: Targets) -> "Experiment":
        """What is not given is as it was when the graph was learned, lags and units too."""
        tables, names = as_tables(data), table_names(data)
        if condition is None and graph.targets:
            condition, names = _as_learned(tables, graph, names)
        by_table = condition is None and len(names) > 1 and graph.targets.keys() >= set(names)
        given = {} if by_table and targets is None else targets
        rows = replace(Rows.of(graph.settings), condition=condition, targets=given, names=names)
        tables, conditions, _ = rows.prepare(tables)
        frames = [*map(as_frame, tables)]
        if not (known := [own for own in conditions if own is not None]):
            return cls(frames, {}, {})
        first, codes = known[0], np.concatenate([own.codes for own in known])
        forced = dict(zip(first.names, first.targets, strict=True))
        if targets is None:
            forced = {name: own or graph.targets.get(name, ()) for name, own in forced.items()}
        moved = {
            name: (*own, *(v for v, p in graph.moved.get(name, {}).items() if p > 0.5))
            for name, own in forced.items()
        }
        return cls(frames, _by_column(forced, codes), _by_column(moved, codes))


def is_experiment(graph: Graph) -> bool:
    """Several tables with no targets may be studies, which differ without any being disturbed."""
    return graph.condition is not None or any(graph.targets.values())


def _by_column(columns: dict[str, tuple[str, ...]], codes: Codes) -> dict[str, Matrix]:
    """The rows of each column, from the columns of each condition."""
    named = sorted(set().union(*columns.values()))
    flags = {name: np.array([name in own for own in columns.values()])[codes] for name in named}
    return {name: rows for name, rows in flags.items() if rows.any()}


def _as_learned(
    tables: Sequence[object], graph: Graph, names: list[str]
) -> tuple[str | None, list[str]]:
    """The graph's column of conditions or, if each table was one, their names."""
    if graph.condition in [*map(str, getattr(tables[0], "columns", ()))]:
        return graph.condition, names
    if graph.condition is None and len(tables) == len(graph.targets):
        return None, names if set(names) == set(graph.targets) else [*graph.targets]
    labelled = graph.targets.keys() >= set(names) or getattr(tables[0], "conditions", None)
    if is_experiment(graph) and not labelled:
        warnings.warn(
            "The graph was learned from experiments, but these rows have no conditions, so they "
            f"are taken as undisturbed. If they are not, give {option('condition')}.",
            stacklevel=5,
        )
    return None, names
