"""A table as a graph's learner saw it, and the rows in which an experiment disturbed a column."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from permbn.data.advice import option
from permbn.data.dataset import Data
from permbn.errors import listed
from permbn.graphs.graph import Graph
from permbn.numerics.arrays import Codes, Matrix
from permbn.reading.conditions import Targets, table_names
from permbn.reading.reader import as_frame, as_tables
from permbn.rows.rows import Rows

#: The key under which a frame's ``attrs`` hold the name of the file that a command read it from.
NAME = "permbn_name"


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
        names = [
            getattr(own, "attrs", {}).get(NAME, name)
            for own, name in zip(tables, names, strict=True)
        ]
        if condition is None and graph.condition in [*map(str, getattr(tables[0], "columns", ()))]:
            condition = graph.condition
        rows = replace(Rows.of(graph.settings), condition=condition, targets=targets, names=names)
        tables, conditions, _ = rows.prepare(tables)
        frames = [*map(as_frame, tables)]
        if known := [own for own in conditions if own is not None]:
            codes = np.concatenate([own.codes for own in known])
            forced = dict(zip(known[0].names, known[0].targets, strict=True))
        else:
            forced = dict.fromkeys(_as_learned(graph, names), ())
            codes = np.repeat(np.arange(len(frames), dtype=np.int16), [*map(len, frames)])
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


def _as_learned(graph: Graph, names: Sequence[str]) -> Sequence[str]:
    """Each table's condition, if each is one. Frames have no names, so all must come, in order."""
    learned, positions = [*graph.targets], [*map(str, range(len(names)))]
    if names != positions and len(set(names).intersection(learned)) == len(names):
        return names
    if graph.condition is None and len(names) == len(learned):
        if set(learned) == set(positions):
            return positions
        if names == positions:
            return learned
    if is_experiment(graph):
        warnings.warn(
            "The graph was learned from experiments, but these rows have no conditions, so they "
            f"are taken as undisturbed. If they are not, give {option('condition')}, or a file "
            f"named after each condition ({listed(learned, 3)}).",
            stacklevel=5,
        )
    return ()
